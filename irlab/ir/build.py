"""Making instructions. Each one is in no block until it is inserted."""

from collections.abc import Iterable, Sequence

from irlab.errors import UnknownName
from irlab.ir import constants
from irlab.ir.constants import ConstantInt
from irlab.ir.function import Block
from irlab.ir.instruction import Instruction
from irlab.ir.opcodes import OPCODES
from irlab.ir.types import I1, I8, I32, VOID, Type, VectorType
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


def binary(opcode: str, left: Value, right: Value | int, flags: Iterable[str] = (), name: str = "") -> Instruction:
    """An instruction such as `add nsw left, right`. A Python integer becomes a constant of the type of `left`."""
    if opcode not in OPCODES or OPCODES[opcode].form != "binary":
        raise UnknownName("binary opcode", opcode, (name for name, kind in OPCODES.items() if kind.form == "binary"))
    instruction = Instruction(opcode, left.type, [left, _operand(right, left.type)], name=name)
    instruction.set_flags(flags)
    return instruction


def cast(opcode: str, value: Value, type: Type, name: str = "") -> Instruction:
    return Instruction(opcode, type, [value], name=name)


def extract(vector: Value, lane: Value | int, name: str = "") -> Instruction:
    return Instruction("extractelement", vector.type.scalar, [vector, _operand(lane, I32)], name=name)


def insert(vector: Value, element: Value, lane: Value | int, name: str = "") -> Instruction:
    return Instruction("insertelement", vector.type, [vector, element, _operand(lane, I32)], name=name)


def shuffle(left: Value, right: Value | None, mask: Sequence[int | None], name: str = "") -> Instruction:
    """A shufflevector of fixed length. None stands for poison, as `right` or in the mask."""
    operands = [left, right or constants.Poison(left.type), constants.mask(mask)]
    return Instruction("shufflevector", VectorType(len(mask), left.type.scalar), operands, name=name)


def jump(target: Block) -> Instruction:
    return Instruction("br", VOID, [target])


def load(type: Type, pointer: Value, align: int, name: str = "") -> Instruction:
    return Instruction("load", type, [pointer], align=align, name=name)


def offset(pointer: Value, count: int, index_type: Type) -> Instruction:
    """The address `count` bytes further on."""
    return Instruction("getelementptr", pointer.type, [pointer, ConstantInt(index_type, count)], element_type=I8)
