"""Demanded lanes: which lanes of a vector a query is about. The answer holds for each of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from irlab.ir.layout import is_scalable
from irlab.ir.types import Type, VectorType

_LANES_NAMED = 64


@dataclass(frozen=True, repr=False)
class Demanded:
    """A bit for each of the first `count` lanes, and one bit, `rest`, for all lanes after them."""

    count: int
    mask: int
    rest: bool = False

    def __bool__(self) -> bool:
        return bool(self.mask) or self.rest

    def __repr__(self) -> str:
        if not self.count:
            return "all lanes"
        if self.mask.bit_count() > _LANES_NAMED:
            return f"{self.mask.bit_count()} lanes" + (" and the rest" if self.rest else "")
        named = [*map(str, self.lanes), *([f"{self.count}…"] if self.rest else [])]
        noun = "lanes" if len(named) > 1 or self.rest else "lane"
        return f"{noun} {', '.join(named)}" if named else "no lanes"

    @property
    def lanes(self) -> list[int]:
        return [one.start() for one in re.finditer("1", f"{self.mask:b}"[::-1])]

    def includes(self, lane: int) -> bool:
        return bool(self.mask >> lane & 1) if lane < self.count else self.rest

    def only(self, lanes: Iterable[int]) -> Demanded:
        """Just these lanes. One past the prefix can only be had with all the rest."""
        wanted = set(lanes)
        mask = sum(1 << lane for lane in wanted if lane < self.count)
        return Demanded(self.count, mask, any(lane >= self.count for lane in wanted))

    def without(self, lane: int) -> Demanded:
        return replace(self, mask=self.mask & ~(1 << lane)) if lane < self.count else self


SCALAR = Demanded(1, 1)
# Gives "every lane" of a type, or None if the analysis is to give up on that type.
Encoding = Callable[[Type], Demanded | None]


def one_bit_for_all_lanes(type: Type) -> Demanded | None:
    """LLVM since D136470. How many lanes a scalable vector has is not known, so one bit stands for them all."""
    if not isinstance(type, VectorType):
        return SCALAR
    return Demanded(0, 0, rest=True) if type.scalable else Demanded(type.count, (1 << type.count) - 1)


def prefix_and_rest(type: Type) -> Demanded | None:
    """What that review sketched for later: a bit for each lane that is sure to exist, and one for the rest."""
    if not isinstance(type, VectorType):
        return SCALAR
    return Demanded(type.count, (1 << type.count) - 1, rest=type.scalable)


def fixed_vectors_only(type: Type) -> Demanded | None:
    """Before D136470, which LLVM 16 was the first to have: a bit for each lane, so no answer for a scalable vector."""
    return None if is_scalable(type) else one_bit_for_all_lanes(type)
