"""Exit tests that the trip counts decide: one that ends the first trip, or one that another exit always beats."""

from irlab.analysis.loops import Loop
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expressions import Expr
from irlab.analysis.scev.trip_counts import of_exit
from irlab.ir.constants import ConstantInt
from irlab.ir.function import Block
from irlab.ir.instruction import Instruction


def fold_exits(loop: Loop, se: ScalarEvolution) -> None:
    # Exits that have a count run on every trip, so they come in the order in which they run.
    with se.asked(f"when each exit of {loop} is taken", loop.header):
        counts = {block: count for block in loop.exiting if (count := of_exit(se, loop, block).exact)}
    for block, count in counts.items():
        branch = block.terminator
        condition = branch.operands[0]
        if not isinstance(condition, Instruction) or se.loops.of(block) is not loop:
            continue
        is_taken = count.constant == 0
        is_decided = is_taken or _is_beaten(block, counts, loop, se)
        if se.trace.check(is_decided, f"the exit in {block.ref} is taken at once, or never", [condition, branch]):
            branch.set_operand(0, ConstantInt(condition.type, is_taken != (branch.successors[0] in loop)))
            if not condition.use_count and condition.opcode == "icmp":
                condition.erase()
            se.trace.edit(f"let the branch in {block.ref} {'always' if is_taken else 'never'} leave the loop", branch)


def _is_beaten(block: Block, counts: dict[Block, Expr], loop: Loop, se: ScalarEvolution) -> bool:
    width = max(count.width for count in counts.values())
    own = se.resize(counts[block], width)
    for other, count in counts.items():
        wins_a_tie = se.tree.dominates(other, block)
        if other is not block and se.at_entry(loop).holds("ule" if wins_a_tie else "ult", se.resize(count, width), own):
            return True
    return False
