"""Try induction, and say how it went in the function's own names."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from irlab.errors import IRLabError, Unsupported
from irlab.ir import Instruction, IntType, to_signed
from irlab.semantics.prover.bounded import assumptions
from irlab.semantics.prover.counterexamples import FunctionPair
from irlab.semantics.prover.induction.claims import NAME
from irlab.semantics.prover.induction.cuts import Cut, choose_cuts
from irlab.semantics.prover.induction.guesses import Scope
from irlab.semantics.prover.induction.late import late_counterexample
from irlab.semantics.prover.induction.search import Failure, Induction, Scopes
from irlab.semantics.prover.limits import Undecided, interrupts_kept
from irlab.semantics.prover.proof import Proof
from irlab.semantics.terms import FALSE

_SECONDS_TO_EXPLAIN = 20


@interrupts_kept()
def by_induction(pair: FunctionPair, deadline: float, invariant: str) -> Proof:
    """A proof for every iteration, a late counterexample, or an "unknown" that says what is unproved."""
    cuts = []
    try:
        if len(cuts := choose_cuts(pair.source, pair.target)) == 1 and not invariant:
            raise Unsupported("a loop in a callee")
        scopes = {cut: (Scope(cut.source, ""), Scope(cut.target, "'")) for cut in cuts}
        given = _placed(" ".join(invariant.split()), scopes) if invariant else {}
        induction = Induction(pair, scopes, given, bool(given), deadline)
        if induction.failure and not given:
            induction = Induction(pair, scopes, given, True, deadline)
        proof = _refused(induction, induction.failure) if induction.failure else _proved(induction)
    except Unsupported as error:
        proof = Proof("unknown", f"induction cannot follow {error.construct}")
    except Undecided:
        proof = Proof("unknown", "induction was too hard for the solver")
    for cut in cuts if not proof else ():
        with suppress(Unsupported, Undecided):
            if cut.loop and not cut.loop.parent and (found := late_counterexample(pair, cut, deadline)) is not None:
                return found
    return proof


def _placed(invariant: str, scopes: Scopes) -> dict[Cut, str]:
    """A learner's invariant, at every loop that has its values."""
    names = {cut: [*a.names.values(), *b.names.values()] for cut, (a, b) in scopes.items() if cut.loop}
    if not (cuts := [cut for cut in names if set(NAME.findall(invariant)) <= set(names[cut])]):
        there = "; ".join(f"{cut.source.ref} has {', '.join(names[cut])}" for cut in names) or "there is no loop"
        raise IRLabError(f"no loop has all the values in `{invariant}`: {there}")
    return dict.fromkeys(cuts, invariant)


def _proved(induction: Induction) -> Proof:
    proof = Proof("holds", bounds=[*assumptions(induction.pair, *induction.steps)], every_trip=True, by_induction=True)
    proof.explain = cache(lambda: [*_argument(induction)])
    if all(induction.premise(step).follows(FALSE) for step in reversed(induction.steps) if not step.end):
        proof.warnings.append("the source never returns: on every input it has undefined behaviour or does not end")
    return proof


def _argument(induction: Induction) -> Iterator[str]:
    induction.deadline, primes = time.monotonic() + _SECONDS_TO_EXPLAIN, ""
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
        if not cut.partner:
            yield "The target lacks this loop. It ends, as one of its phis only rises or only falls."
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
