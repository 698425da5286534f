"""Rules that known bits decide."""

from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.known_bits.transfer import count_range
from irlab.analysis.ranges import Range
from irlab.ir import ConstantInt, Instruction, Value, build, predicates
from irlab.passes.instcombine.rule import Context, rule


def _operand_bits(instruction: Instruction, context: Context) -> tuple[KnownBits, KnownBits]:
    left, right = instruction.operands
    return context.known_bits.of(left, instruction), context.known_bits.of(right, instruction)


@rule("add", "or")
def disjoint_or(instruction: Instruction, context: Context) -> Value | None:
    """X + Y  ->  X or disjoint Y, where no place can hold a 1 in both: nothing can carry.

    LLVM: `visitAdd`, which asks `haveNoCommonBitsSet`.
    """
    trace, (x, y) = context.trace, instruction.operands
    if "disjoint" in instruction.flags:
        trace.stop(f"{instruction.ref} is `disjoint` already", instruction, role="match")
        return None
    a, b = _operand_bits(instruction, context)
    statement, detail = f"in each place, {x.ref} or {y.ref} is known to have a 0", f"they are {a} and {b}"
    if not trace.check(a.zero | b.zero == a.mask, statement, instruction, detail, name="no-common-bits"):
        return None
    return build.binary("or", x, y, flags=["disjoint"])


@rule("and")
def known_mask(mask: Instruction, context: Context) -> Value | None:
    """X and C  ->  X, if it clears only zeros;  ->  a constant, if it keeps only known bits.

    LLVM: `SimplifyDemandedUseBits`.
    """
    trace, (x, c) = context.trace, mask.operands
    trace.check(isinstance(c, ConstantInt), f"{c.ref} is a constant", mask, name="constant-mask", role="match")
    if not isinstance(c, ConstantInt):
        return None
    known = context.known_bits.of(x, mask)
    statement = f"each bit of {x.ref} that the mask keeps is known"
    if trace.check(not known.unknown & c.value, statement, mask, name="kept-bits-known"):
        return ConstantInt(mask.type, known.one & c.value)
    statement = f"each bit that the mask clears is 0 in {x.ref}"
    return x if trace.check(known.zero | c.value == known.mask, statement, mask, name="cleared-bits-zero") else None


@rule("icmp")
def count_compare(compare: Instruction, context: Context) -> Value | None:
    """cttz(X or 4) eq 4  ->  false: with bit 2 set there are at most two trailing zeros.

    LLVM: `foldCttzCtlz` puts the range of counts on the call.
    """
    trace, (count, c) = context.trace, compare.operands
    fits = isinstance(count, Instruction) and count.intrinsic in ("cttz", "ctlz") and isinstance(c, ConstantInt)
    statement = f"{compare.ref} compares a cttz or ctlz with a constant"
    if not trace.check(fits, statement, compare, name="compares-a-count", role="match"):
        return None
    assert isinstance(count, Instruction) and isinstance(c, ConstantInt)
    x, zero_is_poison = count.arguments[0], count.arguments[-1].ref == "true"
    few, many = count_range(count.intrinsic, context.known_bits.of(x, compare), zero_is_poison)
    accepted = Range.satisfying(compare.predicate, c.value, c.type.width)
    answers = {possible in accepted for possible in range(few, many + 1)}
    statement = f"each count from {few} to {many} gives the same answer"
    agree = trace.check(len(answers) == 1, statement, compare, name="counts-agree")
    return ConstantInt(compare.type, few in accepted) if agree else None


@rule("icmp")
def known_compare(compare: Instruction, context: Context) -> Value | None:
    """A compare that known bits decide  ->  true or false;   X slt Y  ->  X ult Y, if their signs are alike.

    LLVM: `foldICmpUsingKnownBits`.
    """
    trace, predicate = context.trace, compare.predicate
    a, b = _operand_bits(compare, context)
    answer = _decide(predicate, a, b)
    if trace.check(answer is not None, f"`{a} {predicate} {b}` has only one answer", compare, name="bits-decide"):
        return ConstantInt(compare.type, bool(answer))
    if predicates.is_equality(predicate) or (predicates.is_unsigned(predicate) and "samesign" in compare.flags):
        return None
    statement = "both signs are known, and alike"
    if not trace.check((a.zero & b.zero | a.one & b.one) & a.sign, statement, compare, name="same-sign"):
        return None
    compare.set_predicate(predicates.as_unsigned(predicate))
    compare.set_flags(["samesign"])
    return compare


def _decide(predicate: str, a: KnownBits, b: KnownBits) -> bool | None:
    if predicates.is_equality(predicate):
        if a.zero & b.one or a.one & b.zero:  # they differ in some bit
            return predicate == "ne"
        return None if a.unknown or b.unknown else predicate == "eq"
    low, high = (a, b) if predicates.is_less(predicate) else (b, a)
    (low_least, low_most), (high_least, high_most) = (x.bounds(predicates.is_signed(predicate)) for x in (low, high))
    gap = predicates.is_strict(predicate)
    if low_most + gap <= high_least:
        return True
    return False if low_least + gap > high_most else None
