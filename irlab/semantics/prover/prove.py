"""`irlab.prove`: check the arguments, then try the solver and concrete inputs at each vscale."""

import time
from collections.abc import Sequence

from irlab.analysis.values import vscale_bounds
from irlab.errors import IRLabError, Unsupported
from irlab.ir import Function, Instruction
from irlab.ir.layout import is_scalable
from irlab.semantics.interpreter.run import allows_vscale, require_definition
from irlab.semantics.opcodes.globals import reachable_instructions
from irlab.semantics.prover import sampling, unchecked
from irlab.semantics.prover.bounded import BoundedCheck
from irlab.semantics.prover.counterexamples import FunctionPair
from irlab.semantics.prover.induction.search import by_induction
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.undef_reads import may_read_undef, undef_warnings

_QUICK_EFFORT = 3_000_000  # in Z3's units of work; about a second
_VACUOUS = "the source has undefined behaviour on every input, so anything refines it"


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
        lines = [f"Block by block, {inductive.reason}."] * (error.construct not in inductive.reason)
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
    objection, tried = sampling.try_samples(pair, (time.monotonic() + deadline) / 2 if solver.gave_up else deadline)
    if objection is not None and objection.counterexample:
        return objection
    proof = solver.decide(effort=0) if solver.gave_up else proof
    if not proof or proof.every_trip:
        return proof
    if tried < sampling.SAMPLES:
        proof.bounds.append(f"only {tried} of the concrete inputs were tried within `timeout`")
    return proof if objection is None else objection
