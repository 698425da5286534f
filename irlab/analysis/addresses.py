"""A getelementptr as arithmetic: its base, plus a number of bytes for each index."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, TypeGuard

from irlab.ir import DataLayout, GlobalVariable, Instruction, Module, Value, is_scalable
from irlab.ir.constants import ConstantExpr, ConstantInt, GlobalRef, to_signed
from irlab.ir.types import I32, ArrayType, PointerType, StructType, VectorType

_ARITHMETIC = ("getelementptr", "bitcast", "addrspacecast")
_MOST_STEPS = 32  # back through a chain such as p++, p++, ...; with no limit, a long one takes quadratic time


class Stride(NamedTuple):
    """One index adds `multiplier * bytes`, times vscale if it steps over a scalable type."""

    multiplier: Value
    bytes: int
    scalable: bool = False


def strides(gep: Instruction | ConstantExpr, layout: DataLayout) -> Iterator[Stride]:
    """What each index adds. In `getelementptr [4 x i32], ptr %p, i64 %i, i64 %j` that is %i * 16 and %j * 4.

    LLVM: `GEPOperator::collectOffset`.
    """
    type = gep.element_type
    assert type
    for position, index in enumerate(gep.operands[1:]):
        if position and isinstance(type, StructType) and isinstance(index, ConstantInt):
            yield Stride(ConstantInt(I32, 1), layout.field_offset(type, index.value), is_scalable(type))
            type = type.fields[index.value]
        else:
            type = type.element if position and isinstance(type, ArrayType | VectorType) else type
            yield Stride(index, layout.size(type), is_scalable(type))


def is_operator(value: Value, *opcodes: str) -> TypeGuard[Instruction | ConstantExpr]:
    return isinstance(value, Instruction | ConstantExpr) and value.opcode in opcodes


def address_space(pointer: Value) -> int:
    type = pointer.type.scalar
    assert isinstance(type, PointerType)
    return type.space


def underlying_object(pointer: Value) -> Value:
    """The pointer without its getelementptrs and casts. The search is bounded, so a long chain keeps some.

    LLVM: `getUnderlyingObject`.
    """
    for _ in range(_MOST_STEPS):
        if not (is_operator(pointer, *_ARITHMETIC) and pointer.operands[0].type.is_pointer):
            break
        pointer = pointer.operands[0]
    return pointer


def strip_constant_offsets(pointer: Value, layout: DataLayout, inbounds_only: bool = True) -> tuple[Value, int]:
    """The pointer as a base plus bytes, through getelementptrs with constant indices, and through casts.

    LLVM: `Value::stripAndAccumulateConstantOffsets`.
    """
    offset, width = 0, layout.index_width(pointer.type)
    for _ in range(_MOST_STEPS):
        if not is_operator(pointer, *_ARITHMETIC):
            break
        if pointer.opcode == "getelementptr":
            constant, variable = _split_offset(pointer, layout)
            # Beyond a cast to narrower indices, a sum may wrap where the caller's does not.
            must_not_wrap = inbounds_only or layout.index_width(pointer.type) < width
            if variable or (must_not_wrap and "inbounds" not in pointer.flags):
                break
            offset += constant
        pointer = pointer.operands[0]
    return pointer, offset


def as_sum(pointer: Value, object: Value, layout: DataLayout) -> tuple[Value, int, Counter[Stride]]:
    """The pointer as a base, no further back than `object`, a constant offset and its variable indices."""
    offset, terms = 0, Counter[Stride]()
    while pointer != object and is_operator(pointer, "getelementptr"):
        constant, variable = _split_offset(pointer, layout)
        offset, pointer = offset + constant, pointer.operands[0]
        terms.update(variable)
    return pointer, offset, terms


def _split_offset(gep: Instruction | ConstantExpr, layout: DataLayout) -> tuple[int, list[Stride]]:
    """The bytes that the constant indices add, and the other indices."""
    constant, variable, width = 0, [], layout.index_width(gep.type)
    for stride in strides(gep, layout):
        if isinstance(stride.multiplier, ConstantInt) and not (stride.scalable and stride.multiplier.value):
            constant += stride.multiplier.signed * stride.bytes
        else:
            variable.append(stride)
    return to_signed(constant, width), variable


def global_variable(value: Value, module: Module) -> GlobalVariable | None:
    """The variable whose address this is. An alias is none: it may be another name for any global."""
    found = module.globals.get(value.name) if isinstance(value, GlobalRef) else None
    return found if isinstance(found, GlobalVariable) and found.kind in ("global", "constant") else None
