"""From a suspect input to a verdict. A counterexample is reported only once the interpreter has reproduced it.

So a mistake in the solver's formula may lose a counterexample, but cannot by itself invent one.
"""

from dataclasses import replace

from irlab.ir import Function
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.interpreter.python_values import spell, to_python
from irlab.semantics.interpreter.run import Run
from irlab.semantics.prover import arrays
from irlab.semantics.prover.alignment import align
from irlab.semantics.prover.comparison import difference, first_difference
from irlab.semantics.prover.excuses import possible_excuse
from irlab.semantics.prover.proof import Counterexample, Proof
from irlab.semantics.prover.scenario import Scenario, replay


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
    elements = arrays.name_as_in_c(scenario, source, target)
    difference = first_difference(source, target)
    pairs = zip(source.function.arguments, scenario.arguments, strict=True)
    inputs = {argument.ref: to_python(argument.type, cells, source.machine) for argument, cells in pairs}
    setting = [f"{name} = {spell(value)}" for name, value in inputs.items()]
    setting += arrays.describe(scenario, source, elements)
    setting += [f"vscale = {vscale}"] if vscale else []
    rows = align(source, target, difference)
    old, new = [row.source for row in rows if row.source], [row.target for row in rows if row.target]
    return Counterexample(inputs, setting, old, new, difference.text, rows)
