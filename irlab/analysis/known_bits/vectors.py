"""Instructions that move lanes: turn the lanes demanded of the result into lanes demanded of the operands."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from irlab.analysis.known_bits import transfer
from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.known_bits.demanded import Demanded
from irlab.ir.constants import ConstantInt
from irlab.ir.instruction import Instruction
from irlab.ir.layout import is_scalable
from irlab.ir.values import Value

if TYPE_CHECKING:
    from irlab.analysis.known_bits.query import Query


def _nameable_lanes(vector: Value, user: Instruction, query: Query) -> Demanded | None:
    """All the vector's lanes, provided that the encoding can tell some of them apart."""
    lanes = query.analysis.encoding(vector.type)
    if not is_scalable(vector.type):
        return lanes
    can = bool(lanes and lanes.count)
    reason = "" if can or lanes is None else "one bit stands for them all"
    return (
        lanes if query.analysis.trace.check(can, f"single lanes of {vector.ref} can be named", user, reason) else None
    )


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
    left, right, _ = shuffle.operands
    mask, lanes = shuffle.mask, query.analysis.encoding(left.type)
    match left:
        case Instruction(opcode="insertelement", operands=[_, scalar, ConstantInt(value=0)]) if set(mask) <= {0, None}:
            query.analysis.trace.note(f"{shuffle.ref} is a splat of {scalar.ref}", shuffle)
            return query.ask(scalar)
    if lanes is None:
        return KnownBits(query.width)
    if not lanes.count:  # with one bit for all lanes, nothing says that the second operand is not used
        return KnownBits.common(query.width, [query.ask(left, lanes), query.ask(right, lanes)])
    picked = {mask[0]} if lanes.rest else {mask[lane] for lane in demanded.lanes}
    sources = [lane for lane in picked if lane is not None]
    if len(sources) < len(picked):  # a poison lane would fit any claim, but LLVM gives up here
        return KnownBits(query.width)
    halves = (
        (left, lanes.only(lane for lane in sources if lane < lanes.count)),
        (right, lanes.only(lane - lanes.count for lane in sources if lane >= lanes.count)),
    )
    return KnownBits.common(query.width, [query.ask(vector, wanted) for vector, wanted in halves if wanted])


def through_bitcast(cast: Instruction, query: Query, demanded: Demanded) -> KnownBits:
    (source,), width = cast.operands, query.width
    if source.type == cast.type:
        return query.ask(source)
    lanes = query.analysis.encoding(source.type)
    fixed = query.analysis.trace.check(not is_scalable(cast.type), "the bitcast has a fixed number of lanes", cast)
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
    return KnownBits.common(width, (transfer.resize(transfer.shifted("lshr", whole, low), width) for low in places))


HANDLERS: dict[str, Callable[[Instruction, Query, Demanded], KnownBits]] = {
    "extractelement": through_extract,
    "insertelement": through_insert,
    "shufflevector": through_shuffle,
    "bitcast": through_bitcast,
}
