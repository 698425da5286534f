"""The variants of indvars. Each replaces fields of its `Decisions`."""

from irlab.analysis.loops import Loop
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expressions import Expr
from irlab.ir import Instruction
from irlab.passes.indvars.users import ARITHMETIC, strengthen
from irlab.passes.indvars.widening import has_flag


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


def stop_after_users(loops: list[Loop], se: ScalarEvolution, cannot_wrap: object) -> None:
    """`indvars<users-only>`: like opt's `-indvars-widen-indvars=false -replexitval=never`."""
    inside = [instruction for loop in loops if not loop.parent for block in loop.blocks for instruction in block]
    se.trace.leaves_out("`users-only` switches off widening and exit values, so opt may do more", inside)


def assume_flag(se: ScalarEvolution, counter: Expr, signed: bool, about: list[Instruction]) -> bool:
    """`indvars<widen-without-flag>`: a mistake of our own making, for teaching. It is not from LLVM's history.

    The result is right until the narrow counter wraps, which may take billions of iterations.
    """
    if not has_flag(se, counter, signed, about):
        se.trace.note("go on as if it had the flag", about, "this mistake is irlab's own, made on purpose")
    return True


VARIANTS: dict[str, dict[str, object]] = {
    "strengthen-first": {"prepare": prepare},
    "infer-flags": {"gather_flags": gather_flags},
    "users-only": {"finish": stop_after_users},
    "widen-without-flag": {"cannot_wrap": assume_flag},
}
