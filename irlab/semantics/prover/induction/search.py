"""Find an invariant, and prove refinement with it. This is the Houdini algorithm.

Start with every guess. Whenever a step can break one, drop it, and look again at the steps that relied on it.
What is left holds on entry and after each step, so it holds in every iteration.
"""

import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from typing import NamedTuple

from irlab.errors import IRLabError, Unsupported
from irlab.ir import Instruction, IntType, to_signed
from irlab.semantics.opcodes.globals import named_globals
from irlab.semantics.prover.bounded import assumptions
from irlab.semantics.prover.counterexamples import FunctionPair
from irlab.semantics.prover.induction.claims import NAME
from irlab.semantics.prover.induction.guesses import MATCH, Scope, matches, plain_relations, relations
from irlab.semantics.prover.induction.late import late_counterexample
from irlab.semantics.prover.induction.premise import GLANCE, Premise
from irlab.semantics.prover.induction.slots import without_slots
from irlab.semantics.prover.induction.steps import Cut, Step, choose_cuts
from irlab.semantics.prover.inputs import Inputs
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.solver import Undecided, interrupts_kept, within_budget
from irlab.semantics.terms import FALSE, TRUE, Term, all_of

Scopes = dict[Cut, tuple[Scope, Scope]]
Guesses = dict[Cut, Iterable[str]]


class Failure(NamedTuple):
    """A state from which a step goes wrong. No run need reach that state."""

    step: Step
    state: Callable[[Term], int]
    claim: str = ""  # the one that it breaks; empty if it breaks refinement


class Induction:
    """One attempt. A learner's `given` claims must hold. Elsewhere it tries `matches`, and the `guesses`."""

    def __init__(self, pair: FunctionPair, scopes: Scopes, given: dict[Cut, str], guesses: Guesses, deadline: float):
        self.pair, self.scopes, self.cuts, self.given, self.deadline = pair, scopes, list(scopes), given, deadline
        self.guesses, self._premises = guesses, cache(self._premise)
        self.claims: dict[Cut | None, list[str]] = {None: [], self.cuts[0]: []}  # None is the end of the function
        for cut in self.cuts[1:]:
            more = [given[cut]] if cut in given else guesses.get(cut, [])
            claims = dict.fromkeys([*matches(*scopes[cut]), *more])
            self.claims[cut] = sorted(claims, key=lambda claim: " is %" in claim or "bits(" in claim)
        self.steps: list[Step] = []  # from each cut that is reached
        self.lost: list[Failure] = []  # why each dropped claim was dropped
        self.failure = self._weaken() or self._check_refinement()

    def premise(self, step: Step, claims: list[str] | None = None) -> Premise:
        return self._premises(step, *(self.claims[step.start] if claims is None else claims))

    def _premise(self, step: Step, *claims: str) -> Premise:
        premise = Premise(facts := all_of(map(step.before, claims)) & step.taken, self.deadline)
        # Memory is hard to compare unless equal addresses are one term, so show first which indices are equal.
        old, new = ({premise.simplified(i): i for i in side.indices} for side in (step.source, step.target))
        pairs = product((old[a] for a in old if a not in new), (new[b] for b in new if b not in old))
        equal = (a.eq(b) for a, b in pairs if a.op in ("sext", "zext") and b.op != a.op and a.width == b.width)
        proved = all_of(filter(premise.follows, equal))
        return premise if proved is TRUE else Premise(facts & proved, self.deadline)

    def _step(self, start: Cut, end: Cut | None) -> Step:
        source, target = self.pair.source, self.pair.target
        inputs = Inputs(source, self.pair.vscale or 1, is_loose=True)
        for name in named_globals(source, target) if self.given else ():  # a given claim may compare their numbers
            inputs.global_object(name, source.module if name in source.module.globals else target.module)
        return Step(self.cuts, start, end, inputs, self.deadline)

    def _steps_from(self, start: Cut) -> list[Step]:
        last = self._step(start, None)
        return [*(self._step(start, end) for end in self.cuts if end.source in last.source.arrivals), last]

    def _weaken(self) -> Failure | None:
        self.steps = self._steps_from(self.cuts[0])
        pending, reached = list(self.steps), set[Cut]()
        while pending:
            step = pending.pop(0)
            if not (end := step.end) or (end not in reached and self.premise(step).follows(FALSE, GLANCE)):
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

    def needed(self) -> dict[Cut | None, list[str]]:
        """After a proof: the claims that it rests on. Each is the last of the shortest list that is enough."""
        needed = {cut: [self.given[cut]] if cut and cut in self.given else [] for cut in self.claims}
        pending = list(self.steps)
        while pending:
            if time.monotonic() > self.deadline:
                return self.claims
            step = pending.pop()
            own, goal = needed[step.start], step.refines & all_of(map(step.after, needed[step.end]))
            spare = [claim for claim in self.claims[step.start] if claim not in own]
            while spare and not self.premise(step, own).follows(goal):
                sizes = range(1, len(spare))
                last = bisect_left(sizes, True, key=lambda n: self.premise(step, own + spare[:n]).follows(goal))
                own.append(spare[last])
                spare = spare[:last]
                pending += [other for other in self.steps if other.end == step.start and other not in pending]
        return needed


class Unchanged(Induction):
    """A quick attempt. It guesses that two values agree only if they have one name, or are computed in one way."""

    def _kept(self, step: Step, premise: Premise, claims: list[str]) -> list[str]:
        def is_likely(claim: str) -> bool:
            if not (match := MATCH.fullmatch(claim)):
                return "defined(" not in claim or bool(self.guesses)
            is_namesake = match[1] + "'" == match[2] and not match[1][1].isdigit()
            return is_namesake or premise.simplified(step.after(f"bits({match[1]}) == bits({match[2]})")) is TRUE

        return super()._kept(step, premise, [*filter(is_likely, claims)])


@interrupts_kept()
def by_induction(pair: FunctionPair, deadline: float, invariant: str = "", hints: Sequence[str] = ()) -> Proof:
    """A proof for every iteration, a late counterexample, or an "unknown". `hints` are more guesses."""
    cuts, whole, pair = [], pair, FunctionPair(*without_slots(pair.source, pair.target), pair.vscale)
    try:
        cuts = choose_cuts(pair.source, pair.target)
        scopes = {cut: (Scope(cut.source, ""), Scope(cut.target, "'")) for cut in cuts}
        given = _placed(" ".join(invariant.split()), scopes) if invariant else {}
        guesses: Guesses = {cut: relations(*scopes[cut], hints) for cut in cuts[1:]}
        plain: Guesses = {cut: plain_relations(*scopes[cut], hints) for cut in cuts[1:]}
        attempts = [(Unchanged, plain)] if hints else [(Unchanged, {}), (Unchanged, plain), (Induction, {})]
        for attempt, more in (*(attempts if guesses and not given else ()), (Induction, guesses)):
            with within_budget(deadline):
                if not (induction := attempt(pair, scopes, given, more, deadline)).failure:
                    break
        proof = _refused(induction, induction.failure) if induction.failure else _proved(induction)
    except Unsupported as error:
        proof = Proof("unknown", f"induction cannot follow {error.construct}")
    except Undecided:
        proof = Proof("unknown", "induction was too hard for the solver")
    for _, _, loop, partner in cuts if not proof else ():
        with suppress(Unsupported, Undecided):
            if loop and partner and not loop.parent and pair.source is whole.source and pair.target is whole.target:
                return late_counterexample(pair, loop, partner, deadline)
    return proof


def _placed(invariant: str, scopes: Scopes) -> dict[Cut, str]:
    """A learner's invariant, at every loop that has its values."""
    names = {cut: [*a.names.values(), *b.names.values()] for cut, (a, b) in scopes.items() if cut.loop}
    if not (cuts := [cut for cut in names if set(NAME.findall(invariant)) <= set(names[cut])]):
        there = "; ".join(f"{cut.source.ref} has {', '.join(names[cut])}" for cut in names) or "there is no loop"
        raise IRLabError(f"no loop has all the values in `{invariant}`: {there}")
    return dict.fromkeys(cuts, invariant)


def _proved(induction: Induction) -> Proof:
    proof = Proof("holds", bounds=[*assumptions(induction.pair, *induction.steps)], every_trip=True)
    if all(induction.premise(step).follows(FALSE, GLANCE) for step in reversed(induction.steps) if not step.end):
        proof.warnings.append("the source never returns: on every input it has undefined behaviour or does not end")
    if len(induction.cuts) > 1:
        seconds = induction.deadline - time.monotonic()
        proof.by_induction, proof.explain = True, cache(lambda: [*_argument(induction, seconds)])
    return proof


def _argument(induction: Induction, seconds: float) -> Iterator[str]:
    induction.deadline, primes = time.monotonic() + seconds, ""
    induction._premises.cache_clear()  # each has the old deadline
    for cut, claims in induction.needed().items():
        if not (cut and cut.loop):
            continue
        text = " and ".join(sorted(claims, key=induction.claims[cut].index)) or "True"
        primes = " A name with ' is the target's." if "'" in text else primes
        yield f"Invariant at {cut.source.ref}: `{text}`."
        phis = [phi for scope in induction.scopes[cut] for phi in _recurrences(scope) if phi[0] in NAME.findall(text)]
        first, later = (", ".join(f"`{phi[0]} = {phi[side]}`" for phi in phis) or "the same values" for side in (1, 2))
        yield f"Base case: it holds on entry, with {first}."
        yield f"Step: if it holds, then after one more iteration it holds with {later}."
    yield f"So the target's result, memory and calls are ones that the source allows.{primes}"


def _recurrences(scope: Scope) -> Iterator[tuple[str, ...]]:
    """Each phi of the cut's own loop: its name, and what it takes on entry and from the latches."""
    for phi, loop in scope.phis.items():
        if scope.block in loop and not any(scope.block in inner for inner in loop.children):
            ways = (" or ".join(phi.value_from(block).ref for block in way) for way in (loop.entries, loop.latches))
            yield scope.names[phi], *(NAME.sub(rf"\g<0>{scope.mark}", way) for way in ways)


def _refused(induction: Induction, failure: Failure) -> Proof:
    step, state, claim = failure
    reason = f"`{claim}` can be false" if claim else f"`{_culprit(induction, failure)}` in the target is unproved"
    if not induction.given:
        return Proof("unknown", reason)
    lines = []
    for title, cut, moment in (("From", step.start, step.first), ("To", step.end if claim else None, step.last)):
        if cut:
            names = [a.ref for a in induction.pair.source.arguments] + NAME.findall(induction.given.get(cut, ""))
            names += [name for scope in induction.scopes[cut] for name in scope.unknowns]
            lanes = {n: v[1][0] for n in names if (v := moment.values.get(n)) and isinstance(v[0].type, IntType)}
            values = (f"{n} = {'poison' if state(p) else to_signed(state(b), b.width)}" for n, (b, p) in lanes.items())
            lines.append(f"{title} {cut.source.ref}, with {', '.join(values) or 'any values'}.")
    if step.start.loop:
        lines.append("The invariant allows the state that this starts from, though perhaps no run reaches it.")
    part = "the invariant is too weak" if not claim else f"the {'step' if step.goes_round else 'base case'} fails"
    return Proof("unknown", f"{part}: {reason}", explain=lambda: lines)


def _culprit(induction: Induction, failure: Failure) -> Instruction:
    """The first instruction of the target that goes wrong. If two namesakes differ already, it is where they parted."""
    parted = [lost for lost in induction.lost if re.fullmatch(r"(\S+) == \1'", lost.claim)]
    for step, state, _ in (*parted, failure):
        old = {i.name: lanes for i, reached, lanes, _ in step.source.executed if i.name and state(reached)}
        ran = [(i, lanes, undefined) for i, reached, lanes, undefined in step.target.executed if state(reached)]
        for i, lanes, undefined in ran:
            pairs = [(a, b) for a, b in zip(old.get(i.name, []), lanes, strict=False) if a.bits.width == b.bits.width]
            if state(undefined) or not all(state(a.is_refined_by(b, a.bits.eq(b.bits))) for a, b in pairs):
                return i
    texts = set(map(str, induction.pair.source.instructions()))
    return next((i for i in induction.pair.target.instructions() if str(i) not in texts), step.start.target.terminator)
