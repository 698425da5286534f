"""The outside of a run that Python starts: its arguments, its buffers and its external functions."""

from collections.abc import Callable, Mapping
from typing import Any

from irlab.errors import IRLabError, UnknownName, Unsupported
from irlab.ir.types import VOID, FloatType, IntType, PointerType, Type
from irlab.semantics.interpreter.machine import Environment, Event, Machine
from irlab.semantics.interpreter.memory import Memory
from irlab.semantics.interpreter.outcomes import Cells, Origin
from irlab.semantics.interpreter.python_values import POISON, Address, member_types, to_python
from irlab.semantics.opcodes.floats import require_supported
from irlab.semantics.opcodes.lanes import lane_types
from irlab.semantics.python_ops import float_bits

_BUFFER_ALIGNMENT = 4096


class PythonEnvironment(Environment):
    """Python buffers for memory, and Python callables for the functions that the module only declares."""

    def __init__(self, externals: Mapping[str, Callable[..., object]]) -> None:
        self._externals = {"@" + name.removeprefix("@"): function for name, function in externals.items()}
        self._buffers: dict[int, tuple[int, memoryview]] = {}  # by the buffer's id: its object, and its bytes

    def answer(self, machine: Machine, event: Event) -> Cells:
        if not event.instruction.call:
            return ()
        if event.name not in self._externals:
            raise Unsupported(f"a call of {event.name}, which has no body; `externals` can give it one in Python")
        arguments = [to_python(type, cells, machine) for type, cells in zip(event.types, event.arguments, strict=True)]
        result = self._externals[event.name](*arguments)
        return self.to_cells(event.instruction.type, result, f"the result of {event.name}", machine)

    def to_cells(self, type: Type, value: Any, what: str, machine: Machine) -> Cells:
        if type == VOID:
            return ()
        if value is POISON:
            lanes = lane_types(type, machine.program.module.layout, machine.program.vscale)
            return ((0, Origin(None, f"{what} is poison")),) * len(lanes)
        if (members := member_types(type, machine)) is None:
            return ((self._bits(type, value, what, machine), False),)
        if not isinstance(value, list | tuple) or len(value) != len(members):
            raise IRLabError(f"{what} is {type} and needs a list of {len(members)} values, not {value!r}")
        parts = (self.to_cells(member, part, what, machine) for member, part in zip(members, value, strict=True))
        return tuple(cell for cells in parts for cell in cells)

    def _bits(self, type: Type, value: Any, what: str, machine: Machine) -> int:
        if isinstance(type, PointerType):
            width = machine.program.module.layout.width(type)
            target, offset = value if isinstance(value, tuple) and len(value) == 2 else (value, 0)
            if isinstance(target, Address):
                return target.object << width | (target.offset + offset) % (1 << width)
            return self._object(target, what, machine) << width | offset % (1 << width)
        if isinstance(type, FloatType) and isinstance(value, int | float):
            require_supported(type)
            return float_bits(float(value), type.bits)
        if isinstance(type, IntType) and isinstance(value, int) and -(1 << type.bits - 1) <= value < 1 << type.bits:
            return value % (1 << type.bits)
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
