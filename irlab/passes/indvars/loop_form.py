"""Simplified form: one way into a loop, from a block that goes nowhere else, and one backedge."""

from irlab.analysis.loops import Loop
from irlab.passes.blocks import next_in_text, split_predecessors
from irlab.trace.recorder import Recorder


def simplify_loop(loop: Loop, trace: Recorder) -> bool:
    """Give the loop a preheader and a single backedge. Returns whether the CFG changed.

    LLVM: `InsertPreheaderForLoop` and `insertUniqueBackedgeBlock` in LoopSimplify.cpp.
    """
    header, entries = loop.header, loop.entries
    can_redirect = all(jump.opcode in ("br", "switch") for jump in header.users)
    if not trace.check(can_redirect, f"only br and switch jump to {header.ref}", header, name="edges-can-move"):
        return False
    has_preheader = len(entries) == 1 and len(entries[0].successors) == 1
    if not trace.check(has_preheader, f"{loop} has a preheader", header, name="has-preheader"):
        preheader = split_predecessors(header, entries, "preheader", before=header)
        trace.edit(f"give {loop} the preheader {preheader.ref}", header)
    if not trace.check(len(loop.latches) == 1, f"{loop} has one backedge", header, name="one-backedge"):
        latch = split_predecessors(header, loop.latches, "backedge", before=next_in_text(loop.latches[-1]))
        trace.edit(f"join the backedges of {loop} in {latch.ref}", header)
    return not has_preheader or len(loop.latches) > 1
