"""The expressions. Equal ones are one object, so a flag found for one value is there for all that share it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from math import comb, prod
from typing import Any, Literal, NamedTuple

from irlab.analysis.loops import Loop
from irlab.ir import Block, DominatorTree, Instruction, Type, Undef, Value, to_signed

CASTS = ("trunc", "zext", "sext", "ptrtoint")
EXTREMES = ("umax", "smax", "umin", "smin", "umin_seq")
# Operands are sorted by their kind, in this order, so constants come first.
KINDS = ("constant", "vscale", *CASTS, "add", "mul", "udiv", "addrec", *EXTREMES, "unknown")
_SYMBOLS = {"add": "+", "mul": "*", "udiv": "/u"}
_LARGEST_TREE = 400  # a larger expression is printed with names for its shared parts

Source = Literal["IR flag", "range", "trip count", "induction", "other flags"]


def wrap_flag(signed: bool) -> str:
    return "nsw" if signed else "nuw"


class Provenance(NamedTuple):
    """Who proved a flag, and when."""

    source: Source
    reason: str
    query: str

    def __repr__(self) -> str:
        return f"{self.reason} ({self.source}; found when asked {self.query})"


@dataclass(eq=False, repr=False)
class Expr:
    """One formula. LLVM: `SCEV` and its subclasses.

    On a sum or product, nuw or nsw says that the exact result fits the type. On an addrec, it says that no step
    wraps while the loop runs. nw, "no self-wrap", says that the addrec never wraps so far as to pass its start.
    """

    kind: str
    type: Type
    width: int
    serial: int
    operands: tuple[Expr, ...] = ()
    number: int = 0  # of a constant, unsigned
    value: Value | None = None  # of an unknown
    loop: Loop | None = None  # of an addrec
    flags: dict[str, Provenance] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.depth: int = 1 + max((operand.depth for operand in self.operands), default=0)
        self.size: int = 1 + sum(operand.size for operand in self.operands)  # as a tree
        self.breadth: int = max([len(self.operands), *(operand.breadth for operand in self.operands)])

    @property
    def constant(self) -> int | None:
        """The signed value of a constant."""
        return to_signed(self.number, self.width) if self.kind == "constant" else None

    @property
    def is_affine(self) -> bool:
        """Whether it is an addrec with a fixed step, `{start,+,step}`."""
        return self.kind == "addrec" and len(self.operands) == 2

    @property
    def start(self) -> Expr:
        return self.operands[0]

    @property
    def step(self) -> Expr:
        return self.operands[1]

    @property
    def pointer_base(self) -> Expr:
        """Of a pointer: the unknown that all its offsets are added to."""
        return next((operand.pointer_base for operand in self.operands if operand.type.is_pointer), self)

    def parts(self, seen: set[Expr] | None = None) -> Iterator[Expr]:
        """Each distinct subexpression once, operands first."""
        seen = set() if seen is None else seen
        if self not in seen:
            seen.add(self)
            for operand in self.operands:
                yield from operand.parts(seen)
            yield self

    def __repr__(self) -> str:
        texts: dict[Expr, str] = {}
        named: list[str] = []
        for part in self.parts():
            texts[part] = part._spell([texts[operand] for operand in part.operands])
            if self.size > _LARGEST_TREE and part is not self and len(texts[part]) > 60:
                named.append(f"#{len(named) + 1} = {texts[part]}")
                texts[part] = f"#{len(named)}"
        return texts[self] + (f" where {', '.join(named)}" if named else "")

    def _spell(self, operands: list[str]) -> str:
        flags = "".join(f"<{flag}>" for flag in ("nuw", "nsw") if flag in self.flags)
        if self.kind == "constant":
            return ("false", "true")[self.number] if self.width == 1 else str(self.constant)
        if self.kind in CASTS:
            return f"({self.kind} {self.start.type} {operands[0]} to {self.type})"
        if self.loop:
            if not flags and "nw" in self.flags:  # each of the other two implies it
                flags = "<nw>"
            return "{" + ",+,".join(operands) + "}" + f"{flags}<{self.loop.header.ref}>"
        if operands:
            return f"({f' {_SYMBOLS.get(self.kind, self.kind)} '.join(operands)}){flags}"
        return self.value.ref if self.value else self.kind

    def evaluate(self, values: Mapping[Value, int], iterations: Mapping[Loop, int], vscale: int = 1) -> int:
        """The unsigned value, given each unknown and each loop's iteration, from 0. LLVM: `evaluateAtIteration`."""
        known: dict[Expr, int] = {}
        for part in self.parts():
            numbers = [known[operand] for operand in part.operands]
            if part.loop:
                result = sum(number * comb(iterations[part.loop], n) for n, number in enumerate(numbers))
            elif part.value:
                result = values[part.value]
            elif numbers:
                result = part._compute(numbers)
            else:
                result = part.number if part.kind == "constant" else vscale
            known[part] = result % (1 << part.width)
        return known[self]

    def _compute(self, numbers: list[int]) -> int:
        if self.kind in ("sext", "smax", "smin"):
            numbers = [to_signed(number, self.start.width) for number in numbers]
        if self.kind in EXTREMES:
            return max(numbers) if "max" in self.kind else min(numbers)
        if self.kind == "udiv":
            return numbers[0] // numbers[1] if numbers[1] else 0
        return prod(numbers) if self.kind == "mul" else sum(numbers)


def constant_difference(left: Expr, right: Expr) -> int | None:
    """`left - right` if they differ only in a constant term, as signed. LLVM: `computeConstantDifference`."""
    if left.width != right.width:
        return None
    if left.loop and left.loop is right.loop and left.operands[1:] == right.operands[1:]:
        return constant_difference(left.start, right.start)
    (a, rest), (b, other) = _split_constant(left), _split_constant(right)
    return to_signed(a - b, left.width) if rest == other else None


def _split_constant(expr: Expr) -> tuple[int, tuple[Expr, ...]]:
    terms = expr.operands if expr.kind == "add" else (expr,)
    return (terms[0].number, terms[1:]) if terms[0].kind == "constant" else (0, terms)


class ExprTable:
    """Every expression made so far, so that two equal ones are the same object. LLVM: `UniqueSCEVs`."""

    def __init__(self, tree: DominatorTree) -> None:
        self.tree, self.layout = tree, tree.function.module.layout
        self._expressions: dict[tuple[object, ...], Expr] = {}
        self.is_defined_above = cache(self._is_defined_above)

    def unique(self, kind: str, type: Type, operands: tuple[Expr, ...] = (), **own: Any) -> Expr:
        """`own` has the fields that only this kind uses, such as an addrec's `loop`."""
        key = kind, type.text, operands, *own.values()
        if key not in self._expressions:
            self._expressions[key] = Expr(kind, type, self.layout.width(type), len(self._expressions), operands, **own)
        return self._expressions[key]

    def unknown(self, value: Value) -> Expr:
        """The value itself, with no formula. Each use of undef may differ, so no two share an expression."""
        number = len(self._expressions) if isinstance(value, Undef) else 0
        return self.unique("unknown", value.type, number=number, value=value)

    def _is_defined_above(self, expr: Expr, block: Block) -> bool:
        """Whether all that the expression uses is defined before `block` starts. LLVM: `properlyDominates`."""
        home = expr.loop.header if expr.loop else expr.value.block if isinstance(expr.value, Instruction) else None
        own = home is None or (home is not block and self.tree.dominates(home, block))
        return own and all(self.is_defined_above(operand, block) for operand in expr.operands)

    def is_available(self, expr: Expr, loop: Loop) -> bool:
        """Whether it can be computed before the loop, and so is loop-invariant. LLVM: `isAvailableAtLoopEntry`."""
        return self.is_defined_above(expr, loop.header)
