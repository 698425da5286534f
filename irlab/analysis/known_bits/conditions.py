"""What a condition that is known to be true, or false, says of a value's bits."""

from functools import cache, reduce

from irlab.analysis.conditions import edge_condition, parts_of
from irlab.analysis.known_bits import transfer
from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.ranges import Range
from irlab.ir import Block, ConstantInt, DominatorTree, Instruction, Value, Zero, predicates

unknown = cache(KnownBits)  # of a width; most answers are this, so it is made once


def branch_into(tree: DominatorTree, block: Block) -> tuple[Instruction, Block] | None:
    """The conditional branch whose edge to the block every path there takes, and the block."""
    source = tree.parent.get(block)
    is_fork = source and block in source.successors and edge_condition(source, block)
    return (source.terminator, block) if source and is_fork and tree.edge_dominates(source, block, block) else None


def implied_bits(value: Value, width: int, condition: Value, holds: bool, depth: int = 0) -> KnownBits:
    """The bits that `value` must have if the condition is `holds`.

        %low = and i8 %x, 3
        %c = icmp eq i8 %low, 0      ; if %c is true, %x is ??????00

    LLVM: `computeKnownBitsFromCond`.
    """
    if condition is value:
        return KnownBits.constant(width, holds)
    if parts := parts_of(condition, holds, depth):
        found = [implied_bits(value, width, operand, parts.holds, depth + 1) for operand in parts.operands]
        return reduce(KnownBits.plus, found) if parts.each else KnownBits.common(width, found)
    match condition:
        case Instruction(opcode="trunc", operands=[source]) if source is value:
            return KnownBits(width, not holds, holds)
        case Instruction(opcode="icmp", operands=[left, ConstantInt() | Zero() as right]):
            predicate = condition.predicate if holds else predicates.inverse(condition.predicate)
            constant = right.value if isinstance(right, ConstantInt) else 0
            if left is value or (left.type.is_int and value in getattr(left, "operands", ())):
                left_width = width if left is value else left.type.width
                return _from_range(value, width, left, Range.satisfying(predicate, constant, left_width))
    return unknown(width)


def _from_range(value: Value, width: int, tested: Value, allowed: Range) -> KnownBits:
    """`tested` is in the range. Work back from there to `value`, through at most one instruction."""
    known = KnownBits.of_range(allowed)
    if tested is value:
        return known
    if not isinstance(tested, Instruction) or value not in tested.operands:
        return unknown(width)
    other = tested.operands[-1]
    c = other.value if isinstance(other, ConstantInt) else None
    match tested.opcode:
        case "and" if c is not None and c.bit_count() == 1 and 0 not in allowed:
            return KnownBits(width, one=c)
        case "and":
            return KnownBits(width, known.zero & (c or 0), known.one)
        case "or":
            return KnownBits(width, known.zero, 0 if c is None else known.one & ~c)
        case "xor" if c is not None:
            return known.flipped(c)
        case "add" if c is not None:
            return KnownBits.of_range(allowed.shifted(-c))
        case "add" if tested.nuw:
            return KnownBits.between(width, 0, known.bounds()[1])
        case "shl" if c is not None and c < width:
            return KnownBits(width, known.zero >> c, known.one >> c)
        case "lshr" | "ashr" if c is not None and c < width:
            return KnownBits(width, known.zero << c, known.one << c)
        case "trunc":
            return transfer.resize(known, width) if tested.nuw else KnownBits(width, known.zero, known.one)
    return unknown(width)
