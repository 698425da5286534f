"""`indvars<strengthen-first>`: the patch of D143409, re-created. It is not in LLVM 22.

It visits the arithmetic users once more, ahead of all others. The flags that help the compares
are not those that it puts on the instructions, but those that its queries leave on the addrec.
"""

from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.ir.instruction import Instruction
from irlab.passes.indvars.users import ARITHMETIC, strengthen


def prepare(users: list[Instruction], se: ScalarEvolution) -> None:
    for user in users:
        if user.opcode in ARITHMETIC and se.can_describe(user.type):
            with se.trace.scope(f"strengthen {user.ref} ahead of the worklist", user):
                strengthen(user, se)
