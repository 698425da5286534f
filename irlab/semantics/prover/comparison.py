"""Refinement between two finished runs on the same input: what refinement.py says of all inputs, checked on one."""

from irlab.analysis.effects import call_access, falls_through
from irlab.ir import Instruction, Type
from irlab.semantics.interpreter.machine import Event
from irlab.semantics.interpreter.python_values import spell, to_python
from irlab.semantics.interpreter.run import Run
from irlab.semantics.interpreter.state import FIRST_LOCAL, Cells, Writes
from irlab.semantics.interpreter.undef import Undef, free_bits
from irlab.semantics.opcodes.lanes import lane_types
from irlab.semantics.python_ops import QUIET_NAN


def is_pure(instruction: Instruction) -> bool:
    """Whether it is a call without side effects: it touches no memory, and always returns."""
    return bool(instruction.call) and falls_through(instruction) and not any(call_access(instruction).values())


def difference(source: Run, target: Run) -> str:
    """What the target did that the source's run does not allow; empty if there is nothing."""
    return first_difference(source, target)[0]


def first_difference(source: Run, target: Run) -> tuple[str, int | None]:
    """The `difference`, and the index of the event at which it shows, if it shows at one."""
    if source.outcome in ("undefined", "limit"):
        return "", None  # undefined behaviour allows anything, and an unfinished run may yet meet it
    old_events, new_events = _impure_events(source), _impure_events(target)
    for index, (old, new) in enumerate(zip(old_events, new_events, strict=False)):
        if not _is_same_event(old, new, source):
            return f"the source does {_describe(old, source)}, but the target {_describe(new, target)}", index
        if changed := _memory_difference(readable(old, old.memory), readable(old, new.memory), source, target):
            return f"at the call of {old.name}, {changed}", index
    if target.outcome == "undefined":
        return f"the target has undefined behaviour and the source has none: {target.reason}", None
    if speculated := speculated_call(source, target):
        return f"only the target does {_describe(speculated, target)}, which is not speculatable", None
    if new_events[len(old_events) :]:
        return f"only the target does {_describe(new_events[len(old_events)], target)}", len(old_events)
    if target.outcome == "limit":
        return "", None
    if old_events[len(new_events) :]:
        return f"only the source does {_describe(old_events[len(new_events)], source)}", len(new_events)
    if source.outcome != "returned":
        return "", None
    if not _refines(source.function.result, source.cells, target.cells, source):
        return f"the source {_returns(source)}, but the target {_returns(target)}", None
    changed = _memory_difference(
        source.machine.memory.visible_writes(), target.machine.memory.visible_writes(), source, target
    )
    return changed and f"at the return, {changed}", None


def differing_byte(source: Run, target: Run, event: int | None) -> tuple[int, int] | None:
    """The object and offset, if the first difference, which is at that event or at the return, is in memory."""
    if event is None:
        if not _refines(source.function.result, source.cells, target.cells, source):
            return None
        old, new = (run.machine.memory.visible_writes() for run in (source, target))
    else:
        seen = [found for run in (source, target) for found in _impure_events(run)[event : event + 1]]
        if len(seen) < 2 or not _is_same_event(seen[0], seen[1], source):
            return None
        old, new = (readable(seen[0], each.memory) for each in seen)
    return next((place for place in sorted(old | new) if _byte_difference(place, old, new, source)), None)


def _impure_events(run: Run) -> list[Event]:
    return [event for event in run.machine.events if not is_pure(event.instruction)]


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


def speculated_call(source: Run, target: Run) -> Event | None:
    """A pure call that the source never makes. It has no effects, but it may have undefined behaviour."""
    made = {(event.name, *event.arguments): event for event in source.machine.events}
    for new in target.machine.events:
        is_risky = is_pure(new.instruction) and "speculatable" not in new.instruction.call_attributes()
        is_new = is_risky and (new.name, *new.arguments) not in made
        if is_new and not any(_is_same_event(old, new, source) for old in made.values()):
            return new
    return None


def _describe(event: Event, run: Run) -> str:
    values = (to_python(type, cells, run.machine) for type, cells in zip(event.types, event.arguments, strict=True))
    return f"{event.name}({', '.join(map(spell, values))})"


def _refines(type: Type, source: Cells, target: Cells, run: Run) -> bool:
    layout = run.module.layout
    for scalar, old, new in zip(lane_types(type, layout, run.machine.program.vscale), source, target, strict=True):
        (old_bits, old_poison), (new_bits, new_poison) = old, new
        if old_poison:
            continue
        both_nan = _is_computed_nan(scalar, old_bits, run) and spell(to_python(scalar, (new,), run.machine)) == "nan"
        alike = scalar.is_pointer and _pointers_alike(old_bits, new_bits, layout.width(scalar), run)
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


def _memory_difference(old: Writes, new: Writes, source: Run, target: Run) -> str:
    for number, offset in sorted(old | new):
        if change := _byte_difference((number, offset), old, new, source):
            return f"byte {offset} of {target.machine.memory[number].name} is {change}"
    return ""


def _byte_difference(place: tuple[int, int], old: Writes, new: Writes, source: Run) -> str:
    first = source.machine.memory[place[0]].initial(place[1])
    old_bits, old_poison, old_owner = old.get(place, first)
    new_bits, new_poison, new_owner = new.get(place, first)
    if old_poison or old_owner >= FIRST_LOCAL:  # the two runs place their allocas differently
        return ""
    if new_poison or not _bits_allow(old_bits, new_bits):
        shown = "poison" if new_poison else f"0x{new_bits:02x}"
        return f"0x{old_bits:02x} in the source, but {shown} in the target"
    if old_owner not in (0, new_owner):
        return "part of a pointer in the source, but lacks that pointer's provenance in the target"
    return ""
