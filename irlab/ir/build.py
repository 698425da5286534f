"""Making instructions. Each one is in no block until it is inserted."""

from collections.abc import Sequence

from irlab.ir.constants import ConstantInt
from irlab.ir.function import Block
from irlab.ir.instruction import Instruction
from irlab.ir.types import I1, VOID, Type
from irlab.ir.values import Value


def _operand(value: Value | int, type: Type) -> Value:
    return ConstantInt(type, value) if isinstance(value, int) else value


def icmp(predicate: str, left: Value, right: Value | int, name: str = "") -> Instruction:
    """`icmp predicate left, right`. A Python integer becomes a constant of the type of `left`."""
    operands = [left, _operand(right, left.type)]
    return Instruction("icmp", left.type.with_scalar(I1), operands, predicate=predicate, name=name)


def phi(type: Type, incoming: Sequence[tuple[Value, Block]], name: str = "") -> Instruction:
    instruction = Instruction("phi", type, name=name)
    instruction.set_incoming(incoming)
    return instruction


def store(value: Value, pointer: Value, align: int) -> Instruction:
    return Instruction("store", VOID, [value, pointer], align=align)
