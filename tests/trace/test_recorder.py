"""What a learner's pass changes is recorded and proved, however it is changed."""

import pytest

import irlab
from irlab.views.stepper.payload import payload

TEXT = "define i8 @f(i8 %x) {\n  %a = add i8 %x, 1\n  ret i8 %a\n}"


def run(edit):
    @irlab.function_pass("one-edit")
    def one_edit(function, trace):
        edit(function)
        trace.edit("edit it")

    trace = irlab.optimize(irlab.parse(TEXT), "one-edit")
    assert payload(trace)
    return trace.check()


@pytest.mark.parametrize(
    "edit",
    [
        lambda f: setattr(f["a"], "opcode", "sub"),
        lambda f: setattr(f["a"], "flags", frozenset({"nsw"})),
        lambda f: setattr(f.arguments[0], "attributes", ("noundef",)),
    ],
)
def test_a_wrong_assignment_is_refuted(edit):
    assert run(edit).proof.counterexample


def test_renaming_an_argument_is_right():
    assert "Proved 1 of 1" in str(run(lambda f: f.arguments[0].rename("y")))
