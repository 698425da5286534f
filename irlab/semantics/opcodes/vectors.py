"""Instructions that move lanes about."""

from irlab.ir.instruction import Instruction
from irlab.ir.types import ArrayType, StructType, VectorType
from irlab.semantics.opcodes.lanes import lane_types
from irlab.semantics.opcodes.world import Lane, World, choose
from irlab.semantics.terms import FALSE, TRUE, Term


def _is_index(index: Lane, position: int) -> Term:
    return index.bits.eq(position) if position < 1 << index.bits.width else FALSE


def _index_poison(index: Lane, count: int, world: World) -> Term:
    beyond = index.bits.compare("uge", count) if count < 1 << index.bits.width else FALSE
    return index.poison | world.poison_if(beyond, f"the index is past the vector's {count} lanes")


def extract(vector: list[Lane], index: Lane, world: World) -> Lane:
    result = Lane(vector[0].bits)
    for position, lane in enumerate(vector):
        result = choose(_is_index(index, position), lane, result)
    return result.poisoned_by(_index_poison(index, len(vector), world))


def insert(vector: list[Lane], new: Lane, index: Lane, world: World) -> list[Lane]:
    poison = _index_poison(index, len(vector), world)
    return [choose(_is_index(index, n), new, lane).poisoned_by(poison) for n, lane in enumerate(vector)]


def shuffle(instruction: Instruction, left: list[Lane], right: list[Lane], world: World) -> list[Lane]:
    scalable = isinstance(instruction.type, VectorType) and instruction.type.scalable
    both = left + right
    unchosen = Lane(left[0].bits.like(0), world.poison_if(TRUE, "the mask picks no lane here"))
    return [unchosen if n is None else both[n] for n in instruction.mask * (world.vscale if scalable else 1)]


def member_lanes(instruction: Instruction, world: World) -> slice:
    """Which of an aggregate's lanes an extractvalue or insertvalue names."""
    type, start = instruction.operands[0].type, 0
    for index in instruction.indices:
        assert isinstance(type, ArrayType | StructType)
        earlier = type.fields[:index] if isinstance(type, StructType) else [type.element] * index
        start += sum(len(lane_types(member, world.layout, world.vscale)) for member in earlier)
        type = type.fields[index] if isinstance(type, StructType) else type.element
    return slice(start, start + len(lane_types(type, world.layout, world.vscale)))
