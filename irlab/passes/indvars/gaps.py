"""The parts of LLVM's IndVarSimplify that irlab's lacks, each with the instructions that it could change."""

from irlab.analysis.loops import Loops
from irlab.ir import Function, Instruction
from irlab.trace.recorder import Recorder


def declare_gaps(function: Function, loops: Loops, trace: Recorder) -> None:
    def lacks(what: str, instructions: list[Instruction]) -> None:
        trace.leaves_out(f"LLVM's indvars also {what}. irlab's leaves that out, so opt may do more", instructions)

    inside = dict.fromkeys(instruction for instruction in function.instructions() if loops.of(instruction.parent))
    branches = [block.terminator for loop in loops.all for block in loop.exiting]
    tests = [test for branch in branches for test in branch.operands[:1] if isinstance(test, Instruction)]
    tests += (
        part
        for test in list(tests)
        for part in test.operands
        if isinstance(part, Instruction) and part.type == test.type
    )
    lacks("replaces exit tests (`linearFunctionTestReplace`) and predicates loop exits", [*branches, *tests])
    lacks("merges induction variables, widens or folds more of their users and erases dead code", list(inside))
    after = [user for instruction in inside for user in instruction.users if user not in inside]
    lacks("finds closed forms for more of the values that leave a loop", after)
    trace.skips("it is in no loop, and indvars simplifies only loops")
