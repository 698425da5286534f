"""The four assignments, against answers that are built otherwise than their solutions."""

import pytest
from irlab.exercises.assignments import write_analysis, write_pass
from irlab.exercises.model import Code, Exercise

import irlab


def changed(name, old, new):
    exercise = irlab.exercise(name)
    assert old in exercise.right.text
    return exercise.check(Code(exercise.right.text.replace(old, new)))


def test_dominators_may_come_from_the_solver():
    def dominators(function):
        return irlab.dataflow(
            function, "forward", lambda a, b: a & b, lambda b, s: s | {b}, set(function.blocks)
        ).bottom

    assert irlab.exercise("write-dominators").check(dominators)


def test_a_pass_may_make_all_its_changes_as_one_edit():
    assert changed("write-cse", "trace.edit(", "(lambda *_: None)(")


def test_a_pessimist_is_shown_the_loop_that_it_misses():
    gives_up_in_loops = 'len(brought) == 1 and instruction.block.name != "head"'
    feedback = changed("write-constant-propagation", "len(brought) == 1", gives_up_in_loops)
    assert feedback.status == "not yet" and "@still_one" in str(feedback.evidence[0])


def test_a_gain_on_one_program_hides_no_miss_on_another():
    def drop_zero(function, trace):
        for add in list(function.instructions()):
            if add.opcode == "add" and add.operands[1].value == 0:
                irlab.replace_instruction(add, add.operands[0])

    programs = [f"define i8 @f(i8 %x) {{\n%r = add i8 {operands}\nret i8 %r\n}}" for operands in ("%x, 0", "1, 2")]
    feedback = Exercise(name="a", task="", judge=write_pass(programs, "sccp")).check(drop_zero)
    assert feedback.status == "not yet" and "yours saves 0, and `sccp` 1" in feedback.reason


def test_facts_that_are_dicts_are_compared_whole():
    judge = write_analysis(["define void @f() {\nret void\n}"], lambda f: {f.entry: {"x": 1}})
    exercise = Exercise(name="a", task="", judge=judge)
    assert exercise.check(lambda f: {f.entry: {"x": 1}}) and not exercise.check(lambda f: {f.entry: {"x": 2}})


@pytest.mark.parametrize("name", ["write-liveness", "write-cse"])
def test_an_exception_is_placed_in_the_learners_code(name):
    def crashes(function, trace=None):
        return function.blocks[99]

    feedback = irlab.exercise(name).check(crashes)
    assert "at `return function.blocks[99]` in `crashes`" in feedback.reason
    assert "\n" not in feedback.reason and "define" in str(feedback.evidence[0])
