"""Dead code elimination: erase each instruction that has no use and no effect.

    %a = add i32 %x, 1
    %b = mul i32 %a, 2      =>      ret i32 %x
    ret i32 %x

Erasing %b takes the last use from %a, so the operands of what is erased are visited again.
"""

from irlab.analysis.effects import reason_to_keep
from irlab.ir import Function, Instruction
from irlab.passes.worklist import Worklist, describe
from irlab.trace import Recorder


def dce(function: Function, trace: Recorder) -> None:
    """LLVM: `eliminateDeadCode` in DCE.cpp."""
    worklist = Worklist(trace, function.instructions())
    while worklist:
        erase_if_dead(worklist.pop(), worklist, trace)


def erase_if_dead(instruction: Instruction, worklist: Worklist, trace: Recorder) -> bool:
    name, reason = describe(instruction), reason_to_keep(instruction)
    statement = f"{name} is dead"
    if not trace.check(
        not reason, statement, instruction, reason or "it has no use and no effect", name="dead", role="match"
    ):
        return False
    worklist.erase(instruction)
    trace.edit(f"erase {name}", instruction)
    return True
