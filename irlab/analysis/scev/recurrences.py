"""From a phi to an addrec: treat the phi as an unknown, and see what one iteration adds to it.

%i = phi i32 [ 5, %entry ], [ %next, %loop ]
%next = add i32 %i, 2                               %next is (2 + %i), so %i is {5,+,2}<%loop>
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from irlab.analysis.loops import Loop
from irlab.analysis.scev import poison, translation
from irlab.analysis.scev.algebra import add, addrec, minus
from irlab.analysis.scev.expressions import Expr
from irlab.ir import Block, Instruction, Value

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution


def of_phi(se: ScalarEvolution, phi: Instruction) -> Expr | None:
    """The phi's expression, or None if it has no formula. LLVM: `createNodeForPHI`."""
    values = {value for value in phi.operands if value is not phi}
    if len(values) == 1 and se.tree.is_available(only := next(iter(values)), phi):
        return se.of(only)
    loop = se.loops.of(phi.parent)
    if loop is None or loop.header is not phi.block:
        return _of_join(se, phi)
    with se.trace.scope(f"look for a recurrence in {phi.ref}", phi):
        return _of_header_phi(se, phi, loop)


def _of_header_phi(se: ScalarEvolution, phi: Instruction, loop: Loop) -> Expr | None:
    """LLVM: `createAddRecFromPHI`."""
    pairs = list(zip(phi.operands, phi.incoming, strict=True))
    starts, updates = ({value for value, source in pairs if (source in loop) == inside} for inside in (False, True))
    statement = f"{phi.ref} has one start and one next value"
    if not se.trace.check(len(starts) == len(updates) == 1, statement, phi, name="one-start-one-next", role="fact"):
        return None
    start, update = se.of(starts.pop()), updates.pop()
    with se.analysing(phi) as retract:
        itself, following = se.exprs.unknown(phi), se.of(update)
        terms = following.operands if following.kind == "add" else (following,)  # `phi + 0` is just the phi
        step = minus(se, following, itself) if itself in terms else None
        is_regular = step is not None and (se.exprs.is_available(step, loop) or step.loop is loop)
        statement = f"each iteration adds to {phi.ref} an amount that is fixed, or is an addrec itself"
        se.trace.check(
            is_regular, statement, [phi, update], f"its next value is {following}", name="regular-step", role="fact"
        )
        if step is not None and is_regular:
            retract()
            result = addrec(se, [start, *(step.operands if step.loop is loop else [step])], loop)
        elif following.is_affine and following.loop is loop and add(se, start, following.step) is following.start:
            retract()  # the phi follows another addrec, one iteration behind
            se.values.trailing_phis.add(phi)
            result = addrec(se, [start, following.step], loop)
        else:
            return None
    if result.is_affine and result.loop is loop and isinstance(update, Instruction):
        se.values.phi_recurrences.setdefault((loop, result.step), result)
        _copy_update_flags(se, phi, update, result, loop)
    return result


def _copy_update_flags(se: ScalarEvolution, phi: Instruction, update: Instruction, result: Expr, loop: Loop) -> None:
    """Copy the flags of `%next = add nsw %phi, step` to the addrec, if `poison.py` allows it."""
    bases = update.operands if update.opcode == "add" else update.operands[:1]
    if phi not in bases or update.opcode not in ("add", "sub", "getelementptr") or not update.flags:
        return
    flags = set(update.flags)
    if update.opcode == "getelementptr":
        flags = {"nw", "nuw"} if translation.never_wraps_address(se, update, result.step) else {"nw"}
    elif update.opcode == "sub":  # it adds the negated amount, and the least value has no negation
        negates = se.bounds(result.step).signed[0] > -(1 << result.width - 1)
        if update.nsw and negates:
            flags = {"nsw"}
        else:
            flags = {"nw"} if update.nsw and result.step.kind == "constant" else set()
    ub_user = poison.ub_before_backedge(update, loop, se.tree) or poison.ub_in_every_iteration(phi, loop, se.tree)
    if se.trace.check(
        ub_user,
        f"poison from {update.ref} would be undefined behaviour if the backedge were taken",
        update,
        name="poison-is-ub",
        role="fact",
    ):
        for flag in sorted(flags, reverse=True):
            reason = f"{update.ref} promises it, and its poison would be undefined behaviour at `{ub_user}`"
            se.flags.give(result, flag, "IR flag", reason)


def _of_join(se: ScalarEvolution, phi: Instruction) -> Expr | None:
    """After an if and an else, a phi is a select on the branch's condition. LLVM: `createNodeFromSelectLikePHI`."""
    guard = se.tree.parent.get(phi.parent)
    if len(phi.operands) != 2 or not guard or guard.terminator.opcode != "br" or len(set(guard.successors)) != 2:
        return None

    def arm(successor: Block) -> Value | None:
        """What the phi takes when the branch goes that way."""
        for value, source in zip(phi.operands, phi.incoming, strict=True):
            direct = source is guard and successor is phi.block
            if direct or (successor is not phi.block and se.tree.edge_dominates(guard, successor, source)):
                return value
        return None

    then, otherwise = map(arm, guard.successors)
    if (
        then is None
        or otherwise is None
        or not all(se.exprs.is_defined_above(se.of(v), phi.parent) for v in phi.operands)
    ):
        return None
    if se.of(then) is se.of(otherwise):
        return se.of(then)
    return translation.choice(se, guard.terminator.operands[0], then, otherwise)
