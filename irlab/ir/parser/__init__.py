"""IR text to a module. The readers form a stack, each adding one level of the grammar:
tokens, types, constants, operands, kept, instructions, functions, modules.
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from irlab.errors import IRLabError
from irlab.ir.function import Function
from irlab.ir.module import Module
from irlab.ir.parser.modules import ModuleReader
from irlab.ir.printer import Line

_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


def parse(text: str, source: str = "<text>") -> Module:
    """Read LLVM IR. `source` is the name that a syntax error gives for the text."""
    if not isinstance(text, str):
        raise IRLabError(f"parse takes IR as a string, not {type(text).__name__}; irlab.load reads a file")
    return ModuleReader(text, source, Module()).read()


def parse_bytes(data: bytes, source: str) -> Module:
    if data.startswith(_BITCODE_MAGIC):
        raise IRLabError(f"{source} is LLVM bitcode; `llvm-dis` turns it into the text that irlab reads")
    return parse(data.decode("utf-8-sig", "surrogateescape"), source)


def load(path: str | PathLike[str]) -> Module:
    """Read a `.ll` file."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise IRLabError(f"cannot read {path}: {error.strerror}") from None
    return parse_bytes(data, str(path))


def parse_listing(header: str, lines: Sequence[Line], module: Module) -> Function:
    """Read a function as a trace recorded it. It refers to `module` but does not join it."""
    reader = ModuleReader("\n".join([header, *map(str, lines), "}"]), "<trace>", module)
    reader.numbers_ascend = False
    function = reader.function_definition()
    for value, line in zip(list(function.values())[len(function.arguments) :], lines, strict=True):
        value.serial = line.serial
    function.last_serial = max(line.serial for line in lines)
    function.pin_numbers({value: int(key[1:]) for key, value in reader.locals.items() if not value.name})
    return function
