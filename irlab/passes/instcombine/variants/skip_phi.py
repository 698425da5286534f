"""`instcombine<skip-phi>`: the guard that D33375 proposed. It is not in LLVM 22.

It keeps the signed fold away from a phi. The fold is right for any X, so this only loses folds.
"""

from irlab.ir.instruction import Instruction
from irlab.ir.values import Value
from irlab.trace.recorder import Recorder


def may_compare_directly(x: Value, trace: Recorder) -> bool:
    is_phi = isinstance(x, Instruction) and x.opcode == "phi"
    return trace.check(not is_phi, f"{x.ref} is not a phi", x)
