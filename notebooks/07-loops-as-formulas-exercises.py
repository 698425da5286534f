"""Exercises for "Loops as formulas"."""

from irlab.analysis.scev.answer import ScevAnswer, scev
from irlab.course.exercise import Exercise
from irlab.course.judges import breaking_input, predict, without, write_ir
from irlab.ir.parser import parse


def _loop(start: int, step: int, test: str, body: str = "") -> str:
    return f"""
        define void @f() {{
        entry:
          br label %head
        head:
          %i = phi i8 [ {start}, %entry ], [ %i.next, %body ]
          %more = icmp {test}
          br i1 %more, label %body, label %done
        body:
          {body}
          %i.next = add i8 %i, {step}
          br label %head
        done:
          ret void
        }}"""


def _total(bound: str, step: int, amount: str) -> str:
    return f"""
        define i8 @src(i8 %x) {{
        entry:
          %bound = {bound}
          br label %head
        head:
          %i = phi i8 [ 0, %entry ], [ %i.next, %body ]
          %total = phi i8 [ 0, %entry ], [ %total.next, %body ]
          %more = icmp slt i8 %i, %bound
          br i1 %more, label %body, label %done
        body:
          %total.next = add i8 %total, {amount}
          %i.next = add i8 %i, {step}
          br label %head
        done:
          ret i8 %total
        }}"""


def _product(offset: int) -> str:
    return f"""
        %n = and i8 %x, 7
        %other = add i8 %n, {offset}
        %product = mul i8 %n, %other
        %half = lshr i8 %product, 1
        ret i8 %half"""


DERIVED = _loop(2, 3, "slt i8 %i, 20", "%sum = add i8 %i, 4\n%x = mul i8 %sum, 5")
COUNTDOWN = _loop(90, -7, "sgt i8 %i, 0")
SCHOOL_COUNT = f"""{_total("and i8 %x, 127", 3, "1")}
    define i8 @tgt(i8 %x) {{
      %bound = and i8 %x, 127
      %rounded = add i8 %bound, 2
      %total = udiv i8 %rounded, 3
      ret i8 %total
    }}"""
TRIANGLE = _total("and i8 %x, 7", 1, "%i")  # so few iterations that the prover follows them all


def _formula(ir: str, name: str) -> ScevAnswer:
    return scev(parse(ir)["f"][name])


EXERCISES = [
    Exercise(
        name="predict-the-addrec",
        task="`%x` is an addrec. Give its start and its step, such as `[0, 1]`.",
        given=DERIVED,
        judge=predict(
            lambda: [operand.constant for operand in _formula(DERIVED, "x").expression.operands],
            lambda answer: f"It is not `{{{answer[0]},+,{answer[1]}}}`. Work out `%x` in the first two iterations.",
        ),
        hints=["`%i` is `{2,+,3}`.", "Adding a constant moves the start alone. Multiplying scales both."],
        right=[30, 15],
        wrong=[[30, 3], [30, 35], [14, 15]],
    ),
    Exercise(
        name="predict-the-flags",
        task="This loop counts down. Does the addrec of `%i` have `nuw`? And `nsw`? Answer like `[True, True]`.",
        given=COUNTDOWN,
        judge=predict(
            lambda: [flag in _formula(COUNTDOWN, "i").flags for flag in ("nuw", "nsw")],
            lambda answer: f"It is not {answer}. Take one step as a signed sum, and then as an unsigned one.",
        ),
        hints=["Its last value is -1, far from -128.", "Read as unsigned, the step is 249."],
        right=[False, True],
        wrong=[[True, True], [True, False], [False, False]],
    ),
    Exercise(
        name="break-the-trip-count",
        task="`@src` counts how often its body runs, and `@tgt` divides by the step and rounds up. "
        "Give an `%x` that shows the formula to be wrong.",
        given=SCHOOL_COUNT,
        judge=breaking_input(SCHOOL_COUNT),
        hints=["The formula is right as long as `%i` does not wrap.", "What comes after 126?"],
        right=127,
        wrong=[126, 0],
    ),
    Exercise(
        name="replace-the-loop",
        task="Write a body for `@src` that has no loop: no `phi`, `br` or `switch`. It replaces the whole body, so "
        "begin by computing `%bound`.",
        given=TRIANGLE,
        judge=write_ir(TRIANGLE, without("phi", "br", "switch")),
        hints=["`%total` is `{0,+,0,+,1}`, and the loop takes `%bound` back edges.", "That is n × (n - 1) / 2."],
        right=_product(-1),
        wrong=[_product(1), TRIANGLE],
    ),
]
