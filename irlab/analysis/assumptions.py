"""Where an `llvm.assume` may be believed.

If its condition is false, the behaviour is undefined. So the condition is a fact at any point from
which the assume has surely run, or is sure to run.
"""

from bisect import bisect

from irlab.analysis.effects import falls_through, may_write_memory
from irlab.ir import DominatorTree, Function, Instruction

# LLVM looks this far ahead for an assume, counting the context instruction.
MAX_LOOKAHEAD = 14
_MOST_ASSUMES = 128


def assumes(function: Function) -> list[Instruction]:
    return [i for i in function.instructions() if i.call and i.intrinsic == "assume" and i.arguments]


def near(assumes: list[Instruction], context: Instruction) -> list[Instruction]:
    """The assumes worth trying at `context`: all, or in a function with very many, those nearest in the text."""
    # Serials follow the text, except for new instructions. A poor choice only loses a fact.
    end = max(bisect(assumes, context.serial, key=lambda assume: assume.serial) + MAX_LOOKAHEAD, _MOST_ASSUMES)
    return assumes[max(min(end, len(assumes)) - _MOST_ASSUMES, 0) : end]


def is_valid_at(assume: Instruction, context: Instruction, tree: DominatorTree) -> tuple[bool, str]:
    """Whether the assume's condition is a fact at `context`, and why. LLVM: `isValidAssumeForContext`."""
    if assume.block is not context.block:
        dominates = tree.dominates(assume.parent, context.parent)
        verb = "dominates" if dominates else "does not dominate"
        return dominates, f"its block {assume.parent.ref} {verb} {context.parent.ref}"
    if assume.comes_before(context):
        return True, "it has already run, earlier in the block"
    between: Instruction | None = context
    for _ in range(MAX_LOOKAHEAD + 1):
        if between is assume or between is None:
            break
        if not falls_through(between):
            return False, f"it comes later, and `{between}` may never get there"
        between = between.next
    else:
        return False, f"it comes more than {MAX_LOOKAHEAD} instructions later, and the search stops there"
    if _is_ephemeral(context, assume):
        return False, "that would use the assume to simplify its own condition away"
    return True, "it comes later in the block, but is sure to run"


def _is_ephemeral(instruction: Instruction, assume: Instruction) -> bool:
    """Whether the instruction exists just to compute the assume's condition. LLVM: `isEphemeralValueOf`."""
    ephemeral, pending = {assume}, list(assume.arguments)
    while pending:
        value = pending.pop()
        if isinstance(value, Instruction) and value not in ephemeral and ephemeral.issuperset(value.users):
            ephemeral.add(value)
            pending += [] if may_write_memory(value) else value.operands
    return instruction in ephemeral or instruction in assume.arguments
