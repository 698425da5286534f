"""`instcombine<shuffle-as-reviewed>`: the last diff of the PR25999 review, re-created.

It has LLVM 22's choice of place, but none of the bail-outs that came later.
"""

from irlab.ir.instruction import Instruction
from irlab.passes.instcombine.widening import Placement, earliest_safe_place
from irlab.trace.recorder import Recorder


def place_widening(extract: Instruction, insert: Instruction, trace: Recorder) -> Placement | None:
    return earliest_safe_place(extract, trace)._replace(gathers_extracts=True)
