"""Where a slot needs phis: on the iterated dominance frontier of its stores, wherever it is live."""

from collections import deque
from itertools import islice

from irlab.ir import build
from irlab.ir.constants import Poison
from irlab.ir.dominators import DominatorTree
from irlab.ir.function import Block
from irlab.passes.mem2reg.slot import Slot
from irlab.trace.panels import ITEMS_SHOWN, Items, Marks
from irlab.trace.recorder import Recorder

_MOST_MARKS = 200


def place_phis(slot: Slot, tree: DominatorTree, trace: Recorder) -> None:
    name = slot.alloca.ref
    writers = deque(block for block in slot.last_store if tree.is_reachable(block))
    _show(slot, writers, trace)
    if not trace.check(slot.first_readers, f"some block reads {name} before writing it", slot.alloca):
        return
    while writers:
        writer = writers.popleft()
        _show(slot, writers, trace)
        frontier = tree.frontiers[writer]
        joins = ", ".join(join.ref for join in frontier) or "empty"
        trace.note(f"{writer.ref} defines {name}, and its dominance frontier is {joins}", writer)
        for join in frontier:
            if trace.check(join in slot.phis, f"{join.ref} already has a phi for {name}", join):
                continue
            if trace.check(join in slot.live, f"the value that {name} has on entry to {join.ref} may be read", join):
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
