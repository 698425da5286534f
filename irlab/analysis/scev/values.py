"""The expression of each IR value, worked out when it is first asked for."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from irlab.analysis.loops import Loop
from irlab.analysis.scev import recurrences, translation
from irlab.analysis.scev.algebra import constant
from irlab.analysis.scev.expressions import Expr
from irlab.ir import ConstantExpr, ConstantInt, Instruction, Undef, Value
from irlab.trace.panels import ITEMS_SHOWN, Table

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
            operands = [
                operand for operand in operands if operand is not value and self.se.tree.is_available(operand, value)
            ]
            operands = [v for v in operands if not (isinstance(v, Instruction) and v.block is value.block)]
        return [operand for operand in operands if self.se.can_describe(operand.type)]

    def _formula(self, value: Value) -> Expr | None:
        se = self.se
        if isinstance(value, ConstantInt):
            return constant(se, value.value, value.type.width)
        if isinstance(value, Instruction) and se.tree.is_reachable(value.parent):
            if value.opcode == "phi":
                return se.nested(lambda: recurrences.of_phi(se, value)) if se.may_nest else None
            return translation.translate(se, value)
        return translation.translate(se, value) if isinstance(value, ConstantExpr) else None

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
