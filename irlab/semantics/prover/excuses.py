"""Why two runs may differ though the target is right. The verdict is then "unknown", never a counterexample.

A source that stores through its `readonly` argument has undefined behaviour, which allows anything. irlab
does not check such a promise, so it asks here whether the run may have broken one.
"""

from collections.abc import Iterator

from irlab.analysis.effects import allowed_access, call_access, falls_through
from irlab.ir import Constant, Function, GlobalRef, Instruction, Value
from irlab.semantics.interpreter.machine import FROZEN, Event
from irlab.semantics.interpreter.run import Run
from irlab.semantics.opcodes.dead_code import dead_instructions
from irlab.semantics.opcodes.globals import live_instructions, reachable, reachable_instructions
from irlab.semantics.prover.comparison import is_pure, readable
from irlab.semantics.prover.unchecked import alias_metadata

_ABOUT_WRITES = ("noalias", "readonly", "readnone", "writeonly", "initializes", "dead_on")
_ABOUT_ALLOCATION = ("noalias", "allockind", "allocsize", "allocalign")
# What each attribute of an argument forbids: to read through it, to write through it, or to capture it.
_FORBIDDEN = {"readonly": "w", "writeonly": "r", "readnone": "rw", "captures(none)": "c", "nocapture": "c"}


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
        yield from (attribute for attribute in on_arguments if _FORBIDDEN.get(attribute) == "c")
    if source.machine.memory.visible_writes():
        yield from filter(None, [alias_metadata(function)])
        on_arguments += [a for callee in reachable(function)[1:] for each in callee.arguments for a in each.attributes]
        needed = set(function.instructions()) - dead_instructions(function)
        if calls or any(i.opcode == "load" and i.type.is_pointer for i in needed):
            on_arguments += [a for argument in function.arguments for a in argument.attributes if a == "noalias"]
        yield from (attribute for attribute in on_arguments if attribute.startswith(_ABOUT_WRITES))


def _of_source(function: Function, source: Run, target: Run) -> Iterator[str]:
    """The function's own promises that this run may have broken, or that allow what the target did."""
    live, wrote = live_instructions(function), bool(source.machine.memory.visible_writes())
    if source.outcome == "halted":
        last = source.machine.events[-1].instruction
        yield from {"willreturn"}.intersection(function.attributes)
        if last.call and "willreturn" in last.call_attributes():  # so it threw
            yield from {"nounwind"}.intersection(function.attributes)
    returned = [i.operands[0] for i in live if i.opcode == "ret" and i.operands]
    for argument in function.arguments:
        derived = _derived([argument], live)
        done = {kind for i in live for pointer, kinds in _uses(i) if pointer in derived for kind in kinds}
        for attribute in argument.attributes:
            if (
                done.intersection(_FORBIDDEN.get(attribute, ""))
                or (attribute == "returned" and any(value is not argument for value in returned))
                or (attribute.startswith("dead_on_return") and wrote)
                or (attribute.startswith("initializes") and "r" in done)
                or (attribute.startswith(("sret", "byref")) and target.outcome == "undefined")
            ):
                yield attribute
    if _exceeds_memory_attribute(function, live):
        yield "memory attribute"


def _exceeds_memory_attribute(function: Function, live: list[Instruction]) -> bool:
    allowed, passed = allowed_access(function.attributes), _derived(list(function.arguments), live)
    local = _derived([i for i in live if i.opcode == "alloca"], live)
    for instruction in live:
        access = call_access(instruction) if instruction.call and not instruction.intrinsic else {}
        if any(kinds - allowed[where] for where, kinds in access.items() if where != "argmem"):
            return True
        for pointer, kinds in _uses(instruction):
            is_exempt = pointer in local or _is_constant_data(pointer, function)
            if not is_exempt and set(kinds) - {"c"} - allowed["argmem" if pointer in passed else "other"]:
                return True
    return False


def _is_constant_data(pointer: Value, function: Function) -> bool:
    while isinstance(pointer, Instruction) and pointer.opcode == "getelementptr":
        pointer = pointer.operands[0]
    return isinstance(pointer, GlobalRef) and getattr(function.module.globals[pointer.name], "kind", "") == "constant"


def _derived(roots: list[Value], live: list[Instruction]) -> set[Value]:
    """The roots, and the pointers that may be made from them. One that is stored may come back from any load."""
    found, count = set(roots), 0
    while count < len(found):
        count = len(found)
        is_stored = any(i.opcode == "store" and i.operands[0] in found for i in live)
        for i in (i for i in live if i.type.is_pointer):
            if is_stored if i.opcode == "load" else not found.isdisjoint(i.operands):
                found.add(i)
    return found


def _uses(instruction: Instruction) -> Iterator[tuple[Value, str]]:
    """Each pointer operand that it may read through ("r"), write through ("w") or capture ("c")."""
    operands = instruction.arguments if instruction.call else instruction.operands
    for index, operand in ((n, operand) for n, operand in enumerate(operands) if operand.type.is_pointer):
        if instruction.call:
            promised = "".join(_FORBIDDEN.get(attribute, "") for attribute in instruction.argument_attributes(index))
            yield operand, "".join({"c", *call_access(instruction)["argmem"]}.difference(promised))
        elif instruction.opcode in ("load", "store") and index == len(operands) - 1:
            yield operand, "r" if instruction.opcode == "load" else "w"
        elif instruction.opcode in ("store", "ret", "ptrtoint", "icmp") and not isinstance(operand, Constant):
            yield operand, "c"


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
