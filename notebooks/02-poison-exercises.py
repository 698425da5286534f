"""Exercises for "Poison"."""

from irlab.course.exercise import Code, Exercise
from irlab.course.judges import breaking_input, predict_runs, without, write_ir, write_rule
from irlab.semantics.interpreter.python_values import POISON

TRAVELS = """
define i8 @f(i8 %x, i8 %y) {
  %double = mul nsw i8 %x, 2
  %zero = and i8 %double, 0
  %negative = icmp slt i8 %x, 0
  %picked = select i1 %negative, i8 40, i8 %zero
  %divisor = add nuw i8 %y, 1
  %result = udiv i8 %picked, %divisor
  ret i8 %result
}"""

REGROUP = """
define i8 @src(i8 %a, i8 %b, i8 %c) {
  %ab = add nsw i8 %a, %b
  %sum = add nsw i8 %ab, %c
  ret i8 %sum
}

define i8 @tgt(i8 %a, i8 %b, i8 %c) {
  %bc = add nsw i8 %b, %c
  %sum = add nsw i8 %a, %bc
  ret i8 %sum
}"""

GUARDED_DIVISION = """
define i8 @src(i8 %x, i8 %y) {
entry:
  %zero = icmp eq i8 %y, 0
  br i1 %zero, label %done, label %divide
divide:
  %quotient = udiv i8 %x, %y
  br label %done
done:
  %result = phi i8 [ 0, %entry ], [ %quotient, %divide ]
  ret i8 %result
}"""


def _divide_by(divisor: str) -> str:
    return f"""
        %zero = icmp eq i8 %y, 0
        %divisor = {divisor}
        %quotient = udiv i8 %x, %divisor
        %result = select i1 %zero, i8 0, i8 %quotient
        ret i8 %result"""


def _compare(left: str, predicate: str = "sgt", right: str = "%x") -> str:
    return f"""
        define i1 @f(i8 %x, i8 %y, i8 %z) {{
          %sum = {left}
          %r = icmp {predicate} i8 %sum, {right}
          ret i1 %r
        }}"""


def _cancel(condition: str) -> Code:
    return Code(f"""
        def rule(compare):
            add, right = compare.operands
            if {condition}:
                x, y = add.operands
                if x == right:
                    return irlab.build.icmp("sgt", y, 0)
            return None""")


EXERCISES = [
    Exercise(
        name="follow-the-poison",
        task="How do `@f(3, 1)`, `@f(100, 1)`, `@f(-100, 1)` and `@f(3, -1)` end? Give a list of four outcomes, "
        'each a number, `"poison"` or `"undefined"`.',
        given=TRAVELS,
        judge=predict_runs(TRAVELS, (3, 1), (100, 1), (-100, 1), (3, -1)),
        hints=[
            "Poison goes through `and`, even with 0. It does not come out of the arm that a `select` passes over.",
            "Read as unsigned, -1 is 255. Poison may be divided, but may not be the divisor.",
        ],
        right=[0, "poison", 20, "undefined"],
        wrong=[[0, 0, 20, "undefined"], [0, "poison", "poison", "undefined"], [0, "poison", 20, "poison"]],
    ),
    Exercise(
        name="break-the-regrouping",
        task="This rewrite turns `(a + b) + c` into `a + (b + c)`, and keeps the flags. "
        "Give a list `[a, b, c]` that shows it to be wrong.",
        given=REGROUP,
        judge=breaking_input(REGROUP),
        hints=["The source must not overflow, or it would allow any value.", "Make `b + c` too big, and `a` negative."],
        right=[-1, 127, 1],
        wrong=[[127, 1, -1], [100, 100, 100], [1, 2, 3], [POISON, 1, 1]],
    ),
    Exercise(
        name="divide-without-a-branch",
        task="Write the body of this function again, with no `br` or `switch`.",
        given=GUARDED_DIVISION,
        judge=write_ir(GUARDED_DIVISION, without("br", "switch")),
        hints=[
            "The division will now always run, so its divisor must never be zero.",
            "Use one `select` to choose a harmless divisor, and another to choose the result.",
        ],
        right=_divide_by("select i1 %zero, i8 1, i8 %y"),
        wrong=[GUARDED_DIVISION, _divide_by("freeze i8 %y"), _divide_by("or i8 %y, 1")],
    ),
    Exercise(
        name="cancel-x",
        task="Write a rule that turns `x + y > x` (signed) into `y > 0`, where that is correct. It is given the "
        'compare, and returns None or a new one: `irlab.build.icmp("sgt", y, 0)`. Look at `.predicate`, '
        "`.operands`, `.opcode` and `.nsw`. The compare's first operand is always an instruction, but the rule "
        "is also tried on near misses.",
        given=_compare("add nsw i8 %x, %y"),
        judge=write_rule(
            fires=[_compare("add nsw i8 %x, %y"), _compare("add nuw nsw i8 %z, %x", right="%z")],
            others=[
                _compare("add i8 %x, %y"),
                _compare("add nuw i8 %x, %y"),
                _compare("sub nsw i8 %x, %y"),
                _compare("add nsw i8 %x, %y", right="%z"),
                _compare("add nsw i8 %x, %y", "ugt"),
                _compare("add nsw i8 %x, %y", "slt"),
            ],
            goal=without("add"),
        ),
        hints=[
            "Start with `add, right = compare.operands`.",
            "Four things must hold: the predicate, the opcode, the flag, and that the same `x` is on both sides.",
        ],
        right=_cancel('compare.predicate == "sgt" and add.opcode == "add" and add.nsw'),
        wrong=[_cancel('compare.predicate == "sgt" and add.opcode == "add"'), _cancel("add.nsw")],
    ),
]
