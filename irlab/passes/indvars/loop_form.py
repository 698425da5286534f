"""Simplified form: one way into a loop, from a block that goes nowhere else, and one back edge."""

from irlab.analysis.loops import Loop
from irlab.passes.blocks import next_in_text, split_predecessors
from irlab.trace.recorder import Recorder


def simplify_loop(loop: Loop, trace: Recorder) -> bool:
    """Returns whether the CFG changed."""
    header, entries = loop.header, loop.entries
    if any(jump.opcode not in ("br", "switch") for jump in header.users):
        return False  # such an edge cannot always be redirected
    has_preheader = len(entries) == 1 and len(entries[0].successors) == 1
    if not trace.check(has_preheader, f"{loop} has a preheader", header):
        preheader = split_predecessors(header, entries, "preheader", before=header)
        trace.edit(f"give {loop} the preheader {preheader.ref}", header)
    if not trace.check(len(loop.latches) == 1, f"{loop} has one back edge", header):
        latch = split_predecessors(header, loop.latches, "backedge", before=next_in_text(loop.latches[-1]))
        trace.edit(f"join the back edges of {loop} in {latch.ref}", header)
    return not has_preheader or len(loop.latches) > 1
