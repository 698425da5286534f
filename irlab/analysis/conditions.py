"""What follows when an i1 is known to be true, or false: for its parts, and for the bits of a value that it tests.

%c = and i1 %a, %b                  if %c is true, both are true; if it is false, at least one is false
%c = select i1 %a, i1 true, i1 %b   `%a || %b`: if %c is false, both are false
%c = xor i1 %a, true                `!%a`: if %c is true, %a is false
"""

from collections.abc import Iterator
from functools import cache, reduce
from typing import NamedTuple

from irlab.analysis.known_bits import transfer
from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.ranges import Range
from irlab.ir import Block, ConstantInt, DominatorTree, Instruction, Value, Zero, predicates

MAX_CONDITION_DEPTH = 6  # of the ands, ors and nots that are looked into
unknown = cache(KnownBits)  # of a width; most answers are this, so it is made once


class Parts(NamedTuple):
    """The operands of an and, an or or a not, and what is known of them."""

    operands: tuple[Value, ...]
    holds: bool  # the value that they have
    each: bool  # whether each of them has it; if not, at least one has


def parts_of(condition: Value, holds: bool, depth: int = 0) -> Parts | None:
    """Look through one and, or or not of a condition whose value is `holds`. None for any other condition.

    LLVM: the matchers `m_LogicalAnd`, `m_LogicalOr` and `m_Not`.
    """
    match condition if depth < MAX_CONDITION_DEPTH else None:
        case Instruction(opcode="and" | "or" as opcode, operands=[a, b]):
            return Parts((a, b), holds, each=(opcode == "and") == holds)
        case Instruction(opcode="select", operands=[a, b, ConstantInt(value=0)]) if a.type == b.type:
            return Parts((a, b), holds, each=holds)
        case Instruction(opcode="select", operands=[a, ConstantInt(value=1), b]) if a.type == b.type:
            return Parts((a, b), holds, each=not holds)
        case Instruction(opcode="xor", operands=[a, ConstantInt(value=1)]):
            return Parts((a,), not holds, each=True)
    return None


def implied(condition: Value, holds: bool, depth: int = 0) -> Iterator[tuple[Value, bool]]:
    """The condition and each part of it whose value is then certain, with that value."""
    yield condition, holds
    if (parts := parts_of(condition, holds, depth)) and parts.each:
        for operand in parts.operands:
            yield from implied(operand, parts.holds, depth + 1)


def edge_condition(source: Block, target: Block) -> tuple[Value, bool] | None:
    """The condition that decides whether this edge is taken, and the value that it then has."""
    branch = source.last
    if branch and branch.opcode == "br" and len(set(branch.successors)) == 2:
        return branch.operands[0], branch.successors[0] is target
    return None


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
