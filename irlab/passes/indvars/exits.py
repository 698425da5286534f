"""Exit tests: those that the trip counts or the guards decide, and those that are wider than they need be."""

from irlab.analysis.loops import Loop
from irlab.analysis.scev.casts import resize
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expressions import Expr
from irlab.analysis.scev.trip_counts import MOST_EXITS, of_exit
from irlab.ir import build, predicates
from irlab.ir.constants import ConstantInt
from irlab.ir.function import Block
from irlab.ir.instruction import Instruction
from irlab.passes.indvars.users import constant_answer


def simplify_exit_tests(loop: Loop, se: ScalarEvolution) -> None:
    """The compares that no induction variable led to."""
    for block in loop.exiting:
        branch = block.terminator
        compare = branch.operands[0]
        if branch.opcode != "br" or not isinstance(compare, Instruction) or compare.opcode != "icmp":
            continue
        if compare not in loop or compare.use_count > 1 or not se.can_describe(compare.operands[0].type):
            continue
        left, right = se.sides(compare)
        answer = None
        if loop not in (left.loop, right.loop):
            with se.asked(f"whether {compare.ref} always has one answer", compare):
                answer = constant_answer(compare, left, right, loop, se)
        if answer is None:
            _narrow(compare, loop, se)
        else:
            _decide(branch, answer, loop, se)


def _narrow(compare: Instruction, loop: Loop, se: ScalarEvolution) -> None:
    """`icmp (zext X), N` becomes `icmp X, (trunc N)` if N fits, which puts the cast outside the loop."""
    side = 0 if compare.operands[0] in loop else 1
    wide, bound = compare.operands[side], compare.operands[1 - side]
    if not (isinstance(wide, Instruction) and wide.opcode == "zext" and wide in loop and bound not in loop):
        return
    narrow, entries = wide.operands[0], loop.entries
    if predicates.is_equality(compare.predicate) or len(entries) != 1 or bound is entries[0].terminator:
        return
    with se.asked(f"whether {bound.ref} fits in {narrow.type}", compare):
        fits = se.guards.at_entry(loop).bounds(se.of(bound)).fits(narrow.type.width, signed=False)
    if se.trace.check(fits, f"{bound.ref} fits in {narrow.type}", compare):
        if isinstance(bound, ConstantInt):
            compare.set_operand(1 - side, ConstantInt(narrow.type, bound.value))
        else:
            compare.set_operand(1 - side, build.cast("trunc", bound, narrow.type).insert_before(entries[0].terminator))
        compare.set_operand(side, narrow)
        compare.set_predicate(predicates.as_unsigned(compare.predicate))
        compare.set_flags([])
        se.trace.edit(f"rewrite it as `{compare}`", compare)


def _decide(branch: Instruction, answer: bool, loop: Loop, se: ScalarEvolution) -> None:
    condition, is_taken = branch.operands[0], answer != (branch.successors[0] in loop)
    branch.set_operand(0, ConstantInt(condition.type, answer))
    if isinstance(condition, Instruction) and not condition.use_count and condition.opcode == "icmp":
        se.forget(condition)  # a phi that the branch decided may have it as its expression
        condition.erase()
    se.trace.edit(f"let the branch in {branch.parent.ref} {'always' if is_taken else 'never'} leave the loop", branch)


def fold_exits(loop: Loop, se: ScalarEvolution) -> None:
    # Exits that have a count run on every trip, so they come in the order in which they run.
    with se.asked(f"when each exit of {loop} is taken", loop.header):
        counts = {block: count for block in loop.exiting[:MOST_EXITS] if (count := of_exit(se, loop, block).exact)}
    for block, count in counts.items():
        branch = block.terminator
        condition = branch.operands[0]
        if not isinstance(condition, Instruction) or se.loops.of(block) is not loop:
            continue
        is_taken = count.constant == 0
        is_decided = is_taken or _is_beaten(block, counts, loop, se)
        if se.trace.check(is_decided, f"the exit in {block.ref} is taken at once, or never", [condition, branch]):
            _decide(branch, is_taken != (branch.successors[0] in loop), loop, se)


def _is_beaten(block: Block, counts: dict[Block, Expr], loop: Loop, se: ScalarEvolution) -> bool:
    width = max(count.width for count in counts.values())
    own = resize(se, counts[block], width)
    for other, count in counts.items():
        wins_a_tie = se.tree.dominates(other, block)
        if other is not block and se.guards.at_entry(loop).holds(
            "ule" if wins_a_tie else "ult", resize(se, count, width), own
        ):
            return True
    return False
