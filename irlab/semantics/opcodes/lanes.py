"""Vectors and aggregates as flat lists of lanes: how a type is cut up, laid out as bytes, and rearranged."""

from collections.abc import Iterator, Sequence

from irlab.errors import Unsupported
from irlab.ir import VOID, ArrayType, FloatType, Instruction, IntType, PointerType, StructType, Type, VectorType
from irlab.ir.layout import DataLayout, is_scalable
from irlab.semantics.opcodes.world import NO_OBJECT, OBJECT_BITS, Byte, Lane, Pointer, World, choose
from irlab.semantics.terms import FALSE, TRUE, Term, all_of, any_of, concat, ite

MAX_VALUE_SIZE = 4096  # in bytes, and in elements
MAX_OBJECT_BYTES = 1 << 48


def members(type: ArrayType | StructType, layout: DataLayout, vscale: int) -> Iterator[tuple[Type, int]]:
    """Each member's type and its offset in bytes."""
    if isinstance(type, StructType):
        return ((field, layout.field_offset(type, n, vscale)) for n, field in enumerate(type.fields))
    stride = layout.size(type.element, vscale)
    return ((type.element, n * stride) for n in range(type.count if stride else 0))


def lane_types(type: Type, layout: DataLayout, vscale: int) -> list[Type]:
    if isinstance(type, IntType | FloatType | PointerType):
        return [type]
    if type == VOID:
        return []
    if not isinstance(type, VectorType | ArrayType | StructType) or not type.is_sized:
        raise Unsupported(f"a value of type {type}")
    if layout.store_size(type, vscale) > MAX_VALUE_SIZE:
        raise Unsupported(f"a value of more than {MAX_VALUE_SIZE} bytes: {type}")
    count = len(type.fields) if isinstance(type, StructType) else type.count
    count *= vscale if isinstance(type, VectorType) and type.scalable else 1
    if count > MAX_VALUE_SIZE:
        raise Unsupported(f"a value of more than {MAX_VALUE_SIZE} elements: {type}")
    if isinstance(type, VectorType):
        return [type.element] * count
    return [lane for member, _ in members(type, layout, vscale) for lane in lane_types(member, layout, vscale)]


def object_size(type: Type, layout: DataLayout, vscale: int = 1) -> int:
    """The bytes of an alloca or a global. Addresses have 64 bits, and must not wrap."""
    if (size := layout.size(type, vscale)) > MAX_OBJECT_BYTES:
        raise Unsupported(f"an object of more than {MAX_OBJECT_BYTES >> 40} TiB: {type}")
    return size


def lane_width(scalar: Type, layout: DataLayout) -> int:
    if not isinstance(scalar, PointerType):
        return scalar.width
    if layout.width(scalar) != layout.index_width(scalar) or not 16 <= layout.width(scalar) <= 64:
        raise Unsupported(f"the pointers of address space {scalar.space} in this data layout")
    return OBJECT_BITS + layout.width(scalar)


def lane_widths(type: Type, world: World) -> list[int]:
    return [lane_width(scalar, world.layout) for scalar in lane_types(type, world.layout, world.vscale)]


def rows(operands: list[list[Lane]]) -> list[list[Lane]]:
    """The operands lane by lane. A scalar among vectors counts for every lane."""
    count = max(map(len, operands)) if all(operands) else 0  # an empty struct has no lanes
    return [[lanes[n] if len(lanes) > 1 else lanes[0] for lanes in operands] for n in range(count)]


def regroup(lanes: Sequence[Lane], width: int, count: int, big_endian: bool) -> list[Lane]:
    """The same bits as `count` lanes of `width` bits, as in a bitcast. A lane is poison if any of its bits was."""
    ordered = lanes[::-1] if big_endian else lanes
    old, result = lanes[0].bits.width, []
    for start in range(0, count * width, width):
        parts, touched = [], range(start // old, min((start + width - 1) // old + 1, len(lanes)))
        for index in touched:
            low, high = max(start - index * old, 0), min(start + width - index * old, old)
            parts.append(ordered[index].bits.bits(low, high - low))
        result.append(Lane(concat(parts).resize(width), any_of(ordered[index].poison for index in touched)))
    return result[::-1] if big_endian else result


def leaves(type: Type, world: World) -> Iterator[tuple[Type, int]]:
    """Each scalar or vector in a type, with its offset in bytes. The gaps between them are padding."""
    if isinstance(type, ArrayType | StructType):
        for member, offset in members(type, world.layout, world.vscale):
            yield from ((leaf, offset + inner) for leaf, inner in leaves(member, world))
    else:
        yield type, 0


def to_bytes(type: Type, lanes: Iterator[Lane], world: World) -> list[Byte]:
    """The bytes that a store of a scalar or vector writes. It takes as many of the lanes as it needs."""
    layout = world.layout
    own = [next(lanes) for _ in lane_types(type, layout, world.vscale)]
    size = layout.store_size(type, world.vscale)
    owners = [NO_OBJECT] * size
    if type.is_pointer:
        pointers = [Pointer.of(lane.bits) for lane in own]
        own = [Lane(world.address(pointer), lane.poison) for pointer, lane in zip(pointers, own, strict=True)]
        owners = [pointer.object for pointer in pointers for _ in range(size // len(pointers))]
    parts = regroup(own, 8, size, layout.big_endian)
    return [Byte(*part, owner) for part, owner in zip(parts, owners, strict=True)]


def from_bytes(type: Type, data: Sequence[Byte], world: World) -> list[Lane]:
    """The scalar or vector that a load makes of these bytes."""
    layout, count = world.layout, len(lane_types(type, world.layout, world.vscale))
    lanes = regroup([Lane(byte.bits, byte.poison) for byte in data], layout.width(type), count, layout.big_endian)
    if not type.is_pointer:
        world.read_as_number(data)
        return lanes
    size = len(data) // count
    for n, (address, poison) in enumerate(lanes):  # it has provenance only if all its bytes point into one object
        first, *rest = (byte.owner for byte in data[n * size : (n + 1) * size])
        owner = ite(all_of(other.eq(first) for other in rest), first, NO_OBJECT)
        lanes[n] = Lane(world.pointer_at(address, owner).bits, poison)
    return lanes


def _is_index(index: Lane, position: int) -> Term:
    return index.bits.eq(position) if position < 1 << index.bits.width else FALSE


def _index_poison(index: Lane, count: int, world: World) -> Term:
    beyond = index.bits.compare("uge", count) if count < 1 << index.bits.width else FALSE
    return index.poison | world.poison_if(beyond, f"the index is past the vector's {count} lanes")


def rearrange(instruction: Instruction, operands: list[list[Lane]], world: World) -> list[Lane]:
    """The instructions that only move lanes: those on a vector's elements, and those on an aggregate's members."""
    whole, index = operands[0], operands[-1]
    match instruction.opcode:
        case "extractelement":
            result = Lane(whole[0].bits)
            for position, lane in enumerate(whole):
                result = choose(_is_index(index[0], position), lane, result)
            return [result.poisoned_by(_index_poison(index[0], len(whole), world))]
        case "insertelement":
            new, poison = operands[1][0], _index_poison(index[0], len(whole), world)
            return [choose(_is_index(index[0], n), new, lane).poisoned_by(poison) for n, lane in enumerate(whole)]
        case "shufflevector":
            both, mask = whole + operands[1], instruction.mask * (world.vscale if is_scalable(instruction.type) else 1)
            unchosen = Lane(whole[0].bits.like(0), world.poison_if(TRUE, "the mask picks no lane here"))
            return [unchosen if n is None else both[n] for n in mask]
        case "extractvalue":
            return whole[_member_lanes(instruction, world)]
        case _:
            member = _member_lanes(instruction, world)
            return whole[: member.start] + operands[1] + whole[member.stop :]


def _member_lanes(instruction: Instruction, world: World) -> slice:
    """Which of an aggregate's lanes an extractvalue or insertvalue names."""
    type, start = instruction.operands[0].type, 0
    for index in instruction.indices:
        assert isinstance(type, ArrayType | StructType)
        *earlier, type = type.fields[: index + 1] if isinstance(type, StructType) else [type.element] * (index + 1)
        start += sum(len(lane_types(member, world.layout, world.vscale)) for member in earlier)
    return slice(start, start + len(lane_types(type, world.layout, world.vscale)))
