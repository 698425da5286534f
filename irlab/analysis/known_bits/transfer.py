"""Transfer functions: from what is known of the operands to what is known of the result.

Each is sound: it claims nothing that some operands could make false. Not all are as precise as can be.
"""

from collections.abc import Callable
from functools import partial

from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.ranges import exact, limits
from irlab.ir import to_signed

Flags = frozenset[str]
_MOST_SHIFTS = 256  # beyond this width, trying each shift amount takes too long


def known_and(a: KnownBits, b: KnownBits) -> KnownBits:
    return KnownBits(a.width, zero=a.zero | b.zero, one=a.one & b.one)


def known_or(a: KnownBits, b: KnownBits) -> KnownBits:
    return KnownBits(a.width, zero=a.zero & b.zero, one=a.one | b.one)


def known_xor(a: KnownBits, b: KnownBits) -> KnownBits:
    return KnownBits(a.width, zero=a.zero & b.zero | a.one & b.one, one=a.zero & b.one | a.one & b.zero)


def known_add(a: KnownBits, b: KnownBits, carry_in: int = 0) -> KnownBits:
    """Each bit of a sum is a ^ b ^ carry. A carry is known if the least and the greatest sum agree on it.

    LLVM: `KnownBits::computeForAddCarry`.
    """
    (a_least, a_most), (b_least, b_most) = a.bounds(), b.bounds()
    fewest_carries = (a_least + b_least + carry_in) ^ a_least ^ b_least
    most_carries = (a_most + b_most + carry_in) ^ a_most ^ b_most
    carries = KnownBits(a.width, zero=~most_carries, one=fewest_carries)
    return known_xor(known_xor(a, b), carries)


def known_mul(a: KnownBits, b: KnownBits) -> KnownBits:
    """The low bits of a product depend only on the low bits of its factors, and their trailing zeros add up.

    LLVM: `KnownBits::mul`.
    """
    (a_zeros, _), (b_zeros, _) = a.trailing_zeros(), b.trailing_zeros()
    a_known, b_known = (KnownBits(x.width, x.zero | x.one).trailing_zeros()[0] for x in (a, b))
    low, product = (1 << min(a_known + b_zeros, b_known + a_zeros)) - 1, a.one * b.one
    high_bits = KnownBits.between(a.width, *exact("mul", [a.bounds(), b.bounds()]))
    return KnownBits(a.width, ~product & low, product & low).plus(high_bits)


def _clamped(opcode: str, a: KnownBits, b: KnownBits, signed: bool) -> KnownBits:
    """What is known if a result that does not fit is poison, or is clamped."""
    floor, ceiling = limits(a.width, signed)
    least, most = (min(max(bound, floor), ceiling) for bound in exact(opcode, [a.bounds(signed), b.bounds(signed)]))
    return KnownBits.between(a.width, least, most)


def _arithmetic(opcode: str, a: KnownBits, b: KnownBits, flags: Flags) -> KnownBits:
    """add, sub and mul, with what nsw and nuw add. LLVM: `KnownBits::computeForAddSub` and `mul`."""
    if opcode == "sub":
        result = known_add(a, b.flipped(), carry_in=1)  # a - b is a + ~b + 1
    else:
        result = known_add(a, b) if opcode == "add" else known_mul(a, b)
    for flag in sorted(flags):
        result = result.plus(_clamped(opcode, a, b, flag == "nsw"))
    return result


def _shifted(opcode: str, a: KnownBits, amount: int) -> KnownBits:
    if opcode == "shl":
        return KnownBits(a.width, a.zero << amount | (1 << amount) - 1, a.one << amount)
    if opcode == "lshr":
        return KnownBits(a.width, (a.zero | ~a.mask) >> amount, a.one >> amount)
    return KnownBits(a.width, to_signed(a.zero, a.width) >> amount, to_signed(a.one, a.width) >> amount)


def _shift(opcode: str, a: KnownBits, b: KnownBits, flags: Flags) -> KnownBits:
    """What all possible shift amounts agree on, leaving out those that surely make poison.

    LLVM: `KnownBits::shl`, `lshr` and `ashr`.
    """
    if b.unknown and a.width > _MOST_SHIFTS:
        return KnownBits(a.width)
    results = []
    for amount in (n for n in range(b.one, min(b.bounds()[1] + 1, a.width)) if n in b):
        lost = ~(a.mask >> amount) if opcode == "shl" else (1 << amount) - 1
        result = _shifted(opcode, a, amount)
        if flags & {"nuw", "exact"} and a.one & lost:
            continue
        if "nsw" in flags:  # the lost bits and the new sign bit are all alike
            zero, one = (a.zero | (lost if "nuw" in flags else 0)) & (lost >> 1) & a.mask, a.one & (lost >> 1)
            if zero and one:
                continue
            result = result.plus(KnownBits(a.width, a.sign if zero else 0, a.sign if one else 0))
        results.append(result)
    return KnownBits.common(a.width, results) if results else KnownBits.constant(a.width, 0)


def _divide(opcode: str, a: KnownBits, b: KnownBits, flags: Flags) -> KnownBits:
    """LLVM: `KnownBits::udiv` and `sdiv`."""
    signed = opcode == "sdiv"
    (a_least, a_most), (b_least, b_most) = a.bounds(signed), b.bounds(signed)
    divisors = {d for d in (b_least, -1, 1, b_most) if d and b_least <= d <= b_most}
    if not divisors:
        return KnownBits.constant(a.width, 0)
    quotients = [abs(n) // abs(d) * (1 if (n < 0) == (d < 0) else -1) for n in (a_least, a_most) for d in divisors]
    result = KnownBits.between(a.width, min(quotients), min(max(quotients), limits(a.width, signed)[1]))
    if "exact" in flags:  # then trailing zeros subtract
        (a_few, a_many), (b_few, b_many) = a.trailing_zeros(), b.trailing_zeros()
        few, many = max(a_few - b_many, 0), a_many - b_few
        lowest_one = 1 << few if few == many and a.one else 0
        result = result.plus(KnownBits(a.width, a.low_zeros(few).zero, lowest_one))
    return result


def _remainder(opcode: str, a: KnownBits, b: KnownBits, flags: Flags) -> KnownBits:
    """LLVM: `KnownBits::urem` and `srem`."""
    low = (1 << b.trailing_zeros()[0]) - 1  # taking away multiples of b leaves these bits alone
    result = KnownBits(a.width, a.zero & low, a.one & low)
    signed = opcode == "srem"
    (a_least, a_most), largest = a.bounds(signed), max(map(abs, b.bounds(signed))) - 1
    if largest <= low and not low & ~a.zero:
        return KnownBits.constant(a.width, 0)
    # A remainder has the sign of a, unless it is zero, and is smaller than b.
    least = max(min(a_least, 0), -largest)
    most = -1 if a_most < 0 and result.one else min(max(a_most, 0), largest)
    return result.plus(KnownBits.between(a.width, least, most))


def binary(opcode: str, a: KnownBits, b: KnownBits, flags: Flags = frozenset()) -> KnownBits:
    if opcode in ("and", "or", "xor"):
        return {"and": known_and, "or": known_or, "xor": known_xor}[opcode](a, b)
    if opcode in ("add", "sub", "mul"):
        return _arithmetic(opcode, a, b, flags)
    if opcode in ("shl", "lshr", "ashr"):
        return _shift(opcode, a, b, flags)
    return _divide(opcode, a, b, flags) if opcode.endswith("div") else _remainder(opcode, a, b, flags)


def resize(a: KnownBits, width: int, signed: bool = False) -> KnownBits:
    """trunc, zext and sext."""
    if signed:
        return KnownBits(width, to_signed(a.zero, a.width), to_signed(a.one, a.width))
    return KnownBits(width, a.zero | ~a.mask, a.one)


def _extreme(greatest: bool, signed: bool, a: KnownBits, b: KnownBits) -> KnownBits:
    # Flipping bits turns each of the four into an unsigned maximum.
    flip = (0 if greatest else -1) ^ (a.sign if signed else 0)
    a, b = a.flipped(flip), b.flipped(flip)
    floor = max(a.one, b.one)
    winners = (x.plus(KnownBits.between(a.width, floor, x.bounds()[1])) for x in (a, b) if x.bounds()[1] >= floor)
    return KnownBits.common(a.width, winners).flipped(flip)


def _saturating(opcode: str, signed: bool, a: KnownBits, b: KnownBits) -> KnownBits:
    (least, most), (floor, ceiling) = exact(opcode, [a.bounds(signed), b.bounds(signed)]), limits(a.width, signed)
    ends = (KnownBits.constant(a.width, end) for end, hit in ((floor, least < floor), (ceiling, most > ceiling)) if hit)
    return KnownBits.common(a.width, [binary(opcode, a, b), *ends]).plus(_clamped(opcode, a, b, signed))


def _abs(a: KnownBits, least_is_poison: KnownBits) -> KnownBits:
    sign, flags = KnownBits(a.width, one=a.sign), frozenset(["nsw"] if least_is_poison.one else [])
    cases = [] if a.is_negative else [a.plus(sign.flipped())]
    cases += [] if a.is_non_negative else [binary("sub", KnownBits.constant(a.width, 0), a.plus(sign), flags)]
    result = KnownBits.common(a.width, cases)
    return result.plus(sign.flipped()) if flags or a.one & ~a.sign else result


def count_range(name: str, a: KnownBits, zero_is_poison: bool) -> tuple[int, int]:
    """The least and the greatest result of ctpop, ctlz or cttz."""
    if name == "ctpop":
        return a.one.bit_count(), a.width - a.zero.bit_count()
    few, many = (_reverse(a, 1) if name == "ctlz" else a).trailing_zeros()
    return few, max(few, min(many, a.width - zero_is_poison))


def _count(name: str, a: KnownBits, zero_is_poison: KnownBits | None = None) -> KnownBits:
    # As in LLVM, only the bits above the greatest count are claimed.
    return KnownBits.between(a.width, 0, count_range(name, a, bool(zero_is_poison and zero_is_poison.one))[1])


def _reverse(a: KnownBits, unit: int) -> KnownBits:
    text = repr(a)
    return KnownBits.parse("".join(text[at : at + unit] for at in reversed(range(0, a.width, unit))))


def _funnel(high: KnownBits, low: KnownBits, amount: KnownBits, left: bool) -> KnownBits:
    if amount.unknown:
        return KnownBits(high.width)
    start = amount.one % high.width if left else high.width - amount.one % high.width
    return KnownBits.parse((repr(high) + repr(low))[start : start + high.width])


INTRINSICS: dict[str, Callable[..., KnownBits]] = {
    **{f"{sign}{end}": partial(_extreme, end == "max", sign == "s") for sign in "su" for end in ("min", "max")},
    **{f"{sign}{op}.sat": partial(_saturating, op, sign == "s") for sign in "su" for op in ("add", "sub")},
    **{name: partial(_count, name) for name in ("ctpop", "ctlz", "cttz")},
    "abs": _abs,
    "bswap": partial(_reverse, unit=8),
    "bitreverse": partial(_reverse, unit=1),
    "fshl": partial(_funnel, left=True),
    "fshr": partial(_funnel, left=False),
}
