"""`irlab.prove`: check the arguments, then try the solver and concrete inputs at each vscale."""

import time
from collections.abc import Mapping, Sequence
from functools import cached_property

from irlab.analysis.values import vscale_bounds
from irlab.errors import IRLabError, Unsupported
from irlab.ir import Function, Instruction
from irlab.ir.layout import is_scalable
from irlab.semantics.interpreter.run import allows_vscale, require_definition
from irlab.semantics.opcodes.globals import reachable_instructions
from irlab.semantics.prover import sampling, unchecked
from irlab.semantics.prover.bounded import BoundedCheck
from irlab.semantics.prover.counterexamples import FunctionPair
from irlab.semantics.prover.induction.report import by_induction
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.undef_reads import may_read_undef, undef_warnings

_QUICK_EFFORT = 3_000_000  # in Z3's units of work; about a second
_UNLIMITED_EFFORT = 0
_VACUOUS = "the source has undefined behaviour on every input, so anything refines it"


def prove(
    source: Function, target: Function, *, unroll: int = 8, vscales: Sequence[int] = (1, 2, 4), timeout: float = 10,
    induction: bool = True, invariant: str | Mapping[str, str] | None = None,
) -> Proof:  # fmt: skip
    """Check that `target` refines `source`, in `timeout` seconds.

    Loops are proved by induction, with `invariant` if it is given. Failing that, they are taken up to `unroll` times.
    """
    for function in (source, target):
        require_definition(function)
    if unroll < 0 or not timeout > 0 or min(vscales, default=0) < 1:
        raise IRLabError("`unroll` must be 0 or more, `timeout` above 0, and each of `vscales` 1 or more")
    if source.type != target.type:
        raise IRLabError(f"{source.ref} is {source.type} but {target.ref} is {target.type}; they must have one type")
    if source.module.layout.text != target.module.layout.text:
        raise IRLabError("the two functions must have one data layout")
    scalable = any(map(_depends_on_vscale, reachable_instructions(source, target)))
    chosen = _allowed_vscales(source, vscales) if scalable else [1]
    deadline, proofs = time.monotonic() + timeout, []
    try:
        unchecked.require_no_new_promises(source, target)
        unchecked.require_same_globals(source, target)
        for vscale in chosen:
            pair = FunctionPair(source, target, vscale if scalable else None)
            attempt = _Attempt(pair, unroll, deadline)
            proofs.append(attempt.with_induction(invariant) if induction or invariant else attempt.decide())
            if proofs[-1].counterexample:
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


def _allowed_vscales(function: Function, wanted: Sequence[int]) -> list[int]:
    return [vscale for vscale in wanted if allows_vscale(function, vscale)] or [vscale_bounds(function)[0]]


def _depends_on_vscale(instruction: Instruction) -> bool:
    types = [instruction.element_type, instruction.type, *(operand.type for operand in instruction.operands)]
    return instruction.intrinsic == "vscale" or any(type and is_scalable(type) for type in types)


class _Attempt:
    """The proof at one vscale: which method to try when, and whose answer counts."""

    def __init__(self, pair: FunctionPair, unroll: int, deadline: float) -> None:
        self._pair, self._solver = pair, BoundedCheck(pair, unroll, deadline)
        self._samples_tried = 0

    def with_induction(self, invariant: str | Mapping[str, str] | None) -> Proof:
        """Induction gets half of the time. The other methods may still prove a short loop, or find a smaller input."""
        inductive = by_induction(self._pair, (time.monotonic() + self._solver.deadline) / 2, invariant or {})
        if inductive and not inductive.warnings:
            return inductive
        proof = self.decide()
        if proof.counterexample or (proof.every_trip and not invariant):
            return proof
        proof.unproved = inductive.reason
        return inductive if invariant or inductive.verdict != "unknown" else proof

    def decide(self) -> Proof:
        """Give the solver a short try. If that settles nothing, try samples before giving it the rest of the time."""
        proof = self._solver.decide(_QUICK_EFFORT)
        if proof is None and not (self._sampled is not None and self._sampled.counterexample):
            proof = self._solver.decide(_UNLIMITED_EFFORT)
        if proof is None:
            proof = Proof("unknown", self._solver.gave_up)
        if proof.counterexample or proof.every_trip:
            return proof
        # Whatever the samples find overrides a bounded "holds". Only a counterexample overrides an "unknown".
        if self._sampled is not None and (proof or self._sampled.counterexample):
            return self._sampled
        if proof and self._samples_tried < sampling.SAMPLES:
            proof.bounds.append(f"only {self._samples_tried} of the concrete inputs were tried, as they run so long")
        return proof

    @cached_property
    def _sampled(self) -> Proof | None:
        """A counterexample or an "unknown" from concrete inputs; None if the functions agree on all of them."""
        start = time.monotonic()
        objection, self._samples_tried = sampling.try_samples(self._pair)
        self._solver.deadline += time.monotonic() - start  # the timeout is the solver's
        return objection
