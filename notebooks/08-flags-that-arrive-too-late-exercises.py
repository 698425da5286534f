"""Exercises for "Flags that arrive too late"."""

from _lesson_judges import one_step

from irlab.course.exercise import Code, Exercise
from irlab.course.judges import breaking_input, instances, predict, write_rule
from irlab.ir.function import Function
from irlab.ir.parser import parse
from irlab.passes.pipeline import optimize

_KEEP_GOING = "declare i1 @keep_going()"


def _checked(name: str, add: str, step: int, checked: str = "%pos", more: str = "call i1 @keep_going()") -> str:
    return f"""
        define i8 @{name}(i8 %from, i8 range(i8 0, -128) %size) {{
        entry:
          br label %head
        head:
          %pos = phi i8 [ %from, %entry ], [ %pos.next, %latch ]
          %s.ok = icmp slt i8 %pos, %size
          br i1 %s.ok, label %bounds, label %done
        bounds:
          %r = icmp ult i8 {checked}, %size
          br i1 %r, label %latch, label %fail
        latch:
          %pos.next = {add} i8 %pos, {step}
          %more = {more}
          br i1 %more, label %head, label %done
        fail:
          ret i8 -1
        done:
          ret i8 0
        }}"""


def _loop(add: str, step: int) -> str:
    return _KEEP_GOING + _checked("f", add, step)


_TWO_TRIPS = "icmp eq i8 %pos, %from"
STEP_FIVE = _checked("src", "add", 5, more=_TWO_TRIPS) + _checked("tgt", "add", 5, "%from", _TWO_TRIPS)


def _still_varies(function: Function) -> str:
    condition = next(block for block in function.blocks if block.name == "bounds").terminator.operands[0]
    return one_step(condition)


FIRES, OTHERS = instances(
    _loop,
    lambda add, step: step == 1 or (step > 1 and "nsw" in add),
    add=["add", "add nsw", "add nuw", "add nuw nsw"],
    step=[1, 2, 3, 64, 127, *range(0, -129, -1)],
)
# Each rewrite costs a proof, so the steps where the rule must fire are a sample. Those where it is wrong are all tried.
OTHERS += [_loop(add, step) for add in ("add", "add nuw") for step in range(4, 127) if step != 64]


def _caught_at_once() -> list[bool]:
    traces = (optimize(parse(_loop(add, 1)), "indvars") for add in ("add nuw", "add nsw", "add nuw nsw"))
    return [not _still_varies(trace.result["f"]) for trace in traces]


def _rule(guard: str) -> Code:
    return Code(f"""
        def rule(compare):
            phi, size = compare.operands
            start, add = phi.operands
            step = add.operands[1].signed
            if {guard}:
                return irlab.build.icmp("ult", start, size)
            return None""")


EXERCISES = [
    Exercise(
        name="predict-the-first-run",
        task="Give the add `nuw`, or `nsw`, or both. In which cases does one run of plain `indvars` make `%r` "
        "invariant? Answer for the three in that order, like `[True, True, True]`.",
        given=_loop("add", 1),
        judge=predict(
            _caught_at_once,
            lambda answer: f"It is not {answer}. Which flags does the addrec have when `%r` is visited?",
        ),
        hints=["The add is still visited last.", "The rule needs both flags, and `%from` may be negative."],
        right=[False, False, True],
        wrong=[[True, True, True], [False, True, True], [False, False, False]],
    ),
    Exercise(
        name="break-a-step-of-five",
        task="This loop has two iterations at most, and `@tgt` checks only the start. Give `[from, size]` that shows "
        "this to be wrong.",
        given=STEP_FIVE,
        judge=breaking_input(STEP_FIVE),
        hints=["The first iteration must pass both checks.", "Then the step must carry `%pos` past 127."],
        right=[123, 124],
        wrong=[[122, 126], [-1, 100], [126, 126]],
    ),
    Exercise(
        name="check-only-the-start",
        task="Write the rule. It is given `%r` of this loop, with any constant step and any flags on the add. It "
        "returns a compare of the start with `%size`, or None where that is not safe. It must fire on a step of 1, "
        "and on larger steps where a flag allows it. The phi's `.operands` are the start and the add. "
        "The add has `.nuw` and `.nsw`, a constant has `.signed`, and `irlab.build.icmp` makes a compare.",
        given=_loop("add", 1),
        judge=write_rule(FIRES, OTHERS, goal=_still_varies),
        hints=[
            "The rewrite is wrong if `%pos` can go from passing the check to being negative.",
            "There are two ways to get there: to wrap past 127, and to count down.",
        ],
        right=_rule("step == 1 or (step > 0 and add.nsw)"),
        wrong=[
            _rule("step == 1 or add.nsw"),
            _rule("step == 1 or add.nuw"),
            _rule("step > 0"),
            _rule("step == 1 or (add.nsw and step != -1)"),
            Code("""
                def rule(compare):
                    phi, size = compare.operands
                    return irlab.build.icmp("ult", irlab.build.binary("add", phi, 0), size)"""),
            _rule("step == 1"),
            _rule("step > 0 if add.nsw else abs(step) == 1"),
            _rule("step == 1 or (add.nsw and (step > 0 or add.nuw))"),
            _rule("step == 1 or (step > 0 and add.nsw) or 3 < step < 64"),
        ],
    ),
]
