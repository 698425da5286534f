"""Values to and from Python: arguments, results, buffers for memory, and callables for external functions."""

import enum
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from irlab.errors import IRLabError, UnknownName, Unsupported
from irlab.ir import VOID, ArrayType, StructType, Type, VectorType, to_signed, unquote
from irlab.semantics.interpreter.machine import Environment, Event, Machine
from irlab.semantics.interpreter.state import Cell, Cells, Memory, Origin
from irlab.semantics.opcodes.floats import require_supported
from irlab.semantics.python_ops import as_float, float_bits
from irlab.trace import counted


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
        name, size = self.memory[self.object].name, self.memory[self.object].element_size
        if not size:
            return name + (f"{self.offset:+}" if self.offset else "")
        return f"(char *){name} + {self.offset}" if self.offset % size else f"&{name}[{self.offset // size}]"

    def __add__(self, count: int) -> "Address":
        return Address(self.memory, self.object, self.offset + count)

    def _require(self, count: int) -> None:
        if not (self.memory[self.object].alive and 0 <= self.offset <= self.memory[self.object].size - count):
            raise IRLabError(f"{self} does not point to {counted(count, 'live byte')}")

    def read(self, count: int) -> bytes:
        self._require(count)
        data = self.memory.read(self.object, self.offset, count)
        if any(poison for _, poison, _ in data):
            raise IRLabError(f"the bytes at {self} are poison")
        return bytes(bits for bits, _, _ in data)

    def write(self, data: bytes) -> None:
        self._require(len(data))
        if data and self.memory[self.object].read_only:
            raise IRLabError(f"{self} is read-only")
        self.memory.write(self.object, self.offset, [(bits, False, 0) for bits in data])


def member_types(type: Type, machine: Machine) -> list[Type] | None:
    if not isinstance(type, VectorType | ArrayType | StructType):
        return None
    lanes = machine.program.lane_types(type)  # refuses one that is too large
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
    if type.is_pointer:
        width = machine.program.module.layout.width(type)
        return Address(machine.memory, bits >> width, to_signed(bits, width))
    if type.is_float:
        return as_float(bits, type.width) if type.width in (32, 64) else hex(bits)
    return bool(bits) if type.width == 1 else to_signed(bits, type.width)


def spell(value: object) -> str:
    """A Python value as IR would have it."""
    if isinstance(value, list):
        return f"<{', '.join(map(spell, value))}>"
    return str(value).lower() if isinstance(value, bool) else str(value)


def spell_call(name: str, types: list[Type], arguments: list[Cells], machine: Machine) -> str:
    values = (to_python(type, cells, machine) for type, cells in zip(types, arguments, strict=True))
    return f"{name}({', '.join(map(spell, values))})"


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


_BUFFER_ALIGNMENT = 4096


class PythonEnvironment(Environment):
    """Python buffers for memory, and Python callables for the functions that the module only declares."""

    def __init__(self, externals: Mapping[str, Callable[..., object]]) -> None:
        self._externals = {name.removeprefix("@"): function for name, function in externals.items()}
        self._buffers: dict[int, tuple[int, memoryview]] = {}  # by the buffer's id: its object, and its bytes

    def answer(self, machine: Machine, event: Event) -> Cells:
        if not event.instruction.call:
            return ()
        external = self._externals.get(unquote(event.name[1:])) or self._externals.get(event.name[1:])
        if external is None:
            raise Unsupported(f"a call of {event.name}, which has no body; `externals` can give it one in Python")
        arguments = [to_python(type, cells, machine) for type, cells in zip(event.types, event.arguments, strict=True)]
        return self.to_cells(event.instruction.type, external(*arguments), f"the result of {event.name}", machine)

    def to_cells(self, type: Type, value: Any, what: str, machine: Machine) -> Cells:
        if type == VOID:
            return ()
        if value is POISON:
            return ((0, Origin(None, f"{what} is poison")),) * len(machine.program.lane_types(type))
        if (members := member_types(type, machine)) is None:
            return ((self._bits(type, value, what, machine), False),)
        if not isinstance(value, list | tuple) or len(value) != len(members):
            raise IRLabError(f"{what} is {type} and needs a list of {len(members)} values, not {value!r}")
        parts = (self.to_cells(member, part, what, machine) for member, part in zip(members, value, strict=True))
        return tuple(cell for cells in parts for cell in cells)

    def _bits(self, type: Type, value: Any, what: str, machine: Machine) -> int:
        if type.is_pointer:
            width = machine.program.module.layout.width(type)
            target, offset = value if isinstance(value, tuple) and len(value) == 2 else (value, 0)
            if isinstance(target, Address):
                return target.object << width | (target.offset + offset) % (1 << width)
            return self._object(target, what, machine) << width | offset % (1 << width)
        if type.is_float and isinstance(value, int | float):
            require_supported(type)
            return float_bits(float(value), type.width)
        if type.is_int and isinstance(value, int) and -(1 << type.width - 1) <= value < 1 << type.width:
            return value % (1 << type.width)
        raise IRLabError(f"{what} is {type}, which cannot hold {value!r}")

    def _object(self, target: Any, what: str, machine: Machine) -> int:
        if target is None:
            return 0
        if isinstance(target, str) and target.startswith("@"):
            if target[1:] not in machine.program.module.globals:
                raise UnknownName("global", target[1:], machine.program.module.globals)
            return machine.global_object(target[1:])
        if id(target) not in self._buffers:
            try:
                view = memoryview(target).cast("B")
            except TypeError:
                remedy = 'a buffer such as a bytearray, (buffer, offset), "@global" or None'
                raise IRLabError(f"{what} is a pointer and needs {remedy}, not {target!r}") from None
            number = machine.memory.add(f"*{what}", len(view), _BUFFER_ALIGNMENT)
            first = bytes(view)
            machine.memory[number].initial = lambda offset: (first[offset], False, 0)
            machine.memory[number].read_only = view.readonly
            self._buffers[id(target)] = number, view
        return self._buffers[id(target)][0]

    def write_back(self, memory: Memory) -> list[str]:
        """Copy what the run stored into the buffers. A buffer cannot hold poison, so warn of any."""
        warnings = []
        for number, view in self._buffers.values():
            written = memory[number].written
            for offset, (bits, poison, _) in written.items():
                if not poison:
                    view[offset] = bits
            if spoiled := sorted(offset for offset, (_, poison, _) in written.items() if poison):
                where = f"{len(spoiled)} bytes of {memory[number].name}, from offset {spoiled[0]},"
                warnings.append(f"{where} are poison; the buffer keeps its old bytes there.")
            view.release()
        return warnings
