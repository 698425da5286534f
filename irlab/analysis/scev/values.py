"""The expression of each IR value, worked out when it is first asked for. A loop's phi becomes an addrec.

%i = phi i32 [ 5, %entry ], [ %next, %loop ]
%next = add i32 %i, 2                               %next is (2 + %i), so %i is {5,+,2}<%loop>
"""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from irlab.analysis.loops import Loop
from irlab.analysis.scev import poison, translation
from irlab.analysis.scev.algebra import add, addrec, constant, minus
from irlab.analysis.scev.expressions import Expr
from irlab.ir import Block, ConstantExpr, ConstantInt, Instruction, Undef, Value
from irlab.trace import ITEMS_SHOWN, Table

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution

_MAX_DEPTH = 24  # of an expression; a value that would be deeper is left unknown
_MAX_BREADTH = 48  # likewise the terms of a sum, or a long chain of additions would take quadratic time


class ValueMap:
    """LLVM: `ValueExprMap`."""

    def __init__(self, se: ScalarEvolution) -> None:
        self.se = se
        self.cache: dict[Value, Expr] = {}
        self.phi_recurrences: dict[tuple[Loop, Expr], Expr] = {}  # the addrecs of header phis, by loop and step
        self.trailing_phis: set[Value] = set()  # phis that copy another addrec, one iteration behind it
        self.open_phis = 0  # how many header phis are being analysed, and stand as unknowns meanwhile
        self._shown: dict[Value, Expr] = {}  # the addrecs for the stepper's panel

    def of(self, root: Value) -> Expr:
        """Translate operands first, from a stack, because chains can be long. LLVM: `createSCEVIter`."""
        if isinstance(root, Undef):
            return self.se.exprs.unknown(root)
        stack = [] if root in self.cache else [root]
        while stack:
            value = stack[-1]
            needed = [] if value in self.cache else [v for v in self._inputs(value) if v not in self.cache]
            if needed:
                stack += needed
            elif stack.pop() not in self.cache:
                self._translate(value)
        return self.cache[root]

    def _inputs(self, value: Value) -> list[Value]:
        if not isinstance(value, Instruction) or not self.se.tree.is_reachable(value.parent) or value.opcode == "load":
            return []
        if value.call and not value.intrinsic:
            return []
        operands = value.arguments if value.call else value.operands
        if value.opcode == "phi":  # those that cannot depend on the phi itself
            operands = [v for v in operands if not (isinstance(v, Instruction) and v.block is value.block)]
            operands = [v for v in operands if self.se.tree.is_available(v, value)]
        return [operand for operand in operands if self.se.can_describe(operand.type)]

    def _formula(self, value: Value) -> Expr | None:
        se = self.se
        if isinstance(value, ConstantInt):
            return constant(se, value.value, value.type.width)
        if isinstance(value, Instruction) and not se.tree.is_reachable(value.parent):
            return None
        if isinstance(value, Instruction) and value.opcode == "phi":
            return se.nested(lambda: of_phi(se, value)) if se.nesting_left else None
        return translation.translate(se, value) if isinstance(value, Instruction | ConstantExpr) else None

    def _translate(self, value: Value) -> None:
        se = self.se
        self.cache[value] = se.exprs.unknown(value)  # a query that comes back to this value stops here
        found = self._formula(value)
        if found is None or found.depth > _MAX_DEPTH or found.breadth > _MAX_BREADTH:
            return
        self.cache[value] = found
        if isinstance(value, Instruction):
            if found.loop and not self.open_phis:
                self._shown[value] = found
                self.show_recurrences()
            se.trace.note(f"{value.ref} is {found if se.trace.recording else ''}", value)
            if found.loop in se.counts.in_progress:
                se.counts.in_progress[found.loop].append(found)
            elif found.loop and not self.open_phis:
                se.flags.prove_cheaply(found)

    def forget(self, value: Value) -> bool:
        """Drop the expressions that have the value as an unknown. Returns whether there were any."""
        stale = self.cache.get(value)
        if stale is None or stale.value is not value:
            return False
        self.cache = {other: expr for other, expr in self.cache.items() if stale not in expr.parts()}
        self._shown = {other: expr for other, expr in self._shown.items() if other in self.cache}
        return True

    def show_recurrences(self) -> None:
        if self.se.trace.recording:
            newest = [*islice(reversed(self._shown.items()), ITEMS_SHOWN // 2)][::-1]
            rows = tuple((value.ref, str(expr)) for value, expr in newest)
            self.se.trace.show(Table("Addrecs, with their flags now", ("value", "addrec"), rows))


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
    """Treat the phi as an unknown, and see what one iteration adds to it. LLVM: `createAddRecFromPHI`."""
    starts = {value for value, source in phi.incoming_pairs if source not in loop}
    updates = {value for value, source in phi.incoming_pairs if source in loop}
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
        detail = f"its next value is {following}"
        se.trace.check(is_regular, statement, [phi, update], detail, name="regular-step", role="fact")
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
        flags = {"nsw" if negates else "nw"} if update.nsw and (negates or result.step.kind == "constant") else set()
    ub_user = poison.ub_before(update, loop, loop.latches, se.tree) or poison.ub_in_every_iteration(phi, loop, se.tree)
    statement = f"poison from {update.ref} would be undefined behaviour if the backedge were taken"
    if se.trace.check(ub_user, statement, update, name="poison-is-ub", role="fact"):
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
        for value, source in phi.incoming_pairs:
            direct = source is guard and successor is phi.block
            if direct or (successor is not phi.block and se.tree.edge_dominates(guard, successor, source)):
                return value
        return None

    then, otherwise = map(arm, guard.successors)
    if not (then and otherwise and all(se.exprs.is_defined_above(se.of(value), phi.parent) for value in phi.operands)):
        return None
    if se.of(then) is se.of(otherwise):
        return se.of(then)
    return translation.choice(se, guard.terminator.operands[0], then, otherwise)
