"""Refinement between two finished runs on the same input."""

from irlab.analysis.effects import call_access, falls_through
from irlab.ir.instruction import Instruction
from irlab.ir.types import Type
from irlab.semantics.interpreter.machine import Event
from irlab.semantics.interpreter.memory import FIRST_LOCAL, StoredByte
from irlab.semantics.interpreter.outcomes import Cells
from irlab.semantics.interpreter.python_values import spell, to_python
from irlab.semantics.interpreter.run import Run
from irlab.semantics.lanes import lane_types

Writes = dict[tuple[int, int], StoredByte]


def is_pure(instruction: Instruction) -> bool:
    """A call that nobody could notice being left out."""
    return bool(instruction.call) and falls_through(instruction) and not any(call_access(instruction).values())


def difference(source: Run, target: Run) -> str:
    """What the target did that the source's run does not allow; empty if there is nothing."""
    return first_difference(source, target)[0]


def first_difference(source: Run, target: Run) -> tuple[str, int | None]:
    """Also the index of the event at which the runs part, if they part at one."""
    if source.outcome in ("undefined", "limit"):
        return "", None  # undefined behaviour allows anything, and an unfinished run may yet meet it
    old_events, new_events = ([e for e in run.machine.events if not is_pure(e.instruction)] for run in (source, target))
    for index, (old, new) in enumerate(zip(old_events, new_events, strict=False)):
        values = zip(old.types, old.arguments, new.arguments, strict=False)
        if (old.name, old.types) != (new.name, new.types) or not all(_refines(*value, source) for value in values):
            return f"the source does {_describe(old, source)}, but the target {_describe(new, target)}", index
        reads = old.instruction.call and "r" in call_access(old.instruction)["other"]
        if reads and (changed := _memory_difference(old.memory, new.memory, source, target)):
            return f"at the call of {old.name}, {changed}", index
    if target.outcome == "undefined":
        return f"the target has undefined behaviour and the source has none: {target.reason}", None
    if new_events[len(old_events) :]:
        return f"only the target does {_describe(new_events[len(old_events)], target)}", len(old_events)
    if target.outcome == "limit":
        return "", None
    if old_events[len(new_events) :]:
        return f"only the source does {_describe(old_events[len(new_events)], source)}", len(new_events)
    if source.outcome != "returned":
        return "", None
    if not _refines(source.function.result, source.cells, target.cells, source):
        return f"the source {source.ending}, but the target {target.ending}", None
    changed = _memory_difference(
        source.machine.memory.visible_writes(), target.machine.memory.visible_writes(), source, target
    )
    return changed and f"at the return, {changed}", None


def _describe(event: Event, run: Run) -> str:
    values = (to_python(type, cells, run.machine) for type, cells in zip(event.types, event.arguments, strict=True))
    return f"{event.name}({', '.join(map(spell, values))})"


def _refines(type: Type, source: Cells, target: Cells, run: Run) -> bool:
    layout = run.module.layout
    for scalar, old, new in zip(lane_types(type, layout, run.machine.program.vscale), source, target, strict=True):
        shown = [spell(to_python(scalar, (cell,), run.machine)) for cell in (old, new)]
        on_stack = scalar.is_pointer and min(old[0], new[0]) >> layout.width(scalar) >= FIRST_LOCAL
        if not (old[1] or (not new[1] and (old[0] == new[0] or shown == ["nan", "nan"] or on_stack))):
            return False
    return True


def _memory_difference(old: Writes, new: Writes, source: Run, target: Run) -> str:
    for number, offset in sorted(old | new):
        first = source.machine.memory[number].initial(offset)
        before, after = old.get((number, offset), first), new.get((number, offset), first)
        if not before[1] and (after[1] or before[::2] != after[::2]) and before[2] < FIRST_LOCAL:
            shown = "poison" if after[1] else f"0x{after[0]:02x}" + " of another pointer" * (before[0] == after[0])
            name = target.machine.memory[number].name
            return f"byte {offset} of {name} is 0x{before[0]:02x} in the source, but {shown} in the target"
    return ""
