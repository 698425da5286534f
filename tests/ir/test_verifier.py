"""Each rule, with LLVM's verdict as a second opinion. A `|` in a body stands for a line break."""

import pytest

from irlab.errors import IRLabError
from irlab.ir.instruction import Instruction
from irlab.ir.parser import parse
from irlab.ir.types import I32, VOID
from irlab.ir.verifier import InvalidIR, require_valid, verify

DIAMOND = (
    "br i1 %c, label %left, label %right | left: %l = add i32 %x, 1 | br label %join | right: br label %join | join: "
)
INVOKE = "%r = invoke i32 @g() to label %ok unwind label %pad | ok: ret i32 %r | pad: "
PAD = "%e = landingpad i32 cleanup | "
TWO_EDGES = "br i1 %c, label %join, label %join | join: "

VALID = [
    DIAMOND + "%y = phi i32 [%l, %left], [0, %right] | ret i32 %y",
    TWO_EDGES + "%y = phi i32 [1, %entry], [1, %entry] | ret i32 %y",
    "br label %loop | loop: %y = phi i32 [0, %entry], [%y, %loop] | br label %loop",
    "ret i32 0 | dead: %y = add i32 %z, 1 | %z = add i32 %z, %y | ret i32 %z",
    INVOKE + PAD + "ret i32 0",
]

BROKEN_STRUCTURE = [
    ("br label %entry", "Entry block to function must not have predecessors"),
    (DIAMOND + "ret i32 %l", "does not dominate all uses"),
    (DIAMOND + "%y = phi i32 [0, %left], [%l, %right] | ret i32 %y", "does not dominate all uses"),
    ("%y = add i32 %z, 1 | %z = add i32 %x, 1 | ret i32 %y", "does not dominate all uses"),
    (INVOKE + PAD + "ret i32 %r", "does not dominate all uses"),
    ("%y = add i32 %y, 1 | ret i32 %y", "Only PHI nodes may reference their own value"),
    (DIAMOND + "%z = add i32 1, 1 | %y = phi i32 [0, %left], [1, %right] | ret i32 %y", "not grouped at top"),
    (DIAMOND + "%y = phi i32 [0, %left] | ret i32 %y", "one entry for each predecessor"),
    (TWO_EDGES + "%y = phi i32 [1, %entry] | ret i32 %y", "one entry for each predecessor"),
    (DIAMOND + "%y = phi i32 [0, %left], [1, %entry] | ret i32 %y", "do not match predecessors"),
    (TWO_EDGES + "%y = phi i32 [1, %entry], [2, %entry] | ret i32 %y", "different incoming values"),
    (INVOKE + "ret i32 0", "does not have an exception handling instruction"),
    (INVOKE + "%z = add i32 1, 1 | " + PAD + "ret i32 0", "not the first non-PHI instruction"),
    ("br label %pad | pad: " + PAD + "ret i32 0", "only by the unwind edge of an invoke"),
]

# LLVM's parser finds most of these. irlab may find them in either place.
ILL_FORMED = [
    "%y = add i32 %x, 1",
    "ret i64 0",
    "ret void",
    "br i32 %x, label %next, label %next | next: ret i32 0",
    "switch i32 %x, label %next [i32 1, label %next i32 1, label %next] | next: ret i32 0",
    *(
        f"{line} | ret i32 0"
        for line in [
            "add float 1.0, 2.0",
            "fadd i32 %x, %x",
            "fneg i32 %x",
            "icmp eq float 1.0, 2.0",
            "fcmp oeq i32 %x, %x",
            "zext i32 %x to i8",
            "trunc i32 %x to i32",
            "sext i32 %x to <2 x i64>",
            "bitcast i32 %x to i64",
            "bitcast ptr null to i64",
            "select i32 %x, i32 1, i32 2",
            "select i1 %c, i32 1, i64 2",
            "load i32, i32 %x",
            "store i32 1, i32 %x",
            "getelementptr {i32}, ptr null, i32 0, i32 1",
            "getelementptr {i32}, ptr null, i32 0, i32 %x",
            "extractelement i32 %x, i32 0",
            "insertelement <2 x i8> poison, i32 %x, i32 0",
            "shufflevector <2 x i8> poison, <2 x i8> poison, <2 x i32> <i32 0, i32 4>",
            "insertvalue {i8} poison, i32 %x, 0",
            "call i32 (i64) @g(i32 %x)",
        ]
    ),
]


def module_text(body):
    header = "declare i32 @g()\ndefine i32 @f(i32 %x, i1 %c) personality ptr @g {\nentry:\n"
    return header + body.replace("|", "\n") + "\n}\n"


@pytest.mark.parametrize("body", VALID)
def test_valid(body):
    assert verify(parse(module_text(body)))


@pytest.mark.parametrize(("body", "message"), BROKEN_STRUCTURE)
def test_broken_structure(body, message):
    module = parse(module_text(body))
    assert message in str(verify(module))
    with pytest.raises(InvalidIR, match=message):
        require_valid(module)


@pytest.mark.parametrize("body", ILL_FORMED)
def test_ill_formed(body):
    with pytest.raises(IRLabError):
        require_valid(parse(module_text(body)))


@pytest.mark.parametrize("body", VALID + ILL_FORMED)
def test_llvm_gives_the_same_verdict(body, opt):
    assert opt(module_text(body), "-disable-output").returncode == (0 if body in VALID else 1)


@pytest.mark.parametrize(("body", "message"), BROKEN_STRUCTURE)
def test_llvm_uses_the_same_words(body, message, opt):
    assert message in opt(module_text(body), "-disable-output").stderr


def test_a_dominance_violation_has_the_path_that_avoids_the_definition():
    function = parse(module_text(DIAMOND + "ret i32 %l"))["f"]
    (violation,) = verify(function).violations
    assert (violation.definition, violation.instruction) == (function["l"], function["join"].terminator)
    assert [block.name for block in violation.path] == ["entry", "right", "join"]


@pytest.fixture
def function():
    return parse(module_text("%y = add i32 %x, 1 | ret i32 %y"))["f"]


def test_an_edit_that_removes_the_terminator(function):
    function.entry.terminator.erase()
    assert "does not have terminator" in str(verify(function))


def test_an_edit_that_adds_a_second_terminator(function):
    Instruction("unreachable", VOID).insert_before(function["y"])
    assert "Terminator found in the middle" in str(verify(function))


def test_an_operand_that_was_never_inserted(function):
    function["y"].set_operand(0, Instruction("add", I32, [function["x"], function["x"]]))
    assert "<badref> was never inserted" in str(verify(function))


def test_an_edit_that_mixes_types(function):
    function["y"].set_operand(0, function["c"])
    assert "wrong type" in str(verify(function))
