"""`instcombine<shuffle-at-block-start>`: the first attempt at PR25999.

The review does not show its code. This is a reconstruction from what its author says of it: the top
of the extract's block is below all phis, but it may be above the narrow vector's definition.
"""

from irlab.ir.instruction import Instruction
from irlab.passes.instcombine.widening import Placement, at_top_of
from irlab.trace.recorder import Recorder


def place_widening(extract: Instruction, insert: Instruction, trace: Recorder) -> Placement | None:
    return at_top_of(extract.parent)._replace(gathers_extracts=True)
