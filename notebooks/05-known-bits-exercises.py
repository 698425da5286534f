"""Exercises for "Known bits"."""

from collections.abc import Iterator
from functools import cache
from itertools import product

from _lesson_judges import predict_bits

from irlab.analysis.known_bits.bits import KnownBits
from irlab.course.exercise import Code, Exercise, Judge, Wrong
from irlab.course.judges import WrongForm, ask, breaking_input
from irlab.ir.parser import parse
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.interpreter.run import evaluate

WIDTH = 4

CHAIN = """
define i8 @f(i8 %x) {
  %low = and i8 %x, 3
  %up = shl i8 %low, 2
  %sum = add i8 %up, 5
  ret i8 %sum
}"""

OVERLAP = """
define i8 @src(i8 %x, i8 %y) {
  %a = and i8 %x, 56
  %b = and i8 %y, 11
  %r = add i8 %a, %b
  ret i8 %r
}

define i8 @tgt(i8 %x, i8 %y) {
  %a = and i8 %x, 56
  %b = and i8 %y, 11
  %r = or i8 %a, %b
  ret i8 %r
}"""


@cache
def _results(opcode: str) -> dict[tuple[int, int], int]:
    """What the interpreter gives for each pair of operands."""
    module = parse(f"define i{WIDTH} @f(i{WIDTH} %x, i{WIDTH} %y) {{ %r = {opcode} i{WIDTH} %x, %y ret i{WIDTH} %r }}")
    program = Program(module)
    return {(x, y): evaluate(program, module["f"], (x, y)).cells[0][0] for x, y in product(range(1 << WIDTH), repeat=2)}


@cache
def _truth(opcode: str, a: KnownBits, b: KnownBits) -> tuple[dict[int, tuple[int, int]], KnownBits]:
    """Each possible result with operands that give it, and all that can be known of the results."""
    outcomes = {_results(opcode)[pair]: pair for pair in product(a.values(), b.values())}
    return outcomes, KnownBits.common(WIDTH, (KnownBits.constant(WIDTH, result) for result in outcomes))


def _claims(rule: object) -> Iterator[tuple[KnownBits, KnownBits, KnownBits]]:
    """Each pair of patterns, with what the rule says of it."""
    patterns = [KnownBits.parse("".join(bits)) for bits in product("01?", repeat=WIDTH)]
    for a, b in product(patterns, repeat=2):
        claim = ask(rule, a, b)
        if not isinstance(claim, KnownBits) or claim.width != WIDTH:
            raise WrongForm(f"For `{a}` and `{b}` the rule must return an `irlab.KnownBits` of width {WIDTH}.")
        yield a, b, claim


def write_transfer(opcode: str, percent: int) -> Judge:
    """The answer must be sound on every pair of patterns, and find that share of the bits that can be known."""

    def judge(rule: object) -> str:
        found, knowable, worst = 0, 0, (0, "")
        for a, b, claim in _claims(rule):
            if both := claim.zero & claim.one:
                raise Wrong(f"For `{a}` and `{b}` the rule puts bit {both.bit_length() - 1} in both `zero` and `one`.")
            outcomes, best = _truth(opcode, a, b)
            for result, (x, y) in outcomes.items():
                if result not in claim:
                    raise Wrong(
                        f"The rule is not sound. For `{a}` and `{b}` it says `{claim}`, "
                        f"but `{x:0{WIDTH}b} {opcode} {y:0{WIDTH}b}` is `{result:0{WIDTH}b}`."
                    )
            mine, most = (WIDTH - known.unknown.bit_count() for known in (claim, best))
            found, knowable = found + mine, knowable + most
            if most - mine > worst[0]:
                worst = most - mine, f"For `{a}` and `{b}` it says `{claim}`, where `{best}` is true."
        score = (
            f"The rule is sound on all pairs of {WIDTH}-bit patterns, "
            f"and finds {100 * found // knowable}% of the knowable bits."
        )
        if 100 * found < percent * knowable:
            raise Wrong(f"{score} The task asks for {percent}%. {worst[1]}")
        return score

    return judge


def _xor(zero: str, one: str) -> Code:
    return Code(f"""
        def rule(a, b):
            return irlab.KnownBits(a.width, zero={zero}, one={one})""")


def _mul(places: str) -> Code:
    return Code(f"""
        def rule(a, b):
            a_known, b_known = (len(str(x)) - len(str(x).rstrip("01")) for x in (a, b))
            a_zeros, b_zeros = (len(str(x)) - len(str(x).rstrip("0")) for x in (a, b))
            low = (1 << {places}) - 1
            product = a.one * b.one
            return irlab.KnownBits(a.width, zero=~product & low, one=product & low)""")


EXERCISES = [
    Exercise(
        name="predict-the-bits",
        task='What is known of `%low`, `%up` and `%sum`? Give a list of three patterns, each like `"0000??10"`.',
        given=CHAIN,
        judge=predict_bits(*((CHAIN, name, "all-lanes") for name in ("low", "up", "sum"))),
        hints=["A shift moves the pattern, and brings in zeros.", "The greatest sum is 12 + 5. How far does it carry?"],
        right=["000000??", "0000??00", "000???01"],
        wrong=[["000000??", "0000??00", "0000??01"], ["000000??", "0000??00", "??????01"]],
    ),
    Exercise(
        name="break-the-or",
        task="This rewrite turns an `add` into an `or`. Give a list `[x, y]` that shows it to be wrong.",
        given=OVERLAP,
        judge=breaking_input(OVERLAP),
        hints=["Write down the patterns of `%a` and `%b`.", "Find the place in which neither is known to have a 0."],
        right=[8, 8],
        wrong=[[16, 3], [4, 4]],
    ),
    Exercise(
        name="known-xor",
        task="Write the transfer function for `xor`. It is given two `irlab.KnownBits` and returns one. "
        "It must be sound on all 4-bit patterns, and find every bit that can be known.",
        judge=write_transfer("xor", 100),
        hints=[
            "A bit of the result is 0 if the two bits are known to be alike, and 1 if they are known to differ.",
            "There are two ways to be alike: `a.zero & b.zero`, and `a.one & b.one`.",
        ],
        right=_xor("a.zero & b.zero | a.one & b.one", "a.zero & b.one | a.one & b.zero"),
        wrong=[_xor("a.zero & b.zero", "a.one ^ b.one"), _xor("a.zero & b.zero", "0"), _xor("15", "15")],
    ),
    Exercise(
        name="known-mul",
        task="Write a transfer function for `mul`. It must be sound on all 4-bit patterns, and find 80% of the bits "
        "that can be known. Trying every value would pass, but never finish on `i64`: look for a rule.",
        judge=write_transfer("mul", 80),
        hints=[
            "The lowest n bits of a product depend only on the lowest n bits of the factors.",
            "If `b` ends in two zeros, it is 4 times something. Then each low bit known of `a` reaches two places up.",
            "Count each factor's known low bits, and its low zeros. Some low bits of `a.one * b.one` are then right.",
        ],
        right=_mul("min(a_known + b_zeros, b_known + a_zeros)"),
        wrong=[_mul("max(a_known, b_known)"), _mul("min(a_known, b_known)")],
    ),
]
