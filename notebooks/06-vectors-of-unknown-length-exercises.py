"""Exercises for "Vectors of unknown length"."""

from itertools import combinations, product

from _lesson_judges import predict_bits

from irlab.course.exercise import Code, Exercise, Wrong
from irlab.course.judges import WrongForm, ask, breaking_input
from irlab.ir.parser import parse
from irlab.semantics.interpreter.run import run

LANES = 4
MASKS = sorted(product(range(2 * LANES), repeat=LANES), key=lambda mask: -len(set(mask)))  # varied ones first


def _read_back(lane: int) -> str:
    return f"""
        define i8 @f(<vscale x 2 x i8> %v) {{
          %put = insertelement <vscale x 2 x i8> %v, i8 6, i32 {lane}
          %r = extractelement <vscale x 2 x i8> %put, i32 {lane}
          ret i8 %r
        }}"""


_CLEARED = """
  %one = insertelement <vscale x 2 x i8> %v, i8 0, i32 0
  %two = insertelement <vscale x 2 x i8> %one, i8 0, i32 1"""
TWO_LANES = f"""
define <vscale x 2 x i8> @src(<vscale x 2 x i8> %v) vscale_range(2, 2) {{{_CLEARED}
  %sum = add <vscale x 2 x i8> %two, splat (i8 4)
  ret <vscale x 2 x i8> %sum
}}

define <vscale x 2 x i8> @tgt(<vscale x 2 x i8> %v) vscale_range(2, 2) {{{_CLEARED}
  %sum = or <vscale x 2 x i8> %two, splat (i8 4)
  ret <vscale x 2 x i8> %sum
}}"""


def _sources(mask: list[int]) -> list[tuple[int, int]]:
    """For each lane of a shuffle, the operand and the lane that it comes from, as a run shows."""
    type, picks = f"<{LANES} x i8>", ", ".join(f"i32 {lane}" for lane in mask)
    shuffle = f"shufflevector {type} %a, {type} %b, <{LANES} x i32> <{picks}>"
    function = parse(f"define {type} @f({type} %a, {type} %b) {{ %r = {shuffle} ret {type} %r }}")["f"]
    return [divmod(tag, LANES) for tag in run(function, [*range(LANES)], [*range(LANES, 2 * LANES)]).value]


def _judge_demands(rule: object) -> str:
    source_of = _sources([*range(LANES)]) + _sources([*range(LANES, 2 * LANES)])
    subsets = [lanes for size in range(LANES + 1) for lanes in combinations(range(LANES), size)]
    for mask, demanded in product(MASKS, [*subsets[1:], ()]):
        match ask(rule, list(mask), set(demanded)):
            case [set() | frozenset() | list() | tuple(), set() | frozenset() | list() | tuple()] as answer:
                read = [source_of[mask[lane]] for lane in demanded]
            case _:
                raise WrongForm("The rule must return two sets of lanes. An empty one is `set()`.")
        for side, name in enumerate(("first", "second")):
            asked, needed = set(answer[side]), {lane for operand, lane in read if operand == side}
            if asked == needed:
                continue
            case = f"With the mask {list(mask)} and the lanes {list(demanded)}, the rule"
            if strange := asked - set(range(LANES)):
                raise Wrong(f"{case} asks for `{strange.pop()!r}` of the {name} operand, whose lanes are 0 to 3.")
            if missed := needed - asked:
                raise Wrong(f"{case} leaves out lane {min(missed)} of the {name} operand. That is not sound.")
            raise Wrong(f"{case} asks for lane {min(asked - needed)} of the {name} operand, which is not needed.")
    return f"On all {len(MASKS)} masks and every set of lanes, the rule demands just the lanes that are read."


def _demands(first: str, second: str) -> Code:
    return Code(f"""
        def rule(mask, demanded):
            picked = {{mask[lane] for lane in demanded}}
            return {first}, {second}""")


EXERCISES = [
    Exercise(
        name="three-answers",
        task='What is known of `%r` with the encoding "all-lanes"? With "prefix"? And with "prefix", if both '
        'indices are 2 instead of 1? Give a list of three patterns, each like `"0000??10"`.',
        given=_read_back(1),
        judge=predict_bits(
            (_read_back(1), "r", "all-lanes"), (_read_back(1), "r", "prefix"), (_read_back(2), "r", "prefix")
        ),
        hints=["Which lanes can each encoding name?", "Lane 2 can be demanded only together with all lanes after it."],
        right=["????????", "00000110", "????????"],
        wrong=[["00000110"] * 3, ["????????", "00000110", "00000110"]],
    ),
    Exercise(
        name="break-the-two-lanes",
        task="An analysis took `%two` to be all zeros, and so the `add` became an `or`. Here vscale is 2. "
        "Give a list with one vector in it, `[[a, b, c, d]]`, that shows the rewrite to be wrong.",
        given=TWO_LANES,
        judge=breaking_input(TWO_LANES),
        hints=["Which lanes do the two inserts leave alone?", "`add` and `or` differ only if something carries."],
        right=[[0, 0, 4, 0]],
        wrong=[[[4, 4, 0, 0]], [[1, 2, 3, 8]]],
    ),
    Exercise(
        name="demand-through-a-shuffle",
        task="Write the rule that takes demanded lanes through a shuffle of two 4-lane vectors. It is given the mask, "
        "a list of four numbers from 0 to 7, and the set of lanes demanded of the result. It returns two sets: "
        "the lanes, from 0 to 3, demanded of the first operand and of the second.",
        judge=_judge_demands,
        hints=["Lane `n` of the result is `mask[n]`.", "In a mask, 4 to 7 name the lanes of the second operand."],
        right=_demands("{n for n in picked if n < 4}", "{n - 4 for n in picked if n >= 4}"),
        wrong=[_demands("demanded", "demanded"), _demands("{n for n in picked if n < 4}", "set()")],
    ),
]
