from pathlib import Path

import pytest

from irlab.errors import ParseError
from irlab.ir.parser import parse
from irlab.ir.verifier import verify

# Each line is the body of a function. The mark § stands where the caret belongs.
MISTAKES = [
    ("%y = §ad i32 %x, 1", "instruction"),
    ("%y = add i32 %x §1", "expected ','"),
    ("%y = add §int %x, 1", "type"),
    ("%y = add i32 §%nowhere, 1", "%nowhere"),
    ("%y = add i64 §%x, 1", "i32"),
    ("%y = icmp §less i32 %x, 1", "slt"),
    ("§%x = add i32 1, 1", "%x"),
    ("%y = call i32 §@missing()", "@missing"),
    ("br label §%missing", "%missing"),
    ("%y = load i32 §%x", "expected ','"),
    ("§\x1b%y = add i32 %x, 1", r"found '\x1b'"),
    ("%y = add i32 %x, §1.5", "i32"),
    ("%y = tail §add i32 %x, 1", "'call' after 'tail'"),
    ("%y = call i32 (...§, i32) @f(i32 1)", "')' after '...'"),
    ("%y = call range(i32 0, 4§] i32 @f(i32 1)", "expected ')'"),
    ("%y = add i32 %x, 1 §/* and so on", "never closed"),
]


def in_function(line):
    return f"define i32 @f(i32 %x) {{\n  {line}\n  ret i32 0\n}}\n"


@pytest.mark.parametrize(("marked", "hint"), MISTAKES)
def test_the_error_points_at_the_mistake(marked, hint):
    line, column = marked.replace("§", ""), marked.index("§") + 3
    with pytest.raises(ParseError) as caught:
        parse(in_function(line), "f.ll")
    heading, excerpt, caret = str(caught.value).splitlines()
    assert heading.startswith(f"f.ll:2:{column}: ")
    assert hint in caught.value.reason
    assert (excerpt, caret) == ("  " + line.replace("\x1b", "?"), "^".rjust(column))


@pytest.mark.parametrize("marked", [marked for marked, _ in MISTAKES])
def test_llvm_rejects_it_too(marked, opt):
    assert opt(in_function(marked.replace("§", "")), "-disable-output").returncode == 1


def test_a_notebook_shows_no_traceback():
    with pytest.raises(ParseError) as caught:
        parse("int main() {}")
    assert caught.value._render_traceback_() == [f"ParseError: {caught.value}"]


def test_text_with_a_word_missing_or_cut_short_never_crashes():
    words = (Path(__file__).resolve().parents[1] / "data/clang/acle.sve.ll").read_text().split(" ")
    for index in range(0, len(words), 3):
        for damaged in (words[:index], words[:index] + words[index + 1 :]):
            try:
                module = parse(" ".join(damaged))
            except ParseError:
                continue
            str(verify(module))
            str(module)
