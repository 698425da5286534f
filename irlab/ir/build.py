"""Making instructions. Each one is in no block until it is inserted."""

import re
from collections.abc import Iterable, Sequence

from irlab.errors import IRLabError, UnknownName
from irlab.ir import constants, predicates
from irlab.ir.constants import ConstantInt
from irlab.ir.function import Block
from irlab.ir.instruction import Instruction
from irlab.ir.opcodes import OPCODES
from irlab.ir.types import I1, I8, I32, VOID, IntType, Type, VectorType
from irlab.ir.values import Value


def _type(type: Type | str) -> Type:
    if isinstance(type, Type):
        return type
    if not re.fullmatch(r"i[1-9]\d*", str(type)):
        raise IRLabError(f"""a type is some value's `.type`, or an integer type such as "i32", not {type!r}""")
    return IntType(int(type[1:]))


def _operand(value: Value | int, type: Type) -> Value:
    return value if isinstance(value, Value) else constant(type, value)


def _pair(left: Value | int, right: Value | int) -> list[Value]:
    """Two operands of one type. A Python integer takes the type of the other."""
    typed = left if isinstance(left, Value) else right
    if not isinstance(typed, Value):
        raise IRLabError(f"neither {left!r} nor {right!r} has a type; make one with irlab.build.constant(type, number)")
    return [_operand(left, typed.type), _operand(right, typed.type)]


def _require_form(opcode: str, form: str) -> None:
    if opcode not in OPCODES or OPCODES[opcode].form != form:
        raise UnknownName(f"{form} opcode", opcode, (name for name, kind in OPCODES.items() if kind.form == form))


def constant(type: Type | str, number: int) -> ConstantInt:
    """An integer, cut to the width of the type. With a vector type it is a splat."""
    type = _type(type)
    if not (isinstance(number, int) and type.is_int):
        raise IRLabError(f"cannot make a constant of type {type} from {number!r}; both must be integers")
    return ConstantInt(type, number)


def icmp(predicate: str, left: Value | int, right: Value | int, name: str = "") -> Instruction:
    """`icmp predicate left, right`. A Python integer becomes a constant of the other operand's type."""
    if predicate not in predicates.INTEGER:
        raise UnknownName("predicate", predicate, predicates.INTEGER)
    operands = _pair(left, right)
    return Instruction("icmp", operands[0].type.with_scalar(I1), operands, predicate=predicate, name=name)


def select(condition: Value, if_true: Value | int, if_false: Value | int, name: str = "") -> Instruction:
    arms = _pair(if_true, if_false)
    return Instruction("select", arms[0].type, [_operand(condition, I1), *arms], name=name)


def phi(type: Type | str, incoming: Sequence[tuple[Value, Block]], name: str = "") -> Instruction:
    instruction = Instruction("phi", _type(type), name=name)
    instruction.set_incoming(incoming)
    return instruction


def store(value: Value, pointer: Value, align: int) -> Instruction:
    return Instruction("store", VOID, [value, pointer], align=align)


def binary(
    opcode: str, left: Value | int, right: Value | int, flags: Iterable[str] = (), name: str = ""
) -> Instruction:
    """An instruction such as `add nsw left, right`. A Python integer becomes a constant of the other operand's type."""
    _require_form(opcode, "binary")
    operands = _pair(left, right)
    instruction = Instruction(opcode, operands[0].type, operands, name=name)
    instruction.set_flags(flags.split() if isinstance(flags, str) else flags)
    return instruction


def cast(opcode: str, value: Value, type: Type | str, name: str = "") -> Instruction:
    _require_form(opcode, "cast")
    return Instruction(opcode, _type(type), [value], name=name)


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
