"""The prover's answer."""

from dataclasses import dataclass, field
from typing import Any, Literal

from irlab.semantics.interpreter.memory import Object
from irlab.semantics.interpreter.narrator import Moment, Narrator
from irlab.semantics.interpreter.python_values import spell, to_python
from irlab.semantics.interpreter.run import Run
from irlab.semantics.prover.comparison import first_difference, is_pure
from irlab.semantics.prover.scenario import Scenario

_MOMENTS_SHOWN, _BYTES_SHOWN = 14, 16


@dataclass(frozen=True, repr=False)
class Counterexample:
    """An input on which the interpreter has seen the two functions part."""

    inputs: dict[str, Any]
    setting: list[str]  # the arguments, memory and vscale, in words
    source: list[Moment]  # the end of each run, up to where they part
    target: list[Moment]
    difference: str

    def __repr__(self) -> str:
        lines = [f"  {line}" for line in self.setting]
        for title, moments in (("source", self.source), ("target", self.target)):
            lines += [f"{title}:", *(f"  {text}" + f"   ; {outcome}" * bool(outcome) for text, outcome in moments)]
        return "\n".join(lines)


@dataclass(repr=False)
class Proof:
    """True only if the verdict is "holds"."""

    verdict: Literal["holds", "counterexample", "unknown", "unsupported"]
    reason: str = ""
    bounds: list[str] = field(default_factory=list)  # what a "holds" is limited to
    warnings: list[str] = field(default_factory=list)
    counterexample: Counterexample | None = None

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    @property
    def headline(self) -> str:
        if self:
            return "Holds: the target refines the source" + (", within bounds." if self.bounds else " on every input.")
        return f"{self.verdict.capitalize()}: {self.reason}."

    def __repr__(self) -> str:
        lines = [self.headline, *(f"  Bound: {bound}." for bound in self.bounds)]
        lines += [f"  Warning: {warning}." for warning in self.warnings]
        return "\n".join([*lines, str(self.counterexample)] if self.counterexample else lines)


def counterexample(scenario: Scenario, source: Run, target: Run, vscale: int | None) -> Counterexample:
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
