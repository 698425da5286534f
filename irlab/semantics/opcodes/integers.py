"""Integer opcodes and intrinsics, one lane at a time, as the LangRef defines them.

Each gives its bits, and each way in which it makes poison, with the words that explain it.
"""

from collections.abc import Callable
from functools import partial

from irlab.semantics.opcodes.world import Lane, World
from irlab.semantics.terms import FALSE, Term, any_of, as_bit, concat, const, ite


def overflows(opcode: str, a: Term, b: Term, signed: bool) -> Term:
    """Whether an add, sub, mul or shl differs from what mathematics would give."""
    result = a.apply(opcode, b)
    if opcode == "shl":
        return result.apply("ashr" if signed else "lshr", b).ne(a)
    wide = 2 * a.width if opcode == "mul" else a.width + 1
    return a.resize(wide, signed).apply(opcode, b.resize(wide, signed)).ne(result.resize(wide, signed))


def shifts_too_far(amount: Term) -> Term:
    return amount.compare("ugt", amount.width - 1)


def binary(opcode: str, flags: frozenset[str], left: Lane, right: Lane, world: World) -> Lane:
    a, b = left.bits, right.bits
    if opcode in ("udiv", "sdiv", "urem", "srem"):
        # Undef bits matter only if they can make it zero.
        world.require_defined(right if b.op == "undef" else Lane(b.eq(0), right.poison), "the divisor")
        world.undefined_if(b.eq(0), "it divides by zero")
    if opcode in ("sdiv", "srem"):
        may_be_least = left.poison | a.eq(1 << (a.width - 1))
        world.undefined_if(b.eq(-1) & may_be_least, "the least signed value divided by -1 overflows")
    result = a + b if opcode == "add" else a - b if opcode == "sub" else a.apply(opcode, b)
    faults = []
    if opcode in ("shl", "lshr", "ashr"):
        faults.append((shifts_too_far(b), f"the shift amount is {a.width} or more"))
    if "nsw" in flags:
        faults.append((overflows(opcode, a, b, True), "it wraps as a signed number, despite nsw"))
    if "nuw" in flags:
        faults.append((overflows(opcode, a, b, False), "it wraps as an unsigned number, despite nuw"))
    if "exact" in flags and opcode.endswith("div"):
        faults.append((a.apply(opcode[0] + "rem", b).ne(0), "there is a remainder, despite exact"))
    elif "exact" in flags:
        faults.append((result.apply("shl", b).ne(a), "a 1 is shifted out, despite exact"))
    if "disjoint" in flags:
        faults.append(((a & b).ne(0), "both operands have a 1 in one place, despite disjoint"))
    return Lane(result, left.poison | right.poison | any_of(world.poison_if(*fault) for fault in faults))


def compare(predicate: str, flags: frozenset[str], left: Lane, right: Lane, world: World) -> Lane:
    result = Lane(as_bit(left.bits.compare(predicate, right.bits)), left.poison | right.poison)
    differ = (left.bits ^ right.bits).is_negative if "samesign" in flags else FALSE
    return result.poisoned_by(world.poison_if(differ, "the operands' signs differ, despite samesign"))


def resize(opcode: str, flags: frozenset[str], operand: Lane, width: int, world: World) -> Lane:
    """trunc, zext and sext."""
    a = operand.bits
    result = a.resize(width, signed=opcode == "sext")
    faults = []
    if "nneg" in flags:
        faults.append((a.is_negative, "the operand is negative, despite nneg"))
    if "nsw" in flags:
        faults.append((result.resize(a.width, True).ne(a), "the signed value changes, despite nsw"))
    if "nuw" in flags:
        faults.append((result.resize(a.width).ne(a), "a 1 is cut off, despite nuw"))
    return Lane(result, operand.poison | any_of(world.poison_if(*fault) for fault in faults))


def _pick(predicate: str, a: Term, b: Term) -> Term:
    return ite(a.compare(predicate, b), a, b)


def _saturate(opcode: str, signed: bool, a: Term, b: Term) -> Term:
    least = a.like(1 << (a.width - 1))
    bound = ite(a.is_negative, least, ~least) if signed else a.like(0 if opcode == "sub" else -1)
    return ite(overflows(opcode, a, b, signed), bound, a.apply(opcode, b))


def _count_zeros(a: Term, from_top: bool) -> Term:
    count = a.like(a.width)
    for zeros in reversed(range(a.width)):
        count = ite(a.is_set(a.width - 1 - zeros if from_top else zeros), a.like(zeros), count)
    return count


def _reverse(a: Term, unit: int) -> Term:
    return concat([a.bits(low, unit) for low in reversed(range(0, a.width, unit))])


def _funnel(high: Term, low: Term, amount: Term, left: bool) -> Term:
    width = high.width
    shift = amount.apply("urem", width).resize(2 * width)
    return concat([low, high]).apply("shl" if left else "lshr", shift).bits(width if left else 0, width)


INTRINSICS: dict[str, Callable[..., Term]] = {
    **{f"{sign}min": partial(_pick, f"{sign}lt") for sign in "su"},
    **{f"{sign}max": partial(_pick, f"{sign}gt") for sign in "su"},
    **{f"{sign}{op}.sat": partial(_saturate, op, sign == "s") for sign in "su" for op in ("add", "sub", "shl")},
    "abs": lambda a, _: ite(a.is_negative, a.like(0) - a, a),
    "ctpop": lambda a: sum((a.bits(bit, 1).resize(a.width) for bit in range(a.width)), a.like(0)),
    "ctlz": lambda a, _: _count_zeros(a, from_top=True),
    "cttz": lambda a, _: _count_zeros(a, from_top=False),
    "bswap": lambda a: _reverse(a, 8),
    "bitreverse": lambda a: _reverse(a, 1),
    "fshl": partial(_funnel, left=True),
    "fshr": partial(_funnel, left=False),
    "expect": lambda a, _: a,
}


def intrinsic(name: str, operands: list[Lane], world: World) -> Lane:
    a, b = operands[0].bits, operands[-1].bits
    result = Lane(INTRINSICS[name](*(lane.bits for lane in operands)), any_of(lane.poison for lane in operands))
    if name == "abs":
        fault = b.eq(1) & a.eq(1 << (a.width - 1)), "the least signed value has no absolute value"
    elif name in ("ctlz", "cttz"):
        fault = b.eq(1) & a.eq(0), "the operand is zero, and the second argument forbids that"
    elif name.endswith("shl.sat"):
        fault = shifts_too_far(b), f"the shift amount is {a.width} or more"
    else:
        return result
    return result.poisoned_by(world.poison_if(*fault))


def three_way(signed: bool, left: Lane, right: Lane, width: int) -> Lane:
    """scmp and ucmp."""
    less = left.bits.compare("slt" if signed else "ult", right.bits)
    bits = ite(less, const(-1, width), as_bit(left.bits.ne(right.bits)).resize(width))
    return Lane(bits, left.poison | right.poison)
