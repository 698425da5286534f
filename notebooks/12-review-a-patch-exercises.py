"""Review a patch."""

from collections.abc import Callable
from functools import partial
from typing import Any

from irlab.course.exercise import Exercise, Judge, NotYet, Wrong
from irlab.course.judges import WrongForm, breaking_input, instances, require_refinement
from irlab.ir.parser import parse
from irlab.passes.instcombine import instcombine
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
# A bad guard lets poison in, whatever is shifted. For 0, a proof for all constants is quick at any width.
SHIFTS_OF_ZERO = "%zero = and %x, 0\n" + TWO_SHIFTS.replace("%x", "%zero")
UP_AND_DOWN = "%t = shl %x, C\n%r = lshr %t, C\n=>\n"
# A proof for all constants at once is quick only at the narrow widths. The wide ones get a proof for each case.
NARROW, WIDE = (8, 1, 2, 3, 4, 5, 7, 16), (32, 33, 64, 129)


def _shifts(first: str, width: int, a: int, b: int) -> str:
    type = f"i{width}"
    return f"define {type} @f({type} %x) {{\n%t = {first} {type} %x, {a}\n%r = lshr {type} %t, {b}\nret {type} %r\n}}"


def _cases(first: str, asked: Callable[..., bool]) -> tuple[list[str], list[str]]:
    """The functions that must fold, and those of the wide widths. There, the amounts are at the ends and the middle."""
    must_fold, wide = [], []
    for width in (*NARROW, *WIDE):
        amounts = range(width) if width in NARROW else (0, 1, width // 2, width // 2 + 1, width - 1)
        fires, others = instances(partial(_shifts, first), asked, width=[width], a=amounts, b=amounts)
        must_fold += fires
        wide += fires + others if width in WIDE else []
    return must_fold, wide


def _judge_rule(text: str, guards: list[str], must_fold: list[str], wide: list[str]) -> str:
    """The rule must be proved, and leave one instruction besides the ret in each function that must fold."""
    rule = PatternRule("answer", text, guards)
    proof = rule.prove(widths=NARROW)
    if proof.counterexample:
        raise Wrong("The rule is not correct.", proof)
    # A proved rule holds back at other widths where it would be wrong, which would hide the fault.
    unproved = PatternRule("answer", text, guards).as_rule()
    for ir in dict.fromkeys(must_fold + wide):
        source, function = parse(ir)["f"], parse(ir)["f"]
        instcombine(function, Recorder(), rules=[unproved])
        if ir in must_fold and len(list(function.instructions())) > 2:
            raise Wrong("The rule should make one instruction of these two, but does not.", source)
        if ir in wide and str(function) != str(source):
            require_refinement(source, function, "The rule is not correct at this width.", source)
    if not proof:
        raise NotYet("The prover can neither prove nor refute this rule.", proof)
    return (
        f"Proved for all constants where {proof.bounds[0]}, and for some at {', '.join(f'i{n}' for n in WIDE)}. "
        f"It folds all {len(must_fold)} test cases."
    )


def _text(answer: Any) -> str:
    if not isinstance(answer, str):
        raise WrongForm("Give the answer as a string.")
    return answer


def guard_for_two_shifts() -> Judge:
    must_fold, wide = _cases("lshr", lambda width, a, b: a + b < width)
    for width in sorted(set(range(1, max(WIDE))) - {*NARROW, *WIDE}):  # just inside the limit, and just outside
        must_fold.append(_shifts("lshr", width, 1, width - 2))
        wide.append(_shifts("lshr", width, 1, width - 1))

    def judge(answer: object) -> str:
        verdict = _judge_rule(TWO_SHIFTS, [_text(answer)], must_fold, wide)
        proof = PatternRule("answer", SHIFTS_OF_ZERO, [_text(answer)]).prove(widths=WIDE)
        if proof.counterexample:
            raise Wrong("The rule is not correct, even where the value that is shifted is 0.", proof)
        return verdict

    return judge


def rule_for_up_and_down() -> Judge:
    def judge(answer: object) -> str:
        parts = _text(answer).split("=>")
        if len(parts) == 3 and parts[0].split() == parts[1].split():  # a whole rule, pasted below the stub's left side
            del parts[0]
        return _judge_rule("=>".join(parts), [], *_cases("shl", lambda width, a, b: a == b))

    return judge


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
            "Write its guard, as a string, in which `WIDTH` is the number of bits of the type. It must be correct at "
            "any width, and where `C1` and `C2` are each below `WIDTH`, it must refuse no pair that is safe."
        ),
        judge=guard_for_two_shifts(),
        hints=[
            "When is a shift poison? Two shifts that are fine alone can add up to one that is not.",
            "`ult(a, b)` is unsigned less-than.",
        ],
        right="ult(C1 + C2, WIDTH)",
        wrong=[
            "ult(C1, WIDTH) and ult(C2, WIDTH)",
            "ule(C1 + C2, WIDTH)",
            "C1 == 1 and C2 == 1",
            "ult(C1 + C2, 8) and ult(C1 + C2, WIDTH)",
            "ult(C1 | C2, WIDTH) and (C1 + C2) & -WIDTH == 0",
            "ult(C1 + C2, WIDTH) or WIDTH == 64",
            "ult(C1 + C2, WIDTH) or WIDTH == 24",
            "ult(C1 + C2, WIDTH) and WIDTH != 128",
            "ult(C1 + C2, WIDTH) or C1 == 40 and C2 == 40",
        ],
    ),
    Exercise(
        name="up-and-down",
        task=(
            "Write the text of a rule that makes one instruction of `%t = shl %x, C` and `%r = lshr %t, C`, "
            "for any `C` and any width. It needs no guard. A constant may use `WIDTH`, the number of bits, and "
            "`UMAX`, which has all of them set."
        ),
        judge=rule_for_up_and_down(),
        hints=["What happens to the top `C` bits of `%x`? And to the others?", "`lshr(UMAX, C)` is a constant."],
        right=UP_AND_DOWN + "%r = and %x, lshr(UMAX, C)",
        wrong=[
            UP_AND_DOWN + "%r = %x",
            UP_AND_DOWN + "%r = and %x, lshr(255, C)",
            UP_AND_DOWN + "%r = and %x, lshr(65535, C)",
            UP_AND_DOWN + "%r = and %x, lshr(0xFFFFFFFFFFFFFFFF, C)",
        ],
    ),
]
