"""Refinement between two finished runs on the same input: what refinement.py says of all inputs, checked on one."""

from typing import NamedTuple

from irlab.analysis.effects import call_access, falls_through
from irlab.ir import Instruction, Type
from irlab.semantics.interpreter.machine import Event
from irlab.semantics.interpreter.python_values import spell, spell_call, to_python
from irlab.semantics.interpreter.run import Run
from irlab.semantics.interpreter.state import FIRST_LOCAL, Cells, Writes
from irlab.semantics.interpreter.undef import Undef, free_bits
from irlab.semantics.python_ops import QUIET_NAN


class Difference(NamedTuple):
    """What the target did that the source's run does not allow, and where that shows."""

    text: str = ""  # empty if there is nothing
    event: int | None = None  # the index of the side effect at which it shows; None for the end of the runs
    byte: tuple[int, int] | None = None  # the object and offset, if it is in memory
    speculated: Event | None = None  # a pure call that only the target makes


def is_pure(instruction: Instruction) -> bool:
    """Whether it is a call without side effects: it touches no memory, and always returns."""
    return bool(instruction.call) and falls_through(instruction) and not any(call_access(instruction).values())


def difference(source: Run, target: Run) -> str:
    return first_difference(source, target).text


def first_difference(source: Run, target: Run) -> Difference:
    if source.outcome in ("undefined", "limit"):
        return Difference()  # undefined behaviour allows anything, and an unfinished run may yet meet it
    olds, news = ([event for event in run.machine.events if not is_pure(event.instruction)] for run in (source, target))
    for index, (old, new) in enumerate(zip(olds, news, strict=False)):
        if not _is_same_event(old, new, source):
            return Difference(f"the source does {_spell(old, source)}, but the target {_spell(new, target)}", index)
        byte, change = _memory_difference(readable(old, old.memory), readable(old, new.memory), source, target)
        if byte:
            return Difference(f"at the call of {old.name}, {change}", index, byte)
    if target.outcome == "undefined":
        return Difference(f"the target has undefined behaviour and the source has none: {target.reason}")
    if call := _speculated_call(source, target):
        return Difference(f"only the target does {_spell(call, target)}, which is not speculatable", speculated=call)
    if len(news) > len(olds):
        return Difference(f"only the target does {_spell(news[len(olds)], target)}", len(olds))
    if len(olds) > len(news) and target.outcome != "limit":
        return Difference(f"only the source does {_spell(olds[len(news)], source)}", len(news))
    if target.outcome == "limit" or source.outcome != "returned":
        return Difference()
    if not _refines(source.function.result, source.cells, target.cells, source):
        return Difference(f"the source {_returns(source)}, but the target {_returns(target)}")
    old_writes, new_writes = (run.machine.memory.visible_writes() for run in (source, target))
    byte, change = _memory_difference(old_writes, new_writes, source, target)
    return Difference(f"at the return, {change}", byte=byte) if byte else Difference()


def passed_objects(event: Event) -> set[int]:
    """The objects that an event's arguments point into."""
    layout, pairs = event.instruction.module.layout, zip(event.types, event.arguments, strict=True)
    return {bits >> layout.width(type) for type, cells in pairs if type.is_pointer for bits, _ in cells}


def readable(event: Event, writes: Writes) -> Writes:
    """Those of the writes that the callee of an event may read."""
    if not event.instruction.call:
        return {}
    access = call_access(event.instruction)
    if "r" in access["other"]:
        return writes
    passed = passed_objects(event) if "r" in access["argmem"] else set()
    return {place: byte for place, byte in writes.items() if place[0] in passed}


def _is_same_event(old: Event, new: Event, run: Run) -> bool:
    values = zip(old.types, old.arguments, new.arguments, strict=False)
    return (old.name, old.types) == (new.name, new.types) and all(_refines(*value, run) for value in values)


def _speculated_call(source: Run, target: Run) -> Event | None:
    """A pure call that the source never makes. It has no effects, but it may have undefined behaviour."""
    made = {(event.name, *event.arguments): event for event in source.machine.events}
    for new in target.machine.events:
        is_risky = is_pure(new.instruction) and "speculatable" not in new.instruction.call_attributes()
        is_new = is_risky and (new.name, *new.arguments) not in made
        if is_new and not any(_is_same_event(old, new, source) for old in made.values()):
            return new
    return None


def _spell(event: Event, run: Run) -> str:
    return spell_call(event.name, event.types, event.arguments, run.machine)


def _refines(type: Type, source: Cells, target: Cells, run: Run) -> bool:
    for scalar, old, new in zip(run.machine.program.lane_types(type), source, target, strict=True):
        (old_bits, old_poison), (new_bits, new_poison) = old, new
        if old_poison:
            continue
        both_nan = _is_computed_nan(scalar, old_bits, run) and spell(to_python(scalar, (new,), run.machine)) == "nan"
        alike = scalar.is_pointer and _pointers_alike(old_bits, new_bits, run.module.layout.width(scalar), run)
        if new_poison or not (_bits_allow(old_bits, new_bits) or both_nan or alike):
            return False
    return True


def _bits_allow(old: int, new: int) -> bool:
    """A bit that is undef in the source may be either."""
    return not (old ^ new) & ~free_bits(old)


def _is_computed_nan(type: Type, bits: int, run: Run) -> bool:
    """Arithmetic leaves a NaN's bits open. The interpreter's always gives one pattern, but for the sign."""
    return run.machine.made_nan and type.is_float and bits % (1 << type.width - 1) == QUIET_NAN.get(type.width)


def _returns(run: Run) -> str:
    """How a run that returned ends, with what its value alone does not show."""
    if run.cells and all(isinstance(bits, Undef) and not poison for bits, poison in run.cells):
        return f"returns undef (here {spell(run.value)})"
    return f"returns nan ({run.cells[0][0]:#x})" if spell(run.value) == "nan" else run.ending


def _pointers_alike(old: int, new: int, width: int, run: Run) -> bool:
    """The two runs number their allocas differently, and any pointer at address 0 will do for null."""
    addresses = [(run.machine.memory[bits >> width].base + bits) % (1 << width) for bits in (old, new)]
    return min(old, new) >> width >= FIRST_LOCAL or addresses == [0, 0]


def _memory_difference(old: Writes, new: Writes, source: Run, target: Run) -> tuple[tuple[int, int] | None, str]:
    """The first byte that differs, and how."""
    for place in sorted(old | new):
        number, offset = place
        first = source.machine.memory[number].initial(offset)
        old_bits, old_poison, old_owner = old.get(place, first)
        new_bits, new_poison, new_owner = new.get(place, first)
        if old_poison or old_owner >= FIRST_LOCAL:  # the two runs place their allocas differently
            continue
        if new_poison or not _bits_allow(old_bits, new_bits):
            shown = "poison" if new_poison else f"0x{new_bits:02x}"
            change = f"0x{old_bits:02x} in the source, but {shown} in the target"
        elif old_owner not in (0, new_owner):
            change = "part of a pointer in the source, but lacks that pointer's provenance in the target"
        else:
            continue
        return place, f"byte {offset} of {target.machine.memory[number].name} is {change}"
    return None, ""
