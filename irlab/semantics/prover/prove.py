"""`irlab.prove`, which chooses among the methods at each vscale, and `trace.check()`, which proves each edit."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from irlab.analysis.values import vscale_bounds
from irlab.errors import IRLabError, ParseError, Unsupported
from irlab.ir import Function, Instruction, is_scalable, verify
from irlab.semantics.interpreter.run import allows_vscale, require_definition
from irlab.semantics.opcodes.globals import reachable_instructions
from irlab.semantics.prover import unchecked
from irlab.semantics.prover.bounded import BoundedCheck
from irlab.semantics.prover.counterexamples import FunctionPair
from irlab.semantics.prover.induction.search import by_induction
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.samples import try_samples
from irlab.semantics.prover.undef_reads import may_read_undef, undef_warnings
from irlab.trace.steps import Recording, Verdict

_QUICK_EFFORT = 3_000_000  # in Z3's units of work; about a second
_VACUOUS = "the source has undefined behaviour on every input, so anything refines it"
_RETYPED = Proof("unsupported", "a change of the function's type")
_NOT_LOCAL = Proof("unknown", "taken alone the function differs, but the pass may rely on callers, callees or globals")


def prove(
    source: Function, target: Function, *, unroll: int = 8, vscales: Sequence[int] = (1, 2, 4), timeout: float = 10,
    induction: bool = True, invariant: str = "",
) -> Proof:  # fmt: skip
    """Check that `target` refines `source`, in `timeout` seconds.

    Loops are proved by induction, with `invariant` if it is given. Failing that, they are taken up to `unroll` times.
    """
    import z3  # noqa: F401 - before the clock starts

    for function in (source, target):
        require_definition(function)
    if unroll < 0 or not timeout > 0 or min(vscales, default=0) < 1:
        raise IRLabError("`unroll` must be 0 or more, `timeout` above 0, and each of `vscales` 1 or more")
    if invariant and not induction:
        raise IRLabError("an `invariant` needs `induction`")
    if source.type != target.type:
        raise IRLabError(f"{source.ref} is {source.type} but {target.ref} is {target.type}; they must have one type")
    if source.module.layout.text != target.module.layout.text:
        raise IRLabError("the two functions must have one data layout")
    scalable = any(map(_depends_on_vscale, reachable_instructions(source, target)))
    chosen = ([n for n in vscales if allows_vscale(source, n)] or [vscale_bounds(source)[0]]) if scalable else [1]
    deadline, proofs = time.monotonic() + timeout, []
    try:
        unchecked.require_no_new_promises(source, target)
        unchecked.require_same_globals(source, target)
        for vscale in chosen:
            pair = FunctionPair(source, target, vscale if scalable else None)
            proofs.append(_decide(pair, unroll, deadline, invariant) if induction else _bounded(pair, unroll, deadline))
            if proofs[-1].verdict in ("counterexample", "unsupported"):
                return proofs[-1]
    except Unsupported as error:
        return Proof("unsupported", error.construct)
    proof = min(proofs, key=lambda proof: (bool(proof), proof.every_trip))
    if proof:
        proof.bounds = list(dict.fromkeys(bound for each in proofs for bound in each.bounds))
        if scalable:
            proof.bounds.append(f"vscale is {' or '.join(map(str, chosen))}")
        proof.assumes_no_undef = may_read_undef(source, target)
        proof.is_vacuous = all(each.is_vacuous for each in proofs)
        proof.warnings += [_VACUOUS] if proof.is_vacuous else undef_warnings(source, target)
    return proof


def _depends_on_vscale(instruction: Instruction) -> bool:
    types = [instruction.element_type, instruction.type, *(operand.type for operand in instruction.operands)]
    return instruction.intrinsic == "vscale" or any(type and is_scalable(type) for type in types)


def _decide(pair: FunctionPair, unroll: int, deadline: float, invariant: str) -> Proof:
    """Induction gets most of the time. The other methods may still prove a short loop, or find a smaller input."""
    is_arithmetic = not any(i.call or i.opcode in ("load", "store") for i in reachable_instructions(pair.source))
    if is_arithmetic and len(pair.source.blocks) == len(pair.target.blocks) == 1 and not invariant:
        return _bounded(pair, unroll, deadline)
    inductive = by_induction(pair, (time.monotonic() + 2 * deadline) / 3, invariant)
    if inductive and not inductive.warnings:
        return inductive
    try:
        proof = _bounded(pair, unroll, deadline)
    except Unsupported as error:
        lines = [] if error.construct in inductive.reason else [f"Block by block, {inductive.reason}."]
        proof = Proof("unsupported", error.construct, explain=lambda: lines)
    if proof.counterexample or (proof.every_trip and not invariant):
        return proof
    proof.unproved = inductive.reason
    return inductive if invariant or inductive.verdict != "unknown" else proof


def _bounded(pair: FunctionPair, unroll: int, deadline: float) -> Proof:
    """Give the solver a short try. If that settles nothing, try samples before giving it the rest of the time."""
    solver = BoundedCheck(pair, unroll, deadline)
    proof = solver.decide(_QUICK_EFFORT)
    if proof.counterexample or proof.every_trip:
        return proof
    objection, tried = try_samples(pair, (time.monotonic() + deadline) / 2 if solver.gave_up else deadline)
    if objection is not None and objection.counterexample:
        return objection
    proof = solver.decide(effort=0) if solver.gave_up else proof
    if not proof or proof.every_trip:
        return proof
    proof.bounds[0] += f"; beyond that, {tried} concrete inputs were tried"
    return proof if objection is None else objection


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
    """`trace.check()`: verify the function after each edit, and prove that it refines the one before."""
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
    if any(proof and proof.assumes_no_undef for proof in proofs.values()):
        lines.append("The proofs assume that no input is undef.")
    lines += [f"Warning at step {n + 1}: {warning}." for n, proof in proofs.items() for warning in proof.warnings]
    bounds = tuple(dict.fromkeys(bound for proof in proofs.values() for bound in proof.bounds))
    return Check("\n".join([*lines, *(f"Bound: {bound}." for bound in bounds)]), not open_reasons, bounds=bounds)
