"""Compares on addrecs: those that always give one answer, and those that give the same in every iteration."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from irlab.analysis.scev.algebra import add
from irlab.analysis.scev.expressions import Expr, wrap_flag
from irlab.ir import Instruction, predicates

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution


def holds_at(se: ScalarEvolution, predicate: str, left: Expr, right: Expr, place: Instruction) -> bool:
    """Whether the compare is proved true whenever `place` runs. LLVM: `isKnownPredicateAt`, `isKnownViaInduction`."""
    if se.guards.at(place).holds(predicate, left, right):
        return True
    # By induction: true on the way into the loop, and true of the next values whenever the backedge is taken.
    for loop in dict.fromkeys(side.loop for side in (left, right) if side.loop):
        moving = [side.is_affine and side.loop is loop for side in (left, right)]
        if all(moves or se.exprs.is_available(side, loop) for side, moves in zip((left, right), moving, strict=True)):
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
