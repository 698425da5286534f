"""Wrapped ranges: the values from `low` upwards on the circle of n-bit integers.

A range may run through the top of the circle, so one type serves both readings of the bits:
[250, 5) in i8 is 250..255 and 0..4, which read as signed is -6..4.
"""

from __future__ import annotations

from dataclasses import dataclass

from irlab.ir import predicates, to_signed

Interval = tuple[int, int]  # the least and the greatest of some integers, with no wrapping


@dataclass(frozen=True, slots=True)
class Range:
    """LLVM: `ConstantRange`."""

    width: int
    low: int  # unsigned
    size: int  # 0 is the empty range, and 2 ** width the full one

    @staticmethod
    def between(width: int, least: int, most: int) -> Range:
        """The values that the integers from `least` to `most` become in `width` bits."""
        size = min(max(most - least + 1, 0), 1 << width)
        return Range(width, least % (1 << width) if 0 < size < 1 << width else 0, size)

    @staticmethod
    def satisfying(predicate: str, constant: int, width: int) -> Range:
        """Every x for which `icmp predicate x, constant` is true. LLVM: `makeExactICmpRegion`."""
        if predicates.is_equality(predicate):
            equal = Range.between(width, constant, constant)
            return equal if predicate == "eq" else equal.complement()
        signed = predicates.is_signed(predicate)
        least, most = limits(width, signed)
        bound = to_signed(constant, width) if signed else constant
        if predicates.is_less(predicate):
            return Range.between(width, least, bound - predicates.is_strict(predicate))
        return Range.between(width, bound + predicates.is_strict(predicate), most)

    @property
    def high(self) -> int:
        """One past the last value."""
        return (self.low + self.size) % (1 << self.width)

    @property
    def is_full(self) -> bool:
        return self.size == 1 << self.width

    def __contains__(self, value: int) -> bool:
        return (value - self.low) % (1 << self.width) < self.size

    def __repr__(self) -> str:
        if self.is_full or not self.size:
            return "full-set" if self.size else "empty-set"
        return f"[{to_signed(self.low, self.width)},{to_signed(self.high, self.width)})"

    def complement(self) -> Range:
        return Range.between(self.width, self.low + self.size, self.low + (1 << self.width) - 1)

    def clip(self, least: int, most: int) -> tuple[int, int] | None:
        """The first and the last integer from `least` to `most` that wraps into the range."""
        circle = 1 << self.width
        first = least if least in self else least + (self.low - least) % circle
        last = most if most in self else most - (most - self.high + 1) % circle
        return (first, last) if self.size and first <= last else None

    def shifted(self, amount: int) -> Range:
        return Range.between(self.width, self.low + amount, self.low + amount + self.size - 1)


def limits(width: int, signed: bool) -> Interval:
    """The least and the greatest value of an integer type."""
    return (-(1 << (width - 1)), (1 << (width - 1)) - 1) if signed else (0, (1 << width) - 1)


def fits(interval: Interval, width: int, signed: bool) -> bool:
    floor, ceiling = limits(width, signed)
    return floor <= interval[0] and interval[1] <= ceiling


def exact(operation: str, intervals: list[Interval]) -> Interval:
    """The bounds of an "add", "sub" or "mul" in mathematics, where nothing wraps."""
    least, most = intervals[0]
    for low, high in intervals[1:]:
        if operation == "add":
            least, most = least + low, most + high
        elif operation == "sub":
            least, most = least - high, most - low
        else:
            corners = least * low, least * high, most * low, most * high
            least, most = min(corners), max(corners)
    return least, most
