"""What is known at a place: the compares that every path to it has passed, and what follows from them.

%ok = icmp ult i8 %i, %n
br i1 %ok, label %body, label %exit         in %body, `%i ult %n` is a fact, and so %i is at most 254
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from irlab.analysis.conditions import branch_into, edge_condition, implied
from irlab.analysis.loops import Loop
from irlab.analysis.ranges import Range, exact, fits
from irlab.analysis.scev.algebra import add
from irlab.analysis.scev.bounds import Bounds, aligned, compute
from irlab.analysis.scev.expressions import Expr, constant_difference, wrap_flag
from irlab.ir import Block, Instruction, Value, predicates

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution

_MOST_FACTS, _MOST_BLOCKS = 16, 64  # the nearest ones
_LARGEST_SEARCHED = 50  # a larger expression is judged by its bounds alone


class Fact(NamedTuple):
    predicate: str
    left: Expr
    right: Expr


class Guards:
    """Collects the facts at a place, from the branches and assumes that dominate it.

    LLVM searches the same conditions in `isBasicBlockEntryGuardedByCond`.
    """

    def __init__(self, se: ScalarEvolution) -> None:
        self.se = se
        self.everywhere = Facts(se, iter(()))
        self.cache: dict[object, Facts] = {}
        self._assumes: dict[Block, list[Instruction]] = {}
        for call in se.tree.function.instructions():
            if call.intrinsic in ("assume", "experimental.guard") and call.arguments:  # true once passed
                self._assumes.setdefault(call.parent, []).append(call)

    def at(self, place: Instruction) -> Facts:
        return self._collect(place if place.block in self._assumes else place.block, self._before(place))

    def at_entry(self, loop: Loop) -> Facts:
        """LLVM: `isLoopEntryGuardedByCond`."""
        return self._on_only_edge(loop.entries, loop.header)

    def at_backedge(self, loop: Loop) -> Facts:
        """LLVM: `isLoopBackedgeGuardedByCond`."""
        return self._on_only_edge(loop.latches, loop.header)

    def _on_only_edge(self, sources: list[Block], header: Block) -> Facts:
        if len(sources) != 1:
            return self.everywhere
        found = chain(self._on_edge(sources[0], header), self._before(sources[0].terminator))
        return self._collect((sources[0], header), found)

    def _collect(self, key: object, found: Iterator[Fact]) -> Facts:
        if key not in self.cache and self.se.nesting_left:
            self.cache[key] = self.everywhere  # a query that comes back to this place stops here
            self.cache[key] = self.se.nested(lambda: Facts(self.se, found))
        return self.cache.get(key, self.everywhere)

    def _before(self, place: Instruction) -> Iterator[Fact]:
        tree = self.se.tree
        for block in islice(tree.dominators(place.parent), _MOST_BLOCKS):
            for assume in self._assumes.get(block, ()):
                if block is not place.block or assume.comes_before(place):
                    yield from self._implied_by(assume.arguments[0], True)
            if branch_into(tree, block):
                yield from self._on_edge(tree.parent[block], block)

    def _on_edge(self, source: Block, target: Block) -> Iterator[Fact]:
        if edge := edge_condition(source, target):
            yield from self._implied_by(*edge)

    def _implied_by(self, condition: Value, holds: bool) -> Iterator[Fact]:
        for part, is_true in implied(condition, holds):
            if isinstance(part, Instruction) and part.opcode == "icmp" and self.se.can_describe(part.operands[0].type):
                predicate = part.predicate if is_true else predicates.inverse(part.predicate)
                sides = self.se.sides(part)
                yield Fact(predicate, *sides)
                if "samesign" in part.flags and not predicates.is_equality(predicate):
                    yield Fact(predicates.other_signedness(predicate), *sides)


class Facts:
    """The facts at one place, and what follows from them. With no facts, it says what holds everywhere."""

    def __init__(self, se: ScalarEvolution, facts: Iterator[Fact]) -> None:
        self.se = se
        nearest = list(islice(facts, _MOST_FACTS))
        self.facts = nearest + [Fact(predicates.swapped(order), right, left) for order, left, right in nearest]
        self._bounds: dict[Expr, Bounds] = {}
        self._merged: dict[Expr, Bounds] = {}  # the general bounds that each of those has been narrowed by

    def bounds(self, expr: Expr) -> Bounds:
        """The expression's bounds, narrowed by the facts. LLVM: `applyLoopGuards` serves the same purpose."""
        general = self.se.bounds(expr)
        if not self.facts or expr.kind == "constant":
            return general
        if expr not in self._bounds:
            self._bounds[expr] = result = general  # facts may refer to each other in a circle
            if expr.operands and not expr.loop:
                local = compute(self.se, expr, self.bounds)
                result = result.between(*local.unsigned).between(*local.signed)
            # `x != 0` can only trim an end of the bounds, so it goes last.
            for predicate, left, right in sorted(self.facts, key=lambda fact: fact.predicate == "ne"):
                if (offset := constant_difference(expr, left)) is not None:
                    result = result.within(_allowed(predicate, self.bounds(right)).shifted(offset))
            self._bounds[expr] = aligned(result, self.trailing_zeros(expr))
            self._merged.pop(expr, None)
        # The general bounds may have tightened since, as a flag was proved.
        if self._merged.get(expr) is not general:
            self._bounds[expr] = self._bounds[expr].between(*general.unsigned).between(*general.signed)
            self._merged[expr] = general
        return self._bounds[expr]

    def trailing_zeros(self, expr: Expr) -> int:
        """How many low bits are known to be zero, also from facts such as `x urem 4 == 0`."""
        count = self.se.bounds.trailing_zeros(expr)
        if expr.kind in ("add", "zext", "sext") and expr.size < _LARGEST_SEARCHED:
            count = max(count, min(map(self.trailing_zeros, expr.operands)))
        for predicate, left, right in self.facts:
            low = left.start if left.kind == "zext" else left
            if predicate == "eq" and right.constant == 0 and low.kind == "trunc" and low.start is expr:
                count = max(count, low.width)
        return count

    def holds(self, predicate: str, left: Expr, right: Expr) -> bool:
        """True if the compare is proved. False means only "not proved". LLVM: `isImpliedCond`."""
        if (predicate, left, right) in self.facts:
            return True
        if predicate == "eq":
            return left is right or (self.holds("ule", left, right) and self.holds("uge", left, right))
        if predicate == "ne":
            apart = bool(constant_difference(left, right))
            return apart or any(self.holds(order, left, right) for order in ("ult", "ugt", "slt", "sgt"))
        low, high = (left, right) if predicates.is_less(predicate) else (right, left)
        gap = self._gap(low, high, predicates.is_signed(predicate))
        return gap >= predicates.is_strict(predicate) or (gap == 0 and ("ne", low, high) in self.facts)

    def _gap(self, low: Expr, high: Expr, signed: bool) -> int:
        """A lower bound on `high - low`, without wrapping. It may use one fact: `low <= a < b <= high` gives 1."""
        gap = self._plain_gap(low, high, signed)
        for fact in self.facts if gap < 1 else ():
            if fact.left.width == low.width and self._says_less(fact, signed):
                below, above = self._plain_gap(low, fact.left, signed), self._plain_gap(fact.right, high, signed)
                gap = max(gap, below + predicates.is_strict(fact.predicate) + above)
        if gap < 1 and low.kind == high.kind == ("sext" if signed else "zext") and low.start.width == high.start.width:
            gap = max(gap, self._gap(low.start, high.start, signed))
        return gap

    def _says_less(self, fact: Fact, signed: bool) -> bool:
        """Whether the fact implies `left <= right` in the signed, or the unsigned, order."""
        if predicates.is_equality(fact.predicate) or not predicates.is_less(fact.predicate):
            return fact.predicate == "eq"
        # The two orders agree on numbers of one sign.
        left, right = self.bounds(fact.left).signed, self.bounds(fact.right).signed
        alike = (right[0] >= 0 or left[1] < 0) if signed else (left[0] >= 0 or right[1] < 0)
        return predicates.is_signed(fact.predicate) == signed or alike

    def _plain_gap(self, low: Expr, high: Expr, signed: bool) -> int:
        """A lower bound on `high - low` from bounds and flags alone. LLVM: `isKnownViaNonRecursiveReasoning`."""
        (low_least, low_most), (high_least, high_most) = self.bounds(low).of(signed), self.bounds(high).of(signed)
        gap, flag, sign = high_least - low_most, wrap_flag(signed), "s" if signed else "u"
        if (offset := constant_difference(high, low)) is not None:
            moved = (low_least + offset, low_most + offset), (high_least - offset, high_most - offset)
            if any(fits(values, low.width, signed) for values in moved):
                return offset
        if low.size + high.size > _LARGEST_SEARCHED:
            return gap
        for expr, other, direction in ((high, low, 1), (low, high, -1)):
            if expr.kind == "add" and flag in expr.flags and other in expr.operands:
                rest = [self.bounds(term).of(signed) for term in expr.operands if term is not other]
                gap = max(gap, min(direction * end for end in exact("add", rest)))
            parts = list(expr.operands) if expr.kind == sign + ("max" if direction > 0 else "min") else []
            # An addrec that never wraps stays on one side of its start.
            never_wraps = expr.is_affine and flag in expr.flags
            if never_wraps and min(direction * end for end in self.bounds(expr.step).of(signed)) >= 0:
                parts = [expr.start]
            for part in parts:
                below, above = (other, part) if direction > 0 else (part, other)
                gap = max(gap, self._plain_gap(below, above, signed))
        in_step = low.is_affine and low.loop is high.loop and low.operands[1:] == high.operands[1:]
        if in_step and flag in low.flags and flag in high.flags:
            gap = max(gap, self._plain_gap(low.start, high.start, signed))
        return gap


def _allowed(predicate: str, other: Bounds) -> Range:
    """Each x for which `x predicate y` holds for some y in `other`. LLVM: `ConstantRange::makeAllowedICmpRegion`."""
    width = other.width
    least, most = other.of(predicates.is_signed(predicate))
    if predicate == "eq":
        return other.as_range(False)
    if predicate == "ne":
        return Range.satisfying("ne", least, width) if least == most else Range(width, 0, 1 << width)
    return Range.satisfying(predicate, (most if predicates.is_less(predicate) else least) % (1 << width), width)


def holds_at(se: ScalarEvolution, predicate: str, left: Expr, right: Expr, place: Instruction) -> bool:
    """Whether the compare is proved true whenever `place` runs. LLVM: `isKnownPredicateAt`, `isKnownViaInduction`."""
    if se.guards.at(place).holds(predicate, left, right):
        return True
    # By induction: true on the way into the loop, and true of the next values whenever the backedge is taken.
    for loop in dict.fromkeys(side.loop for side in (left, right) if side.loop):
        if all((side.is_affine and side.loop is loop) or se.exprs.is_available(side, loop) for side in (left, right)):
            first = [side.start if side.loop is loop else side for side in (left, right)]
            following = [add(se, side, side.step) if side.loop is loop else side for side in (left, right)]
            holds_at_first = se.guards.at_entry(loop).holds(predicate, *first)
            if holds_at_first and se.guards.at_backedge(loop).holds(predicate, *following):
                return True
    return False


def turns_true(se: ScalarEvolution, predicate: str, counter: Expr) -> bool | None:
    """Which way `counter predicate bound` can change as the loop runs, for an invariant bound.

    True: only from false to true, as `{0,+,1}<nuw> ugt %n`. False: only from true to false. None: not known.
    LLVM: `getMonotonicPredicateType`.
    """
    check, signed = se.trace.check, predicates.is_signed(predicate)
    if not check(not predicates.is_equality(predicate), f"Does `{predicate}` compare by order?", name="is-ordering"):
        return None
    flag, (least, most) = wrap_flag(signed), se.bounds(counter.step).of(signed)
    statement = f"{counter} has {flag}, so that `{predicate}` changes at most once"
    if not check(flag in counter.flags, statement, name="is-monotonic"):
        return None
    has_sign = check(not least < 0 < most, f"the sign of the step {counter.step} is known", name="step-has-sign")
    return (least >= 0) != predicates.is_less(predicate) if has_sign else None


def is_invariant(se: ScalarEvolution, predicate: str, counter: Expr, bound: Expr, compare: Instruction) -> bool:
    """Whether comparing the counter's start with the bound gives the same answer. LLVM: `getLoopInvariantPredicate`."""
    check, loop = partial(se.trace.check, about=compare), counter.loop
    assert loop
    if (rises := turns_true(se, predicate, counter)) is None:
        return False
    # If the loop goes on only with the answer that can no longer change, no iteration sees a change.
    final = predicate if rises else predicates.inverse(predicate)
    is_guarded = se.guards.at_backedge(loop).holds(final, counter, bound)
    if check(is_guarded, f"the backedge is taken only if `{final}` holds", name="guards-backedge"):
        return True
    # Going up with both flags, the counter keeps its sign. If that is negative, `ult` is false in every iteration.
    # If not, `ult` is the same as `slt`, which is known to be true here, and so was true at the start.
    signed, step, flags = predicates.other_signedness(predicate), counter.step, counter.flags
    return (
        check(predicate in ("ult", "ule"), "the predicate is `ult` or `ule`", name="ult-or-ule")
        and check(se.bounds(step).signed[0] > 0, f"the step {step} is positive", name="positive-step")
        and check("nsw" in flags, f"Does {counter} have nsw too, which keeps its sign the same?", name="has-nsw")
        and check(se.bounds(bound).signed[0] >= 0, f"Is the bound {bound} always 0 or more?", name="bound-sign")
        and check(holds_at(se, signed, counter, bound, compare), f"`{signed}` is known here", name="signed")
    )
