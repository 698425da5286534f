"""`load-store-vectorizer<llvm22-offsets>`: two pieces of offset reasoning that miscompile in LLVM 22, re-created."""

from irlab.ir.constants import ConstantInt, to_signed
from irlab.ir.instruction import Instruction
from irlab.ir.values import Value
from irlab.passes.vectorizer import offsets


def trust_second_flag(a: Value, b: Value, wrapped: int, signed: bool) -> int | None:
    """The second index does not wrap, and the distance is at most its constant. But the first may have wrapped."""
    match b:
        case Instruction(opcode="add", operands=[_, ConstantInt() as c]) if (
            b.nsw if signed else b.nuw
        ) and wrapped <= c.signed:
            return wrapped
    return offsets.distance_by_flags(a, b, wrapped, signed)


def in_narrow_bytes(distance: int, stride: int, index_width: int) -> int:
    """Multiplies in the index's own narrow type, where the product can wrap."""
    return to_signed(distance * stride % (1 << index_width), index_width)
