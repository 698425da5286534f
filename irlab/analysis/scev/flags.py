"""The ways to prove that an addrec does not wrap. Each flag remembers which one did, and for which query."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from irlab.analysis.ranges import Interval, exact, fits
from irlab.analysis.scev.algebra import add
from irlab.analysis.scev.bounds import travel
from irlab.analysis.scev.expressions import Expr, Provenance, Source, wrap_flag
from irlab.analysis.scev.facts import Facts

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution


def check_name(source: Source) -> str:
    return "by-" + source.replace(" ", "-")


def _can_step(se: ScalarEvolution, expr: Expr, values: Interval, signed: bool) -> bool:
    return fits(exact("add", [values, se.bounds(expr.step).of(signed)]), expr.width, signed)


def _spell(values: Interval) -> str:
    return f"from {values[0]} to {values[1]}"


def by_trip_count(se: ScalarEvolution, expr: Expr, signed: bool) -> tuple[bool, str]:
    """The loop ends before the addrec can leave its type. LLVM tests this in `getZeroExtendExprImpl` and its twin."""
    assert expr.loop
    if (reach := travel(se, expr, signed, signed)) is None:
        return False, "the backedge-taken count has no known limit"
    return fits(reach, expr.width, signed), f"{se.trip_count(expr.loop).most} steps or fewer keep it {_spell(reach)}"


def by_range(se: ScalarEvolution, expr: Expr, signed: bool) -> tuple[bool, str]:
    """One more step fits, from any value that it takes. LLVM: `proveNoWrapViaConstantRanges`."""
    values = se.bounds(expr).of(signed)
    return _can_step(se, expr, values, signed), f"its values are {_spell(values)}"


def by_induction(se: ScalarEvolution, expr: Expr, signed: bool) -> tuple[bool, str]:
    """One more step fits, from any value with which the loop's conditions let it take the backedge.

    LLVM: `proveNoSignedWrapViaInduction`, `proveNoUnsignedWrapViaInduction`.
    """
    values = values_on_backedge(se, expr, signed)
    return _can_step(se, expr, values, signed), f"when the backedge is taken it is {_spell(values)}"


def values_on_backedge(se: ScalarEvolution, expr: Expr, signed: bool) -> Interval:
    assert expr.loop
    return values_under(se, se.guards.at_backedge(expr.loop), expr, signed)


def values_under(se: ScalarEvolution, guards: Facts, expr: Expr, signed: bool) -> Interval:
    low, high = guards.bounds(expr).of(signed)
    if not (expr.loop and expr.is_affine):
        return low, high
    # Each value is the start, or a next value that the backedge's guards let through.
    first = se.guards.at_entry(expr.loop).bounds(expr.start).of(signed)
    later = se.guards.at_backedge(expr.loop).bounds(add(se, expr, expr.step)).of(signed)
    return max(low, min(first[0], later[0])), min(high, max(first[1], later[1]))


def attempts(se: ScalarEvolution, expr: Expr, signed: bool, try_hard: bool) -> Iterator[tuple[Source, bool, str]]:
    """Each proof in turn, the cheap ones first: its name, whether it succeeds, and why."""
    yield "trip count", *by_trip_count(se, expr, signed)
    yield "range", *by_range(se, expr, signed)
    if try_hard:
        yield "induction", *by_induction(se, expr, signed)


def stays_above_zero(se: ScalarEvolution, expr: Expr) -> bool:
    """For an addrec that counts down: whether it never passes from 0 to the greatest unsigned value."""
    reach = travel(se, expr, signed=False, signed_step=True)
    if reach and reach[0] >= 0:
        return True
    return values_on_backedge(se, expr, False)[0] + se.bounds(expr.step).signed[0] >= 0


class FlagProver:
    """Gives expressions their flags, and remembers which proofs it has tried already."""

    def __init__(self, se: ScalarEvolution) -> None:
        self.se = se
        self.query = "at the start"  # the query being answered, which each new flag records
        self.tried: dict[tuple[Expr, str, bool, bool], None] = {}

    def give(self, expr: Expr, flag: str, source: Source, reason: str) -> None:
        """Set a flag, with its reason. LLVM: `setNoWrapFlags`."""
        if flag in expr.flags:
            return
        expr.flags[flag] = Provenance(source, reason, self.query)
        self.se.bounds.forget(expr)
        if not expr.loop:
            return
        if flag != "nw":
            expr.flags.setdefault("nw", expr.flags[flag])
        self.se.values.show_recurrences()
        self.se.trace.note(f"the addrec gains {flag}, and is now {expr}", expr.loop.header, reason)
        if flag == "nsw" and all(self.se.bounds(operand).signed[0] >= 0 for operand in expr.operands):
            self.give(expr, "nuw", "other flags", "it has nsw, and neither its start nor its step is negative")

    def prove(self, expr: Expr, signed: bool, try_hard: bool = True) -> bool:
        """Whether a sum, product or addrec has nsw or nuw, after trying to prove it. `try_hard` allows induction."""
        flag = wrap_flag(signed)
        if flag in expr.flags:
            return True
        attempt = expr, flag, try_hard, expr.loop in self.se.counts.in_progress
        if not expr.loop:
            values = exact(expr.kind, [self.se.bounds(operand).of(signed) for operand in expr.operands])
            if fits(values, expr.width, signed):
                self.give(expr, flag, "range", f"its exact value is {_spell(values)}")
        elif expr.is_affine and attempt not in self.tried:
            self.tried[attempt] = None
            for source, proved, reason in attempts(self.se, expr, signed, try_hard):
                statement, name = f"{source} shows that {expr} has {flag}", check_name(source)
                if self.se.trace.check(proved, statement, expr.loop.header, reason, name=name, role="fact"):
                    self.give(expr, flag, source, reason)
                    break
        return flag in expr.flags

    def prove_cheaply(self, expr: Expr) -> None:
        """Try the proofs that every new addrec gets, whether or not a query needs its flags."""
        assert expr.loop
        for signed in (False, True):
            self.prove(expr, signed, try_hard=False)
        se, most = self.se, self.se.trip_count(expr.loop).most
        if expr.is_affine and most is not None and most * max(map(abs, se.bounds(expr.step).signed)) < 1 << expr.width:
            self.give(expr, "nw", "trip count", f"{most} steps or fewer cannot wrap it past its start")
