"""`indvars<infer-flags>`: our reading of what a reviewer of D143409 asked for. No such patch is in the review.

Whoever needs an addrec's flags asks for them, and so does not depend on who asked what before.
"""

from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expressions import Expr
from irlab.ir.instruction import Instruction


def gather_flags(se: ScalarEvolution, counter: Expr, compare: Instruction) -> None:
    if not {"nuw", "nsw"} <= counter.flags.keys():
        with se.asked(f"for all the flags of {counter}", compare):
            for signed in (False, True):
                se.prove_no_wrap(counter, signed)
