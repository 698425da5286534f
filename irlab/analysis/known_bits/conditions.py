"""What a condition that is known to be true, or false, says of a value's bits."""

from irlab.analysis.known_bits import transfer
from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.ranges import Range
from irlab.ir import predicates
from irlab.ir.constants import ConstantInt, Zero
from irlab.ir.function import Block
from irlab.ir.instruction import Instruction
from irlab.ir.values import Value

MAX_CONDITION_DEPTH = 6  # of the ands, ors and nots that are looked into


def logical_operands(condition: Value) -> tuple[str, Value, Value] | None:
    """ "and" or "or" with its operands, whether it is written as that opcode or as a select."""
    match condition:
        case Instruction(opcode="and" | "or" as opcode, operands=[a, b]):
            return opcode, a, b
        case Instruction(opcode="select", operands=[a, b, ConstantInt(value=0)]) if a.type == b.type:
            return "and", a, b
        case Instruction(opcode="select", operands=[a, ConstantInt(value=1), b]) if a.type == b.type:
            return "or", a, b
    return None


def edge_condition(source: Block, target: Block) -> tuple[Value, bool] | None:
    """The condition that decides whether this edge is taken, and the value that it then has."""
    branch = source.last
    if branch and branch.opcode == "br" and len(set(branch.successors)) == 2:
        return branch.operands[0], branch.successors[0] is target
    return None


def implied_bits(value: Value, width: int, condition: Value, holds: bool, depth: int = 0) -> KnownBits:
    if condition is value:
        return KnownBits.constant(width, holds)
    if depth < MAX_CONDITION_DEPTH and (logical := logical_operands(condition)):
        a, b = (implied_bits(value, width, part, holds, depth + 1) for part in logical[1:])
        return a.plus(b) if (logical[0] == "and") == holds else KnownBits.common(width, [a, b])
    match condition:
        case Instruction(opcode="xor", operands=[inner, ConstantInt(value=1)]) if depth < MAX_CONDITION_DEPTH:
            return implied_bits(value, width, inner, not holds, depth + 1)
        case Instruction(opcode="trunc", operands=[source]) if source is value:
            return KnownBits(width, not holds, holds)
        case Instruction(opcode="icmp", operands=[left, ConstantInt() | Zero() as right]):
            predicate = condition.predicate if holds else predicates.inverse(condition.predicate)
            constant = right.value if isinstance(right, ConstantInt) else 0
            if left is value or left.type.is_int:
                left_width = width if left is value else left.type.width
                return _from_range(value, width, left, Range.satisfying(predicate, constant, left_width))
    return KnownBits(width)


def _from_range(value: Value, width: int, tested: Value, allowed: Range) -> KnownBits:
    """`tested` is in the range. Work back from there to `value`, through at most one instruction."""
    known = KnownBits.of_range(allowed)
    if tested is value:
        return known
    if not isinstance(tested, Instruction) or value not in tested.operands:
        return KnownBits(width)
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
    return KnownBits(width)
