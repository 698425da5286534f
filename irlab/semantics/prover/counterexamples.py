"""From a suspect input to a verdict. A counterexample is reported only once the interpreter has reproduced it.

So a mistake in the solver's formula may lose a counterexample, but cannot by itself invent one.
"""

from dataclasses import replace

from irlab.ir.function import Function
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.interpreter.narrator import Moment, Narrator
from irlab.semantics.interpreter.python_values import spell, to_python
from irlab.semantics.interpreter.run import Run
from irlab.semantics.interpreter.state import Object
from irlab.semantics.prover import unchecked
from irlab.semantics.prover.comparison import difference, first_difference, is_pure
from irlab.semantics.prover.proof import Counterexample, Proof
from irlab.semantics.prover.scenario import Scenario, replay

_MOMENTS_SHOWN, _BYTES_SHOWN = 14, 16


class FunctionPair:
    """The source and the target at one vscale, which is None if neither depends on it."""

    def __init__(self, source: Function, target: Function, vscale: int | None) -> None:
        self.source, self.target, self.vscale = source, target, vscale
        self._programs = [Program(function.module, vscale or 1) for function in (source, target)]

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
        if excuse := unchecked.possible_excuse(source):
            return Proof("unknown", f"the runs differ, but {excuse}")
        found = _describe(scenario, source, target, self.vscale)
        return Proof("counterexample", found.difference, counterexample=found)


def is_miscompiled(source: Run, target: Run) -> bool:
    """Whether the runs differ. It counts only if the source made no choice, as another choice might have matched."""
    return not source.machine.nondeterminism and bool(difference(source, target))


def _describe(scenario: Scenario, source: Run, target: Run, vscale: int | None) -> Counterexample:
    """Describe two narrated runs that differ."""
    difference, event = first_difference(source, target)
    pairs = zip(source.function.arguments, scenario.arguments, strict=True)
    inputs = {argument.ref: to_python(argument.type, cells, source.machine) for argument, cells in pairs}
    setting = [f"{name} = {spell(value)}" for name, value in inputs.items()]
    for number, object in scenario.objects.items():
        offsets = sorted(offset for owner, offset in scenario.consulted if owner == number)
        if object.size and (offsets or object.name[0] != "@"):
            setting.append(_describe_object(object, offsets))
    setting += [f"vscale = {vscale}"] if vscale else []
    return Counterexample(inputs, setting, _moments(source, event), _moments(target, event), difference)


def _describe_object(object: Object, consulted: list[int]) -> str:
    """All of a small object; of a large one, the bytes that the runs needed."""
    offsets = list(range(object.size)) if object.size <= _BYTES_SHOWN else consulted
    words = []
    for offset in offsets[: 2 * _BYTES_SHOWN]:
        if offset and offset - 1 not in offsets:
            words.append(f"… [{offset}]")
        bits, poison, _ = object[offset]
        words.append("pp" if poison else f"{bits:02x}")
    words += ["…"] * (object.size - 1 not in offsets[: 2 * _BYTES_SHOWN])
    size = f"{object.size} {'read-only ' * object.read_only}byte{'s' * (object.size != 1)}"
    return f"{object.name} is {size} at address {object.base}" + f": {' '.join(words)}" * bool(offsets)


def _moments(run: Run, event: int | None) -> list[Moment]:
    """The last instructions of a run, up to the `event` at which the runs differ, or else to its end."""
    narrator = run.machine.watcher
    assert isinstance(narrator, Narrator)
    counts = zip(narrator.event_moments, run.machine.events, strict=False)
    ends = [count for count, seen in counts if not is_pure(seen.instruction)]
    if event is not None and event < len(ends):
        moments = narrator.moments[: ends[event]]
    elif run.outcome == "undefined":
        moments = [*narrator.moments, Moment(str(run.guilty or "on entry"), f"undefined behaviour: {run.reason}")]
    elif run.outcome == "halted":
        moments = [*narrator.moments, Moment(str(run.machine.events[-1].instruction), "does not return")]
    else:
        moments = narrator.moments
    skipped = len(moments) - _MOMENTS_SHOWN
    return [Moment(f"; {skipped} earlier instructions", ""), *moments[skipped:]] if skipped > 1 else moments
