"""When an instruction's nuw or nsw may be copied to its expression.

    %a = add nsw i32 %x, %y         poison if the sum wraps
    %b = add i32 %x, %y             the same expression, (%x + %y), and free to wrap
    %q = udiv i32 1, %a             undefined behaviour if %a is poison

The expression is shared, so nsw on it is a claim about %b too. That claim is true here only because
the udiv always runs: a program in which the sum wraps has undefined behaviour.
"""

from collections.abc import Iterator

from irlab.analysis.effects import falls_through
from irlab.analysis.loops import Loop
from irlab.ir import OPCODES, Block, DominatorTree, Instruction

_LOOKAHEAD = 32  # LLVM's
# A branch's condition, an address and a divisor, each by its place among the operands.
_UB_OPERAND = {"br": 0, "switch": 0, "load": 0, "store": 1, "udiv": 1, "sdiv": 1, "urem": 1, "srem": 1}
_PASS_POISON_ON = ("binary", "compare", "cast", "getelementptr")


def _triggers_ub(user: Instruction, index: int) -> bool:
    """Whether poison in this operand is undefined behaviour. LLVM: `mustTriggerUB` in ValueTracking.cpp."""
    if user.call:
        is_argument = index < len(user.arguments)
        return is_argument and (user.intrinsic == "assume" or "noundef" in user.argument_attributes(index))
    if user.opcode == "ret":
        return "noundef" in user.parent.function.prefix
    return index == _UB_OPERAND.get(user.opcode)


def ub_users(source: Instruction) -> Iterator[Instruction]:
    """The instructions that have undefined behaviour if `source` is poison, directly or through other values."""
    poisoned = [source]
    for value in poisoned:
        for user, index in reversed(value.uses):
            if _triggers_ub(user, index):
                yield user
            spreads = OPCODES[user.opcode].form in _PASS_POISON_ON or (user.opcode, index) == ("select", 0)
            if spreads and user not in poisoned and len(poisoned) < _LOOKAHEAD:
                poisoned.append(user)


def must_run(start: Instruction) -> Iterator[Instruction]:
    """The instructions that must run, in order, once `start` is about to."""
    at: Instruction | None = start
    seen = {start.block}
    for _ in range(2 * _LOOKAHEAD):
        if at is None:
            return
        yield at
        if not falls_through(at) or len(at.successors) > 1 or not seen.isdisjoint(at.successors):
            return
        seen.update(at.successors)
        at = at.successors[0].first if at.successors else at.next


def ub_after(source: Instruction, start: Instruction) -> Instruction | None:
    """An instruction that must run if `start` does, after `source`, and has undefined behaviour if that is poison.

    LLVM: `programUndefinedIfPoison` in ValueTracking.cpp.
    """
    triggers, has_run = set(ub_users(source)), False
    for instruction in must_run(start) if triggers else ():
        if has_run and instruction in triggers:
            return instruction
        has_run |= instruction is source
    return None


def ub_in_every_iteration(source: Instruction, loop: Loop, tree: DominatorTree) -> Instruction | None:
    """One of `ub_users` that runs in every iteration, even the last. LLVM: `isAddRecNeverPoison`."""
    if ub_user := ub_after(source, loop.header.first or source):
        return ub_user
    return ub_before(source, loop, [*loop.latches, *loop.exiting], tree) if runs_through(loop) else None


def runs_through(loop: Loop) -> bool:
    """Whether each iteration reaches the backedge or an exit: there is no inner cycle, and every call returns."""
    order = {block: number for number, block in enumerate(loop.blocks) if block is not loop.header}
    has_cycle = any(to in order and order[to] <= order[block] for block in order for to in block.successors)
    return not has_cycle and all(falls_through(instruction) for block in loop.blocks for instruction in block)


def ub_before(source: Instruction, loop: Loop, blocks: list[Block], tree: DominatorTree) -> Instruction | None:
    """One of `ub_users` that runs in each iteration that gets to the end of any of the blocks."""
    inside = (ub_user for ub_user in ub_users(source) if ub_user in loop)
    return next((ub_user for ub_user in inside if all(tree.dominates(ub_user.parent, block) for block in blocks)), None)
