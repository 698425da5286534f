"""Exercises for "Your first IR"."""

from irlab.course.exercise import Exercise
from irlab.course.judges import predict_names, predict_runs, without, write_ir
from irlab.ir.parser import parse

BRANCHES = """
define i8 @f(i8 %x) {
entry:
  %small = icmp ult i8 %x, 10
  br i1 %small, label %double, label %other
other:
  %negative = icmp slt i8 %x, 0
  br i1 %negative, label %negate, label %lower
double:
  %twice = mul i8 %x, 2
  ret i8 %twice
negate:
  %minus = sub i8 0, %x
  ret i8 %minus
lower:
  %less = sub i8 %x, 10
  ret i8 %less
}"""

JUMPS = """
define void @f(i1 %a, i1 %b, i1 %c) {
entry:
  br i1 %a, label %test, label %skip
skip:
  br label %done
test:
  br i1 %b, label %work, label %done
work:
  br i1 %c, label %test, label %rest
rest:
  br label %test
done:
  ret void
}"""

TRIPLE = """
define i8 @src(i8 noundef %x, i8 noundef %y) {
  %triple = mul i8 %x, 3
  %result = sub i8 %y, %triple
  ret i8 %result
}"""


def _predecessors_of_test() -> set[str]:
    test = next(block for block in parse(JUMPS)["f"].blocks if block.name == "test")
    return {block.name for block in test.predecessors}


def _by_adding(result: str) -> str:
    return f"""
        %double = add i8 %x, %x
        %triple = add i8 %double, %x
        %result = {result}
        ret i8 %result"""


EXERCISES = [
    Exercise(
        name="read-the-branches",
        task="What do `@f(4)`, `@f(25)` and `@f(-3)` return? Give a list of three numbers.",
        given=BRANCHES,
        judge=predict_runs(BRANCHES, [4], [25], [-3]),
        hints=[
            "Start in `%entry`. A `br` goes to its first label if the condition is true.",
            "`ult` reads its operands as unsigned. Read that way, is -3 less than 10?",
        ],
        right=[8, 15, 3],
        wrong=[[8, 15, -6], [8, -25, 3]],
    ),
    Exercise(
        name="find-the-predecessors",
        task='Which blocks are predecessors of `%test`? Give a set of names, such as `{"skip", "done"}`. '
        "(`void` says that the function returns no value.)",
        given=JUMPS,
        judge=predict_names(
            _predecessors_of_test,
            extra="The terminator of {} does not name `%test`.",
            missing="Read the terminator of each block, above `%test` and below it.",
            among=("entry", "skip", "test", "work", "rest", "done"),
        ),
        hints=["The order of the blocks in the text does not matter.", "Look for `label %test` in each terminator."],
        right={"entry", "work", "rest"},
        wrong=[{"entry"}, {"skip"}, {"work", "done"}, {"entry", "work"}],
    ),
    Exercise(
        name="write-your-first-ir",
        task="Write the body of this function again, with no `mul`: the lines between the braces. "
        "irlab checks that yours gives the same result for all arguments, and then says that it refines `@src`.",
        given=TRIPLE,
        judge=write_ir(TRIPLE, without("mul")),
        hints=[
            "Three times `x` is `x + x + x`, and an `add` has two operands.",
            "Each result needs a name of its own. Begin with `%double = add i8 %x, %x`, and end with a `ret`.",
        ],
        right=_by_adding("sub i8 %y, %triple"),
        wrong=[TRIPLE, _by_adding("sub i8 %triple, %y"), _by_adding("sub i8 %y, %double")],
    ),
]
