"""Casts. An extension can move inside a sum or an addrec only if that does not wrap.

So extending an addrec makes scalar evolution try hard to prove a flag, and the flag stays. This side
effect, which LLVM has too, is what D143409 ran into.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from irlab.analysis.ranges import exact, fits
from irlab.analysis.scev.algebra import add, addrec, constant, extreme, minus, mul, plus, udiv
from irlab.analysis.scev.expressions import Expr, wrap_flag
from irlab.analysis.scev.flags import stays_above_zero
from irlab.ir import IntType

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution

_LARGEST_FOLDED = 200


def resize(se: ScalarEvolution, expr: Expr, width: int, signed: bool = False) -> Expr:
    """Truncate or extend. LLVM: `getTruncateExpr`, `getZeroExtendExpr`, `getSignExtendExpr`."""
    if width == expr.width:
        return expr
    if expr.constant is not None:
        return constant(se, expr.constant if signed else expr.number, width)
    kind = "trunc" if width < expr.width else "sext" if signed else "zext"
    folded = None
    if expr.size < _LARGEST_FOLDED:
        folded = _truncate(se, expr, width) if kind == "trunc" else _extend(se, expr, width, signed)
    return folded or se.exprs.unique(kind, IntType(width), (expr,))


def rebuild(se: ScalarEvolution, expr: Expr, operands: list[Expr]) -> Expr:
    """The same operation on other operands. LLVM: `getWithOperands`."""
    if expr.loop:
        return addrec(se, operands, expr.loop)
    if expr.kind in ("add", "mul"):
        return add(se, *operands) if expr.kind == "add" else mul(se, *operands)
    return udiv(se, *operands) if expr.kind == "udiv" else extreme(se, expr.kind, *operands)


def _truncate(se: ScalarEvolution, expr: Expr, width: int) -> Expr | None:
    if expr.kind in ("trunc", "zext", "sext"):
        return resize(se, expr.start, width, expr.kind == "sext")
    if expr.kind in ("add", "mul", "addrec"):  # flags do not come along: the narrow one may well wrap
        narrow = [resize(se, operand, width) for operand in expr.operands]
        pairs = zip(expr.operands, narrow, strict=True)
        if expr.loop or sum(new.kind == "trunc" and new.start is old for old, new in pairs) < 2:
            return rebuild(se, expr, narrow)
    return constant(se, 0, width) if se.bounds.trailing_zeros(expr) >= width else None


def _extend(se: ScalarEvolution, expr: Expr, width: int, signed: bool) -> Expr | None:
    if expr.kind == "zext" or (expr.kind == "sext" and signed):
        return resize(se, expr.start, width, expr.kind == "sext")
    if expr.kind == "trunc" and se.bounds(expr.start).fits(expr.width, signed):
        return resize(se, expr.start, width, signed)
    if expr.is_affine and (wide := _extend_addrec(se, expr, width, signed)):
        return wide
    is_exact = expr.kind in ("add", "mul") and se.flags.prove(expr, signed)
    if is_exact or expr.kind in (("smin", "smax") if signed else ("udiv", "umin", "umax", "umin_seq")):
        return rebuild(se, expr, [resize(se, operand, width, signed) for operand in expr.operands])
    if (expr.kind == "add" or expr.is_affine) and expr.start.kind == "constant":
        # Bits of the constant below all that the rest can set cause no carry, so they can go outside.
        zeros = min(se.bounds.trailing_zeros(operand) for operand in expr.operands[1:])
        if low := expr.start.number % (1 << min(zeros, expr.width - 1)):
            return plus(se, resize(se, plus(se, expr, -low), width, signed), low)
    return resize(se, expr, width) if signed and se.bounds(expr).signed[0] >= 0 else None


def _extend_addrec(se: ScalarEvolution, expr: Expr, width: int, signed: bool) -> Expr | None:
    """`zext {a,+,b}` is `{zext a,+,zext b}` if the addrec has nuw. Likewise sext and nsw."""
    assert expr.loop
    step = expr.step
    if se.flags.prove(expr, signed):
        wide = addrec(se, [_extend_start(se, expr, width, signed), resize(se, step, width, signed)], expr.loop)
        for flag in (wrap_flag(signed), "nsw", "nw") if wide.loop is expr.loop else ():
            wide.flags.setdefault(flag, expr.flags[wrap_flag(signed)])
        return wide
    # Counting down is adding a huge unsigned number, so it has no nuw. It is enough that it stays above zero.
    if not signed and se.bounds(step).signed[1] < 0 and stays_above_zero(se, expr):
        return addrec(se, [resize(se, expr.start, width), resize(se, step, width, signed=True)], expr.loop)
    return None


def _extend_start(se: ScalarEvolution, expr: Expr, width: int, signed: bool) -> Expr:
    """Extend a start `x + step` as `ext x + ext step`, if that sum cannot wrap. LLVM: `getPreStartForExtend`.

    The extensions of `%i` and of `%i + step` then visibly differ by the step.
    """
    assert expr.loop
    if expr.start.kind == "add" and expr.step in expr.start.operands:
        before = minus(se, expr.start, expr.step)
        terms = [se.guards.at_entry(expr.loop).bounds(before).of(signed), se.bounds(expr.step).of(signed)]
        if fits(exact("add", terms), expr.width, signed):
            return add(se, resize(se, before, width, signed), resize(se, expr.step, width, signed))
    return resize(se, expr.start, width, signed)


def as_integer(se: ScalarEvolution, expr: Expr) -> Expr:
    """A pointer's address: `(4 + %p)` becomes `(4 + (ptrtoint %p))`. LLVM: `getLosslessPtrToIntExpr`."""
    if not expr.type.is_pointer:
        return expr
    if expr.value:
        is_null = expr.value.ref == "null"
        return constant(se, 0, expr.width) if is_null else se.exprs.unique("ptrtoint", IntType(expr.width), (expr,))
    operands = [as_integer(se, operand) for operand in expr.operands]
    integer = rebuild(se, expr, operands)
    if integer.kind == expr.kind and set(integer.operands) == set(operands):
        integer.flags.update(expr.flags | integer.flags)
    return integer
