"""A getelementptr as arithmetic: its base, plus a number of bytes for each index."""

from collections.abc import Iterator
from typing import NamedTuple

from irlab.ir.constants import ConstantExpr, ConstantInt
from irlab.ir.instruction import Instruction
from irlab.ir.layout import DataLayout, is_scalable
from irlab.ir.types import ArrayType, StructType, VectorType
from irlab.ir.values import Value


class Stride(NamedTuple):
    """One index adds `multiplier * bytes`, times vscale if it steps over a scalable type."""

    multiplier: Value
    bytes: int
    scalable: bool = False


def strides(gep: Instruction | ConstantExpr, layout: DataLayout) -> Iterator[Stride]:
    type = gep.element_type
    assert type
    for position, index in enumerate(gep.operands[1:]):
        if position and isinstance(type, StructType) and isinstance(index, ConstantInt):
            yield Stride(ConstantInt(index.type.scalar, 1), layout.field_offset(type, index.value), is_scalable(type))
            type = type.fields[index.value]
        else:
            type = type.element if position and isinstance(type, ArrayType | VectorType) else type
            yield Stride(index, layout.size(type), is_scalable(type))
