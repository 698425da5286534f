"""Exercises for "The PHI fold"."""

from typing import Any

from _lesson_judges import returns_in_one_step

from irlab.course.exercise import Code, Exercise
from irlab.course.judges import WrongForm, breaking_input, instances, predict, write_ir, write_rule
from irlab.ir import predicates
from irlab.ir.constants import ConstantInt
from irlab.ir.function import Function
from irlab.ir.parser import parse
from irlab.passes.pipeline import optimize


def _compare(left: str, predicate: str, bound: int, name: str = "f") -> str:
    return f"""
        define i1 @{name}(i8 %x) {{
          %left = {left}
          %r = icmp {predicate} i8 %left, {bound}
          ret i1 %r
        }}"""


TWO_STEPS = _compare("add nsw i8 %x, 12", "sge", 5)
WRONG_FLAG = f"""{_compare("add nsw i8 %x, 7", "ult", 40, "src")}
    define i1 @tgt(i8 %x) {{
      %r = icmp ult i8 %x, 33
      ret i1 %r
    }}"""
NO_FLAG = _compare("add i8 %x, 20", "ult", 20, "src")


def _folded() -> list[object]:
    compare = next(optimize(parse(TWO_STEPS), "instcombine").result["f"].instructions())
    bound = compare.operands[1]
    assert isinstance(bound, ConstantInt)
    return [compare.predicate, bound.signed]


def _why_not_this_compare(answer: list[Any]) -> str:
    predicate, bound = answer
    if predicate not in predicates.INTEGER:
        raise WrongForm(f"`{predicate}` is not a predicate. Those are {', '.join(predicates.INTEGER)}.")
    if not -128 <= bound <= 127:
        raise WrongForm("Give the constant as a signed `i8`, from -128 to 127.")
    if [predicate, bound - 1] == ["sge", _folded()[1]]:
        return "That compare means the same, but InstCombine spells it another way."
    return f"It does not leave `icmp {predicate} i8 %x, {bound}`. Two rules fire: one respells, and one folds."


def _difference(flags: str, c2: int, c: int) -> str:
    ir = _compare(f"sub {flags} i8 {c2}, %x", "slt", c)
    if (c2 + c) % 5:  # in the rest, the subtraction has another use
        return ir
    return "declare void @use(i8)" + ir.replace("%r =", "call void @use(i8 %left) %r =")


# With these, C2 - C falls on both sides of both ends of the type.
DIFFERENCES = instances(
    _difference,
    lambda flags, c2, c: "nsw" in flags and -128 <= c2 - c <= 127,
    flags=["nsw", "", "nuw", "nuw nsw"],
    c2=[10, -128, -100, -1, 0, 100, 127],
    c=[3, -128, -28, -1, 0, 1, 29, 127],
)


def _one_instruction(function: Function) -> str:
    count = len(list(function.instructions())) - 1
    return f"It has {count} instructions before the `ret`." if count > 1 else ""


def _subtraction(guard: str, predicate: str = "sgt") -> Code:
    return Code(f"""
        def rule(compare):
            sub, c = compare.operands
            c2, x = sub.operands
            bound = c2.signed - c.signed
            if {guard}:
                return irlab.build.icmp("{predicate}", x, bound)
            return None""")


EXERCISES = [
    Exercise(
        name="predict-the-fold",
        task='InstCombine leaves one compare of `%x`. Give its predicate and signed constant, such as `["slt", -3]`.',
        given=TWO_STEPS,
        judge=predict(_folded, _why_not_this_compare),
        hints=["The canonical form has no `sge`.", "`sge 5` is `sgt 4`. Now take 12 from both sides."],
        right=["sgt", -8],
        wrong=[["sge", -7], ["sgt", -7]],
    ),
    Exercise(
        name="break-the-wrong-flag",
        task="Here the add has `nsw`, but the compare is unsigned. Give an `%x` that shows the fold to be wrong.",
        given=WRONG_FLAG,
        judge=breaking_input(WRONG_FLAG),
        hints=["Find an add that wraps as unsigned, but not as signed.", "Read as unsigned, -1 is 255."],
        right=-1,
        wrong=[127, 33],
    ),
    Exercise(
        name="fold-without-a-flag",
        task="This add has no flag, and yet one compare can do the work of both instructions. "
        "Write a body that is one instruction and a `ret`.",
        given=NO_FLAG,
        judge=write_ir(NO_FLAG, _one_instruction),
        hints=["Which values of `%x` give a sum from 0 to 19?", "Read as unsigned, they are the 20 largest."],
        right="""
            %r = icmp ugt i8 %x, -21
            ret i1 %r""",
        wrong=[NO_FLAG, "%r = icmp ult i8 %x, 0\nret i1 %r", "%r = icmp sgt i8 %x, -21\nret i1 %r"],
    ),
    Exercise(
        name="fold-a-subtraction",
        task="Write the rule for `icmp slt (sub C2, X), C` on `i8`. It is given a compare of that shape, with any "
        "flags and constants, and returns a compare of X with a constant, or None where the algebra is not safe. "
        "Look at `.operands` and `.nsw`. A constant's number is `.signed`. "
        "Build the compare with `irlab.build.icmp(predicate, x, number)`.",
        given=_compare("sub nsw i8 10, %x", "slt", 3),
        judge=write_rule(*DIFFERENCES, goal=returns_in_one_step),
        hints=[
            "At school, `C2 - X < C` is `X > C2 - C`.",
            "The rule in this lesson had two guards: a flag, and that the new constant fits the type.",
        ],
        right=_subtraction("sub.nsw and -128 <= bound <= 127"),
        wrong=[
            _subtraction("sub.nsw"),
            _subtraction("-128 <= bound <= 127"),
            _subtraction("sub.nsw and -128 <= bound <= 127", "slt"),
        ],
    ),
]
