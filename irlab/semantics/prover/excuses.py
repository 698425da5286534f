"""Why two runs may differ though the target is right. The verdict is then "unknown", never a counterexample.

A source that stores through its `readonly` argument has undefined behaviour, which allows anything. irlab
does not check such a promise, so it asks here whether the run may have broken one.
"""

from collections.abc import Iterator

from irlab.analysis.effects import call_access, falls_through
from irlab.ir import Function
from irlab.semantics.interpreter.machine import FROZEN, Event
from irlab.semantics.interpreter.run import Run
from irlab.semantics.opcodes.dead_code import dead_instructions
from irlab.semantics.opcodes.globals import reachable, reachable_instructions
from irlab.semantics.prover.comparison import is_pure, readable
from irlab.semantics.prover.promises import FORBIDDEN, is_kept, stays_within
from irlab.semantics.prover.unchecked import alias_metadata

_ABOUT_WRITES = ("noalias", "readonly", "readnone", "writeonly", "initializes", "dead_on")
_ABOUT_ALLOCATION = ("noalias", "allockind", "allocsize", "allocalign")


def possible_excuse(source: Run, target: Run) -> str:
    """Why the target might be right though it differs from this run of the source; empty if it is surely wrong."""
    machine = source.machine
    if chosen := machine.deciding_choices - {FROZEN}:
        return f"the source's depends on {min(chosen)}"
    instructions = reachable_instructions(source.function)
    if machine.made_nan and any(i.opcode in ("bitcast", "store") or i.intrinsic == "copysign" for i in instructions):
        return "perhaps only in the bits of a NaN, which the LangRef leaves open"
    if promise := next(_of_callees(source), ""):
        return f"perhaps on an input that {promise} rules out"
    if promise := next((p for f in reachable(source.function) for p in _of_source(f, source, target)), ""):
        return f"perhaps only in a way that the source's {promise} excuses"
    return _unobservable_call(source, target)


def _of_callees(source: Run) -> Iterator[str]:
    """Promises about aliasing. The solver knows none, except that a noalias argument is apart from the others."""
    function = source.function
    calls = [event.instruction for event in source.machine.events if event.instruction.call]
    on_arguments = [a for call in calls for n in range(len(call.arguments)) for a in call.argument_attributes(n)]
    for call in calls:
        yield from (a for a in call.result_attributes() + call.call_attributes() if a.startswith(_ABOUT_ALLOCATION))
    if any(call.type.is_pointer for call in calls):  # the solver may have had it hand an argument back
        yield from (attribute for attribute in on_arguments if FORBIDDEN.get(attribute) == "c")
    if source.machine.memory.visible_writes():
        yield from filter(None, [alias_metadata(function)])
        on_arguments += [a for callee in reachable(function)[1:] for each in callee.arguments for a in each.attributes]
        needed = set(function.instructions()) - dead_instructions(function)
        if calls or any(i.opcode == "load" and i.type.is_pointer for i in needed):
            on_arguments += [a for argument in function.arguments for a in argument.attributes if a == "noalias"]
        yield from (attribute for attribute in on_arguments if attribute.startswith(_ABOUT_WRITES))


def _of_source(function: Function, source: Run, target: Run) -> Iterator[str]:
    """The function's own promises that this run may have broken, or that allow what the target did."""
    wrote = bool(source.machine.memory.visible_writes())
    if source.outcome == "halted":
        last = source.machine.events[-1].instruction
        yield from {"willreturn"}.intersection(function.attributes)
        if last.call and "willreturn" in last.call_attributes():  # so it threw
            yield from {"nounwind"}.intersection(function.attributes)
    for argument in function.arguments:
        for attribute in argument.attributes:
            if (
                ((attribute in FORBIDDEN or attribute == "returned") and not is_kept(function, attribute, argument))
                or (attribute.startswith("dead_on_return") and wrote)
                or (attribute.startswith("initializes") and not is_kept(function, "writeonly", argument))
                or (attribute.startswith(("sret", "byref")) and target.outcome == "undefined")
            ):
                yield attribute
    if not stays_within(function, function.attributes):
        yield "memory attribute"


def _unobservable_call(source: Run, target: Run) -> str:
    """The prover takes each call for a new side effect. One that keeps no state of its own may be merged or moved."""
    old, new = ([e for e in run.machine.events if not is_pure(e.instruction)] for run in (source, target))
    old_names, new_names = [event.name for event in old], [event.name for event in new]
    for index, event in enumerate(old):
        access = call_access(event.instruction)
        if not event.instruction.call or "w" in access["other"] | access["inaccessiblemem"]:
            continue
        if falls_through(event.instruction) and old_names != new_names and sorted(old_names) == sorted(new_names):
            return f"perhaps only in when they call {event.name}, which has no effect but on its arguments"
        may_differ = "w" in access["argmem"] or new_names.count(event.name) < old_names.count(event.name)
        for earlier in reversed(old[:index]):
            if _given(earlier) == _given(event) and (may_differ or earlier.result != event.result):
                return f"the source repeats a call of {event.name}, and irlab does not model that it must do the same"
            if "r" in access["inaccessiblemem"] and "w" in call_access(earlier.instruction)["inaccessiblemem"]:
                break
    return ""


def _given(event: Event) -> tuple[object, ...]:
    return event.name, event.arguments, readable(event, event.memory)
