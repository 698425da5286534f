"""Attributes of functions, parameters and calls. Each is kept as its text, such as `align 4`."""

import re
from dataclasses import dataclass

from irlab.ir.types import FunctionType

Attributes = tuple[str, ...]
CONVENTION = re.compile(r"\w*cc|cc ?\d+|\w+_(kernel|func|device)")
HEX_INTEGER = re.compile(r"[us]0x[0-9a-fA-F]+")


def find(attributes: Attributes, name: str) -> str | None:
    """What follows the attribute's name: "4" for `align 4`, "" for `noundef`, None if it is absent."""
    for text in attributes:
        if text.startswith(name) and text[len(name) : len(name) + 1] in " (=":
            return text[len(name) :].lstrip(" (=").removesuffix(")")
    return None


def numbers(text: str) -> list[int]:
    """The integers in an attribute or a metadata node: [0, 10] for `i32 0, i32 10`."""
    return [integer(word) for word in re.findall(rf"(?<![\w!])(?:-?\d+|true|false|{HEX_INTEGER.pattern})\b", text)]


def integer(word: str) -> int:
    """The value of a literal. After `s0x`, the highest bit that is set is the sign."""
    if HEX_INTEGER.fullmatch(word):
        bits = int(word[3:], 16)
        return bits - (1 << bits.bit_length()) if word[0] == "s" and bits else bits
    return int(word == "true") if word.isalpha() else int(word)


@dataclass(frozen=True, slots=True)
class CallSite:
    """All of a call but its operands, which are: arguments, bundle operands, successors, callee."""

    type: FunctionType
    arguments: tuple[Attributes, ...]
    result: Attributes = ()  # with the calling convention, which is written in the same place
    function: Attributes = ()
    tail: str = ""
    bundles: tuple[tuple[str, int], ...] = ()  # each bundle's tag and its number of operands
