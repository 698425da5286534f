"""Which stack slots can become values, and where they need phis."""

from collections import deque
from functools import cached_property
from itertools import islice

from irlab.ir import Block, ConstantInt, DominatorTree, Instruction, Poison, build, intrinsics, reach
from irlab.trace import ITEMS_SHOWN, Items, Marks, Recorder

_MOST_MARKS = 200


def obstacle(alloca: Instruction) -> str:
    """The first reason why the slot must stay in memory; empty if there is none. LLVM: `isAllocaPromotable`."""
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
        return user.intrinsic in intrinsics.LIFETIME or (user.intrinsic == "assume" and index > 0)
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
        self.last_store = {block: a for block, found in self.accesses.items() for a in found if a.opcode != "load"}
        self.first_readers = [block for block, found in self.accesses.items() if found[0].opcode == "load"]

    @cached_property
    def live(self) -> set[Block]:
        """The blocks from whose top a load can be reached without passing a store. Most slots never need this.

        LLVM: `PromoteMem2Reg::ComputeLiveInBlocks`.
        """
        return set(reach(self.first_readers, lambda block: (p for p in block.predecessors if p not in self.last_store)))


def _place(access: Instruction) -> tuple[int, int]:
    access.parent.number_instructions()
    return access.parent.serial, access.position


def place_phis(slot: Slot, tree: DominatorTree, trace: Recorder) -> None:
    """Put a phi in each block of the stores' iterated dominance frontier where the slot is live.

    LLVM: `PromoteMem2Reg::run`, with `ForwardIDFCalculator`.
    """
    name = slot.alloca.ref
    writers = deque(block for block in slot.last_store if tree.is_reachable(block))
    _show(slot, writers, trace)
    statement = f"some block reads {name} before writing it"
    if not trace.check(slot.first_readers, statement, slot.alloca, name="read-before-written"):
        return
    while writers:
        writer = writers.popleft()
        _show(slot, writers, trace)
        frontier = tree.frontiers[writer]
        joins = ", ".join(join.ref for join in frontier) or "empty"
        trace.note(f"{writer.ref} defines {name}, and its dominance frontier is {joins}", writer)
        for join in frontier:
            if trace.check(join in slot.phis, f"{join.ref} already has a phi for {name}", join, name="has-phi"):
                continue
            statement = f"the value that {name} has on entry to {join.ref} may be read"
            if trace.check(join in slot.live, statement, join, name="live-in"):
                _insert_phi(slot, join)
                if join not in slot.last_store:
                    writers.append(join)  # a phi is a definition too, with a frontier of its own
                _show(slot, writers, trace)
                trace.edit(f"put a phi for {name} in {join.ref}", slot.phis[join], "poison holds its places for now")


def _insert_phi(slot: Slot, join: Block) -> None:
    placeholders = [(Poison(slot.type), source) for source in reversed(join.predecessors)]
    phi = build.phi(slot.type, placeholders, f"{slot.alloca.name}.{len(slot.phis)}")
    slot.phis[join] = phi.insert_before(join.first or join.terminator)


def _show(slot: Slot, writers: deque[Block], trace: Recorder) -> None:
    if not trace.recording:
        return
    waiting = tuple(block.ref for block in islice(writers, ITEMS_SHOWN))
    trace.show(Items("Defining blocks to visit", waiting, len(writers) - len(waiting)))
    tags = {block.serial: "store" for block in islice(slot.last_store, _MOST_MARKS)}
    for block in islice(slot.phis, _MOST_MARKS):
        tags[block.serial] = "phi, store" if block in slot.last_store else "phi"
    trace.show(Marks(f"Definitions of {slot.alloca.ref}", tuple(tags.items())))
