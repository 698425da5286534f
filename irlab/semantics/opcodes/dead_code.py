"""Dead instructions. The prover leaves them out, so that no verdict can depend on one."""

from irlab.analysis.effects import speculation_hazard
from irlab.ir import ConstantInt, DominatorTree, Function, Instruction


def dead_instructions(function: Function) -> set[Instruction]:
    """Those that never run, and those that have no effect and feed only other dead ones.

    A plain load that nothing needs is among them, but its address is not: that must still be valid.
    """
    runnable = [instruction for block in DominatorTree(function).reverse_postorder for instruction in block]
    pending = [i.pointer if _is_plain_load(i) else i for i in runnable if _has_effect(i)]
    dead = set(function.instructions())
    while pending:
        if isinstance(value := pending.pop(), Instruction) and value in dead:
            dead.remove(value)
            pending += value.operands
    return dead


def _is_plain_load(instruction: Instruction) -> bool:
    promises = any(kind.startswith(("noundef", "dereferenceable")) for kind in instruction.metadata)
    return instruction.opcode == "load" and not instruction.flags and not promises


def _has_effect(instruction: Instruction) -> bool:
    """Whether it may do more than give a value. Undefined behaviour counts."""
    opcode = instruction.opcode
    if opcode == "alloca":
        return not all(isinstance(count, ConstantInt) for count in instruction.operands)
    return instruction.is_terminator or opcode == "load" or (opcode != "phi" and bool(speculation_hazard(instruction)))
