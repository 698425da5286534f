"""Attributes of functions, parameters and calls. Each is kept as its text, such as `align 4`."""

import re
from dataclasses import dataclass

from irlab.ir.types import FunctionType

Attributes = tuple[str, ...]


def find(attributes: Attributes, name: str) -> str | None:
    """What follows the attribute's name: "4" for `align 4`, "" for `noundef`, None if it is absent."""
    for text in attributes:
        if text.startswith(name) and text[len(name) : len(name) + 1] in " (=":
            return text[len(name) :].lstrip(" (=").removesuffix(")")
    return None


def numbers(text: str) -> list[int]:
    """The integers in an attribute or a metadata node: [0, 10] for `i32 0, i32 10`."""
    words = re.findall(r"(?<![\w!])(?:-?\d+|true|false)\b", text)
    return [int(word == "true") if word.isalpha() else int(word) for word in words]


@dataclass(frozen=True, slots=True)
class CallSite:
    """All of a call but its operands, which are: arguments, bundle operands, successors, callee."""

    type: FunctionType
    arguments: tuple[Attributes, ...]
    result: Attributes = ()  # with the calling convention, which is written in the same place
    function: Attributes = ()
    tail: str = ""
    bundles: tuple[tuple[str, int], ...] = ()  # each bundle's tag and its number of operands
