"""Reading the log of `-print-changed` or `-print-after-all`. LLVM: `StandardInstrumentations.cpp` writes it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irlab.errors import IRLabError
from irlab.ir import Function
from irlab.ir.names import quote, unquote
from irlab.ir.parser import parse

_BANNER = re.compile(r"\*\*\* IR (Dump At Start|Dump After|Dump Before|Pass) (?:\d+-)?(.*?) ?\*\*\*(.*)")
_NAME = r'[@%$!#](?:"[^"\n]*"|[-\w.$]+)'
# The lines that make up a module. Whatever else the compiler printed is passed over.
_ENTITY = re.compile(
    rf"^(?:(?:define|declare) [^@\n]*({_NAME})(?:.*\{{\n(?s:.*?)\n\}}$|.*)|(?:attributes )?({_NAME}) = .*"
    r'|(target \w+|source_filename) = ".*)',
    re.MULTILINE,
)
REMEDY = "Compile with `-print-changed -print-module-scope`; clang takes each after `-mllvm`"


class Entry(NamedTuple):
    """What the log says of one run of a pass."""

    name: str  # empty for a dump that follows no known pass
    unit: str  # what it ran on: a function, a loop, "(f, g)" or "[module]"
    dump: dict[str, str]  # the module afterwards, as text by name, such as "@f" or "!7"; may be empty
    is_hidden: bool  # whether it may have changed the IR without a dump
    remarks: list[str]  # those that were printed after it, and so belong to a later pass


def entries(log: str) -> Iterator[Entry]:
    _, *parts = _BANNER.split(log.replace("\r\n", "\n"))
    for kind, title, legacy, body in zip(*(parts[n::4] for n in range(4)), strict=True):
        if "\n; ModuleID = " not in body and re.search(r"^([ +-]?define |; Preheader:|; Loop:)", body, re.MULTILINE):
            raise IRLabError(f"the log does not hold the whole module after each pass. {REMEDY}")
        words = re.fullmatch(r"(.*?)(?: on (.*?))?( omitted .*| ignored| filtered out| \(?invalidated\)?)?", title)
        assert words
        name, unit, ending = words.groups("")
        if place := re.match(r" \((function|loop|scc): (.*)\)", legacy):  # the code generator's passes on IR
            name, unit = re.sub(r".* \((\S+)\)$", r"\1", title), place[2]
        module = "".join(body.split("\n; ModuleID = ")[1:2])
        dump = {match[1] or match[2] or match[3]: match[0] for match in _ENTITY.finditer(module)}
        is_manager = re.search("PassManager|Adaptor|RepeatedPass|WrapperPass", name)
        is_hidden = ending in (" invalidated", " filtered out") and not is_manager
        remarks = re.findall(r"^(?:.*: )?remark: .*", body, re.MULTILINE) if "remark: " in body else []
        yield Entry("" if kind == "Dump Before" else name, unit, dump, is_hidden, remarks)


def definitions(dump: dict[str, str]) -> dict[str, str]:
    return {unquote(key[1:]): text for key, text in dump.items() if text.startswith("define ")}


def is_whole(dump: dict[str, str]) -> bool:
    """Whether each function ends, and the attributes and metadata, which come last, are all there."""
    used = re.findall(r'"[^"\n]*"|([#!]\d+)', "\n".join(dump.values()))
    return set(used) <= {"", *dump} and all(text.endswith("\n}") for text in definitions(dump).values())


def unnumbered(text: str, dump: dict[str, str]) -> str:
    """IR without comments and the numbers of attribute groups and metadata, which shift when other functions change."""
    text = re.sub(r"#\d+", lambda group: dump.get(group[0], "").partition("= ")[2], text)
    return re.sub(r"!\d+| +; preds = .*", "", text)


def extract(dump: dict[str, str], function: str) -> Function:
    """The function, in a module with only what it refers to. LLVM: `llvm-extract --recursive`."""
    key = f"@{function if function.isdigit() else quote(function)}"
    kept, pending = set[str](), [key, *(name for name in dump if name.startswith(("target", "source", "!llvm.")))]
    while pending:
        if (name := pending.pop()) in dump and name not in kept:
            kept.add(name)
            pending += [f"${name[1:]}", *re.findall(_NAME, dump[name])]  # `comdat` alone means its own name
    return parse("\n".join(text for name, text in dump.items() if name in kept), "a dump in the log")[function]
