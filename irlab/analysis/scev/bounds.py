"""The least and greatest value of an expression, read as unsigned and as signed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from irlab.analysis.known_bits.bits import count_trailing_zeros
from irlab.analysis.ranges import Interval, Range, exact, fits, limits
from irlab.analysis.scev.expressions import EXTREMES, Expr, constant_difference, wrap_flag
from irlab.analysis.values import promised_ranges, vscale_bounds
from irlab.ir import Block, Instruction

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution


@dataclass(frozen=True)
class Bounds:
    """Two intervals that both hold. LLVM keeps a `ConstantRange` for each signedness."""

    width: int
    unsigned: Interval
    signed: Interval

    @staticmethod
    def full(width: int) -> Bounds:
        return Bounds(width, limits(width, False), limits(width, True))

    def of(self, signed: bool) -> Interval:
        return self.signed if signed else self.unsigned

    def as_range(self, signed: bool) -> Range:
        return Range.between(self.width, *self.of(signed))

    def fits(self, width: int, signed: bool) -> bool:
        return fits(self.of(signed), width, signed)

    def within(self, allowed: Range) -> Bounds:
        """Narrowed by a range. If nothing is left the code is dead or poison, and the bounds stay."""
        if allowed.is_full:
            return self
        unsigned, signed = allowed.clip(*self.unsigned), allowed.clip(*self.signed)
        if unsigned is None or signed is None:
            return self
        from_signed = Range.between(self.width, *signed).clip(*unsigned)
        return Bounds(self.width, from_signed or unsigned, Range.between(self.width, *unsigned).clip(*signed) or signed)

    def between(self, least: int, most: int) -> Bounds:
        """Narrowed, given that the value is one of the integers from `least` to `most`, wrapped to this width."""
        return self.within(Range.between(self.width, least, most))

    def clamped(self, interval: Interval, signed: bool) -> Bounds:
        """Narrowed, given that the value is in `interval` and did not wrap: what lies outside the type is cut off."""
        floor, ceiling = limits(self.width, signed)
        return self.between(max(interval[0], floor), min(interval[1], ceiling))


class BoundsCache:
    """`se.bounds(expr)`: the bounds that hold everywhere in the function. LLVM: `getRangeRef`."""

    def __init__(self, se: ScalarEvolution) -> None:
        self.se = se
        self._bounds: dict[Expr, Bounds] = {}
        self.trailing_zeros = cache(self._trailing_zeros)
        self._in_progress: set[Expr] = set()
        self._history: list[Expr] = []  # in the order in which they got their bounds

    def __call__(self, expr: Expr) -> Bounds:
        if expr not in self._bounds:
            if expr in self._in_progress:
                return Bounds.full(expr.width)
            self._in_progress.add(expr)
            self._bounds[expr] = compute(self.se, expr, self)
            self._in_progress.remove(expr)
            self._history.append(expr)
        return self._bounds[expr]

    def forget(self, expr: Expr) -> None:
        self._bounds.pop(expr, None)

    @contextmanager
    def provisional(self, header: Block) -> Iterator[None]:
        """Bounds found while a loop is being analysed are true but loose. Drop those that involve it afterwards."""
        outer, first = self._in_progress, len(self._history)
        self._in_progress = set()
        yield
        self._in_progress = outer
        for expr in self._history[first:]:
            if not self.se.exprs.is_defined_above(expr, header):
                self.forget(expr)

    def _trailing_zeros(self, expr: Expr) -> int:
        """How many low bits are known to be zero. LLVM: `getMinTrailingZeros`."""
        if expr.kind == "constant":
            return count_trailing_zeros(expr.number, expr.width)
        if expr.value:
            return min(self.se.known_bits(expr.value).trailing_zeros()[0], expr.width)
        counts = [self.trailing_zeros(operand) for operand in expr.operands]
        if expr.kind == "mul":
            return min(sum(counts), expr.width)
        return 0 if expr.kind == "udiv" or not counts else min(*counts, expr.width)


def compute(se: ScalarEvolution, expr: Expr, bounds_of: Callable[[Expr], Bounds]) -> Bounds:
    """The bounds of an expression from its operands' bounds. `bounds_of` gives those, everywhere or at one place."""
    result, kind = Bounds.full(expr.width), expr.kind
    if kind == "constant":
        return result.between(expr.number, expr.number)
    if not expr.operands:
        return _of_unknown(se, expr)
    if expr.loop:
        return _of_addrec(se, expr)
    operands = [bounds_of(operand) for operand in expr.operands]
    if kind in ("zext", "sext"):
        return result.between(*operands[0].of(kind == "sext"))
    if kind in ("trunc", "ptrtoint"):
        return result.between(*operands[0].unsigned).between(*operands[0].signed)
    if kind == "udiv":
        (least, most), (low, high) = operands[0].unsigned, operands[1].unsigned
        return result.between(least // max(high, 1), most // max(low, 1))
    for signed in (False, True):
        intervals = [operand.of(signed) for operand in operands]
        if kind in EXTREMES:
            lows, highs = zip(*intervals, strict=True)
            pick = max if "max" in kind else min
            own = signed == (kind[0] == "s")
            result = result.between(*((pick(lows), pick(highs)) if own else (min(lows), max(highs))))
        elif wrap_flag(signed) in expr.flags:
            result = result.clamped(exact(kind, intervals), signed)
        else:
            result = result.between(*exact(kind, intervals))
    return aligned(result, se.bounds.trailing_zeros(expr))


def aligned(bounds: Bounds, zeros: int) -> Bounds:
    """The bounds rounded inwards, to numbers with that many low zeros."""
    if not 0 < zeros < bounds.width:
        return bounds
    for signed in (False, True):
        least, most = bounds.of(signed)
        bounds = bounds.between(-(-least >> zeros) << zeros, most >> zeros << zeros)
    return bounds


def _of_unknown(se: ScalarEvolution, expr: Expr) -> Bounds:
    result = Bounds.full(expr.width)
    if expr.value is None:
        least, most = vscale_bounds(se.tree.function)
        return result.between(least, most) if most else result
    known = se.known_bits(expr.value)
    if known.width == expr.width:
        result = result.between(*known.bounds(False)).between(*known.bounds(True))
        if isinstance(phi := expr.value, Instruction) and phi.opcode == "phi" and phi.operands:
            # Known bits stops just past a phi, so ask it afresh about each incoming value.
            ends = [end for value in phi.operands for end in se.known_bits(value).bounds(False)]
            result = result.between(min(ends), max(ends))
    for ranges in promised_ranges(expr.value):
        result = result.within(ranges[0]) if len(ranges) == 1 else result
    return result


def _of_addrec(se: ScalarEvolution, expr: Expr) -> Bounds:
    """From its flags, and from how far it can move before the loop ends. LLVM: `getRangeForAffineAR`."""
    assert expr.loop
    result = Bounds.full(expr.width)
    if not expr.is_affine:
        return result
    start, step = se.guards.at_entry(expr.loop).bounds(expr.start), se.bounds(expr.step)
    # `%i + 1` is the phi moved by a constant, and the phi may have flags that it lacks.
    phi = se.values.phi_recurrences.get((expr.loop, expr.step), expr)
    if phi is not expr and (offset := constant_difference(expr, phi)) is not None:
        for signed in (False, True):
            result = result.within(se.bounds(phi).as_range(signed).shifted(offset))
    if "nuw" in expr.flags:
        result = result.between(start.unsigned[0], result.unsigned[1])
    if "nsw" in expr.flags and step.signed[0] >= 0:
        result = result.between(start.signed[0], result.signed[1])
    if "nsw" in expr.flags and step.signed[1] <= 0:
        result = result.between(result.signed[0], start.signed[1])
    for signed in (False, True):
        if reach := travel(se, expr, signed, signed_step=True):
            is_exact = wrap_flag(signed) in expr.flags and (signed or step.signed[0] >= 0)
            result = result.clamped(reach, signed) if is_exact else result.between(*reach)
    return aligned(result, se.bounds.trailing_zeros(expr))


def travel(se: ScalarEvolution, expr: Expr, signed: bool, signed_step: bool) -> Interval | None:
    """The values that an affine addrec would take if it never wrapped; None if its loop's count has no limit.

    `{100,+,20}` in a loop that takes its backedge at most 3 times gives (100, 160), even in i8.
    """
    assert expr.loop
    most = se.trip_count(expr.loop).most
    if most is None:
        return None
    moved = exact("mul", [se.bounds(expr.step).of(signed_step), (0, most)])
    return exact("add", [se.guards.at_entry(expr.loop).bounds(expr.start).of(signed), moved])
