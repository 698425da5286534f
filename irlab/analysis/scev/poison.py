"""When an IR flag may be believed of an expression.

`add nsw` does not say that the sum never wraps, only that it is poison if it does. An expression is
shared by every instruction that computes it, so it gets the flag only if that poison would be
undefined behaviour, wherever the expression has a value.
"""

from collections.abc import Iterable, Iterator

from irlab.analysis.effects import falls_through
from irlab.analysis.loops import Loop
from irlab.ir.dominators import DominatorTree
from irlab.ir.instruction import Instruction
from irlab.ir.opcodes import OPCODES

_LOOKAHEAD = 32  # LLVM's
# A branch's condition, an address and a divisor, each by its place among the operands.
_FATAL_OPERAND = {"br": 0, "switch": 0, "load": 0, "store": 1, "udiv": 1, "sdiv": 1, "urem": 1, "srem": 1}
_PASS_POISON_ON = ("binary", "compare", "cast", "getelementptr")


def _is_fatal(user: Instruction, index: int) -> bool:
    """Whether poison in this operand is undefined behaviour."""
    if user.call:
        is_argument = index < len(user.arguments)
        return is_argument and (user.intrinsic == "assume" or "noundef" in user.argument_attributes(index))
    if user.opcode == "ret":
        return "noundef" in user.parent.function.prefix
    return index == _FATAL_OPERAND.get(user.opcode)


def victims(source: Instruction) -> Iterator[Instruction]:
    """The instructions whose behaviour is undefined if they run while `source` is poison."""
    poisoned = [source]
    for value in poisoned:
        for user, index in reversed(value.uses):
            if _is_fatal(user, index):
                yield user
            spreads = OPCODES[user.opcode].form in _PASS_POISON_ON or (user.opcode, index) == ("select", 0)
            if spreads and user not in poisoned and len(poisoned) < _LOOKAHEAD:
                poisoned.append(user)


def sure_to_run(start: Instruction) -> Iterator[Instruction]:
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


def victim_after(source: Instruction, start: Instruction) -> Instruction | None:
    """A victim of `source` that is sure to run, after `source`, once `start` is about to."""
    fatal, has_run = set(victims(source)), False
    for instruction in sure_to_run(start) if fatal else ():
        if has_run and instruction in fatal:
            return instruction
        has_run |= instruction is source
    return None


def victim_before_backedge(source: Instruction, loop: Loop, tree: DominatorTree) -> Instruction | None:
    """A victim that has run whenever the loop goes round again."""
    return _dominating(source, loop, (latch.terminator for latch in loop.latches), tree)


def victim_on_every_trip(source: Instruction, loop: Loop, tree: DominatorTree) -> Instruction | None:
    """A victim that runs on the last trip too."""
    if victim := victim_after(source, loop.header.first or source):
        return victim
    ends = (block.terminator for block in (*loop.latches, *loop.exiting))
    return _dominating(source, loop, ends, tree) if runs_through(loop) else None


def runs_through(loop: Loop) -> bool:
    """Whether each trip reaches the back edge or an exit: no cycle inside, and no call, can keep it from that."""
    order = {block: number for number, block in enumerate(loop.blocks) if block is not loop.header}
    has_cycle = any(
        order.get(target, len(loop.blocks)) <= order[block] for block in order for target in block.successors
    )
    return not has_cycle and all(falls_through(instruction) for block in loop.blocks for instruction in block)


def _dominating(
    source: Instruction, loop: Loop, ends: Iterable[Instruction], tree: DominatorTree
) -> Instruction | None:
    blocks = [end.parent for end in ends]
    inside = (victim for victim in victims(source) if victim in loop)
    return next((victim for victim in inside if all(tree.dominates(victim.parent, block) for block in blocks)), None)
