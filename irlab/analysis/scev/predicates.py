"""Compares on addrecs: those that always give one answer, and those that give the same on every trip."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irlab.analysis.scev.algebra import add
from irlab.analysis.scev.expressions import Expr, wrap_flag
from irlab.ir import predicates
from irlab.ir.instruction import Instruction

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution


def holds_at(se: ScalarEvolution, predicate: str, left: Expr, right: Expr, place: Instruction) -> bool:
    if se.guards.at(place).holds(predicate, left, right):
        return True
    # By induction: true on the way into the loop, and true of the next values whenever it goes round.
    for loop in dict.fromkeys(side.loop for side in (left, right) if side.loop):
        moving = [side.is_affine and side.loop is loop for side in (left, right)]
        if all(moves or se.exprs.is_available(side, loop) for side, moves in zip((left, right), moving, strict=True)):
            first = [side.start if side.loop is loop else side for side in (left, right)]
            following = [add(se, side, side.step) if side.loop is loop else side for side in (left, right)]
            if se.guards.at_entry(loop).holds(predicate, *first) and se.guards.at_backedge(loop).holds(
                predicate, *following
            ):
                return True
    return False


def turns_true(se: ScalarEvolution, predicate: str, counter: Expr) -> bool | None:
    """Against a fixed bound: True if the compare can only go from false to true, False if only the other way."""
    if predicates.is_equality(predicate):
        return None
    signed = predicates.is_signed(predicate)
    flag, (least, most) = wrap_flag(signed), se.bounds(counter.step).of(signed)
    if not se.trace.check(flag in counter.flags, f"{counter} has {flag}, so that `{predicate}` changes at most once"):
        return None
    return None if least < 0 < most else (least >= 0) != predicates.is_less(predicate)


def is_invariant(se: ScalarEvolution, predicate: str, counter: Expr, bound: Expr, compare: Instruction) -> bool:
    """Whether comparing the counter's start with the bound gives the same answer."""
    trace, loop = se.trace, counter.loop
    assert loop
    if (rises := turns_true(se, predicate, counter)) is None:
        return False
    # If the loop goes on only with the answer that can no longer change, no trip sees a change.
    final = predicate if rises else predicates.inverse(predicate)
    if trace.check(
        se.guards.at_backedge(loop).holds(final, counter, bound),
        f"the loop goes round only if `{final}` holds",
        compare,
    ):
        return True
    # Going up with both flags, the counter keeps its sign. If that is negative, `ult` is false on every trip.
    # If not, `ult` is the same as `slt`, which is known to be true here, and so was true at the start.
    signed = predicates.other_signedness(predicate)
    return (
        trace.check(predicate in ("ult", "ule"), "the predicate is `ult` or `ule`", compare)
        and trace.check(se.bounds(counter.step).signed[0] > 0, f"the step {counter.step} is positive", compare)
        and trace.check("nsw" in counter.flags, f"{counter} has nsw too, so that it never changes sign", compare)
        and trace.check(se.bounds(bound).signed[0] >= 0, f"the bound {bound} is not negative", compare)
        and trace.check(holds_at(se, signed, counter, bound, compare), f"`{signed}` is known to hold here", compare)
    )
