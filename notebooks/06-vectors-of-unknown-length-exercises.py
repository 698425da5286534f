"""Exercises for "Vectors of unknown length"."""

from itertools import combinations

from irlab.course.exercise import Code, Exercise, NotYet, Wrong
from irlab.course.judges import breaking_input, predict_bits
from irlab.ir.parser import parse
from irlab.semantics.interpreter.run import run

LANES = 4
MASKS = ([0, 1, 2, 3], [3, 3, 0, 1], [4, 0, 7, 2], [6, 5, 5, 4])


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
    if not callable(rule):
        raise Wrong("Give the rule itself: a function of a mask and a set of lanes.")
    for mask in MASKS:
        sources = _sources(mask)
        for demanded in (set(lanes) for size in range(LANES) for lanes in combinations(range(LANES), size + 1)):
            if (answer := rule(list(mask), set(demanded))) is ...:
                raise NotYet("Put your answer in place of `...`.")
            if not isinstance(answer, tuple | list) or len(answer) != 2:
                raise Wrong("The rule must return two sets of lanes.")
            for side, name in enumerate(("first", "second")):
                asked, needed = set(answer[side]), {sources[n][1] for n in demanded if sources[n][0] == side}
                case = f"With the mask {mask} and the lanes {sorted(demanded)}, the rule"
                if missed := needed - asked:
                    raise Wrong(f"{case} leaves out lane {min(missed)} of the {name} operand. That is not sound.")
                if spare := asked - needed:
                    raise Wrong(f"{case} asks for lane {min(spare)} of the {name} operand, which is not needed.")
    return f"On {len(MASKS)} masks and every set of lanes, the rule demands just the lanes that a run reads."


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
