"""Review a patch."""

from typing import Any

from irlab.course.exercise import Exercise, Judge, NotYet, Wrong
from irlab.course.judges import breaking_input
from irlab.ir.parser import parse
from irlab.passes.instcombine import instcombine
from irlab.passes.instcombine.language.pattern import Pattern
from irlab.passes.instcombine.language.rules import PatternRule
from irlab.trace.recorder import Recorder

HALVE = """
    define i8 @src(i8 %x) {
      %r = sdiv i8 %x, 2
      ret i8 %r
    }
    define i8 @tgt(i8 %x) {
      %r = ashr i8 %x, 1
      ret i8 %r
    }"""
TWO_SHIFTS = "%t = lshr %x, C1\n%r = lshr %t, C2\n=>\n%r = lshr %x, C1 + C2"
UP_AND_DOWN = "%t = shl %x, C\n%r = lshr %t, C\n=>\n"


def _shifts(first: str, a: int, b: int) -> str:
    return f"define i8 @f(i8 %x) {{\n%t = {first} i8 %x, {a}\n%r = lshr i8 %t, {b}\nret i8 %r\n}}"


def _judge_rule(text: str, guards: list[str], must_fold: list[str]) -> str:
    """The rule must be proved, and leave one instruction besides the ret in each function."""
    rule = PatternRule("answer", Pattern(text), guards)
    proof = rule.prove(widths=(8, 4, 16))
    if proof.counterexample:
        raise Wrong("The rule is not correct.", proof)
    for ir in must_fold:
        function = parse(ir)["f"]
        instcombine(function, Recorder(), rules=[rule.as_rule()])
        if len(list(function.instructions())) > 2:
            raise Wrong("The rule should make one instruction of these two, but does not.", parse(ir)["f"])
    if not proof:
        raise NotYet("The prover can neither prove nor refute this rule.", proof)
    return f"Proved where {proof.bounds[0]}, and it folds all {len(must_fold)} test cases."


def _text(answer: Any) -> str:
    if not isinstance(answer, str):
        raise Wrong("Give the answer as a string.")
    return answer


def guard_for_two_shifts() -> Judge:
    cases = [_shifts("lshr", a, b) for a in range(8) for b in range(8 - a)]
    return lambda answer: _judge_rule(TWO_SHIFTS, [_text(answer)], cases)


def rule_for_up_and_down() -> Judge:
    return lambda answer: _judge_rule(_text(answer), [], [_shifts("shl", n, n) for n in range(1, 8)])


EXERCISES = [
    Exercise(
        name="halve-by-shifting",
        task="A patch turns signed division by 2 into a shift. Give an `%x` that you would put in your review.",
        given=HALVE,
        judge=breaking_input(HALVE),
        hints=["`sdiv` rounds towards zero. Which way does `ashr` round?", "Try an odd number below zero."],
        right=-1,
        wrong=[7, -128],
    ),
    Exercise(
        name="guard-two-shifts",
        task=(
            "A patch joins two shifts: `%t = lshr %x, C1` and `%r = lshr %t, C2` become `%r = lshr %x, C1 + C2`. "
            "Write its guard, as a string. It must be correct, and where `C1` and `C2` are each below the width, "
            "it must refuse no pair that is safe."
        ),
        judge=guard_for_two_shifts(),
        hints=[
            "When is a shift poison? Two shifts that are fine alone can add up to one that is not.",
            "`WIDTH` is the number of bits, and `ult(a, b)` is unsigned less-than.",
        ],
        right="ult(C1 + C2, WIDTH)",
        wrong=["ult(C1, WIDTH) and ult(C2, WIDTH)", "ule(C1 + C2, WIDTH)", "C1 == 1 and C2 == 1"],
    ),
    Exercise(
        name="up-and-down",
        task=(
            "Write the text of a rule that makes one instruction of `%t = shl %x, C` and `%r = lshr %t, C`, "
            "for any `C` and any width. It needs no guard."
        ),
        judge=rule_for_up_and_down(),
        hints=["What happens to the top `C` bits of `%x`? And to the others?", "`lshr(UMAX, C)` is a constant."],
        right=UP_AND_DOWN + "%r = and %x, lshr(UMAX, C)",
        wrong=[UP_AND_DOWN + "%r = %x", UP_AND_DOWN + "%r = and %x, lshr(255, C)"],
    ),
]
