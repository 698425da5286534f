"""Simplified form: one way into a loop, from a block that goes nowhere else, and one back edge."""

from irlab.analysis.loops import Loop
from irlab.ir import build
from irlab.ir.function import Block
from irlab.trace.recorder import Recorder


def simplify_loop(loop: Loop, trace: Recorder) -> bool:
    """Returns whether the CFG changed."""
    header, entries = loop.header, loop.entries
    if any(jump.opcode not in ("br", "switch") for jump in header.users):
        return False  # such an edge cannot always be redirected
    has_preheader = len(entries) == 1 and len(entries[0].successors) == 1
    if not trace.check(has_preheader, f"{loop} has a preheader", header):
        trace.edit(f"give {loop} the preheader {_funnel(entries, header, 'preheader').ref}", header)
    if not trace.check(len(loop.latches) == 1, f"{loop} has one back edge", header):
        trace.edit(f"join the back edges of {loop} in {_funnel(loop.latches, header, 'backedge').ref}", header)
    return not has_preheader or len(loop.latches) > 1


def _funnel(sources: list[Block], target: Block, role: str) -> Block:
    """Send the edges from `sources` to `target` through one new block."""
    function = target.function
    # In the text, a preheader stands just above the header, and a back edge's block just below the last latch.
    before: Block | None = target
    if role != "preheader":
        below_sources = function.blocks[function.blocks.index(sources[-1]) + 1 :]
        before = next(iter(below_sources), None)
    block = function.add_block(f"{target.name}.{role}", before)
    for jump, index in target.uses:
        if jump.block in sources:
            jump.set_operand(index, block)
    branch = block.append(build.br(target))
    for phi in target.phis:
        pairs = list(zip(phi.operands, phi.incoming, strict=True))
        moved = [pair for pair in pairs if pair[1] in sources]
        value = moved[0][0]
        if any(other != value for other, _ in moved):
            value = build.phi(phi.type, moved, f"{phi.name}.{role}").insert_before(branch)
        phi.set_incoming([*(pair for pair in pairs if pair[1] not in sources), (value, block)])
    return block
