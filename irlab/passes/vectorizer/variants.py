"""Variants of the vectorizer. Each replaces some of its `Decisions`."""

from irlab.ir import ConstantInt, Instruction, Value, to_signed
from irlab.passes.vectorizer.offsets import distance_by_flags


def later_gep(first_gep: Instruction, second_gep: Instruction, access: Instruction) -> Instruction:
    """`load-store-vectorizer<gep-context>`: the context instruction before D151630, re-created from its diff.

    An address can be computed long before it is used, where less is known. And two getelementptrs in
    different blocks have no order: LLVM failed an assertion there, and `comes_before` raises an error.
    """
    return second_gep if first_gep.comes_before(second_gep) else first_gep


def trust_second_flag(a: Value, b: Value, wrapped: int, signed: bool) -> int | None:
    """`load-store-vectorizer<llvm22-offsets>`: reasoning that miscompiles in LLVM 22, re-created.

    The second index does not wrap, and the distance is at most its constant. But the first may have wrapped.
    """
    match b:
        case Instruction(opcode="add", operands=[_, ConstantInt() as c]) if wrapped <= c.signed:
            if b.nsw if signed else b.nuw:
                return wrapped
    return distance_by_flags(a, b, wrapped, signed)


def in_narrow_bytes(distance: int, stride: int, index_width: int) -> int:
    """`load-store-vectorizer<llvm22-offsets>`: reasoning that miscompiles in LLVM 22, re-created.

    It multiplies in the index's own narrow type, where the product can wrap.
    """
    return to_signed(distance * stride % (1 << index_width), index_width)


VARIANTS: dict[str, dict[str, object]] = {
    "gep-context": {"context": later_gep},
    "llvm22-offsets": {"distance_by_flags": trust_second_flag, "in_bytes": in_narrow_bytes},
    "no-leader-limit": {"most_leaders": None},
}
