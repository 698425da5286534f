"""Exercises for "Where may a value be used?"."""

from irlab.course.exercise import Code, Exercise
from irlab.course.judges import predict_names, without, write_ir, write_rule
from irlab.ir.dominators import DominatorTree
from irlab.ir.parser import parse
from irlab.passes.pipeline import optimize

SEARCH = """
define i32 @f(i1 %a, i1 %b, i1 %c) {
entry:
  %x = alloca i32
  store i32 0, ptr %x
  br label %head
head:
  br i1 %a, label %left, label %right
left:
  store i32 1, ptr %x
  br i1 %b, label %join, label %exit
right:
  br label %join
join:
  br i1 %c, label %head, label %last
last:
  br label %exit
exit:
  %v = load i32, ptr %x
  ret i32 %v
}"""

DISTANCE = """
define i8 @src(i8 noundef %a, i8 noundef %b) {
entry:
  %d = alloca i8
  %forward = sub i8 %b, %a
  store i8 %forward, ptr %d
  %above = icmp ugt i8 %a, %b
  br i1 %above, label %swap, label %done
swap:
  %backward = sub i8 %a, %b
  store i8 %backward, ptr %d
  br label %done
done:
  %result = load i8, ptr %d
  ret i8 %result
}"""


def _dominators_of_last() -> set[str]:
    function = parse(SEARCH)["f"]
    last = next(block for block in function.blocks if block.name == "last")
    return {block.name for block in DominatorTree(function).dominators(last)}


def _blocks_with_phis() -> set[str]:
    return {block.name for block in optimize(parse(SEARCH), "mem2reg").result["f"].blocks if block.phis}


def _distance(result: str) -> str:
    return f"""
        entry:
          %forward = sub i8 %b, %a
          %above = icmp ugt i8 %a, %b
          br i1 %above, label %swap, label %done
        swap:
          %backward = sub i8 %a, %b
          br label %done
        done:
          %result = {result}
          ret i8 %result"""


def _join(first: str, second: str) -> str:
    return f"""
        define i8 @f(i1 %c, i8 %x, i8 %y) {{
        entry:
          br i1 %c, label %then, label %join
        then:
          br label %join
        join:
          %r = phi i8 [ {first}, %entry ], [ {second}, %then ]
          ret i8 %r
        }}"""


def _loop(incoming: str) -> str:
    return f"""
        declare i1 @again()
        define i8 @f(i8 %x, i8 %y) {{
        entry:
          br label %loop
        loop:
          %r = phi i8 {incoming}
          %more = call i1 @again()
          br i1 %more, label %loop, label %done
        done:
          ret i8 %r
        }}"""


EXERCISES = [
    Exercise(
        name="who-dominates",
        task='Which blocks dominate `%last`? Give a set of names, such as `{"left", "exit"}`.',
        given=SEARCH,
        judge=predict_names(
            _dominators_of_last,
            extra="There is a path from the entry to `%last` that does not go through {}.",
            missing="Each of those does, but there are more.",
        ),
        hints=["Take each block away in turn. Can you still get to `%last`?", "Every block dominates itself."],
        right={"entry", "head", "join", "last"},
        wrong=[{"entry", "head", "join"}, {"entry", "head", "right", "join", "last"}],
    ),
    Exercise(
        name="where-phis-go",
        task="In the function of `who-dominates`, which blocks get a phi from mem2reg? Give a set of names.",
        judge=predict_names(
            _blocks_with_phis,
            extra="{} gets none: it is not on the iterated dominance frontier of the stores.",
            missing="Each of those gets one, but there are more. Remember that a phi is a definition too.",
        ),
        hints=["Start with the dominance frontier of `%left`.", "Then take the frontier of each block that you found."],
        right={"head", "join", "exit"},
        wrong=[{"join", "exit"}, {"head", "join", "last", "exit"}],
    ),
    Exercise(
        name="be-mem2reg",
        task="Write the body of this function again, with no `alloca`, `load` or `store`. (`ugt` is unsigned `>`.)",
        given=DISTANCE,
        judge=write_ir(DISTANCE, without("alloca", "load", "store")),
        hints=[
            "Keep the three blocks, and erase the alloca and the stores. What does the load read on each path?",
            "The load becomes `phi i8 [ VALUE, %entry ], [ VALUE, %swap ]`.",
        ],
        right=_distance("phi i8 [ %forward, %entry ], [ %backward, %swap ]"),
        wrong=[DISTANCE, _distance("add i8 %backward, 0"), _distance("phi i8 [ %a, %entry ], [ %backward, %swap ]")],
    ),
    Exercise(
        name="needless-phi",
        task="A phi that can only ever pick one value is needless. Write a rule that is given a phi and returns "
        "that value, or None if there is more than one. `phi.operands` lists its values, which you can compare "
        "with `==`. The rule is tried on joins and on loops such as this one.",
        given=_loop("[ %x, %entry ], [ %r, %loop ]"),
        judge=write_rule(
            fires=[
                _join("%x", "%x"),
                _join("7", "7"),
                _loop("[ %x, %entry ], [ %r, %loop ]"),
                _loop("[ %r, %loop ], [ %y, %entry ]"),
            ],
            others=[_join("%x", "%y"), _join("7", "8"), _loop("[ %x, %entry ], [ %y, %loop ]")],
            goal=without("phi"),
        ),
        hints=["Put the operands in a set.", "An operand that is the phi itself brings no new value. Leave it out."],
        right=Code("""
            def rule(phi):
                values = set(phi.operands) - {phi}
                return values.pop() if len(values) == 1 else None"""),
        wrong=[
            lambda phi: phi.operands[0],
            lambda phi: phi.operands[0] if len(set(phi.operands)) == 1 else None,
        ],
    ),
]
