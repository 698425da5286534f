"""Which accesses could possibly merge: those of one kind, in one stretch of a block, on one object."""

from collections.abc import Iterator

from irlab.analysis.addresses import address_space, is_operator, underlying_object
from irlab.analysis.effects import falls_through, is_simple_access
from irlab.ir.function import Block
from irlab.ir.instruction import Instruction
from irlab.ir.layout import is_scalable
from irlab.ir.types import PointerType
from irlab.passes.vectorizer.chain import name, names
from irlab.passes.vectorizer.targets import Space, Target
from irlab.trace.panels import ITEMS_SHOWN, Table
from irlab.trace.recorder import Recorder


def space_of(access: Instruction, target: Target) -> Space:
    return target[address_space(access.pointer)]


def stretches(block: Block, trace: Recorder) -> Iterator[list[Instruction]]:
    """The accesses between two instructions that may not fall through. If one of a stretch runs, all do."""
    found: list[Instruction] = []
    for instruction in block:
        if instruction.opcode in ("load", "store"):
            found.append(instruction)
        if found and (instruction.is_terminator or not falls_through(instruction)):
            end = "its end" if instruction.is_terminator else f"`{instruction}`, which may not return"
            trace.group("stretches", f"{block.ref} has {names(found)} before {end}", found)
            yield found
            found = []


def _obstacle(access: Instruction, target: Target) -> str:
    type, layout = access.access_type, access.module.layout
    if not is_simple_access(access):
        return f"it is {' and '.join(sorted(access.flags))}"
    if not (type.is_int or type.is_float or isinstance(type, PointerType)) or is_scalable(type):
        return f"a vector cannot be made of {type}"
    if isinstance(type, PointerType) and type.space in layout.non_integral:
        return f"{type} cannot pass through an integer"
    if layout.bits(type) % 8:
        return f"{type} does not fill whole bytes evenly"
    if layout.width(type).bit_count() != 1:
        return f"the width of {type.scalar} is not a power of two"
    space = space_of(access, target)
    most = max(space.bytes, space.wide_load_bytes)
    return f"two of {type} exceed the target's {most} bytes" if 2 * layout.store_size(type) > most else ""


def equivalence_classes(stretch: list[Instruction], target: Target, trace: Recorder) -> list[list[Instruction]]:
    classes: dict[str, list[Instruction]] = {}
    for access in stretch:
        if problem := _obstacle(access, target):
            trace.check(False, f"{name(access)} can be part of a vector access", access, problem)
            trace.group("classes", f"{name(access)} is in no class", [access], problem)
            continue
        object = underlying_object(access.pointer)
        # Two selects on one condition may pick neighbours, so they share a class.
        place = f"a select on {object.operands[0].ref}" if is_operator(object, "select") else object.ref
        bits = access.module.layout.width(access.access_type)
        key = f"{access.opcode}s of {bits}-bit elements through {access.pointer.type} from {place}"
        classes.setdefault(key, []).append(access)
    rows = tuple((key, names(members)) for key, members in list(classes.items())[: ITEMS_SHOWN // 2])
    trace.show(Table("Classes", ("class", "accesses"), rows, len(classes) - len(rows)))
    for key, members in classes.items():
        trace.group("classes", f"the {key} are {names(members)}", members)
    return list(classes.values())
