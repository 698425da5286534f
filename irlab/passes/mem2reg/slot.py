"""A stack slot, and whether it can become a value at all."""

from functools import cached_property

from irlab.ir.constants import ConstantInt
from irlab.ir.function import Block
from irlab.ir.instruction import Instruction
from irlab.ir.intrinsics import LIFETIME


def obstacle(alloca: Instruction) -> str:
    """The first reason why the slot must stay in memory; empty if there is none."""
    for user, index in reversed(alloca.uses):
        if user.opcode == "load" or (user.opcode == "store" and index == 1):
            if "volatile" in user.flags:
                return f"`{user}` is volatile"
            if user.access_type != alloca.element_type:
                return f"`{user}` accesses it as {user.access_type}, not {alloca.element_type}"
        elif not is_only_a_hint(user, index):
            return f"`{user}` takes its address"
    return ""


def is_only_a_hint(user: Instruction, index: int) -> bool:
    """A lifetime marker, an assume's bundle, or another name for the address that only they use."""
    if user.call:
        return user.intrinsic in LIFETIME or (user.intrinsic == "assume" and index > 0)
    stays_put = all(isinstance(step, ConstantInt) and not step.value for step in user.operands[1:])
    is_alias = user.opcode in ("bitcast", "addrspacecast", "getelementptr") and stays_put
    return is_alias and all(hint.call and is_only_a_hint(hint, at) for hint, at in user.uses)


class Slot:
    """A promotable alloca, with its loads and stores in each block from top to bottom.

    A `lifetime.start` counts as a store of undef: the value from before may be poison, which undef is not.
    """

    def __init__(self, alloca: Instruction) -> None:
        assert alloca.element_type
        self.alloca, self.type = alloca, alloca.element_type
        self.accesses: dict[Block, list[Instruction]] = {}
        self.phis: dict[Block, Instruction] = {}
        accesses = (u for u in alloca.users if u.opcode in ("load", "store") or u.intrinsic == "lifetime.start")
        for access in sorted(accesses, key=_place):
            self.accesses.setdefault(access.parent, []).append(access)
        self.last_store = {
            block: access for block, found in self.accesses.items() for access in found if access.opcode != "load"
        }
        self.first_readers = [block for block, found in self.accesses.items() if found[0].opcode == "load"]

    @cached_property
    def live(self) -> set[Block]:
        """The blocks from whose top a load can be reached without passing a store. Most slots never need this."""
        pending, live = list(self.first_readers), set(self.first_readers)
        while pending:
            for predecessor in pending.pop().predecessors:
                if predecessor not in live and predecessor not in self.last_store:
                    live.add(predecessor)
                    pending.append(predecessor)
        return live


def _place(access: Instruction) -> tuple[int, int]:
    access.parent.number_instructions()
    return access.parent.serial, access.position
