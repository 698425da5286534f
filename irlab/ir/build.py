"""Making instructions. Each one is in no block until it is inserted."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from irlab.errors import IRLabError, UnknownName
from irlab.ir import constants, predicates
from irlab.ir.attributes import CONVENTION, CallSite
from irlab.ir.function import Block, Function
from irlab.ir.instruction import Instruction
from irlab.ir.opcodes import OPCODES
from irlab.ir.types import I1, I32, I64, PTR, VOID, IntType, Type, VectorType
from irlab.ir.typing_rules import type_error
from irlab.ir.values import Value

Operand = Value | int


def _type(type: Type | str) -> Type:
    if isinstance(type, Type):
        return type
    if type == "ptr":
        return PTR
    if not re.fullmatch(r"i[1-9]\d*", str(type)):
        raise IRLabError(f"""a type is some value's `.type`, "ptr", or an integer type such as "i32", not {type!r}""")
    return IntType(int(type[1:]))


def _operand(value: Operand, type: Type) -> Value:
    return value if isinstance(value, Value) else constant(type, value)


def _make(opcode: str, type: Type, operands: Sequence[Value], flags: Iterable[str] = (), **fields: Any) -> Instruction:
    """The operands come last: once it is their user, a refusal would leave it in their use lists."""
    instruction = Instruction(opcode, type, **fields)
    instruction.set_flags(flags)
    instruction.set_operands(operands)
    return instruction


def _well_typed(instruction: Instruction) -> Instruction:
    if complaint := type_error(instruction):
        instruction.drop_operands()
        raise IRLabError(f"cannot make this {instruction.opcode}: {complaint}")
    return instruction


def _pair(left: Operand, right: Operand) -> list[Value]:
    """Two operands of one type. A Python integer takes the type of the other."""
    typed = left if isinstance(left, Value) else right
    if not isinstance(typed, Value):
        raise IRLabError(f"neither {left!r} nor {right!r} has a type; make one with irlab.build.constant(type, number)")
    return [_operand(left, typed.type), _operand(right, typed.type)]


def _require_form(opcode: str, form: str) -> None:
    if opcode not in OPCODES or OPCODES[opcode].form != form:
        raise UnknownName(f"{form} opcode", opcode, (name for name, kind in OPCODES.items() if kind.form == form))


def constant(type: Type | str, number: int) -> constants.ConstantInt:
    """An integer, cut to the width of the type. With a vector type it is a splat."""
    type = _type(type)
    if not type.is_int:
        raise IRLabError(f"cannot make a constant of type {type} from {number!r}; it must be an integer type")
    return constants.ConstantInt(type, number)


def poison(type: Type | str) -> Value:
    return constants.Poison(_type(type))


def icmp(predicate: str, left: Operand, right: Operand, name: str = "") -> Instruction:
    """`icmp predicate left, right`. A Python integer becomes a constant of the other operand's type."""
    if predicate not in predicates.INTEGER:
        raise UnknownName("predicate", predicate, predicates.INTEGER)
    operands = _pair(left, right)
    return _make("icmp", operands[0].type.with_scalar(I1), operands, name=name, predicate=predicate)


def select(condition: Operand, if_true: Operand, if_false: Operand, name: str = "") -> Instruction:
    arms = _pair(if_true, if_false)
    return _make("select", arms[0].type, [_operand(condition, I1), *arms], name=name)


def phi(type: Type | str, incoming: Iterable[tuple[Value, Block]] = (), name: str = "") -> Instruction:
    instruction = _make("phi", _type(type), [], name=name)
    instruction.set_incoming(incoming)
    return instruction


def binary(opcode: str, left: Operand, right: Operand, flags: Iterable[str] = (), name: str = "") -> Instruction:
    """An instruction such as `add nsw left, right`. A Python integer becomes a constant of the other operand's type."""
    _require_form(opcode, "binary")
    operands = _pair(left, right)
    return _make(opcode, operands[0].type, operands, flags, name=name)


def cast(opcode: str, value: Value, type: Type | str, name: str = "") -> Instruction:
    _require_form(opcode, "cast")
    return _make(opcode, _type(type), [value], name=name)


def freeze(value: Value, name: str = "") -> Instruction:
    return _make("freeze", value.type, [value], name=name)


def extract(vector: Value, lane: Operand, name: str = "") -> Instruction:
    return _make("extractelement", vector.type.scalar, [vector, _operand(lane, I32)], name=name)


def insert(vector: Value, element: Value, lane: Operand, name: str = "") -> Instruction:
    return _make("insertelement", vector.type, [vector, element, _operand(lane, I32)], name=name)


def shuffle(left: Value, right: Value | None, mask: Sequence[int | None], name: str = "") -> Instruction:
    """A shufflevector of fixed length. None stands for poison, as `right` or in the mask."""
    operands = [left, right or constants.Poison(left.type), constants.mask(mask)]
    return _make("shufflevector", VectorType(len(mask), left.type.scalar), operands, name=name)


def alloca(type: Type | str, name: str = "") -> Instruction:
    return _well_typed(_make("alloca", PTR, [], name=name, element_type=_type(type)))


def load(type: Type | str, pointer: Value, align: int | None, name: str = "") -> Instruction:
    return _make("load", _type(type), [pointer], name=name, align=align)


def store(value: Value, pointer: Value, align: int | None) -> Instruction:
    return _make("store", VOID, [value, pointer], align=align)


def gep(
    element_type: Type | str, pointer: Value, indices: Sequence[Operand], flags: Iterable[str] = (), name: str = ""
) -> Instruction:
    """A getelementptr. A Python integer is an i64 as the first index; later it is an i32, which a struct needs."""
    operands = [_operand(index, I32 if place else I64) for place, index in enumerate(indices)]
    new = _make("getelementptr", pointer.type, [pointer, *operands], flags, name=name, element_type=_type(element_type))
    return _well_typed(new)


def call(callee: Function, arguments: Sequence[Value] = (), name: str = "") -> Instruction:
    instruction = _make("call", callee.result, [*arguments, callee.address], name=name)
    convention = tuple(filter(CONVENTION.fullmatch, callee.prefix))
    instruction.call = CallSite(callee.type, ((),) * len(arguments), convention)
    return _well_typed(instruction)


def br(first: Value, if_true: Block | None = None, if_false: Block | None = None) -> Instruction:
    """`br(target)`, or `br(condition, if_true, if_false)`."""
    operands = [first, *(target for target in (if_true, if_false) if target is not None)]
    if not all(isinstance(target, Block) for target in operands[1:] or operands) or len(operands) == 2:
        raise IRLabError("a branch is br(block), or br(condition, block if true, block if false)")
    return _well_typed(_make("br", VOID, operands))


def switch(value: Value, default: Block, cases: Mapping[Any, Block] | Iterable[tuple[Operand, Block]]) -> Instruction:
    operands = [value, default]
    for case, target in cases.items() if isinstance(cases, Mapping) else cases:
        operands += [_operand(case, value.type), target]
    return _well_typed(_make("switch", VOID, operands))


def ret(value: Value | None = None) -> Instruction:
    return _make("ret", VOID, [] if value is None else [value])


def unreachable() -> Instruction:
    return _make("unreachable", VOID, [])
