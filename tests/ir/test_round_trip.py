"""What irlab prints means what it read."""

import subprocess
from pathlib import Path

import pytest

from irlab.errors import IRLabError
from irlab.ir import clone_module
from irlab.ir.opcodes import OPCODES
from irlab.ir.parser import load, parse
from irlab.ir.verifier import verify

DATA = Path(__file__).resolve().parents[1] / "data"
every_clang_file = pytest.mark.parametrize("path", sorted(DATA.glob("clang/*.ll")), ids=lambda path: path.name)

TYPED_POINTERS = """
%pair = type { i32, %pair* }
@handler = global void (i8*)* null
define i32 @f(%pair* %p, i32 addrspace(1)** %q) {
  %field = getelementptr inbounds %pair, %pair* %p, i64 0, i32 0
  %far = load i32 addrspace(1)*, i32 addrspace(1)** %q
  %x = load i32, i32* %field
  store i32 %x, i32 addrspace(1)* %far
  ret i32 %x
}
"""

SPLATS = """
define <2 x i8> @fixed(<2 x i8> %x) {
  %short = add <2 x i8> %x, splat (i8 -3)
  %long = add <2 x i8> %x, <i8 -3, i8 253>
  %mixed = add <2 x i8> %x, <i8 -3, i8 poison>
  ret <2 x i8> %long
}
define <vscale x 2 x i8> @scalable(<vscale x 2 x i8> %x) {
  %short = add <vscale x 2 x i8> %x, splat (i8 7)
  %long = add <vscale x 2 x i8> %x, shufflevector (
    <vscale x 2 x i8> insertelement (<vscale x 2 x i8> poison, i8 7, i64 0),
    <vscale x 2 x i8> poison, <vscale x 2 x i32> zeroinitializer)
  ret <vscale x 2 x i8> %long
}
"""


@pytest.fixture
def canonical(opt):
    """The module in LLVM's own spelling, less the comments that list predecessors in use-list order."""

    def reprint(text):
        result = opt(text, "-S")
        assert (result.returncode, result.stderr) == (0, "")
        return [line.partition("; preds = ")[0] for line in result.stdout.splitlines()]

    return reprint


@every_clang_file
def test_llvm_reads_back_the_same_module(path, canonical):
    assert canonical(load(path)) == canonical(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g"])
@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "aarch64-linux-gnu", "x86_64-windows-msvc"])
def test_unusual_constructs(target, flags, llvm_tool, canonical):
    source = Path(__file__).with_name("unusual.cpp")
    command = [llvm_tool("clang"), f"--target={target}", *flags.split(), "-S", "-emit-llvm", "-o-", source]
    text = subprocess.check_output(command, text=True, timeout=60)
    module = parse(text)
    assert verify(module)
    assert canonical(clone_module(module)) == canonical(text)


def test_every_opcode_that_is_only_kept(canonical):
    path = Path(__file__).with_name("kept.ll")
    module = load(path)
    opcodes = {instruction.opcode for function in module.definitions for instruction in function.instructions()}
    assert opcodes >= {name for name, opcode in OPCODES.items() if opcode.form == "kept"}
    assert verify(module)
    assert canonical(module) == canonical(path.read_text(encoding="utf-8"))


@every_clang_file
def test_printing_and_copying_change_nothing(path):
    module = load(path)
    text = str(module)
    assert verify(module)
    assert str(parse(text)) == text
    assert str(clone_module(module)) == text


@pytest.mark.parametrize("text", [TYPED_POINTERS, SPLATS], ids=["typed pointers", "splats"])
def test_older_spellings_mean_what_they_do_to_llvm(text, canonical):
    assert canonical(parse(text)) == canonical(text)


def test_typed_pointers_become_opaque():
    module = parse(TYPED_POINTERS)
    assert verify(module)
    assert "*" not in str(module)
    assert str(module["f"]["far"].type) == "ptr addrspace(1)"


def test_both_spellings_of_a_splat_are_one_constant():
    module = parse(SPLATS)
    for function in module.definitions:
        assert function["short"].operands[1] == function["long"].operands[1]
    assert module["fixed"]["short"].operands[1] != module["fixed"]["mixed"].operands[1]


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_byte_order_mark_and_other_line_ends_are_read(tmp_path, newline):
    (tmp_path / "f.ll").write_text("; a comment" + TYPED_POINTERS, encoding="utf-8-sig", newline=newline)
    assert str(load(tmp_path / "f.ll")) == str(parse(TYPED_POINTERS))


def test_unreadable_files_are_named(tmp_path):
    with pytest.raises(IRLabError, match=r"cannot read .*absent\.ll"):
        load(tmp_path / "absent.ll")
    (tmp_path / "f.bc").write_bytes(b"BC\xc0\xde\x35\x14")
    with pytest.raises(IRLabError, match="llvm-dis"):
        load(tmp_path / "f.bc")
