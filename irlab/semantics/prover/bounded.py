"""Bounded translation validation: unroll each loop, and ask the solver for an input that violates refinement.

If there is one, the interpreter confirms it. If there is none, refinement holds for each input on
which no loop takes its backedge more than `unroll` times, and the proof states that bound.
"""

from collections.abc import Iterator, Sequence

from irlab.errors import Unsupported
from irlab.semantics.interpreter.run import Run
from irlab.semantics.opcodes.globals import reachable_instructions
from irlab.semantics.prover import unchecked
from irlab.semantics.prover.counterexamples import FunctionPair, is_miscompiled
from irlab.semantics.prover.executor import Execution
from irlab.semantics.prover.inputs import Inputs
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.refinement import Refinement
from irlab.semantics.prover.scenario import Model, Scenario
from irlab.semantics.prover.solver import Search, Undecided, interrupts_kept, within_budget
from irlab.semantics.prover.symbolic_world import Side
from irlab.semantics.terms import FALSE, TRUE, Term, all_of, any_of, subterms


class BoundedCheck:
    def __init__(self, pair: FunctionPair, unroll: int, deadline: float) -> None:
        self.pair, self.unroll, self.deadline = pair, unroll, deadline
        self.gave_up = False  # whether `decide` last ran out of time, memory or effort
        self._effort = 0

    @interrupts_kept()
    def decide(self, effort: int) -> Proof:
        """`effort` is in Z3's units, and 0 is no limit."""
        self._effort, self.gave_up = effort, False
        try:
            refinement = self._refinement("target")
            proof = self._solve(refinement)
            if proof.verdict == "unknown" and refinement.target.undefs:
                return self._solve(self._refinement("pessimistic target")) or proof
        except Undecided as error:
            self.gave_up, proof = True, Proof("unknown", error.reason)
        return proof

    def _refinement(self, side: Side) -> Refinement:
        with within_budget(self.deadline):
            inputs = Inputs(self.pair.source, self.pair.vscale or 1)
            source = Execution(self.pair.source, inputs, "source", self.unroll, self.deadline)
            return Refinement(source, Execution(self.pair.target, inputs, side, self.unroll, self.deadline))

    def _find(self, formula: Term, for_all: Sequence[Term] = ()) -> Search | None:
        """A search that has found a solution of the formula, or None if there is no solution."""
        if formula is FALSE:
            return None
        search = Search(formula, self.deadline, for_all)
        return search if search.succeeds(effort=self._effort) else None

    def _solve(self, refinement: Refinement) -> Proof:
        """Look for a violation.

        A freeze or undef in the source is a choice, and the target need only match one way of choosing:

            source: %r = freeze i8 poison    target: %r = 7    holds, as the source may pick 7

        So a violation must hold for all of the source's choices. Quantifiers are slow, so a fixed way of
        choosing is tried first.
        """
        source, target = refinement.source, refinement.target
        if self._find(refinement.source_is_defined & (source.escapes | target.escapes)):
            raise Unsupported("an alloca whose address leaves the function")
        mentioned = set(subterms([refinement.violated]))
        choices = [term for term in (*(choice for _, choice in source.freezes), *source.undefs) if term in mentioned]
        if choices and self._matches_with(refinement, _same_choices(refinement, choices)):
            search = None
        elif choices and refinement.inputs.depends_on(choices):
            return Proof("unknown", "the source's freeze or undef meets memory or calls, where irlab cannot follow it")
        else:
            search = self._find(refinement.violated, choices)
            if choices and not search and refinement.may_hide_difference(choices):
                # Another strategy, for a freeze that has moved: pick a value that the target stores.
                values = (value for value in target.stored if set(choices).isdisjoint(subterms([value])))
                picks = (all_of(c.eq(value) for c in choices if c.width == value.width) for value in values)
                if not any(self._matches_with(refinement, pick) for pick in picks if pick is not TRUE):
                    return Proof("unknown", "irlab cannot follow the source's freeze or undef into a store or a loop")
        if search:
            return self.pair.confirm(self._smallest_scenario(refinement, search))
        if any(undef in mentioned for undef in target.undefs):
            return Proof("unknown", "the target uses undef, which may differ at each use; irlab does not model that")
        return self._holds(refinement)

    def _matches_with(self, refinement: Refinement, strategy: Term) -> bool:
        """Whether refinement holds when the source makes its choices as `strategy` says.

        A choice that only sends the source past the loop bound, where nothing is compared, does not count.
        """
        source, target = refinement.source, refinement.target
        deciding = set(subterms([source.past_bound]))
        uncopied = source.freezes[len(target.freezes) :]
        stalls = any_of(happens for happens, choice in uncopied if choice in deciding) & source.past_bound
        stalls &= refinement.precondition & ~source.undefined & ~target.past_bound
        return not self._find((refinement.violated | stalls) & strategy)

    def _smallest_scenario(self, refinement: Refinement, search: Search) -> Scenario:
        return Model(refinement, search.smallest(refinement.inputs.unknowns)).scenario(self.pair.source)

    def _holds(self, refinement: Refinement) -> Proof:
        """No violation exists within the bound. Check that this is not vacuous, and state the proof's limits."""
        source, target = refinement.source, refinement.target
        proof = Proof("holds")
        loops = f"each loop goes round at most {self.unroll} times"
        beyond = self._find(refinement.precondition & ~source.undefined & (source.past_bound | target.past_bound))
        proof.is_vacuous = not self._find(refinement.source_is_defined & ~target.past_bound)
        if beyond:
            if search := self._find(refinement.source_is_defined & target.past_bound):
                scenario = self._smallest_scenario(refinement, search)
                runs = self.pair.runs(scenario)
                if is_miscompiled(*runs):
                    return self.pair.confirm(scenario)
                if runs[1].outcome == "limit":
                    return Proof("unknown", f"{runs[0].title} ends, but the target may never end")
            if proof.is_vacuous:
                advice = _advice_on_loops(*self.pair.runs(self._smallest_scenario(refinement, beyond)))
                return Proof("unknown", f"there is no input on which {loops}; {advice}")
            proof.bounds.insert(0, loops)
        proof.every_trip = not beyond
        proof.bounds += assumptions(self.pair, refinement)
        return proof


def _advice_on_loops(source: Run, target: Run) -> str:
    """More unrolling helps only if both functions end."""
    if source.outcome == "limit":
        return f"{source.title} may never end: it {source.ending}"
    if source.outcome == "undefined":
        return f"in a later iteration {source.title} {source.ending}"
    return f"{source.title} ends, but the target may never end" if target.outcome == "limit" else "raise `unroll`"


def assumptions(pair: FunctionPair, *parts: Refinement) -> Iterator[str]:
    """What a proof of these two functions takes for granted, in words."""
    if any("noalias" in argument.attributes for argument in pair.source.arguments):
        yield "each noalias argument points into an object of its own"
    if kind := unchecked.alias_metadata(pair.target):
        yield f"{kind} and other alias metadata are not checked"
    if any(i.opcode == "invoke" for i in reachable_instructions(pair.source, pair.target)):
        yield "no call throws"
    if any(name.startswith("alloca ") for part in parts for name in part.inputs.globals):
        yield "an alloca's unwritten bytes are not undef"
    instructions = list(pair.target.instructions())
    if any(i.opcode == "alloca" for i in instructions) and any(i.call and i.call.tail == "tail" for i in instructions):
        yield "no `tail` call touches its caller's allocas"
    if any(i.intrinsic == "fmuladd" for i in reachable_instructions(pair.target)):
        yield "llvm.fmuladd always rounds the same operands in the same way"
    if any(part.source.has_nan or part.target.has_nan for part in parts):
        yield "all NaNs that arithmetic makes count as one value"
    if any(part.source.events for part in parts) and any(part.inputs.sizes.entries for part in parts):
        yield "no call frees memory"


def _same_choices(refinement: Refinement, choices: list[Term]) -> Term:
    """A strategy for the source: its nth freeze picks what the target's nth does, and any other choice is zero."""
    pairs = zip(refinement.source.freezes, refinement.target.freezes, strict=False)
    copied = {old: new for (_, old), (_, new) in pairs if old.width == new.width}
    return all_of(choice.eq(copied.get(choice, 0)) for choice in choices)
