"""The text of a rule: instructions without types, then `=>`, then what replaces the last of them.

Every value is either as wide as the rule's one integer type, or is an i1.
"""

import re
from typing import NamedTuple

from irlab.errors import IRLabError, UnknownName
from irlab.ir import predicates
from irlab.ir.opcodes import OPCODES

_ARITY = {
    **{name: 2 for name, opcode in OPCODES.items() if opcode.form == "binary" and name[0] != "f"},
    **{"icmp": 2, "select": 3, "zext": 1, "sext": 1},
}
NAME = re.compile(r"%[A-Za-z_][\w.]*")
SYMBOL = re.compile(r"C\d*")


class Shape(NamedTuple):
    """One line. An operand is a name such as `%x`, or the text of a constant expression."""

    name: str
    opcode: str  # empty in `%r = %x` and `%r = 0`, which a replacement may end in
    flags: frozenset[str]
    predicate: str
    operands: tuple[str, ...]

    def __repr__(self) -> str:
        words = [self.opcode, *sorted(self.flags), self.predicate, ", ".join(self.operands)]
        return f"{self.name} = {' '.join(filter(None, words))}"


class Pattern:
    def __init__(self, text: str) -> None:
        halves = re.sub(r";.*", "", str(text)).split("=>")
        if len(halves) != 2:
            raise IRLabError("a rule is the instructions to look for, then `=>`, then their replacement")
        self.source, self.target = ([_shape(line) for line in half.splitlines() if line.strip()] for half in halves)
        if not (self.source and self.target and self.source[-1].name == self.target[-1].name):
            raise IRLabError("both sides of a rule must end by defining the same name, such as %r")
        self.defined = {shape.name: shape for shape in self.source}
        operands = dict.fromkeys(operand for shape in self.source for operand in shape.operands)
        self.variables = [operand for operand in operands if operand[0] == "%" and operand not in self.defined]
        self.symbols = [operand for operand in operands if SYMBOL.fullmatch(operand)]
        self._check_names()
        self.bits = self._infer_bits()

    @property
    def root(self) -> Shape:
        return self.source[-1]

    @property
    def least_width(self) -> int:
        """An i1 cannot be extended to an i1."""
        return 1 + any(shape.opcode in ("zext", "sext") for shape in (*self.source, *self.target))

    def _check_names(self) -> None:
        known = set(self.variables)
        for shape in (*self.source, *self.target):
            if unknown := [operand for operand in shape.operands if operand[0] == "%" and operand not in known]:
                raise IRLabError(f"`{shape}` uses {unknown[0]}, which no line above it defines or matches")
            if shape.name in known or (shape.name == self.root.name and shape not in (self.root, self.target[-1])):
                raise IRLabError(f"`{shape}` defines {shape.name} again; give it a new name")
            if not shape.opcode and shape is not self.target[-1]:
                raise IRLabError(f"`{shape}` needs an opcode; only the last line of the replacement may lack one")
            known |= {shape.name} - {self.root.name}
        for shape in self.source[:-1]:
            if not any(shape.name in user.operands for user in self.source):
                raise IRLabError(f"nothing uses {shape.name}, so no search from {self.root.name} could find it")

    def _infer_bits(self) -> set[str]:
        """The names that are i1: results of compares, conditions, and whatever is combined with those."""
        shapes = (*self.source, *self.target)
        bits = {shape.name for shape in shapes if shape.opcode == "icmp"}
        bits |= {shape.operands[0] for shape in shapes if shape.opcode in ("select", "zext", "sext")}
        for shape in shapes * len(shapes):  # enough rounds for it to spread from any line to any other
            alike = {"icmp": shape.operands, "select": (shape.name, *shape.operands[1:]), "zext": (), "sext": ()}
            names = {name for name in alike.get(shape.opcode, (shape.name, *shape.operands)) if name[0] == "%"}
            bits |= names if names & bits else set()
        return bits

    def is_bit(self, shape: Shape, index: int) -> bool:
        """Whether an operand is an i1."""
        if shape.opcode in ("select", "zext", "sext") and index == 0:
            return True
        return any(name in self.bits for name in (shape.operands if shape.opcode == "icmp" else [shape.name]))


def _shape(line: str) -> Shape:
    name, equals, rest = (part.strip() for part in line.partition("="))
    if not (equals and NAME.fullmatch(name) and rest):
        raise IRLabError(f"expected a line such as `%r = add %x, C`, not `{line.strip()}`")
    opcode, *words = rest.split()
    if opcode not in _ARITY:
        if re.fullmatch(r"[a-z]+", opcode) and words and words[0][0] not in "+-*&|^<>":
            raise UnknownName("opcode that a rule can use", opcode, _ARITY)
        return Shape(name, "", frozenset(), "", (rest,))
    flags = set()
    while words and words[0] in OPCODES[opcode].flags:
        flags.add(words.pop(0))
    predicate = words.pop(0) if opcode == "icmp" and words else ""
    if opcode == "icmp" and predicate not in predicates.INTEGER:
        raise UnknownName("predicate", predicate, predicates.INTEGER)
    if words and re.fullmatch(r"i\d+", words[0]):
        raise IRLabError(f"leave the type out of `{line.strip()}`: a rule is for every width")
    operands = _split_operands(" ".join(words))
    if len(operands) != _ARITY[opcode] or not all(NAME.fullmatch(o) or (o and "%" not in o) for o in operands):
        raise IRLabError(f"{opcode} takes {_ARITY[opcode]} operands, each a %name or a constant: `{line.strip()}`")
    return Shape(name, opcode, frozenset(flags), predicate, operands)


def _split_operands(text: str) -> tuple[str, ...]:
    """At the commas outside all brackets, since `udiv(C1, lshr(C2, 1))` is one operand."""
    operands: list[str] = []
    for part in text.split(","):
        if operands and operands[-1].count("(") > operands[-1].count(")"):
            operands[-1] += f",{part}"
        else:
            operands.append(part)
    return tuple(operand.strip() for operand in operands)
