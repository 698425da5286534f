"""IR as people save and paste it, and what they bring in its place, through each way in."""

import io
import re
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell

import irlab
from irlab.cli import main
from irlab.jupyter.extension import register_magics

CLEAN = """\
; résumé of a rewrite
define i1 @src(i8 %v) {
  %"été" = add nsw i8 %v, 7 ; déjà vu
  %r = icmp slt i8 %"été", 40
  ret i1 %r
}
define i1 @tgt(i8 %v) {
  %r = icmp slt i8 %v, 33
  ret i1 %r
}
!0 = !DIFile(filename: "a.c", directory: "/")
!1 = !DIBasicType(name: "int", ; a node of two lines (as people write them
                  size: 32, flags: DIFlagPublic | DIFlagBigEndian)
"""
SAVED = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + CLEAN,
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "zero-width spaces": CLEAN.replace(" ", " \u200b"),
    "tabs": CLEAN.replace(" ", "\t"),
    "escaped accents": CLEAN.replace("été", r"\C3\A9t\C3\A9"),
}
NOT_IR = {
    "C": ("#include <stdio.h>\nint main(void) { return 0; }", "clang -S -emit-llvm"),
    "C under a banner": (f"/{'*' * 70}\n {'*' * 70}/\nstatic int *f(int x)\n{{ return 0; }}", "clang -S -emit-llvm"),
    "MLIR": ("func.func @f(%a: i32) -> i32 {\n  return %a : i32\n}", "mlir-translate"),
    "bare MLIR": ("%0 = arith.addi %a, %b : i32", "mlir-translate"),
    "nothing": ("", "holds no IR; expected a `define`"),
    "a comment": ("; to do\n", "holds no IR; expected a `define`"),
    "bare instructions": ("%a = add i8 1, 2", "belong inside a function"),
    "a bare call": ("tail call void @f()", "belong inside a function"),
    "Markdown": (f"```llvm\n{CLEAN}```", "leave out Markdown"),
    "a bare accent": (CLEAN.replace('"été"', "thé"), "needs quotes"),
    "curly quotes": (CLEAN.replace('"été"', "“x”"), "straight quotes"),
}
NOT_TEXT = {"bitcode": (b"BC\xc0\xde\x35\x14\0\0", "llvm-dis"), "UTF-16": (CLEAN.encode("utf-16"), "UTF-16.*as UTF-8")}
COMMANDS = {"opt": (["-passes=instcombine"], 1), "run": (["--function", "src", "3"], 2), "prove": ([], 2)}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "my café").mkdir()
    return tmp_path / "my café" / "a file (1).ll"


@pytest.fixture(params=["parse", "load", "magic"])
def read(request, path):
    def load(text):
        path.write_bytes(text.encode())
        return irlab.load(path)

    shell = InteractiveShell.instance()
    register_magics(shell)
    yield {"parse": irlab.parse, "load": load, "magic": lambda text: shell.run_cell_magic("llvm", "", text or "\n")}[
        request.param
    ]
    InteractiveShell.clear_instance()


@pytest.fixture(params=["file", "standard input"])
def command(request, path, monkeypatch, capsys):
    def run(name, data, flags):
        path.write_bytes(data)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return main([name, str(path) if request.param == "file" else "-", *flags]), *capsys.readouterr()

    return run


@pytest.mark.parametrize("way", SAVED)
def test_it_reads_as_the_clean_text(read, way):
    assert str(read(SAVED[way])) == str(irlab.parse(CLEAN))


@pytest.mark.parametrize("name", COMMANDS)
def test_commands_give_the_clean_result(command, name):
    flags, _ = COMMANDS[name]
    clean = command(name, CLEAN.encode(), flags)
    assert clean[0] == 0 and clean[1]
    assert [way for way, text in SAVED.items() if command(name, text.encode(), flags) != clean] == []
    assert command(name, "; déjà\n".encode("cp1252") + CLEAN.encode(), flags) == clean


def test_a_no_break_space_in_quotes_is_kept(read):
    module = read('@s = constant [3 x i8] c"a\xa0"\ndeclare void @"a\xa0b"()\ndeclare void @"a b"()')
    assert module.globals["s"].initializer.data == "a\xa0".encode()
    assert list(module.functions) == ["a\xa0b", "a b"]


@pytest.mark.parametrize("kind", NOT_IR)
def test_other_text_is_named(read, kind):
    text, remedy = NOT_IR[kind]
    with pytest.raises(irlab.ParseError, match=remedy):
        read(text)


@pytest.mark.parametrize("name", COMMANDS)
def test_commands_name_it_too(command, name):
    flags, bad_input = COMMANDS[name]
    for data, remedy in [*((text.encode(), remedy) for text, remedy in NOT_IR.values()), *NOT_TEXT.values()]:
        status, output, errors = command(name, data, flags)
        assert (status, output) == (bad_input, "") and re.search(remedy, errors)


@pytest.mark.parametrize(
    ("name", "text", "flags", "message"),
    [
        ("opt", CLEAN, ["-passes=mem2regs"], "did you mean 'mem2reg'"),
        ("opt", CLEAN, ["-passes=indvars<infer-flag>"], "did you mean 'infer-flags'"),
        ("opt", CLEAN, ["--function", "scr"], "did you mean 'src'"),
        ("run", CLEAN, ["--function", "scr"], "did you mean 'src'"),
        ("run", CLEAN, [], "choose with --function: src, tgt"),
        ("run", "declare void @main()", [], "no function with a body"),
        ("prove", CLEAN.replace("@tgt", "@target"), [], "there is no @tgt; name the original @src"),
    ],
    ids=lambda value: "IR" if "\n" in value else None,
)
def test_a_misspelt_name_gets_a_remedy(command, name, text, flags, message):
    status, _, errors = command(name, text.encode(), flags)
    assert status == COMMANDS[name][1] and message in errors


def test_parse_and_load_point_to_each_other():
    with pytest.raises(irlab.IRLabError, match=r"irlab\.load"):
        irlab.parse("my files/loop.ll")
    with pytest.raises(irlab.IRLabError, match=r"irlab\.parse"):
        irlab.load(CLEAN)


def test_output_does_not_depend_on_the_terminals_encoding(path, monkeypatch):
    path.write_text("define i8 @f(i8 %x) {\n %a = add i8 %x, 1\n %b = add i8 %a, 1\n ret i8 %b\n}")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    assert main(["run", str(path), "poison"]) == 0
    assert "%a → %b" in written.getvalue().decode()
