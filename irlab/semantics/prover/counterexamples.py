"""From a suspect input to a verdict. A counterexample is reported only once the interpreter has reproduced it.

So a mistake in the solver's formula may lose a counterexample, but cannot by itself invent one.
"""

from collections.abc import Iterator
from dataclasses import replace

from irlab.analysis.effects import call_access, falls_through
from irlab.ir import Function
from irlab.semantics.interpreter.machine import FROZEN, Program
from irlab.semantics.interpreter.python_values import spell, to_python
from irlab.semantics.interpreter.run import Run
from irlab.semantics.opcodes.globals import dead_instructions, reachable, reachable_instructions
from irlab.semantics.prover.alignment import align
from irlab.semantics.prover.comparison import difference, first_difference, is_pure, readable
from irlab.semantics.prover.proof import Counterexample, Proof
from irlab.semantics.prover.scenario import Scenario, describe_arrays, name_as_in_c, replay
from irlab.semantics.prover.unchecked import FORBIDDEN, alias_metadata, is_kept, stays_within

_ABOUT_WRITES = ("noalias", "readonly", "readnone", "writeonly", "initializes", "dead_on")
_ABOUT_ALLOCATION = ("noalias", "allockind", "allocsize", "allocalign")


class FunctionPair:
    """The source and the target at one vscale, which is None if neither depends on it."""

    def __init__(self, source: Function, target: Function, vscale: int | None) -> None:
        self.source, self.target, self.vscale = source, target, vscale
        self._programs = [Program(function.module, vscale or 1, skips_dead_code=True) for function in (source, target)]

    def runs(self, scenario: Scenario, narrate: bool = False) -> tuple[Run, Run]:
        """Run both on one input. Unless narrating, skip the target when the source has UB or does not end."""
        source = replay(self._programs[0], self.source, scenario, is_target=False, narrate=narrate)
        if source.outcome in ("undefined", "limit") and not narrate:
            return source, source
        return source, replay(self._programs[1], self.target, scenario, is_target=True, narrate=narrate)

    def confirm(self, scenario: Scenario) -> Proof:
        """A counterexample if the runs differ and nothing may excuse that; otherwise "unknown", with the reason."""
        source, target = self.runs(scenario, narrate=True)
        if target.machine.nondeterminism and not difference(source, target):
            scenario = replace(scenario, undef_is_ones=True)
            source, target = self.runs(scenario, narrate=True)
        if not difference(source, target):
            undef = "; undef may be why" if source.machine.nondeterminism or target.machine.nondeterminism else ""
            return Proof("unknown", f"the solver found a difference that the interpreter does not confirm{undef}")
        if excuse := possible_excuse(source, target):
            return Proof("unknown", f"the runs differ, but {excuse}")
        found = _describe(scenario, source, target, self.vscale)
        return Proof("counterexample", found.difference, counterexample=found)


def is_miscompiled(source: Run, target: Run) -> bool:
    """Whether the runs differ. It counts only if the source made no choice, as another choice might have matched."""
    return not source.machine.deciding_choices and bool(difference(source, target))


def _describe(scenario: Scenario, source: Run, target: Run, vscale: int | None) -> Counterexample:
    """Describe two narrated runs that differ."""
    elements = name_as_in_c(scenario, source, target)
    difference = first_difference(source, target)
    pairs = zip(source.function.arguments, scenario.arguments, strict=True)
    inputs = {argument.ref: to_python(argument.type, cells, source.machine) for argument, cells in pairs}
    setting = [f"{name} = {spell(value)}" for name, value in inputs.items()]
    setting += describe_arrays(scenario, source, elements)
    setting += [f"vscale = {vscale}"] if vscale else []
    rows = align(source, target, difference)
    old, new = [row.source for row in rows if row.source], [row.target for row in rows if row.target]
    return Counterexample(inputs, setting, old, new, difference.text, rows)


def possible_excuse(source: Run, target: Run) -> str:
    """Why the target might be right though it differs from this run of the source; empty if it is surely wrong.

    A source that stores through its `readonly` argument has undefined behaviour, which allows anything. irlab
    does not check such a promise, so it asks here whether the run may have broken one.
    """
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
    allowing = (("dead_on_return",) if wrote else ()) + (("sret", "byref") if target.outcome == "undefined" else ())
    if source.outcome == "halted":
        last = source.machine.events[-1].instruction
        yield from {"willreturn"}.intersection(function.attributes)
        if last.call and "willreturn" in last.call_attributes():  # so it threw
            yield from {"nounwind"}.intersection(function.attributes)
    for argument in function.arguments:
        for attribute in argument.attributes:
            promise = "writeonly" if attribute.startswith("initializes") else attribute
            may_be_broken = promise in (*FORBIDDEN, "returned") and not is_kept(function, promise, argument)
            if may_be_broken or attribute.startswith(allowing):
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
            is_same = (earlier.name, earlier.arguments) == (event.name, event.arguments)
            is_same = is_same and readable(earlier, earlier.memory) == readable(event, event.memory)
            if is_same and (may_differ or earlier.result != event.result):
                return f"the source repeats a call of {event.name}, and irlab does not model that it must do the same"
            if "r" in access["inaccessiblemem"] and "w" in call_access(earlier.instruction)["inaccessiblemem"]:
                break
    return ""
