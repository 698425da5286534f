"""Constants. They never change, have no use lists, and are equal when they are spelled alike."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from irlab.ir.names import escape
from irlab.ir.opcodes import OPCODES, spell_flags
from irlab.ir.types import I32, TOKEN, ArrayType, PointerType, StructType, Type, VectorType
from irlab.ir.values import Value

if TYPE_CHECKING:
    from irlab.ir.module import Module


def to_signed(value: int, width: int) -> int:
    """What any integer becomes in `width` bits, read as a two's complement number."""
    bits = value % (1 << width)
    return bits - (1 << width) if bits >> (width - 1) else bits


def typed(value: Value, module: Module | None) -> str:
    return f"{value.type.text} {value.spell(module)}"


def listed(values: Iterable[Value], module: Module | None) -> str:
    return ", ".join(typed(value, module) for value in values)


class Constant(Value):
    """The base of all constants. On its own, one that is only kept, such as inline assembly."""

    def __init__(self, type: Type, text: str) -> None:
        self.type, self.text = type, text

    def spell(self, module: Module | None) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self.type == other.type and self.ref == other.ref

    def __hash__(self) -> int:
        return hash((self.type, self.ref))


class ConstantInt(Constant):
    """An integer, held unsigned. With a vector type it is a splat: that integer in every lane."""

    def __init__(self, type: Type, value: int) -> None:
        self.type, self.value = type, value & ((1 << type.width) - 1)

    @property
    def signed(self) -> int:
        return to_signed(self.value, self.type.width)

    def spell(self, module: Module | None) -> str:
        lane = ("false", "true")[self.value] if self.type.width == 1 else str(self.signed)
        if not isinstance(self.type, VectorType):
            return lane
        return f"splat ({self.type.element} {lane})" if self.value else "zeroinitializer"


class ConstantFloat(Constant):
    @property
    def bits(self) -> int:
        """The bit pattern of a `float` or `double`. LLVM writes both as doubles."""
        is_hex = self.text.startswith("0x")
        double = int(self.text, 16) if is_hex else int.from_bytes(struct.pack(">d", float(self.text)))
        if self.type.width == 64:
            return double
        if (double >> 52) & 0x7FF == 0x7FF:  # a conversion could change a NaN's payload
            return (double >> 63) << 31 | 0xFF << 23 | (double >> 29) & 0x7FFFFF
        return int.from_bytes(struct.pack(">f", *struct.unpack(">d", double.to_bytes(8))))


class Poison(Constant):
    def __init__(self, type: Type) -> None:
        super().__init__(type, "poison")


class Undef(Constant):
    def __init__(self, type: Type) -> None:
        super().__init__(type, "undef")


class Zero(Constant):
    """All bits zero, for any type but integers, whose zero is a `ConstantInt`."""

    def __init__(self, type: Type) -> None:
        text = "null" if isinstance(type, PointerType) else "none" if type == TOKEN else "zeroinitializer"
        super().__init__(type, text)


class ConstantBytes(Constant):
    def __init__(self, type: Type, data: bytes) -> None:
        super().__init__(type, f'c"{escape(data)}"')
        self.data = data


class ConstantSplat(Constant):
    """A splat of anything but an integer."""

    def __init__(self, type: Type, element: Constant) -> None:
        self.type, self.element = type, element

    def spell(self, module: Module | None) -> str:
        return f"splat ({typed(self.element, module)})"


class ConstantAggregate(Constant):
    """A vector, array or struct with each element written out."""

    def __init__(self, type: Type, elements: Sequence[Constant]) -> None:
        self.type, self.elements = type, tuple(elements)

    def spell(self, module: Module | None) -> str:
        elements = listed(self.elements, module)
        if isinstance(self.type, StructType):
            braces = f"{{ {elements} }}" if elements else "{}"
            return f"<{braces}>" if self.type.packed else braces
        return f"[{elements}]" if isinstance(self.type, ArrayType) else f"<{elements}>"


class GlobalRef(Constant):
    """The address of a function or global variable; `module.globals[name]` is its definition."""

    def __init__(self, type: Type, name: str, text: str) -> None:
        self.type, self.name, self.text = type, name, text


class BlockAddress(Constant):
    def __init__(self, type: Type, owner: GlobalRef, label: str) -> None:
        self.type, self.owner, self.label = type, owner, label

    def spell(self, module: Module | None) -> str:
        # An edit can renumber the block, so ask the function what it is called now.
        block = module[self.owner.name].address_taken.get(self.label) if module else None
        return f"blockaddress({self.owner.ref}, {block.ref if block else self.label})"


class ConstantExpr(Constant):
    """An instruction's computation on constants, with the same fields as the instruction."""

    def __init__(
        self, type: Type, opcode: str, operands: Sequence[Constant], flags: frozenset[str],
        element_type: Type | None = None, inrange: str = "",
    ) -> None:  # fmt: skip
        self.type, self.opcode, self.operands, self.flags = type, opcode, tuple(operands), flags
        self.element_type, self.text = element_type, inrange

    def spell(self, module: Module | None) -> str:
        before = f"{self.element_type}, " if self.element_type else ""
        after = f" to {self.type}" if OPCODES[self.opcode].form == "cast" else ""
        head = f"{self.opcode}{spell_flags(self.opcode, self.flags)} {self.text}".rstrip()
        return f"{head} ({before}{listed(self.operands, module)}{after})"


def zero(type: Type) -> Constant:
    return ConstantInt(type, 0) if type.is_int else Zero(type)


def splat(type: Type, element: Constant) -> Constant:
    """The one form of a splat, however it was spelled."""
    if isinstance(element, ConstantInt):
        return ConstantInt(type, element.value)
    if isinstance(element, Poison | Undef | Zero):
        return element.__class__(type)
    return ConstantSplat(type, element)


def vector(type: Type, elements: Sequence[Constant]) -> Constant:
    first = elements[0]
    if isinstance(first, ConstantInt | Poison | Undef) and all(element == first for element in elements):
        return splat(type, first)
    return ConstantAggregate(type, elements)


def mask(lanes: Sequence[int | None]) -> Constant:
    """A shufflevector's mask; None stands for poison."""
    return vector(VectorType(len(lanes), I32), [Poison(I32) if n is None else ConstantInt(I32, n) for n in lanes])


def lane(constant: Value, index: int) -> Constant | None:
    """One lane of a constant vector, or None where that takes a computation."""
    if isinstance(constant, ConstantInt | Poison | Undef | Zero):  # these have one form for a vector and for its lanes
        return splat(constant.type.scalar, constant)
    if isinstance(constant, ConstantSplat):
        return constant.element
    return constant.elements[index] if isinstance(constant, ConstantAggregate) else None
