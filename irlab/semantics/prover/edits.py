"""`trace.check()`: verify the function after each edit, and prove that it refines the one before."""

from collections import Counter
from dataclasses import dataclass

from irlab.errors import ParseError
from irlab.ir import Function
from irlab.ir.verifier import verify
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.prove import prove
from irlab.trace.steps import Recording, Verdict

_RETYPED = Proof("unsupported", "a change of the function's type")
_NOT_LOCAL = Proof("unknown", "taken alone the function differs, but the pass may rely on callers, callees or globals")


@dataclass(repr=False)
class Check:
    """True only if every edit is proved."""

    headline: str
    proved: bool
    first_bad: int | None = None  # the index of the step
    proof: Proof | None = None  # that step's counterexample, unless it left invalid IR
    bounds: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.proved

    def __repr__(self) -> str:
        return f"{self.headline}\n{self.proof}" if self.proof is not None else self.headline


def check_edits(recording: Recording, unroll: int, timeout: float, induction: bool, only: int | None = None) -> Check:
    last_valid: dict[str, Function] = {}
    proofs: dict[int, Proof] = {}
    recording.verdicts.clear()
    for index, step in enumerate(recording.steps):
        if step.listing:  # LLVM printed the module anew
            last_valid.pop(step.function, None)
        if not step.changes or only not in (None, index):
            continue
        before = last_valid.get(step.function) or recording.rebuild(step.given or recording.listing_at(index - 1))
        try:
            after = recording.function_at(index)
            fault = next((violation.message for violation in verify(after).violations), "")
        except ParseError as error:  # such as a use of an instruction that is in no block
            fault = error.reason
        last_valid[step.function] = before if fault else after
        if fault:
            recording.verdicts[index] = Verdict("wrong", f"The IR is not valid: {fault}")
            continue
        is_retyped = before.type != after.type
        proof = _RETYPED if is_retyped else prove(before, after, unroll=unroll, timeout=timeout, induction=induction)
        proofs[index] = proof = _NOT_LOCAL if proof.counterexample and not step.is_local else proof
        text = " ".join([proof.headline, *proof.caveats])
        recording.verdicts[index] = Verdict("holds" if proof else "wrong" if proof.counterexample else "unknown", text)
    return _summary(recording, proofs)


def _summary(recording: Recording, proofs: dict[int, Proof]) -> Check:
    verdicts = recording.verdicts
    bad = next((index for index, verdict in verdicts.items() if verdict.status == "wrong"), None)
    if bad is not None:
        headline = f"Step {bad + 1} is the first wrong edit. {recording.steps[bad]}"
        return Check(headline if bad in proofs else f"{headline} {verdicts[bad].text}", False, bad, proofs.get(bad))
    open_reasons = Counter(verdict.text for verdict in verdicts.values() if verdict.status == "unknown")
    lines = [f"Proved {len(verdicts) - open_reasons.total()} of {len(verdicts)} edits; none is shown wrong."]
    lines += [f"{count} not proved. {reason}" for reason, count in open_reasons.items()]
    if any(proof.by_induction for proof in proofs.values()):
        lines.append(f"{sum(proof.every_trip for proof in proofs.values())} proved for every iteration.")
    bounded = {index: proof.unproved for index, proof in proofs.items() if proof and proof.unproved}
    lines += [f"Step {index + 1} is proved only up to a bound: {reason}." for index, reason in bounded.items()]
    lines += ["The proofs assume that no input is undef."] * any(p and p.assumes_no_undef for p in proofs.values())
    lines += [f"Warning at step {n + 1}: {warning}." for n, proof in proofs.items() for warning in proof.warnings]
    bounds = tuple(dict.fromkeys(bound for proof in proofs.values() for bound in proof.bounds))
    return Check("\n".join([*lines, *(f"Bound: {bound}." for bound in bounds)]), not open_reasons, bounds=bounds)
