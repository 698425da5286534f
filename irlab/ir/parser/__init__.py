"""IR text to a module. The readers form a stack, each adding one level of the grammar:
tokens, types, operands, instructions, functions, modules.
"""

import copy
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from irlab.errors import IRLabError
from irlab.ir import Function, Module, collector_paused
from irlab.ir.parser.modules import ModuleReader
from irlab.ir.printer import Line

MAX_SIZE = 32 << 20
_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


def parse(text: str, source: object = "<text>") -> Module:
    """Read LLVM IR. `source` is the name that a syntax error gives for the text."""
    if len(text) > MAX_SIZE:
        remedy = "`llvm-extract -S --func=NAME` cuts one function out"
        raise IRLabError(f"{source} is too large: irlab reads up to {MAX_SIZE >> 20} MiB; {remedy}")
    with collector_paused():
        return ModuleReader(text, str(source), Module()).read()


def parse_file(file: BinaryIO, source: str) -> Module:
    data = file.read(MAX_SIZE + 1)  # enough to tell that it is too large, if each byte is read as one letter
    if data.startswith(_BITCODE_MAGIC):
        raise IRLabError(f"{source} is LLVM bitcode; `llvm-dis` turns it into the text that irlab reads")
    return parse(data.decode("utf-8-sig" if len(data) <= MAX_SIZE else "latin-1", "surrogateescape"), source)


def load(path: str | PathLike[str]) -> Module:
    """Read a `.ll` file."""
    if {"\n", "\0"} & set(str(path)):
        raise IRLabError("load takes the path of a file; irlab.parse reads IR from a string")
    try:
        with Path(path).open("rb") as file:
            return parse_file(file, str(path))
    except OSError as error:
        raise IRLabError(f"cannot read {path}: {error.strerror}") from None


def parse_listing(header: str, lines: Sequence[Line], module: Module) -> Function:
    """Read a function as a trace recorded it. It refers to `module` but does not join it."""
    reader = ModuleReader("\n".join([header, *map(str, lines), "}"]), "<trace>", module)
    reader.is_listing = True
    function = reader.function_definition()
    for value, line in zip(list(function.values())[len(function.arguments) :], lines, strict=True):
        value.serial = line.serial
    function.last_serial = max(line.serial for line in lines)
    function.renumber({value: int(key[1:]) for key, value in reader.locals.items() if not value.name})
    if module[function.name].address_taken:  # a blockaddress must find this copy's block, under the module's label
        labels = {block.serial: label for label, block in module[function.name].address_taken.items()}
        function.address_taken = {labels[block.serial]: block for block in function.blocks if block.serial in labels}
        for address in (address for address, _ in reader.block_addresses if address.owner.name == function.name):
            address.label = labels[reader.locals[address.label].serial]
        function.module = copy.copy(module)
        function.module.functions = module.functions | {function.name: function}
    return function
