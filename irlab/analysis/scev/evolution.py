"""The analysis as a pass sees it: the queries, and the parts that answer them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from irlab.analysis.known_bits.query import KnownBitsAnalysis
from irlab.analysis.loops import Loop, Loops
from irlab.analysis.scev.algebra import minus
from irlab.analysis.scev.bounds import BoundsCache
from irlab.analysis.scev.casts import as_integer
from irlab.analysis.scev.expressions import Expr, ExprTable
from irlab.analysis.scev.facts import Guards
from irlab.analysis.scev.flags import FlagProver
from irlab.analysis.scev.trip_counts import LoopCounts, TripCount
from irlab.analysis.scev.values import ValueMap
from irlab.ir import DominatorTree, Instruction, IntType, PointerType, Type, Value
from irlab.trace import Recorder

Answer = TypeVar("Answer")


class ScalarEvolution:
    """Scalar evolution of one function. The parts need each other's answers, so each is given the whole, `se`."""

    def __init__(self, tree: DominatorTree, trace: Recorder) -> None:
        self.tree, self.trace, self.loops = tree, trace, Loops(tree)
        self.layout = tree.function.module.layout
        self.known_bits = cache(KnownBitsAnalysis(tree, Recorder()).of)
        self.exprs = ExprTable(tree)  # one object for each distinct expression
        self.values = ValueMap(self)  # the expression of each IR value
        self.bounds = BoundsCache(self)  # the least and greatest value of each expression
        self.flags = FlagProver(self)  # proofs that an expression does not wrap
        self.counts = LoopCounts(self)  # the backedge-taken count of each loop
        self.guards = Guards(self)  # the compares that are known to hold at a place
        self.nesting_left = 6  # for queries about one loop that need an answer about another

    @contextmanager
    def asked(self, question: str, about: Value | None = None, name: str = "") -> Iterator[None]:
        """Put this around each query of a pass, so that a flag can tell which query led to it."""
        self.flags.query = question
        self.trace.count("SCEV queries")
        with self.trace.scope(f"ask scalar evolution {question}", about, name):
            yield

    def can_describe(self, type: Type) -> bool:
        """Whether values of this type have expressions. LLVM: `isSCEVable`."""
        plain_pointer = isinstance(type, PointerType) and self.layout.width(type) == self.layout.index_width(type)
        return plain_pointer or isinstance(type, IntType)

    def of(self, value: Value) -> Expr:
        """The expression of an integer or pointer. LLVM: `getSCEV`."""
        return self.values.of(value)

    def sides(self, compare: Instruction) -> tuple[Expr, Expr]:
        """The operands of an icmp, as integers."""
        left, right = compare.operands
        return as_integer(self, self.of(left)), as_integer(self, self.of(right))

    def trip_count(self, loop: Loop) -> TripCount:
        """LLVM: `getBackedgeTakenCount` and `getConstantMaxBackedgeTakenCount`."""
        return self.counts.of(loop)

    def is_known(self, predicate: str, left: Expr, right: Expr) -> bool:
        """Whether the compare is proved to hold everywhere. LLVM: `isKnownPredicate`."""
        return self.guards.everywhere.holds(predicate, left, right)

    def pointer_difference(self, a: Value, b: Value) -> int | None:
        """b - a in bytes, if both come from one pointer and that is a constant."""
        if a.type != b.type or not self.can_describe(a.type):
            return None
        end, start = self.of(b), self.of(a)
        if end.pointer_base is not start.pointer_base:
            return None  # two objects may be neighbours, yet a pointer into one cannot reach the other
        least, most = self.bounds(minus(self, as_integer(self, end), as_integer(self, start))).signed
        return least if least == most else None

    def forget(self, value: Value) -> None:
        """Call this before erasing a value that had users: their expressions may name it. LLVM: `forgetValue`."""
        if self.values.forget(value):
            self.counts.cache.clear()
            self.guards.cache.clear()

    # For the parts

    def nested(self, query: Callable[[], Answer]) -> Answer:
        """Run a query that may lead to queries about other loops. Check `nesting_left` first."""
        self.nesting_left -= 1
        try:
            return query()
        finally:
            self.nesting_left += 1

    @contextmanager
    def analysing(self, phi: Instruction) -> Iterator[Callable[[], None]]:
        """While a header phi is analysed, it stands for itself: `%i.next` is `(1 + %i)`, not yet `{1,+,1}`.

        Yields a function that drops the answers cached meanwhile, to be called once the phi has its addrec.
        """
        caches: list[dict[Any, Any]] = [self.values.cache, self.counts.cache, self.guards.cache, self.flags.tried]
        sizes = [len(entries) for entries in caches]

        def retract() -> None:
            for entries, size in zip(caches, sizes, strict=True):
                while len(entries) > size:
                    entries.popitem()

        self.values.open_phis += 1
        try:
            with self.bounds.provisional(phi.parent):
                yield retract
        finally:
            self.values.open_phis -= 1
