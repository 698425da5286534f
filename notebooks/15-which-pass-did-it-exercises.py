"""Exercises for "Which pass did it?"."""

from functools import cache
from pathlib import Path

from irlab.course.exercise import Exercise, Wrong
from irlab.course.judges import WrongForm, write_ir
from irlab.ir import Function, IntType
from irlab.ir.parser import parse
from irlab.llvm.replay import replay
from irlab.passes.registry import REAL_PASSES
from irlab.semantics.interpreter.run import run

_LOOP = """
define i32 @count(i8 %start, i8 %end, i8 %step) {
entry:
  br label %head
head:
  %level = phi i8 [ %start, %entry ], [ %lower, %body ]
  %trips = phi i32 [ 0, %entry ], [ %trips.next, %body ]
  %above = icmp sgt i8 %level, %end
  br i1 %above, label %body, label %done
body:
  %lower = sub nsw i8 %level, %step
  %trips.next = add i32 %trips, 1
  br label %head
done:
  ret i32 %trips
}"""
_ROUND_UP = """
define i8 @src(i8 %distance, i8 %step) {
  %wide.distance = zext i8 %distance to i16
  %wide.step = zext i8 %step to i16
  %less = sub i16 %wide.step, 1
  %sum = add i16 %wide.distance, %less
  %wide = udiv i16 %sum, %wide.step
  %count = trunc i16 %wide to i8
  ret i8 %count
}"""


@cache
def _flags_after_each_pass() -> list[tuple[str, bool]]:
    """Each pass that changed `@squares`, and whether `%inc` then has nuw."""
    steps = replay(Path(__file__).with_name("15-squares-O2.log")).steps
    return [(step.name, "%inc = add nuw" in str(step.listing)) for step in steps]


def _judge_pass(answer: object) -> str:
    passes = _flags_after_each_pass()
    names = [each for each, _ in passes]
    name = str(answer).strip().lower()
    name = next((short for in_log, short, _ in REAL_PASSES if in_log.lower() == name), name)
    if name not in names:
        raise WrongForm(f"Give one of the passes that changed `@squares`: {', '.join(dict.fromkeys(names))}.")
    first = next(index for index, (_, has_flag) in enumerate(passes) if has_flag)
    if name == names[first]:
        return f"`%inc` has no flag before step {first + 1}, and `nuw` after it."
    if names.index(name) < first:
        raise Wrong(f"After the first {name}, at step {names.index(name) + 1}, `%inc` has no `nuw` yet.")
    raise Wrong(f"The flag was added before {name} first changed the function, at step {names.index(name) + 1}.")


def _judge_loop(answer: object) -> str:
    if not (isinstance(answer, list | tuple) and len(answer) == 3 and all(type(n) is int for n in answer)):
        raise WrongForm("Give three whole numbers: `[start, end, step]`.")
    start, end, step = answer
    if not (-127 <= end < start <= 127 and 1 <= step <= 9):
        raise WrongForm("`start` and `end` must be from -127 to 127, `start` above `end`, and `step` from 1 to 9.")
    result, formula = run(parse(_LOOP)["count"], start, end, step), (start - end + step - 1) % 256 // step
    if result.outcome != "returned":
        raise Wrong(f"The last subtraction wraps, so the loop has undefined behaviour and any count will do. {result}")
    if result.value == formula:
        raise Wrong(f"The formula gives {formula}, and that is how often the loop takes its back edge.")
    return (
        f"The loop takes its back edge {result.value} times, with no undefined behaviour. The formula gives {formula}."
    )


def _stays_narrow(function: Function) -> str:
    wide = (i for i in function.instructions() if i.type.text != "void" and i.type not in (IntType(1), IntType(8)))
    return next((f"`{instruction}` is neither an `i8` nor an `i1`." for instruction in wide), "")


_BY_ONE_LESS = """
  %short = sub i8 %distance, 1
  %rest = udiv i8 %short, %step
  %count = add i8 %rest, 1"""

EXERCISES = [
    Exercise(
        name="name-the-pass",
        task="`i++` on an `unsigned` may wrap, so clang gives `%inc` in `@squares` no flag. Yet it has `nuw` by the "
        'time the loop is deleted. Which pass added it? Give its name, such as `"gvn"`.',
        judge=_judge_pass,
        hints=['`squares.why_not("%inc")` lists the passes that changed it.', "Look at those steps in the stepper."],
        right="correlated-propagation",
        wrong=["indvars", "instcombine", "sroa", "loop-rotate", "InstCombinePass"],
    ),
    Exercise(
        name="break-the-count",
        task="The step need not be huge. Give `[start, end, step]`, with `start` above `end` and a `step` from 1 to 9, "
        "for which this loop has no undefined behaviour, and `(start - end + step - 1) / step` in 8 unsigned bits "
        "is not what it returns. Keep `end` above -128, which LLVM counts in another way.",
        given=_LOOP,
        judge=_judge_loop,
        hints=[
            "The sum must reach 256, so `start` and `end` must be nearly as far apart as they can be.",
            "The last level must still be -128 or more. From 127, which steps land on -128 exactly?",
        ],
        right=[127, -127, 5],
        wrong=[[127, -127, 1], [127, -127, 2], [127, -127, 4], [100, -100, 9], [0, 5, 3], [126, -9, 127]],
    ),
    Exercise(
        name="repair-the-count",
        task="`@src` divides and rounds up, in 16 bits so that its sum cannot wrap. But a count may already have the "
        "widest type that the machine can divide. Write a body that gives the same result with only `i8` and `i1`.",
        given=_ROUND_UP,
        judge=write_ir(_ROUND_UP, _stays_narrow),
        hints=[
            "Divide first, and correct the quotient afterwards.",
            "Add 1 if there is a remainder. Or take 1 off the distance first, but mind a distance of 0.",
        ],
        right="""
  %whole = udiv i8 %distance, %step
  %left = urem i8 %distance, %step
  %more = icmp ne i8 %left, 0
  %extra = zext i1 %more to i8
  %count = add i8 %whole, %extra
  ret i8 %count""",
        wrong=[
            "%less = sub i8 %step, 1  %sum = add i8 %distance, %less  %count = udiv i8 %sum, %step  ret i8 %count",
            f"{_BY_ONE_LESS}\n  ret i8 %count",
            _ROUND_UP,
        ],
    ),
]
