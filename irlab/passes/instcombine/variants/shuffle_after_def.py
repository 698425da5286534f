"""`instcombine<shuffle-after-def>`: the placement that PR25999 was filed against, re-created from the review's diff.

Right after the definition dominates every use. But after a phi there may be another phi.
"""

from irlab.ir.instruction import Instruction
from irlab.passes.instcombine.widening import Placement, at_top_of
from irlab.trace.recorder import Recorder


def place_widening(extract: Instruction, insert: Instruction, trace: Recorder) -> Placement | None:
    narrow = extract.operands[0]
    if trace.check(isinstance(narrow, Instruction), f"{narrow.ref} is an instruction", narrow):
        assert isinstance(narrow, Instruction)
        return Placement(narrow, below=True, serves_all_blocks=True, gathers_extracts=True)
    return at_top_of(extract.parent)._replace(gathers_extracts=True)
