"""What is known of one integer: two masks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from irlab.analysis.ranges import Range
from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.ir import to_signed


@checks("__init__ __contains__ parse constant common")
@dataclass(frozen=True, slots=True, repr=False)
class KnownBits:
    """A bit set in `zero` is known to be 0, and one set in `one` is known to be 1."""

    width: int
    zero: int = 0
    one: int = 0

    def __post_init__(self) -> None:
        # Masking here lets a transfer function use `~` and `<<` freely.
        object.__setattr__(self, "zero", self.zero & self.mask)
        object.__setattr__(self, "one", self.one & self.mask)

    @staticmethod
    def parse(pattern: str) -> KnownBits:
        """From text such as "01??", the highest bit first."""
        if not pattern or set(pattern) - set("01?"):
            raise IRLabError(f"'{pattern}' is not a pattern of 0, 1 and ?")
        zero, one = (int("".join("1" if bit == wanted else "0" for bit in pattern), 2) for wanted in "01")
        return KnownBits(len(pattern), zero, one)

    @staticmethod
    def constant(width: int, value: int) -> KnownBits:
        return KnownBits(width, ~value, value)

    @staticmethod
    def between(width: int, least: int, most: int) -> KnownBits:
        """The leading bits that all numbers from `least` to `most` share."""
        if not 0 <= most - least < 1 << width or least >> width != most >> width:
            return KnownBits(width)
        shared = -1 << (least ^ most).bit_length()
        return KnownBits(width, ~least & shared, least & shared)

    @staticmethod
    def of_range(values: Range) -> KnownBits:
        return KnownBits.between(values.width, values.low, values.low + values.size - 1)

    @staticmethod
    def common(width: int, possibilities: Iterable[KnownBits]) -> KnownBits:
        """The bits on which all the possibilities agree. With none, every bit is both 0 and 1.

        LLVM: `KnownBits::intersectWith`.
        """
        zero = one = -1
        for known in possibilities:
            zero, one = zero & known.zero, one & known.one
        return KnownBits(width, zero, one)

    def __repr__(self) -> str:
        zero, one = (int(f"{bits:b}", 16) for bits in (self.zero, self.one))  # a hexadecimal digit for each bit
        return f"{2 * zero + one:0{self.width}x}".translate(str.maketrans("023", "?0!"))

    def __contains__(self, value: int) -> bool:
        return not value & self.zero and value & self.one == self.one

    def values(self) -> Iterator[int]:
        """Each unsigned number that fits, from the least up."""
        free = 0
        while not self.has_conflict:
            yield self.one | free
            # Subtracting the mask adds one to the unknown bits alone: the carry skips over the others.
            if not (free := (free - self.unknown) & self.unknown):
                return

    def plus(self, other: KnownBits) -> KnownBits:
        """All that either knows. They can conflict only for poison or in dead code; then `self` is returned.

        LLVM: `KnownBits::unionWith`.
        """
        both = self if other.says_nothing else KnownBits(self.width, self.zero | other.zero, self.one | other.one)
        return self if both.has_conflict else both

    def flipped(self, bits: int = -1) -> KnownBits:
        """The value with these bits inverted."""
        return KnownBits(self.width, self.zero & ~bits | self.one & bits, self.one & ~bits | self.zero & bits)

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def sign(self) -> int:
        return 1 << (self.width - 1)

    @property
    def unknown(self) -> int:
        return self.mask & ~(self.zero | self.one)

    @property
    def says_nothing(self) -> bool:
        return not (self.zero or self.one)

    @property
    def has_conflict(self) -> bool:
        return bool(self.zero & self.one)

    @property
    def is_negative(self) -> bool:
        return bool(self.one & self.sign)

    @property
    def is_non_negative(self) -> bool:
        return bool(self.zero & self.sign)

    def bounds(self, signed: bool = False) -> tuple[int, int]:
        """The least and the greatest value that fits."""
        if not signed:
            return self.one, self.one | self.unknown
        least, most = self.one | self.unknown & self.sign, self.one | self.unknown & ~self.sign
        return to_signed(least, self.width), to_signed(most, self.width)

    def trailing_zeros(self) -> tuple[int, int]:
        """The fewest and the most that a value can have."""
        return count_trailing_zeros(~self.zero, self.width), count_trailing_zeros(self.one, self.width)

    def low_zeros(self, count: int) -> KnownBits:
        """A value of this width of which only that many low zeros are known."""
        return KnownBits(self.width, (1 << min(count, self.width)) - 1)


def count_trailing_zeros(bits: int, width: int) -> int:
    """Zero has `width` of them. `bits & -bits` keeps just the lowest one."""
    bits |= 1 << width
    return (bits & -bits).bit_length() - 1
