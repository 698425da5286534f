"""IndVarSimplify: simplify the users of each induction variable, fold exits, compute exit values, and widen.

    %i = phi i32 [ 0, %entry ], [ %next, %latch ]        %i = phi ...
    %ok = icmp sge i32 %i, 0                       =>
    %next = add i32 %i, 1                                %next = add nuw nsw i32 %i, 1

Each user is visited once, in an order that comes from the use list. What one visit teaches scalar
evolution is there for the later ones, but not for the earlier. LLVM's pass also replaces exit
tests; `declare_gaps` lists what is left out.
"""

from collections.abc import Callable
from typing import NamedTuple

from irlab.analysis.effects import reason_to_keep
from irlab.analysis.loops import Loop, Loops
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expressions import Expr
from irlab.ir import DominatorTree, Function, Instruction, IntType
from irlab.passes.blocks import simplify_loop
from irlab.passes.indvars.exits import fold_exits, rewrite_exit_values, simplify_exit_tests
from irlab.passes.indvars.users import ARITHMETIC, FlagSource, compare_before_truncating, simplify_compare, strengthen
from irlab.passes.indvars.widening import WrapTest, has_flag, widen
from irlab.passes.worklist import Worklist, describe
from irlab.trace import Recorder


def rewrite_and_widen(loops: list[Loop], se: ScalarEvolution, cannot_wrap: WrapTest) -> None:
    """Exit values go first, because their formulas are simplest while the counters are narrow."""
    # The others have no place for new code, and `simplify_loop` has said why.
    loops = [loop for loop in loops if all(jump.opcode in ("br", "switch") for jump in loop.header.users)]
    for loop in loops:
        rewrite_exit_values(loop, se)
    for loop in loops:
        for phi in loop.header.phis:
            if phi.block and isinstance(phi.type, IntType):
                with se.trace.scope(f"try to widen {phi.ref}", loop.header):
                    widen(phi, loop, se, cannot_wrap)


class Decisions(NamedTuple):
    # LLVM 22 goes straight to the worklist, and reads the flags that earlier queries happened to leave on the addrec.
    prepare: Callable[[list[Instruction], ScalarEvolution], None] = lambda users, se: None
    gather_flags: FlagSource = lambda se, counter, compare: None
    finish: Callable[[list[Loop], ScalarEvolution, WrapTest], None] = rewrite_and_widen
    cannot_wrap: WrapTest = has_flag


def indvars(function: Function, trace: Recorder, decisions: Decisions) -> None:
    """LLVM: `IndVarSimplify::run`, after `simplifyLoop`."""
    # A new block belongs to the loops around it, so inner loops are reshaped after the outer ones.
    for loop in Loops(DominatorTree(function)).all:
        simplify_loop(loop, trace)
    se = ScalarEvolution(DominatorTree(function), trace)
    if trace.recording:
        declare_gaps(function, se.loops, trace)
    if not se.loops.all:
        trace.note(f"{function.ref} has no loop")
    loops = _innermost_first([loop for loop in se.loops.all if loop.parent is None])
    for loop in loops:
        for phi in loop.header.phis:
            if se.can_describe(phi.type):
                with trace.scope(f"simplify the users of {phi.ref}", phi):
                    _simplify_users(phi, loop, se, decisions)
            else:
                trace.note(f"{phi.ref} is {phi.type}, which scalar evolution does not describe", phi)
        fold_exits(loop, se)
        simplify_exit_tests(loop, se)
    decisions.finish(loops, se, decisions.cannot_wrap)


def _innermost_first(loops: list[Loop]) -> list[Loop]:
    pending, order = list(loops), []
    while pending:
        order.append(pending.pop())
        pending += order[-1].children
    return order[::-1]


def _simplify_users(phi: Instruction, loop: Loop, se: ScalarEvolution, decisions: Decisions) -> None:
    """Visit the phi's users, and the users of those that are addrecs too. LLVM: `SimplifyIndvar::simplifyUsers`."""
    trace, seen = se.trace, {phi}

    def new_users(value: Instruction) -> list[Instruction]:
        users = [user for user in dict.fromkeys(value.users) if user in loop and user not in seen]
        seen.update(users)
        return users

    users = new_users(phi)
    worklist = Worklist(trace, reversed(users))  # the use list is pushed newest first, so the oldest is on top
    se.values.show_recurrences()
    with se.asked(f"for the expression of {phi.ref}", phi):
        se.of(phi)
    decisions.prepare(users, se)
    while worklist:
        user = worklist.pop()
        with trace.scope(f"visit {describe(user)}", user):
            if not reason_to_keep(user):
                trace.note(f"{describe(user)} is dead, and not worth a query", user)
            elif user.opcode == "icmp" and se.can_describe(user.operands[0].type):
                simplify_compare(user, loop, se, decisions.gather_flags)
            elif user.opcode == "trunc" and (compares := compare_before_truncating(user, loop, se)):
                worklist.push(compares)
            elif se.can_describe(user.type):
                if user.opcode in ARITHMETIC:
                    strengthen(user, se)
                is_addrec, statement = se.of(user).loop is loop, f"{user.ref} is an addrec of this loop too"
                if trace.check(is_addrec, statement, user, name="is-addrec", role="fact"):
                    worklist.push(new_users(user))
            else:
                trace.note(f"there is nothing to simplify in a {user.opcode}", user)


def declare_gaps(function: Function, loops: Loops, trace: Recorder) -> None:
    """The parts of LLVM's IndVarSimplify that irlab's lacks, each with the instructions that it could change."""

    def lacks(what: str, instructions: list[Instruction]) -> None:
        trace.leaves_out(f"LLVM's indvars also {what}. irlab's leaves that out, so opt may do more", instructions)

    inside = dict.fromkeys(instruction for instruction in function.instructions() if loops.of(instruction.parent))
    branches = [block.terminator for loop in loops.all for block in loop.exiting]
    tests = [test for branch in branches for test in branch.operands[:1] if isinstance(test, Instruction)]
    tests += [part for test in tests for part in test.instruction_operands if part.type == test.type]
    lacks("replaces exit tests (`linearFunctionTestReplace`) and predicates loop exits", [*branches, *tests])
    lacks("merges induction variables, widens or folds more of their users and erases dead code", list(inside))
    after = [user for instruction in inside for user in instruction.users if user not in inside]
    lacks("finds closed forms for more of the values that leave a loop", after)
    trace.skips("it is in no loop, and indvars simplifies only loops")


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
