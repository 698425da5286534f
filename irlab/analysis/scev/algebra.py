"""Sums, products, quotients and extremes, each brought to one canonical form as it is made."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from math import prod
from typing import TYPE_CHECKING

from irlab.analysis.loops import Loop
from irlab.analysis.ranges import limits
from irlab.analysis.scev.expressions import KINDS, Expr
from irlab.ir import IntType

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution

_MOST_FACTORS = 32  # past this a product is left nested, or squaring would double it each time
_LARGEST_FOLDED = 500


def constant(se: ScalarEvolution, number: int, width: int) -> Expr:
    return se.exprs.unique("constant", IntType(width), number=number % (1 << width))


def _node(se: ScalarEvolution, kind: str, operands: Iterable[Expr]) -> Expr:
    ordered = sorted(operands, key=lambda e: (KINDS.index(e.kind), e.serial))
    if len(ordered) == 1:
        return ordered[0]
    return se.exprs.unique(kind, next((e.type for e in ordered if e.type.is_pointer), ordered[0].type), tuple(ordered))


def split_factor(se: ScalarEvolution, expr: Expr) -> tuple[int, Expr]:
    """The expression as a constant times the rest."""
    if expr.kind == "mul" and expr.start.kind == "constant":
        return expr.start.number, _node(se, "mul", expr.operands[1:])
    return 1, expr


def _terms(se: ScalarEvolution, operands: Sequence[Expr], open_products: bool) -> tuple[dict[Expr, int], bool]:
    """Each term's coefficient, and whether any two terms were combined. `3 + x + 2 * x` gives {1: 3, x: 3}."""
    terms: dict[Expr, int] = {}
    pending, merged = [(1, operand) for operand in operands], False
    while pending:
        scale, expr = pending.pop()
        factor, rest = (expr.number, constant(se, 1, expr.width)) if expr.kind == "constant" else split_factor(se, expr)
        if rest.kind == "add" and (rest is expr or (open_products and rest.size < _LARGEST_FOLDED)):
            pending += [(scale * factor, operand) for operand in rest.operands]
        else:
            merged |= rest in terms
            terms[rest] = terms.get(rest, 0) + scale * factor
    return terms, merged


def add(se: ScalarEvolution, *operands: Expr) -> Expr:
    """The sum, with like terms combined and loop-invariant terms moved into an addrec's start.

        x + {0,+,1} + {4,+,2}   =>   {(4 + x),+,3}

    LLVM: `getAddExpr`.
    """
    width = operands[0].width
    terms, merged = _terms(se, operands, open_products=True)
    if not merged:  # c * (a + b) is multiplied out only where something then cancels or joins
        terms, _ = _terms(se, operands, open_products=False)
    parts = [mul(se, constant(se, count, width), term) for term, count in terms.items() if count % (1 << width)]
    parts = [part for part in parts if part.constant != 0]
    if any(part.kind == "add" for part in parts):
        return add(se, *parts) if len(parts) > 1 else parts[0]
    for recurrence in _innermost_first(se, parts):
        loop = recurrence.loop
        assert loop
        inside = [part for part in parts if part.loop is loop or se.exprs.is_available(part, loop)]
        if len(inside) > 1:
            rows = (part.operands if part.loop is loop else (part,) for part in inside)
            total = addrec(se, [add(se, *filter(None, column)) for column in zip_longest(*rows)], loop)
            if "nw" in recurrence.flags and total.loop is loop and total.operands[1:] == recurrence.operands[1:]:
                total.flags.setdefault("nw", recurrence.flags["nw"])
            rest = [part for part in parts if part not in inside]
            return add(se, total, *rest) if rest else total
    return _node(se, "add", parts) if parts else constant(se, 0, width)


def _innermost_first(se: ScalarEvolution, parts: Iterable[Expr]) -> list[Expr]:
    recurrences = [(se.tree.depth[part.loop.header], part.serial, part) for part in parts if part.loop]
    return [part for *_, part in sorted(recurrences, key=lambda entry: entry[:2], reverse=True)]


def minus(se: ScalarEvolution, left: Expr, right: Expr) -> Expr:
    """LLVM: `getMinusSCEV`."""
    return add(se, left, mul(se, constant(se, -1, right.width), right))


def plus(se: ScalarEvolution, expr: Expr, amount: int) -> Expr:
    return add(se, expr, constant(se, amount, expr.width))


def arithmetic(se: ScalarEvolution, opcode: str, left: Expr, right: Expr) -> Expr:
    """What an "add", "sub" or "mul" computes."""
    if opcode == "sub":
        return minus(se, left, right)
    return add(se, left, right) if opcode == "add" else mul(se, left, right)


def mul(se: ScalarEvolution, *operands: Expr) -> Expr:
    """The product. Invariant factors move into an addrec: `4 * {1,+,2}` is `{4,+,8}`. LLVM: `getMulExpr`."""
    width = operands[0].width
    factors = [factor for operand in operands for factor in (operand.operands if operand.kind == "mul" else [operand])]
    factors = factors if len(factors) <= _MOST_FACTORS else list(operands)
    scale = constant(se, prod(factor.number for factor in factors if factor.kind == "constant"), width)
    factors = [factor for factor in factors if factor.kind != "constant"]
    if not factors or not scale.number:
        return scale
    if scale.number != 1:
        only = factors[0]
        if len(factors) == 1 and only.kind == "add" and only.size < _LARGEST_FOLDED and _distributes(scale, only):
            return add(se, *(mul(se, scale, term) for term in only.operands))
        factors.append(scale)
    if sum(factor.size for factor in factors) < _LARGEST_FOLDED:
        for recurrence in _innermost_first(se, factors):
            if (product := _multiply_in(se, recurrence, factors)) is not None:
                return product
    return _node(se, "mul", factors)


def _distributes(scale: Expr, total: Expr) -> bool:
    """Whether to turn `c * (a + b)` into `c * a + c * b`. As in LLVM, only if `c` then folds into a term."""
    has_constant = any((term.start if term.kind == "mul" else term).kind == "constant" for term in total.operands)
    if scale.constant == -1:
        return has_constant or any(term.loop for term in total.operands)
    return has_constant and len(total.operands) == 2


def _multiply_in(se: ScalarEvolution, recurrence: Expr, factors: list[Expr]) -> Expr | None:
    loop, others = recurrence.loop, list(factors)
    assert loop
    others.remove(recurrence)
    if fixed := [factor for factor in others if se.exprs.is_available(factor, loop)]:
        product = addrec(se, [mul(se, *fixed, operand) for operand in recurrence.operands], loop)
        if "nw" in recurrence.flags and product.loop and [factor.constant for factor in fixed] == [-1]:
            product.flags.setdefault("nw", recurrence.flags["nw"])
        rest = [factor for factor in others if factor not in fixed]
        return mul(se, product, *rest) if rest else product
    twin = next((factor for factor in others if factor.loop is loop and factor.is_affine), None)
    if twin is None or not recurrence.is_affine:
        return None
    others.remove(twin)
    (a, b), (c, d) = recurrence.operands, twin.operands
    bd = mul(se, b, d)
    # In iteration n, (a + bn)(c + dn) starts at ac and grows by ad + bc + bd, which itself grows by 2bd.
    product = addrec(se, [mul(se, a, c), add(se, mul(se, a, d), mul(se, b, c), bd), add(se, bd, bd)], loop)
    return mul(se, product, *others)


def addrec(se: ScalarEvolution, operands: Sequence[Expr], loop: Loop) -> Expr:
    """`{start,+,step}`, or just the start if the step is 0. LLVM: `getAddRecExpr`."""
    if len(operands) == 1:
        return operands[0]
    if operands[-1].constant == 0:
        return addrec(se, operands[:-1], loop)
    return se.exprs.unique("addrec", operands[0].type, tuple(operands), loop=loop)


def udiv(se: ScalarEvolution, left: Expr, right: Expr) -> Expr:
    """LLVM: `getUDivExpr`."""
    divisor = right.number if right.kind == "constant" else 0
    if divisor == 1 or left.constant == 0:
        return left
    if divisor and left.kind == "constant":
        return constant(se, left.number // divisor, left.width)
    if divisor and left.kind == "udiv" and left.step.kind == "constant" and left.step.number:
        both, width = left.step.number * divisor, left.width
        return constant(se, 0, width) if both >> width else udiv(se, left.start, constant(se, both, width))
    if divisor and (quotient := _exact_quotient(se, left, right)):
        return quotient
    return se.exprs.unique("udiv", left.type, (left, right))


def _exact_quotient(se: ScalarEvolution, left: Expr, right: Expr) -> Expr | None:
    """Divide term by term, which is right only if nothing wraps."""
    if left.kind not in ("mul", "add", "addrec"):
        return None
    divisor = right.number
    if left.is_affine and left.loop and left.step.kind == "constant" and left.step.number % divisor == 0:
        fits = se.flags.prove(left, signed=False)
        return addrec(se, [udiv(se, operand, right) for operand in left.operands], left.loop) if fits else None
    factor, rest = split_factor(se, left)
    if factor % divisor == 0 and se.flags.prove(left, signed=False):
        return mul(se, constant(se, factor // divisor, left.width), rest)
    counts = [term.number if term.kind == "constant" else split_factor(se, term)[0] for term in left.operands]
    if left.kind != "add" or any(count % divisor for count in counts) or not se.flags.prove(left, signed=False):
        return None
    # A multiple of 3 that wraps is no longer one; a multiple of a power of two is.
    products = (term for term in left.operands if term.kind == "mul")
    are_multiples = divisor.bit_count() == 1 or all(se.flags.prove(term, signed=False) for term in products)
    return add(se, *(udiv(se, term, right) for term in left.operands)) if are_multiples else None


def extreme(se: ScalarEvolution, kind: str, *operands: Expr) -> Expr:
    """A umax, smax, umin, smin or umin_seq, without the operands that can never be chosen.

    `umin_seq(a, b)` is 0 if `a` is 0, even if `b` is poison. LLVM: `getMinMaxExpr`, `getSequentialMinMaxExpr`.
    """
    signed, greatest = kind[0] == "s", "max" in kind
    kept: list[Expr] = []
    for new in dict.fromkeys(part for e in operands for part in (e.operands if e.kind == kind else [e])):
        order = kind[0] + ("ge" if greatest else "le")
        if not any(se.is_known(order, old, new) for old in kept):
            kept = [old for old in kept if kind == "umin_seq" or not se.is_known(order, new, old)] + [new]
    floor, ceiling = limits(kept[0].width, signed)
    neutral = (floor if greatest else ceiling) % (1 << kept[0].width)
    kept = [e for e in kept if e.kind != "constant" or e.number != neutral] or kept
    if kind != "umin_seq":
        return _node(se, kind, kept)
    unknowns = [{part for part in e.parts() if part.value} for e in kept]
    if all(later <= unknowns[0] for later in unknowns) or all(se.bounds(e).unsigned[0] for e in kept[:-1]):
        return extreme(se, "umin", *kept)  # stopping early makes no difference
    return se.exprs.unique(kind, kept[0].type, tuple(kept))
