"""The variants of indvars. Each replaces fields of its `Decisions`."""

from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expressions import Expr
from irlab.ir import Instruction
from irlab.passes.indvars.users import ARITHMETIC, strengthen


def prepare(users: list[Instruction], se: ScalarEvolution) -> None:
    """`indvars<strengthen-first>`: the patch of D143409, re-created. It is not in LLVM 22.

    Visit the arithmetic users once more, ahead of all others. The queries about them leave flags on
    the addrec, and it is those flags, not the ones on the instructions, that help the compares.
    """
    for user in users:
        if user.opcode in ARITHMETIC and se.can_describe(user.type):
            with se.trace.scope(f"strengthen {user.ref} ahead of the worklist", user):
                strengthen(user, se)


def gather_flags(se: ScalarEvolution, counter: Expr, compare: Instruction) -> None:
    """`indvars<infer-flags>`: our reading of what a reviewer of D143409 asked for. No such patch is in the review.

    The compare asks for the flags that it needs, so the order of earlier queries no longer matters.
    """
    if not {"nuw", "nsw"} <= counter.flags.keys():
        with se.asked(f"for all the flags of {counter}", compare):
            for signed in (False, True):
                se.flags.prove(counter, signed)


VARIANTS: dict[str, dict[str, object]] = {
    "strengthen-first": {"prepare": prepare},
    "infer-flags": {"gather_flags": gather_flags},
    "users-only": {},  # no widening and no rewriting of exit values, neither of which the plain pass does
}
