"""The machine's values as Python sees them, and as they are spelled."""

from __future__ import annotations

import enum
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from irlab.errors import IRLabError
from irlab.ir.constants import to_signed, wrap_signed
from irlab.ir.types import VOID, ArrayType, FloatType, PointerType, StructType, Type, VectorType
from irlab.semantics.interpreter.machine import Machine
from irlab.semantics.interpreter.memory import Memory
from irlab.semantics.interpreter.outcomes import Cell, Cells
from irlab.semantics.opcodes.lanes import lane_types
from irlab.semantics.python_ops import as_float


class _Poison(enum.Enum):
    POISON = "poison"

    def __repr__(self) -> str:
        return "poison"

    __str__ = __repr__


POISON = _Poison.POISON


@dataclass(frozen=True, repr=False)
class Address:
    """A pointer, as Python code sees one."""

    memory: Memory
    object: int
    offset: int

    def __repr__(self) -> str:
        return self.memory[self.object].name + (f"{self.offset:+}" if self.offset else "")

    def _require(self, count: int) -> None:
        if not (self.memory[self.object].alive and 0 <= self.offset <= self.memory[self.object].size - count):
            raise IRLabError(f"{self} does not point to {count} live bytes")

    def read(self, count: int) -> bytes:
        self._require(count)
        data = self.memory.read(self.object, self.offset, count)
        if any(poison for _, poison, _ in data):
            raise IRLabError(f"the bytes at {self} are poison")
        return bytes(bits for bits, _, _ in data)

    def write(self, data: bytes) -> None:
        self._require(len(data))
        self.memory.write(self.object, self.offset, [(bits, False, 0) for bits in data])


def member_types(type: Type, machine: Machine) -> list[Type] | None:
    if not isinstance(type, VectorType | ArrayType | StructType):
        return None
    lanes = lane_types(type, machine.program.module.layout, machine.program.vscale)  # refuses one that is too large
    if isinstance(type, ArrayType):
        return [type.element] * type.count
    return list(type.fields) if isinstance(type, StructType) else lanes


def to_python(type: Type, cells: Cells | Iterator[Cell], machine: Machine) -> Any:
    """Integers come out signed, as LLVM prints them, and an i1 as a bool."""
    cells = iter(cells)
    if type == VOID:
        return None
    if (members := member_types(type, machine)) is not None:
        return [to_python(member, cells, machine) for member in members]
    bits, poison = next(cells)
    if poison:
        return POISON
    if isinstance(type, PointerType):
        width = machine.program.module.layout.width(type)
        return Address(machine.memory, bits >> width, wrap_signed(bits, width))
    if isinstance(type, FloatType):
        return as_float(bits, type.bits) if type.bits in (32, 64) else hex(bits)
    return bool(bits) if type.width == 1 else to_signed(bits, type.width)


def spell(value: object) -> str:
    """A Python value as IR would have it."""
    if isinstance(value, list):
        return f"<{', '.join(map(spell, value))}>"
    return str(value).lower() if isinstance(value, bool) else str(value)


def read_argument(text: str) -> Any:
    """A value as the command line spells it: 7, 0xff, 1.5, true, null, poison, @global or [1,2]."""

    def word(match: re.Match[str]) -> str:
        return str(int(match[0], 16)) if match[0].startswith("0x") else json.dumps(match[0])

    def restore(value: Any) -> Any:
        return list(map(restore, value)) if isinstance(value, list) else POISON if value == "poison" else value

    try:
        return restore(json.loads(re.sub(r"poison|@[-\w$.]+|0x[0-9a-fA-F]+", word, text)))
    except (ValueError, RecursionError):
        raise IRLabError(f"'{text}' is not a number, true, false, poison, null, @global or [list]") from None
