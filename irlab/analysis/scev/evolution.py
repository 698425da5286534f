"""The state of the analysis: the expressions made so far, and what has been worked out about them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any

from irlab.analysis.known_bits.query import KnownBitsAnalysis
from irlab.analysis.loops import Loop, Loops
from irlab.analysis.scev import algebra, bounds, casts, facts, flags, recurrences, translation, trip_counts
from irlab.analysis.scev.bounds import Bounds
from irlab.analysis.scev.expressions import Expr
from irlab.analysis.scev.facts import Knowledge
from irlab.analysis.scev.trip_counts import TripCount
from irlab.ir.constants import ConstantExpr, ConstantInt, Undef
from irlab.ir.dominators import DominatorTree
from irlab.ir.function import Block
from irlab.ir.instruction import Instruction
from irlab.ir.types import IntType, PointerType, Type
from irlab.ir.values import Value
from irlab.trace.panels import ITEMS_SHOWN, Table
from irlab.trace.recorder import Recorder

MAX_DEPTH = 24  # of an expression; a value that would be deeper is left unknown
_MAX_BREADTH = 48  # likewise the terms of a sum, or a long chain of additions would take quadratic time
_MAX_NESTING = 6  # of questions about one loop that need an answer about another


class ScalarEvolution:
    # These functions take the analysis first, so they serve as methods: `se.add(a, b)`.
    add, minus, plus, mul, udiv = algebra.add, algebra.minus, algebra.plus, algebra.mul, algebra.udiv
    arithmetic, addrec, extreme = algebra.arithmetic, algebra.addrec, algebra.extreme
    resize, as_integer = casts.resize, casts.as_integer
    prove_no_wrap, stays_above_zero = flags.prove_no_wrap, flags.stays_above_zero

    def __init__(self, tree: DominatorTree, trace: Recorder) -> None:
        self.tree, self.trace, self.loops = tree, trace, Loops(tree)
        self.layout = tree.function.module.layout
        self.known_bits = cache(KnownBitsAnalysis(tree, Recorder()).of)
        self.assumes: dict[Block, list[Instruction]] = {}
        for call in tree.function.instructions():
            if call.intrinsic in ("assume", "experimental.guard") and call.arguments:  # true once passed
                self.assumes.setdefault(call.parent, []).append(call)
        self.query = "at the start"
        self.phi_recurrences: dict[tuple[Loop, Expr], Expr] = {}  # by loop and step
        self.trailing_phis: set[Value] = set()  # addrecs whose next value is not made from their own
        self.counting: dict[Loop | None, list[Expr]] = {}  # loops being counted, and addrecs that wait for that
        self.zeros: dict[Expr, int] = {}
        self.tried: dict[tuple[Expr, str, bool, bool], None] = {}
        self._expressions: dict[tuple[object, ...], Expr] = {}
        self._values: dict[Value, Expr] = {}
        self._bounds: dict[Expr, Bounds] = {}
        self._being_bounded: set[Expr] = set()
        self._newly_bounded: list[Expr] = []
        self._counts: dict[Loop, TripCount] = {}
        self._knowledge: dict[object, Knowledge] = {}
        self._above: dict[tuple[Expr, Block], bool] = {}
        self._recent: dict[Value, Expr] = {}
        self._nesting = self._supposing = 0
        self._everywhere = Knowledge(self, iter(()))

    @contextmanager
    def asked(self, question: str, about: Value | None = None) -> Iterator[None]:
        """Wrap each question from outside, so that a flag can tell which one brought it about."""
        self.query = question
        self.trace.count("SCEV queries")
        with self.trace.scope(f"ask scalar evolution {question}", about):
            yield

    # Making expressions

    def can_describe(self, type: Type) -> bool:
        plain_pointer = isinstance(type, PointerType) and self.layout.width(type) == self.layout.index_width(type)
        return plain_pointer or isinstance(type, IntType)

    def unique(
        self, kind: str, type: Type, operands: tuple[Expr, ...] = (), number: int = 0,
        value: Value | None = None, loop: Loop | None = None,
    ) -> Expr:  # fmt: skip
        key = kind, type.text, operands, number, value, loop
        if key not in self._expressions:
            width, serial = self.layout.width(type), len(self._expressions)
            self._expressions[key] = Expr(kind, type, width, serial, operands, number, value, loop)
        return self._expressions[key]

    def constant(self, number: int, width: int) -> Expr:
        return self.unique("constant", IntType(width), number=number % (1 << width))

    def unknown(self, value: Value) -> Expr:
        return self.unique("unknown", value.type, value=value)

    def of(self, root: Value) -> Expr:
        """The expression for an integer or pointer. Operands go first, from a stack: chains can be long."""
        if isinstance(root, Undef):  # each use may be another value, so no two share an expression
            return self.unique("unknown", root.type, number=len(self._expressions), value=root)
        stack = [root]
        while stack:
            value = stack[-1]
            needed = [] if value in self._values else [v for v in self._inputs(value) if v not in self._values]
            if needed:
                stack += needed
            elif stack.pop() not in self._values:
                self._translate(value)
        return self._values[root]

    def _inputs(self, value: Value) -> list[Value]:
        if not isinstance(value, Instruction) or not self.tree.is_reachable(value.parent) or value.opcode == "load":
            return []
        if value.call and not value.intrinsic:
            return []
        operands = value.arguments if value.call else value.operands
        if value.opcode == "phi":  # those that cannot depend on the phi itself
            operands = [
                operand for operand in operands if operand is not value and self.tree.is_available(operand, value)
            ]
            operands = [v for v in operands if not (isinstance(v, Instruction) and v.block is value.block)]
        return [operand for operand in operands if self.can_describe(operand.type)]

    def _translate(self, value: Value) -> None:
        # Until there is a better answer, the value is itself. That also ends any circle of questions.
        self._values[value], found = self.unknown(value), None
        if isinstance(value, ConstantInt):
            found = self.constant(value.value, value.type.width)
        elif isinstance(value, Instruction) and value.opcode == "phi":
            if self.tree.is_reachable(value.parent) and self._nesting < _MAX_NESTING:
                with self._nested():
                    found = recurrences.of_phi(self, value)
        elif isinstance(value, ConstantExpr) or (
            isinstance(value, Instruction) and self.tree.is_reachable(value.parent)
        ):
            found = translation.translate(self, value)
        if found is None or found.depth > MAX_DEPTH or found.breadth > _MAX_BREADTH:
            return
        self._values[value] = found
        if isinstance(value, Instruction):
            if found.loop and not self._supposing:
                self._recent[value] = found
                self.show_recurrences()
            self.trace.note(f"{value.ref} is {found if self.trace.recording else ''}", value)
            if found.loop in self.counting:
                self.counting[found.loop].append(found)
            elif found.loop and not self._supposing:
                flags.prove_cheap_flags(self, found)

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._nesting += 1
        try:
            yield
        finally:
            self._nesting -= 1

    @contextmanager
    def supposing_unknown(self, phi: Instruction) -> Iterator[tuple[Expr, Callable[[], None]]]:
        """Gives the phi as an unknown, and a way to forget all that was then worked out from so little."""
        caches: list[dict[Any, Any]] = [self._values, self._counts, self._knowledge, self.tried]
        sizes = [len(cache) for cache in caches]

        def retract() -> None:
            for entries, size in zip(caches, sizes, strict=True):
                while len(entries) > size:
                    entries.popitem()

        self._supposing += 1
        try:
            with self._provisional_bounds(phi.parent):
                yield self.unknown(phi), retract
        finally:
            self._supposing -= 1

    @contextmanager
    def _provisional_bounds(self, header: Block) -> Iterator[None]:
        """Bounds found while a loop is half understood are true but loose, so those that involve it are not kept."""
        waiting, first = self._being_bounded, len(self._newly_bounded)
        self._being_bounded = set()
        yield
        self._being_bounded = waiting
        for expr in self._newly_bounded[first:]:
            if not self.is_defined_above(expr, header):
                self.forget_bounds(expr)

    def forget(self, value: Value) -> None:
        """Call this before erasing a value that had users: their expressions may name it."""
        if (stale := self._values.get(value)) and stale.value is value:
            self._values = {other: expr for other, expr in self._values.items() if stale not in expr.parts()}
            self._recent = {other: expr for other, expr in self._recent.items() if other in self._values}
            self._counts, self._knowledge = {}, {}

    def show_recurrences(self) -> None:
        if self.trace.recording:
            newest = [*islice(reversed(self._recent.items()), ITEMS_SHOWN // 2)][::-1]
            self.trace.show(
                Table("Addrecs, with their flags now", ("value", "addrec"), tuple((v.ref, str(e)) for v, e in newest))
            )

    # Questions about expressions

    def is_defined_above(self, expr: Expr, block: Block) -> bool:
        """Whether the expression has its value before `block` starts."""
        if (expr, block) not in self._above:
            home = expr.loop.header if expr.loop else expr.value.block if isinstance(expr.value, Instruction) else None
            own = home is None or (home is not block and self.tree.dominates(home, block))
            self._above[expr, block] = own and all(self.is_defined_above(operand, block) for operand in expr.operands)
        return self._above[expr, block]

    def is_available(self, expr: Expr, loop: Loop) -> bool:
        """Whether the expression is known on entry to the loop, and so is the same on all its trips."""
        return self.is_defined_above(expr, loop.header)

    def bounds(self, expr: Expr) -> Bounds:
        if expr not in self._bounds:
            if expr in self._being_bounded:
                return Bounds.full(expr.width)
            self._being_bounded.add(expr)
            self._bounds[expr] = bounds.compute(self, expr, self.bounds)
            self._being_bounded.remove(expr)
            self._newly_bounded.append(expr)
        return self._bounds[expr]

    def forget_bounds(self, expr: Expr) -> None:
        self._bounds.pop(expr, None)

    def trip_count(self, loop: Loop) -> TripCount:
        if loop not in self._counts:
            if self._nesting >= _MAX_NESTING:
                return TripCount()
            self._counts[loop], self.counting[loop] = TripCount(), []
            with self._nested(), self.trace.scope(f"count the trips of {loop}", loop.header):
                with self._provisional_bounds(loop.header):
                    self._counts[loop] = trip_counts.compute(self, loop)
                for waiting in self.counting.pop(loop):
                    flags.prove_cheap_flags(self, waiting)
        return self._counts[loop]

    def is_known(self, predicate: str, left: Expr, right: Expr) -> bool:
        return self._everywhere.holds(predicate, left, right)

    def _knowing(self, key: object, found: Iterator[facts.Fact]) -> Knowledge:
        if key not in self._knowledge:
            if self._nesting >= _MAX_NESTING:
                return self._everywhere
            self._knowledge[key] = self._everywhere
            with self._nested():
                self._knowledge[key] = Knowledge(self, found)
        return self._knowledge[key]

    def at(self, place: Instruction) -> Knowledge:
        return self._knowing(place if place.block in self.assumes else place.block, facts.before(self, place))

    def _on_edges(self, sources: list[Block], header: Block) -> Knowledge:
        if len(sources) != 1:
            return self._everywhere
        found = chain(facts.on_edge(self, sources[0], header), facts.before(self, sources[0].terminator))
        return self._knowing((sources[0], header), found)

    def at_entry(self, loop: Loop) -> Knowledge:
        return self._on_edges(loop.entries, loop.header)

    def at_backedge(self, loop: Loop) -> Knowledge:
        return self._on_edges(loop.latches, loop.header)

    def pointer_difference(self, a: Value, b: Value) -> int | None:
        """b - a in bytes, if both come from one pointer and that is a constant."""
        if a.type != b.type or not self.can_describe(a.type):
            return None
        end, start = self.of(b), self.of(a)
        if end.pointer_base is not start.pointer_base:
            return None  # two objects may be neighbours, yet a pointer into one cannot reach the other
        least, most = self.bounds(self.minus(self.as_integer(end), self.as_integer(start))).signed
        return least if least == most else None
