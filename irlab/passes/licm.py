"""Loop-invariant code motion: compute once, in the preheader, what is the same in every iteration.

    loop:  %k = mul i32 %a, %b            entry:  %k = mul i32 %a, %b
           %s = add i32 %i, %k     =>     loop:   %s = add i32 %i, %k

The preheader runs even if the loop's test fails at once. So what moves must be harmless, or sure to run anyway.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from irlab.analysis.aliasing import can_cross
from irlab.analysis.effects import falls_through, may_read_memory, may_write_memory, speculate, speculation_hazard
from irlab.analysis.loops import Loop, Loops
from irlab.ir import DominatorTree, Function, Instruction
from irlab.passes.blocks import simplify_loop
from irlab.passes.early_cse import reason_to_leave
from irlab.passes.worklist import describe
from irlab.trace import Recorder


class Decisions(NamedTuple):
    """The decisions that a variant may replace."""

    hazard: Callable[[Instruction], str] = speculation_hazard


def licm(function: Function, trace: Recorder, decisions: Decisions) -> None:
    """Inner loops come first, so that an instruction can leave several. LLVM: `LoopInvariantCodeMotion::runOnLoop`."""
    for loop in Loops(DominatorTree(function)).all:
        simplify_loop(loop, trace)
    loops = Loops(DominatorTree(function))
    gap = "sinks, folds, hoists stores, keeps memory in registers, and can prove more to be safe or sure to run"
    inside = (instruction for instruction in function.instructions() if loops.of(instruction.parent))
    trace.leaves_out(f"LLVM's licm also {gap}. So opt may do more", inside)
    trace.skips("it is in no loop")
    for loop in reversed(loops.all):
        with trace.scope(f"hoist out of {loop}", loop.header):
            hoist_invariants(loop, loops, trace, decisions)


def hoist_invariants(loop: Loop, loops: Loops, trace: Recorder, decisions: Decisions) -> None:
    """Operands are visited before their users, so one walk is enough. LLVM: `hoistRegion`."""
    own = [instruction for block in loop.blocks if loops.of(block) is loop for instruction in block]
    jump, *others = (block.terminator for block in loop.entries)
    if others or jump.opcode not in ("br", "switch") or len(jump.successors) > 1:
        trace.stop(f"{loop} has no preheader, and cannot get one", own)
        return
    writers = [instruction for block in loop.blocks for instruction in block if may_write_memory(instruction)]
    sure, invariants = set(sure_to_run(loop)), dict[Instruction, str]()
    for instruction in own:
        trace.show_facts(f"Invariant in {loop}", invariants)
        with trace.scope(f"visit {describe(instruction)}", instruction):
            if not is_invariant_in(loop, instruction, writers, trace):
                continue
            question, hazard = "Is it known to run once the loop is entered?", decisions.hazard(instruction)
            if trace.check(instruction in sure, question, instruction, name="sure-to-run", role="fact"):
                instruction.insert_before(jump)
            elif trace.check(not hazard, "Is it known to be harmless?", instruction, hazard, name="can-speculate"):
                speculate(instruction, jump)
            invariants[instruction] = "stays" if instruction in loop else "hoisted"
            trace.show_facts(f"Invariant in {loop}", invariants)
            if instruction not in loop:
                trace.edit(f"hoist {instruction.ref} to {jump.parent.ref}", instruction)


def is_invariant_in(loop: Loop, instruction: Instruction, writers: list[Instruction], trace: Recorder) -> bool:
    """Whether all that it does is give one value, in every iteration. LLVM: `canSinkOrHoistInst`."""
    name, reason = describe(instruction), reason_to_leave(instruction)
    reason = reason or ("" if falls_through(instruction) else "it may not return")
    if not trace.check(not reason, f"Is {name} of a kind that can move?", instruction, reason, name="movable"):
        return False
    inside = next((f"{operand.ref} is defined inside" for operand in instruction.operands if operand in loop), "")
    if not trace.check(not inside, "Do all its operands come from outside the loop?", instruction, inside, "invariant"):
        return False
    if not may_read_memory(instruction):
        return True
    conflicts = (writer for writer in writers if instruction.call or not can_cross(instruction, writer).independent)
    conflict = next((f"`{writer}` is not known to leave it alone" for writer in conflicts), "")
    question = "Is the memory that it reads known to stay the same in the loop?"
    return trace.check(not conflict, question, instruction, conflict, name="memory-unchanged")


def sure_to_run(loop: Loop) -> Iterator[Instruction]:
    """The instructions that the first iteration cannot avoid. LLVM: `LoopSafetyInfo::isGuaranteedToExecute`."""
    ahead = {loop.header}  # where control may be by now; an exit, or a block that it jumps back to, stays in for good
    for block in loop.blocks:
        ahead.discard(block)
        for instruction in block:
            if not ahead:
                yield instruction
            if not falls_through(instruction):
                return
        ahead.update(block.successors)


VARIANTS: dict[str, dict[str, object]] = {
    # Any invariant division or load moves above the loop's test. The mistake is our own, for teaching.
    "hoist-past-test": {"hazard": lambda instruction: ""},
}
