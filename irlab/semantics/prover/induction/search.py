"""Find an invariant, and prove refinement with it. This is the Houdini algorithm.

Start with every guess. Whenever a step can break one, drop it, and look again at the steps that relied on it.
What is left holds on entry and after each step, so it holds in every iteration.
"""

import time
from bisect import bisect_left
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from irlab.analysis.loops import Loop
from irlab.errors import Unsupported
from irlab.ir import IntType
from irlab.semantics.opcodes.globals import named_globals
from irlab.semantics.prover.counterexamples import FunctionPair
from irlab.semantics.prover.induction.cuts import Cut
from irlab.semantics.prover.induction.guesses import Scope, matches, relations
from irlab.semantics.prover.induction.premise import Premise
from irlab.semantics.prover.induction.steps import Step
from irlab.semantics.prover.inputs import Inputs
from irlab.semantics.prover.limits import Undecided, within_budget
from irlab.semantics.terms import FALSE, TRUE, Term, all_of

Scopes = dict[Cut, tuple[Scope, Scope]]


class Failure(NamedTuple):
    """A state from which a step goes wrong. No run need reach that state."""

    step: Step
    state: Callable[[Term], int]
    claim: str = ""  # the one that it breaks; empty if it breaks refinement


class Induction:
    """One attempt. A learner's `given` claims must hold. Where there is none, it tries `relations` if it `guesses`."""

    def __init__(self, pair: FunctionPair, scopes: Scopes, given: dict[Cut, str], guesses: bool, deadline: float):
        self.pair, self.scopes, self.cuts, self.given, self.deadline = pair, scopes, list(scopes), given, deadline
        self.claims: dict[Cut | None, list[str]] = {None: [], self.cuts[0]: []}  # None is the end of the function
        for cut in self.cuts[1:]:
            more = [given[cut]] if cut in given else relations(*scopes[cut]) if guesses else []
            claims = dict.fromkeys([*matches(*scopes[cut]), *more])
            self.claims[cut] = sorted(claims, key=lambda claim: " is %" in claim or "bits(" in claim)
        self.steps: list[Step] = []  # from each cut that is reached
        self.lost: list[Failure] = []  # why each dropped claim was dropped
        self.progress: dict[Step, Term] = {}  # in a loop that the target lacks, that a phi only rises or only falls
        self.failure = self._weaken() or self._check_refinement()
        for cut in self.cuts:
            if cut.loop and not cut.partner and not self.failure:
                self._require_end(cut.loop)

    def premise(self, step: Step, claims: list[str] | None = None) -> Premise:
        facts = all_of(map(step.before, self.claims[step.start] if claims is None else claims)) & step.taken
        # Memory is hard to compare unless equal addresses are one term, so show first which indices are equal.
        premise, pairs = Premise(facts, self.deadline), product(step.source.indices, step.target.indices)
        equal = (a.eq(b) for a, b in pairs if a.op in ("sext", "zext") and b.op != a.op and a.width == b.width)
        return Premise(facts & all_of(filter(premise.follows, equal)), self.deadline)

    def _step(self, start: Cut, end: Cut | None) -> Step:
        source, target = self.pair.source, self.pair.target
        inputs = Inputs(source, self.pair.vscale or 1)
        for name in named_globals(source, target) if self.given else ():  # a given claim may compare their numbers
            inputs.global_object(name, source.module if name in source.module.globals else target.module)
        with within_budget(self.deadline):
            return Step(self.cuts, start, end, inputs, self.deadline)

    def _steps_from(self, start: Cut) -> list[Step]:
        last = self._step(start, None)
        return [*(self._step(start, end) for end in self.cuts if end.source in last.source.arrivals), last]

    def _weaken(self) -> Failure | None:
        self.steps = self._steps_from(self.cuts[0])
        pending, reached = list(self.steps), set[Cut]()
        while pending:
            step = pending.pop(0)
            if not (end := step.end) or (end not in reached and self.premise(step).follows(FALSE)):
                continue
            premise, old = self.premise(step), self.claims[end]
            if end in self.given and (state := premise.against(step.after(self.given[end]), smallest=True)):
                return Failure(step, state, self.given[end])
            self.claims[end] = self._kept(step, premise, old)
            self.steps += [] if end in reached else self._steps_from(end)
            if end not in reached or old != self.claims[end]:
                pending += [other for other in self.steps if other.start == end and other not in pending]
            reached.add(end)
        return None

    def _kept(self, step: Step, premise: Premise, claims: list[str]) -> list[str]:
        """The claims that hold after the step. Each state that the solver finds rules out all that are false in it."""
        try:
            while state := premise.against(all_of(map(step.after, claims))):
                self.lost += [Failure(step, state, claim) for claim in claims if not state(step.after(claim))]
                claims = [claim for claim in claims if state(step.after(claim))]
        except Undecided:  # find the claims that are too hard, and do without them
            if time.monotonic() > self.deadline:
                raise
            halves = (claims[: len(claims) // 2], claims[len(claims) // 2 :]) if len(claims) > 1 else ()
            return [claim for half in halves for claim in self._kept(step, premise, half)]
        return claims

    def _check_refinement(self) -> Failure | None:
        states = ((step, self.premise(step).against(step.refines, bool(self.given))) for step in self.steps)
        return next((Failure(step, state) for step, state in states if state), None)

    def _require_end(self, loop: Loop) -> None:
        """A loop that the target lacks must end, or else the source hangs where the target goes on."""
        rounds = {s: self.premise(s) for s in self.steps if s.end and s.end.loop is loop and s.goes_round}
        for phi, order in product(loop.header.phis, ("sgt", "slt", "ugt", "ult")):
            if all(phi in step.source.last.values for step in rounds) and isinstance(phi.type, IntType):
                moves = {
                    s: s.source.last.values[phi][0].bits.compare(order, s.source.first.values[phi][0].bits)
                    for s in rounds
                }
                if all(rounds[step].follows(moves[step]) for step in rounds):
                    self.progress |= moves
                    return
        raise Unsupported(f"the {loop}, which the target lacks, to its end")

    def needed(self) -> dict[Cut | None, list[str]]:
        """After a proof: the claims that it rests on. Each is the last of the shortest list that is enough."""
        needed = {cut: [self.given[cut]] if cut and cut in self.given else [] for cut in self.claims}
        pending = list(self.steps)
        while pending:
            step = pending.pop()
            own = needed[step.start]
            goal = step.refines & self.progress.get(step, TRUE) & all_of(map(step.after, needed[step.end]))
            spare = [claim for claim in self.claims[step.start] if claim not in own]
            while spare and not self.premise(step, own).follows(goal):
                sizes = range(1, len(spare))
                last = bisect_left(sizes, True, key=lambda n: self.premise(step, own + spare[:n]).follows(goal))
                own.append(spare[last])
                spare = spare[:last]
                pending += [other for other in self.steps if other.end == step.start and other not in pending]
        return needed
