"""The part of the C library that a run provides: output, the heap, and the common string and memory functions."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from math import isfinite
from typing import Any

from irlab.errors import IRLabError, Unsupported
from irlab.ir import VOID, Type, to_signed
from irlab.semantics.interpreter.machine import Event, Machine
from irlab.semantics.interpreter.python_values import Address, PythonEnvironment, to_python
from irlab.semantics.interpreter.state import HEAP, ZERO, Cells, Halted, Memory, Undefined

_CONVERSION = re.compile(rb"(%[-+ #0]*\d{0,3})(\.\d{0,3})?(hh?|ll?|[jzt]|)([diuoxXeEfFgGcs])")
_UNLIKE_PYTHON = re.compile(rb".*#.*o|.*[+ ].*[uoxX]|(%[-+ #]*0.*\..*|.*\.0*\D*)[diuoxX]|.*l[cs]")


class CLibrary(PythonEnvironment):
    """Answers the calls that `externals` leaves open. A call that C does not define ends the run."""

    def answer(self, machine: Machine, event: Event) -> Cells:
        call, name = event.instruction, event.name[1:]
        if name in ("exit", "abort") and name not in self._externals:
            raise Halted
        if not call.call or name in self._externals or name not in _FUNCTIONS:
            return super().answer(machine, event)
        pairs = [(t, to_python(t, cells, machine)) for t, cells in zip(event.types, event.arguments, strict=True)]
        fixed = [v % (1 << t.width) if type(v) is int else v for t, v in pairs[: len(call.call.type.parameters)]]
        try:
            result = _FUNCTIONS[name](machine.memory, *fixed, *[iter(pairs[len(fixed) :])] * call.call.type.variadic)
        except (TypeError, AttributeError):
            raise Unsupported(f"a call of {event.name} with poison, or with other types than in C") from None
        except IRLabError as error:
            raise (error if isinstance(error, Unsupported) else Undefined(call, str(error), False)) from None
        return self.to_cells(call.type, result, f"the result of {event.name}", machine)


def _reallocate(memory: Memory, old: int, size: int, offset: int = 0, zeroed: bool = False) -> Address:
    """`old` is an object's number, or 0. As in glibc, a size of 0 frees it, and an absurd size gives null."""
    if offset or (old and not (memory[old].name.startswith(HEAP) and memory[old].alive)):
        raise IRLabError(f"{Address(memory, old, offset)} is not the start of a live block from malloc")
    new = 0 if size >> 47 or (old and not size) else memory.add(f"{HEAP}{len(memory.objects)}", size, 16, local=True)
    memory.fill(new, 0, ZERO, size if new and zeroed else 0)
    memory.copy(new, 0, old, 0, min(memory[new].size, memory[old].size))
    if old and (new or not size):
        memory.set_alive(old, False)
    return Address(memory, new, 0)


def _text(start: Address, limit: int = 1 << 64, stop: int = 0) -> bytes:
    """The bytes before the first that is `stop`, and at most `limit`."""
    return bytes(takewhile(stop.__ne__, ((start + n).read(1)[0] for n in range(limit))))


def _format(template: Address, arguments: Iterator[tuple[Type, Any]]) -> bytes:
    """What printf prints. Python's `%` does the work, where it agrees with C."""

    def convert(match: re.Match[bytes]) -> bytes:
        if not (parts := _CONVERSION.fullmatch(match[0])) or _UNLIKE_PYTHON.fullmatch(match[0]):
            raise Unsupported(f"the conversion {match[0].decode('latin-1')!r}")
        (layout, precision, size, kind), (type, value) = parts.groups(b""), next(arguments, (VOID, None))
        if not isinstance(value, Address if kind == b"s" else float if kind in b"eEfFgG" else int):
            raise IRLabError(f"no argument of the right type is given for {match[0].decode()}")
        if isinstance(value, Address):
            return (layout + kind) % _text(value, int(b"0" + precision[1:]) if precision else 1 << 64)
        if isinstance(value, int):
            width = 8 if kind == b"c" else min(type.width, {b"hh": 8, b"h": 16, b"": 32}.get(size, 64))
            value = to_signed(value, width) if kind in b"di" else value % (1 << width)
            layout = layout if value else layout.replace(b"#", b"")  # C writes no 0x before a zero
        elif not isfinite(value):  # C pads inf and nan with spaces
            layout = re.sub(rb"(?<![0-9])0+", b"", layout)
        return bytes((layout + precision + kind) % value)

    return re.sub(rb"%[-+ #\d.*hlLjzt]*.?", lambda m: b"%" if m[0] == b"%%" else convert(m), _text(template))


def _compare(left: bytes, right: bytes) -> int:
    return next((a - b for a, b in zip(left + b"\0", right + b"\0", strict=False) if a != b), 0)


# Each takes the memory, then C's arguments. Integers are unsigned, and `rest` stands for `...`.
_FUNCTIONS: dict[str, Callable[..., object]] = {
    "printf": lambda memory, template, rest: memory.output.write(_format(template, rest)),
    "sprintf": lambda _, to, template, rest: to.write((text := _format(template, rest)) + b"\0") or len(text),
    "snprintf": lambda _, to, n, *rest: to.write(((text := _format(*rest))[: n - 1] + b"\0")[:n]) or len(text),
    "puts": lambda memory, text: memory.output.write(_text(text) + b"\n"),
    **dict.fromkeys(("putchar", "putc"), lambda memory, c, *_: memory.output.write(bytes([c % 256])) and c % 256),
    "fflush": lambda *_: 0,
    "malloc": lambda memory, size: _reallocate(memory, 0, size),
    "calloc": lambda memory, count, size: _reallocate(memory, 0, count * size, zeroed=True),
    "realloc": lambda memory, old, size: _reallocate(memory, old.object, size, old.offset),
    "free": lambda memory, old: _reallocate(memory, old.object, 0, old.offset),
    **dict.fromkeys(("memcmp", "bcmp"), lambda _, a, b, count: _compare(a.read(count), b.read(count))),
    "memchr": lambda _, at, char, count: at + n if (n := len(_text(at, count, char % 256))) < count else None,
    "strlen": lambda _, text: len(_text(text)),
    **dict.fromkeys(("strcmp", "strncmp"), lambda _, a, b, *count: _compare(_text(a, *count), _text(b, *count))),
    "strchr": lambda _, text, char: text + n if (n := (_text(text) + b"\0").find(char % 256)) >= 0 else None,
    "strrchr": lambda _, text, char: text + n if (n := (_text(text) + b"\0").rfind(char % 256)) >= 0 else None,
    "strstr": lambda _, text, part: text + n if (n := _text(text).find(_text(part))) >= 0 else None,
    "strcpy": lambda _, to, text: to.write(_text(text) + b"\0") or to,
    "stpcpy": lambda _, to, text: to.write(_text(text) + b"\0") or to + len(_text(to)),
    "strncpy": lambda _, to, text, count: to.write(_text(text, count).ljust(min(count, 1 << 24), b"\0")) or to,
    "strcat": lambda _, to, text: to.write(_text(to) + _text(text) + b"\0") or to,
    "strncat": lambda _, to, text, count: to.write(_text(to) + _text(text, count) + b"\0") or to,
    "strdup": lambda memory, text: _FUNCTIONS["strcpy"](memory, _reallocate(memory, 0, len(_text(text)) + 1), text),
}
