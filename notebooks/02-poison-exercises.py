"""Exercises for "Poison"."""

from _lesson_judges import returns_in_one_step

from irlab.course.exercise import Code, Exercise
from irlab.course.judges import (
    breaking_input,
    instances,
    predict_runs,
    without,
    write_ir,
    write_rule,
)
from irlab.ir import predicates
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


def _compare(
    operation: str = "add nsw",
    predicate: str = "sgt",
    operands: tuple[str, str] = ("%x", "%y"),
    right: str = "%x",
    type: str = "i8",
    used: bool = False,
) -> str:
    return f"""
        {f"declare void @use({type})" * used}
        define i1 @f({type} %x, {type} %y, {type} %z) {{
          %sum = {operation} {type} {", ".join(operands)}
          {f"call void @use({type} %sum)" * used}
          %r = icmp {predicate} {type} %sum, {right}
          ret i1 %r
        }}"""


def _cancels(operation: str, predicate: str, operands: tuple[str, str], right: str, **_: object) -> bool:
    return operation in ("add nsw", "add nuw nsw") and predicate == "sgt" and operands[0] == right


COMPARES = instances(
    _compare,
    _cancels,
    differing=2,
    operation=[
        *(f"{op} {flags}" for op in ("add", "sub", "mul", "shl") for flags in ("nsw", "", "nuw", "nuw nsw")),
        *("or", "or disjoint", "and", "xor", "lshr", "ashr", "udiv", "sdiv"),
    ],
    predicate=["sgt", *(each for each in predicates.INTEGER if each != "sgt")],
    operands=[("%x", "%y"), ("%y", "%x"), ("%x", "%x"), ("%z", "%y"), ("%x", "1"), ("%x", "-1"), ("1", "%x")],
    right=["%x", "%y", "%z", "1"],
    type=["i8", "i1", "i5", "i64"],
    used=[False, True],
)


def _cancel(condition: str, same: str = "x == right") -> Code:
    return Code(f"""
        def rule(compare):
            add, right = compare.operands
            if {condition}:
                x, y = add.operands
                if {same}:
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
        task="Write the body of this function again, with no branch: no `br`, and no `switch` either.",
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
        "is also tried on near misses, at other widths, and where the sum has another use. It may leave "
        "`y + x > x` alone.",
        given=_compare(),
        judge=write_rule(*COMPARES, goal=returns_in_one_step),
        hints=[
            "Start with `add, right = compare.operands`.",
            "Four things must hold: the predicate, the opcode, the flag, and that the same `x` is on both sides.",
        ],
        right=_cancel('compare.predicate == "sgt" and add.opcode == "add" and add.nsw'),
        wrong=[
            _cancel('compare.predicate == "sgt" and add.opcode == "add"'),
            _cancel("add.nsw"),
            _cancel('compare.predicate == "sgt" and add.opcode == "add" and add.nsw', "right in (x, y)"),
            _cancel('compare.predicate in ("sgt", "sge") and add.opcode == "add" and add.nsw'),
            _cancel('compare.predicate == "sgt" and add.opcode in ("add", "mul") and add.nsw'),
        ],
    ),
]
