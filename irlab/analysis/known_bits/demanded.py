"""Demanded elements: which lanes of a vector a query is about. The answer holds for each of them.

    %w = insertelement <2 x i8> %v, i8 4, i32 0
    %x = extractelement <2 x i8> %w, i32 0      ; only lane 0 of %w is demanded, so %v does not matter

LLVM: the `DemandedElts` argument of `computeKnownBits`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from irlab.analysis.known_bits.bits import KnownBits
from irlab.ir import ConstantInt, Instruction, Type, Value, VectorType, is_scalable

if TYPE_CHECKING:
    from irlab.analysis.known_bits.query import Query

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
        """Demand just these lanes. A lane from `count` on has no bit of its own, so it sets `rest`."""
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


ENCODINGS = {"none": fixed_vectors_only, "all-lanes": one_bit_for_all_lanes, "prefix": prefix_and_rest}


def _nameable_lanes(vector: Value, user: Instruction, query: Query) -> Demanded | None:
    """All the vector's lanes, or None if the encoding cannot demand one lane without the others."""
    lanes = query.analysis.encoding(vector.type)
    if not is_scalable(vector.type):
        return lanes
    can = bool(lanes and lanes.count)
    reason = "" if can or lanes is None else "one bit stands for them all"
    statement = f"single lanes of {vector.ref} can be named"
    return lanes if query.trace.check(can, statement, user, reason, name="lanes-nameable", role="fact") else None


def through_extract(extract: Instruction, query: Query, demanded: Demanded) -> KnownBits:
    vector, index = extract.operands
    if not (lanes := _nameable_lanes(vector, extract, query)):
        return KnownBits(query.width)
    if isinstance(index, ConstantInt) and lanes.includes(index.value):
        lanes = lanes.only([index.value])
    return query.ask(vector, lanes)


def through_insert(insert: Instruction, query: Query, demanded: Demanded) -> KnownBits:
    vector, element, index = insert.operands
    if not (lanes := _nameable_lanes(insert, insert, query)):
        return KnownBits(query.width)
    lane = index.value if isinstance(index, ConstantInt) and lanes.includes(index.value) else None
    parts = [query.ask(element)] if lane is None or demanded.includes(lane) else []
    if others := demanded if lane is None else demanded.without(lane):
        parts.append(query.ask(vector, others))
    return KnownBits.common(query.width, parts)


def through_shuffle(shuffle: Instruction, query: Query, demanded: Demanded) -> KnownBits:
    """The mask says which lanes of each operand are demanded. LLVM: `getShuffleDemandedElts`."""
    left, right, _ = shuffle.operands
    mask, lanes = shuffle.mask, query.analysis.encoding(left.type)
    match left:
        case Instruction(opcode="insertelement", operands=[_, scalar, ConstantInt(value=0)]) if set(mask) <= {0, None}:
            query.trace.note(f"{shuffle.ref} is a splat of {scalar.ref}", shuffle)
            return query.ask(scalar)
    if lanes is None:
        return KnownBits(query.width)
    if not lanes.count:  # with one bit for all lanes, nothing says that the second operand is not used
        return KnownBits.common(query.width, [query.ask(left, lanes), query.ask(right, lanes)])
    picked = {mask[0]} if lanes.rest else {mask[lane] for lane in demanded.lanes}
    sources = [lane for lane in picked if lane is not None]
    if len(sources) < len(picked):  # a poison lane would fit any claim, but LLVM gives up here
        return KnownBits(query.width)
    first = lanes.only(lane for lane in sources if lane < lanes.count)
    second = lanes.only(lane - lanes.count for lane in sources if lane >= lanes.count)
    return KnownBits.common(query.width, [query.ask(v, half) for v, half in ((left, first), (right, second)) if half])


def through_bitcast(cast: Instruction, query: Query, demanded: Demanded) -> KnownBits:
    (source,), width = cast.operands, query.width
    if source.type == cast.type:
        return query.ask(source)
    lanes = query.analysis.encoding(source.type)
    statement = "the bitcast has a fixed number of lanes"
    fixed = query.trace.check(not is_scalable(cast.type), statement, cast, name="fixed-bitcast", role="fact")
    if not (fixed and lanes and source.type.is_int):
        return KnownBits(width)
    part, order = source.type.width, -1 if query.analysis.module.layout.big_endian else 1
    if width % part == 0:  # each result lane is made of several source lanes
        ratio = width // part
        pieces = [query.ask(source, lanes.only(ratio * lane + n for lane in demanded.lanes)) for n in range(ratio)]
        return KnownBits.parse("".join(map(repr, pieces[::-order])))
    if part % width:
        return KnownBits(width)
    ratio = part // width
    whole = query.ask(source, lanes.only(lane // ratio for lane in demanded.lanes))
    places = (range(ratio)[::order][lane % ratio] * width for lane in demanded.lanes)
    return KnownBits.common(width, (KnownBits(width, whole.zero >> low, whole.one >> low) for low in places))


# For each instruction that moves lanes: from the lanes demanded of its result to those demanded of its operands.
THROUGH: dict[str, Callable[[Instruction, Query, Demanded], KnownBits]] = {
    "extractelement": through_extract,
    "insertelement": through_insert,
    "shufflevector": through_shuffle,
    "bitcast": through_bitcast,
}
