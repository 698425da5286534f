"""`irlab.run` on clang's output and on small cases, and the two commands."""

from array import array
from pathlib import Path

import pytest

import irlab
from irlab.cli import main

C_MODULE = irlab.load(Path(__file__).parents[2] / "data/clang/c.O0.ll")


def function(signature, *lines, top=""):
    return irlab.parse("\n".join([top, f"define {signature} {{", *lines, "}"]))["f"]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("gcd", (84, 36), 12),
        ("days_in", (9,), 30),
        ("exponent_of", (10.0,), 3),
        ("hash_text", (b"a\0",), 5381 << 5 ^ 97),
        ("mul_mod", (2**63, 2**62, 1009), 2**125 % 1009),
        ("search", (array("i", [1, 4, 9, 16]), 4, 9), 2),
        ("classify", (array("i", [9, -2, 14, 3]), 4), 10),
    ],
)
def test_c_function(name, arguments, expected):
    run = irlab.run(C_MODULE[name], *arguments)
    assert run.value == expected, run


def test_c_functions_write_their_buffers():
    numbers, result = array("i", [9, -2, 14, 3]), array("q", [0])
    irlab.run(C_MODULE["sort_ints"], numbers, 4, "@down")
    irlab.run(C_MODULE["run_machine"], array("i", [0, 6, 5, 3, 0, 4, 2, 9]), result)
    assert (list(numbers), result[0]) == ([14, 9, 3, -2], 32)


def test_reading_past_a_buffer_names_the_load():
    run = irlab.run(C_MODULE["sum_positive"], array("i", [1]), 2)
    assert (run.outcome, run.guilty.opcode) == ("undefined", "load")


def test_poison_tells_its_story():
    run = irlab.run(function("i8 @f(i8 %x)", "%y = add nsw i8 %x, 1", "%z = mul i8 %y, 0", "ret i8 %z"), 127)
    assert run.value is irlab.POISON
    assert "born at `%y = add nsw i8 %x, 1`" in str(run) and "%z" in str(run)


def test_endless_loop_is_stopped():
    assert irlab.run(function("void @f()", "br label %l", "l:", "br label %l"), max_steps=50).outcome == "limit"


def test_load_through_a_dangling_pointer_is_poison():
    leak = "define ptr @leak() {\n%a = alloca i8\nstore i8 1, ptr %a\nret ptr %a\n}"
    run = irlab.run(function("i8 @f()", "%p = call ptr @leak()", "%v = load i8, ptr %p", "ret i8 %v", top=leak))
    assert run.value is irlab.POISON and not run.warnings


def test_byval_argument_is_a_copy():
    body = ["%q = getelementptr i8, ptr %p, i64 1", "store i8 9, ptr %p", "%v = load i8, ptr %q", "ret i8 %v"]
    f = function("i8 @f(ptr byval(%pair) %p)", *body, top="%pair = type { i8, i8 }")
    buffer = bytearray([1, 2])
    assert (irlab.run(f, buffer).value, list(buffer)) == (2, [1, 2])
    assert irlab.run(f, bytearray(1)).outcome == "undefined"


@pytest.mark.parametrize("line", ["%v = load i64, ptr %a", "%v = ptrtoint ptr %a to i64", "%v = freeze i64 poison"])
def test_choices_are_warned_of(line):
    run = irlab.run(function("i64 @f()", "%a = alloca i64", line, "ret i64 %v"))
    assert "Another run may differ" in run.warnings[0]


DIVIDE = "define i8 @f(i8 %a, i8 %b) {\n%q = sdiv i8 %a, %b\nret i8 %q\n}"
PAIR = "define i8 @src(ptr %p) {{\nret i8 1\n}}\ndefine i8 @tgt(ptr %p) {{\n{}\n}}"


@pytest.mark.parametrize(
    ("text", "words", "status", "output"),
    [
        (DIVIDE, "run -12 -0x4", 0, "returns 3"),
        (DIVIDE, "run --function f -12 4", 0, "returns -3"),
        (DIVIDE, "run -128 -1", 1, "undefined behaviour"),
        (DIVIDE, "run 1", 2, "takes"),
        (DIVIDE, "run 1 300", 2, "cannot hold"),
        (DIVIDE, "run 1 --typo", 2, "not a number"),
        (DIVIDE, "run --function g", 2, "g"),
        ("nonsense", "run", 2, "irlab:"),
        ("declare void @g()\ndefine void @main() {\ncall void @g()\nret void\n}", "run", 3, "@g"),
        (PAIR.format("ret i8 1"), "prove", 0, "Holds"),
        (PAIR.format("ret i8 2"), "prove", 1, "Counterexample"),
        (PAIR.format("ret i8 1"), "prove --unroll -1", 2, "unroll"),
        (DIVIDE, "prove", 2, "src"),
        (PAIR.format("fence seq_cst\nret i8 1"), "prove", 3, "fence"),
    ],
)
def test_exit_status(text, words, status, output, tmp_path, capsys):
    (tmp_path / "a.ll").write_text(text)
    command, *rest = words.split()
    assert main([command, str(tmp_path / "a.ll"), *rest]) == status
    assert output in "".join(capsys.readouterr())


def test_a_range_may_be_written_in_hexadecimal():
    function = irlab.parse("define i8 @f(i8 range(i8 0, u0x10) %x) {\n  ret i8 %x\n}")["f"]
    assert [irlab.run(function, x).value for x in (15, 16)] == [15, irlab.POISON]


def test_an_initializer_may_hold_a_whole_struct_of_poison():
    pair = "{ i8, i16 }"
    module = irlab.parse(f"""@g = global [2 x {pair}] [{pair} poison, {pair} {{ i8 1, i16 2 }}]
        define [2 x {pair}] @f() {{
          %v = load [2 x {pair}], ptr @g
          ret [2 x {pair}] %v
        }}""")
    assert irlab.run(module["f"]).value == [[irlab.POISON, irlab.POISON], [1, 2]]
