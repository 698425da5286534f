"""`irlab.prove`: ask the solver for an input that tells the functions apart, then have the interpreter confirm it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from irlab.analysis.values import vscale_bounds
from irlab.errors import IRLabError, Unsupported
from irlab.ir.function import Function
from irlab.ir.layout import is_scalable
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.interpreter.run import MAX_VSCALE, Run, require_definition
from irlab.semantics.prover import assumptions, doubts, sampling
from irlab.semantics.prover.budget import MAX_SAMPLING_SECONDS, Undecided, within_budget
from irlab.semantics.prover.comparison import difference
from irlab.semantics.prover.interrupts import interrupts_kept
from irlab.semantics.prover.model import Model
from irlab.semantics.prover.proof import Proof, counterexample
from irlab.semantics.prover.reach import reachable
from irlab.semantics.prover.refinement import Refinement
from irlab.semantics.prover.scenario import Scenario, replay
from irlab.semantics.prover.solver import Search
from irlab.semantics.prover.symbolic_world import Side
from irlab.semantics.terms import FALSE, TRUE, Term, all_of, any_of, subterms

_QUICK_EFFORT = 3_000_000  # in Z3's units of work; about a second
_UNLIMITED_EFFORT = 0
_GAVE_UP = "the solver ran out of time or memory; a longer `timeout` or narrower types may help"


def prove(
    source: Function, target: Function, *, unroll: int = 8, vscales: Sequence[int] = (1, 2, 4), timeout: float = 10
) -> Proof:
    """Check that `target` refines `source`, with loops taken up to `unroll` times, in `timeout` seconds."""
    for function in (source, target):
        require_definition(function)
    if unroll < 0 or not timeout > 0 or min(vscales, default=0) < 1:
        raise IRLabError("`unroll` must be 0 or more, `timeout` above 0, and each of `vscales` 1 or more")
    if source.type != target.type:
        raise IRLabError(f"{source.ref} is {source.type} but {target.ref} is {target.type}; they must have one type")
    if source.module.layout.text != target.module.layout.text:
        raise IRLabError("the two functions must have one data layout")
    scalable = any(map(_depends_on_vscale, reachable(source) + reachable(target)))
    chosen = _allowed_vscales(source, vscales) if scalable else [1]
    deadline, proofs = time.monotonic() + timeout, []
    try:
        assumptions.require_no_new_promises(source, target)
        assumptions.require_same_globals(source, target)
        for vscale in chosen:
            proofs.append(_Attempt(source, target, vscale if scalable else None, unroll, deadline).decide())
            if proofs[-1].counterexample:
                return proofs[-1]
    except Unsupported as error:
        return Proof("unsupported", error.construct)
    proof = next((proof for proof in proofs if not proof), proofs[0])
    if proof:
        proof.bounds = list(dict.fromkeys(bound for each in proofs for bound in each.bounds))
        if scalable:
            proof.bounds.append(f"vscale is {' or '.join(map(str, chosen))}")
    return proof


def _allowed_vscales(function: Function, wanted: Sequence[int]) -> list[int]:
    least, most = vscale_bounds(function)
    return [vscale for vscale in wanted if least <= vscale <= (most or MAX_VSCALE)] or [least]


def _depends_on_vscale(function: Function) -> bool:
    for instruction in function.instructions():
        types = [instruction.element_type, instruction.type, *(operand.type for operand in instruction.operands)]
        if instruction.intrinsic == "vscale" or any(type and is_scalable(type) for type in types):
            return True
    return False


class _Attempt:
    """The question at one vscale."""

    def __init__(self, source: Function, target: Function, vscale: int | None, unroll: int, deadline: float) -> None:
        self.source, self.target, self.vscale, self.unroll, self.deadline = source, target, vscale, unroll, deadline
        self._programs = [Program(function.module, vscale or 1) for function in (source, target)]
        self._effort, self._has_loops, self._samples_tried = 0, True, 0

    def decide(self) -> Proof:
        """The solver gets a short try first. If that settles nothing, samples may do so sooner than it would."""
        proof = self._ask_solver(_QUICK_EFFORT)
        if proof is None and not (self._sampled is not None and self._sampled.counterexample):
            proof = self._ask_solver(_UNLIMITED_EFFORT)
        if proof is None:
            proof = Proof("unknown", _GAVE_UP)
        if proof.counterexample or (proof and not self._has_loops):
            return proof
        # Any objection beats a bounded "holds", but only a counterexample beats the solver's own "unknown".
        if self._sampled is not None and (proof or self._sampled.counterexample):
            return self._sampled
        if proof and self._samples_tried < sampling.SAMPLES:
            proof.bounds.append(f"only {self._samples_tried} of the concrete inputs were tried, as they run so long")
        return proof

    @interrupts_kept()
    def _ask_solver(self, effort: int) -> Proof | None:
        self._effort = effort
        try:
            refinement = self._refinement("target")
            self._has_loops = (refinement.source.cut_off | refinement.target.cut_off) is not FALSE
            proof = self._solve(refinement)
            if proof.verdict == "unknown" and refinement.target.undefs:
                return self._solve(self._refinement("pessimistic target")) or proof
        except Undecided:
            return None
        return proof

    def _refinement(self, side: Side) -> Refinement:
        with within_budget(self.deadline):
            return Refinement(self.source, self.target, self.vscale or 1, self.unroll, self.deadline, side)

    @cached_property
    def _sampled(self) -> Proof | None:
        """What concrete runs have against the target, if anything."""
        start, objection = time.monotonic(), None
        for scenario in sampling.scenarios(self.source, self.target, self.vscale or 1):
            if time.monotonic() > start + MAX_SAMPLING_SECONDS:
                break
            self._samples_tried += 1
            source, target = self._runs(scenario)
            if self._fails(source, target):
                objection = self._refute(sampling.shrink(scenario, self.source, lambda s: self._fails(*self._runs(s))))
                break
            if target.outcome == "limit" and 100 * source.machine.steps < target.machine.steps:
                objection = Proof("unknown", f"{source.title} ends at once, but the target may never end")
        self.deadline += time.monotonic() - start  # the timeout is the solver's
        return objection

    def _runs(self, scenario: Scenario, narrate: bool = False) -> tuple[Run, Run]:
        source = replay(self._programs[0], self.source, scenario, is_target=False, narrate=narrate)
        if source.outcome in ("undefined", "limit") and not narrate:
            return source, source
        return source, replay(self._programs[1], self.target, scenario, is_target=True, narrate=narrate)

    @staticmethod
    def _fails(source: Run, target: Run) -> bool:
        """A source that made a choice might have matched with another."""
        return not source.machine.liberties and bool(difference(source, target))

    def _find(self, formula: Term, for_all: Sequence[Term] = ()) -> Search | None:
        if formula is FALSE:
            return None
        search = Search(formula, self.deadline, for_all)
        return search if search.succeeds(effort=self._effort) else None

    def _solve(self, refinement: Refinement) -> Proof:
        source, target = refinement.source, refinement.target
        if self._find(refinement.source_is_fine & (source.escapes | target.escapes)):
            raise Unsupported("an alloca whose address leaves the function")
        mentioned = set(subterms([refinement.violated]))
        # The target is wrong only if it differs whatever the source picks for its freezes and undefs.
        choices = [term for term in (*(choice for _, choice in source.freezes), *source.undefs) if term in mentioned]
        if choices and self._suffices(refinement, self._imitation(refinement, choices)):
            search = None
        elif choices and refinement.inputs.depends_on(choices):
            return Proof("unknown", "the source's freeze or undef meets memory or calls, where irlab cannot follow it")
        else:
            search = self._find(refinement.violated, choices)
            if choices and not search and refinement.may_hide_difference(choices):
                # Another strategy, for a freeze that has moved: pick a value that the target stores.
                values = (value for value in target.stored if set(choices).isdisjoint(subterms([value])))
                picks = (all_of(c.eq(value) for c in choices if c.width == value.width) for value in values)
                if not any(self._suffices(refinement, pick) for pick in picks if pick is not TRUE):
                    return Proof("unknown", "irlab cannot follow the source's freeze or undef into a store or a loop")
        if search:
            return self._refute(self._smallest_scenario(refinement, search))
        if any(undef in mentioned for undef in target.undefs):
            return Proof("unknown", "the target uses undef, which may differ at each use; irlab does not model that")
        return self._holds(refinement)

    def _suffices(self, refinement: Refinement, strategy: Term) -> bool:
        """Whether the source matches the target by choosing so, and not just by running a loop past the bound."""
        source, target = refinement.source, refinement.target
        deciding = set(subterms([source.cut_off]))
        uncopied = source.freezes[len(target.freezes) :]
        stalls = any_of(happens for happens, choice in uncopied if choice in deciding) & source.cut_off
        stalls &= refinement.possible & ~source.undefined & ~target.cut_off
        return not self._find((refinement.violated | stalls) & strategy)

    def _smallest_scenario(self, refinement: Refinement, search: Search) -> Scenario:
        return Model(refinement, search.smallest(refinement.inputs.unknowns)).scenario(self.source)

    @staticmethod
    def _imitation(refinement: Refinement, choices: list[Term]) -> Term:
        """One strategy for the source: freeze as the target does, and else pick zero. If it suffices, all is well."""
        pairs = zip(refinement.source.freezes, refinement.target.freezes, strict=False)
        copied = {old: new for (_, old), (_, new) in pairs if old.width == new.width}
        return all_of(choice.eq(copied.get(choice, 0)) for choice in choices)

    def _refute(self, scenario: Scenario) -> Proof:
        source, target = self._runs(scenario, narrate=True)
        if target.machine.liberties and not difference(source, target):
            scenario = replace(scenario, undef_is_ones=True)
            source, target = self._runs(scenario, narrate=True)
        if not difference(source, target):
            undef = "; undef may be why" if source.machine.liberties or target.machine.liberties else ""
            return Proof("unknown", f"the solver found a difference that the interpreter does not confirm{undef}")
        if doubt := doubts.doubt(source):
            return Proof("unknown", f"the runs differ, but {doubt}")
        found = counterexample(scenario, source, target, self.vscale)
        return Proof("counterexample", found.difference, counterexample=found)

    def _holds(self, refinement: Refinement) -> Proof:
        source, target = refinement.source, refinement.target
        proof = Proof("holds")
        loops = f"each loop goes round at most {self.unroll} times"
        is_bounded = bool(self._find(refinement.possible & ~source.undefined & (source.cut_off | target.cut_off)))
        if not self._find(refinement.source_is_fine & ~target.cut_off):
            if is_bounded:
                return Proof("unknown", f"there is no input on which {loops}; raise `unroll`")
            proof.warnings.append("the source has undefined behaviour on every input, so anything refines it")
        if is_bounded:
            if search := self._find(refinement.source_is_fine & target.cut_off):
                scenario = self._smallest_scenario(refinement, search)
                runs = self._runs(scenario)
                if self._fails(*runs):
                    return self._refute(scenario)
                if runs[1].outcome == "limit":
                    return Proof("unknown", f"{runs[0].title} ends, but the target may never end")
            proof.bounds.append(f"{loops}; beyond that, {sampling.SAMPLES} concrete inputs were tried")
        if any("noalias" in argument.attributes for argument in self.source.arguments):
            proof.bounds.append("each noalias argument points into an object of its own")
        if kind := doubts.alias_metadata(self.target):
            proof.bounds.append(f"{kind} and other alias metadata are not checked")
        if any(i.opcode == "invoke" for f in reachable(self.source) + reachable(self.target) for i in f.instructions()):
            proof.bounds.append("no call throws")
        if source.has_nan or target.has_nan:
            proof.bounds.append("all NaNs count as one value")
        if source.events and refinement.inputs.sizes.entries:
            proof.bounds.append("no call frees memory")
        return proof
