"""Exercises for "Where may a value be used?"."""

from itertools import product

from irlab.course.exercise import Code, Exercise
from irlab.course.judges import instances, predict_names, without, write_ir, write_rule
from irlab.ir.dominators import DominatorTree
from irlab.ir.function import Function
from irlab.ir.instruction import Instruction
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
BLOCKS = ("entry", "head", "left", "right", "join", "last", "exit")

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


def _phi(values: tuple[str, ...], loops: bool, type: str, backwards: bool) -> str:
    """A phi of the values. In a loop, of three iterations at most, all but the first come round a back edge."""
    edges = [f"[ {value}, %from{n} ]" for n, value in enumerate(values)]
    ways = range(loops, len(values))
    cases = " ".join(f"i2 {n}, label %from{n}" for n in ways[1:])
    choose = f"switch i2 %way, label %from{ways[0]} [ {cases} ]"
    arms = " ".join(f"from{n}: br label %join" for n in range(len(values)))
    counts = ", ".join(f"[ {'%next' if n else 0}, %from{n} ]" for n in range(len(values)))
    others = ", ".join(f"[ %y, %from{n} ]" for n in range(len(values)))
    again = f"""
          %count = phi i2 {counts}
          %next = add i2 %count, 1
          %more = icmp ult i2 %next, %limit
          br i1 %more, label %again, label %done
        again:
          {choose}"""
    return f"""
        define {type} @f(i2 %way, {"i2 %limit, " * loops}{type} %x, {type} %y) {{
        entry:
          %early = xor {type} %x, %y
          {"br label %from0" if loops else choose}
        {arms}
        join:
          %r = phi {type} {", ".join(edges[::-1] if backwards else edges)}
          {f"%other = phi {type} {others}" * ("%other" in values)}
          {f"%late = add {type} %r, 1" * ("%late" in values)}
          {again if loops else "br label %done"}
        done:
          ret {type} %r
        }}"""


def _phis() -> tuple[list[str], list[str]]:
    def one_value(values: tuple[str, ...], **_: object) -> bool:
        return len(set(values) - {"%r"}) == 1

    def tuples(values: tuple[str, ...], *lengths: int) -> list[tuple[str, ...]]:
        return [each for length in lengths for each in product(values, repeat=length)]

    joined = tuples(("%x", "%y", "7", "0", "%early"), 2, 1, 3) + tuples(("%x", "%y"), 4)
    looped = [(first, *rest) for first in ("%x", "7") for rest in tuples(("%r", "%x", "%y", "7"), 1, 2)]
    looped += [("%x", *rest) for new in ("%other", "%late") for rest in [(new,), ("%r", new), (new, "%x")]]
    joins = instances(_phi, one_value, values=joined, loops=[False], type=["i8", "i33"], backwards=[False])
    loops = instances(_phi, one_value, values=looped, loops=[True], type=["i8"], backwards=[False, True])
    return joins[0] + loops[0], joins[1] + loops[1]


def _returns_an_old_value(function: Function) -> str:
    result = function.blocks[-1].terminator.operands[0]
    is_new = isinstance(result, Instruction) and result.parent is not function.blocks[0]
    return f"It has `{result}` in place of the phi's one value." if is_new else ""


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


def _leaving_out(condition: str) -> Code:
    return Code(f"""
        def rule(phi):
            values = {{value for value in phi.operands if not ({condition})}}
            return values.pop() if len(values) == 1 else None""")


EXERCISES = [
    Exercise(
        name="who-dominates",
        task='Which blocks dominate `%last`? Give a set of names, such as `{"left", "exit"}`.',
        given=SEARCH,
        judge=predict_names(
            _dominators_of_last,
            extra="There is a path from the entry to `%last` that does not go through {}.",
            missing="Which other blocks are on every path to `%last`?",
            among=BLOCKS,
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
            missing="Take the frontier of each block with a store, and then of each block that gets a phi.",
            among=BLOCKS,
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
        "with `==`. The rule is tried on joins and on loops such as this one. (Some have a `switch`, which is "
        "a branch with many ways out.)",
        given=_loop("[ %x, %entry ], [ %r, %loop ]"),
        judge=write_rule(*_phis(), goal=_returns_an_old_value),
        hints=["Put the operands in a set.", "An operand that is the phi itself brings no new value. Leave it out."],
        right=Code("""
            def rule(phi):
                values = set(phi.operands) - {phi}
                return values.pop() if len(values) == 1 else None"""),
        wrong=[
            lambda phi: phi.operands[0],
            lambda phi: phi.operands[0] if phi.operands[-1] in (phi, phi.operands[0]) else None,
            lambda phi: phi.operands[0] if len(set(phi.operands)) == 1 else None,
            _leaving_out('getattr(value, "opcode", "") == "phi"'),
            _leaving_out('value == phi or getattr(value, "opcode", "") == "add"'),
            _leaving_out("value in list(phi.block)"),
        ],
    ),
]
