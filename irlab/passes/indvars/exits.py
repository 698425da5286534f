"""Exit tests: fold those whose answer is known, and narrow those on a zext. LLVM: IndVarSimplify.cpp."""

from irlab.analysis.loops import Loop
from irlab.analysis.scev.casts import resize
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expander import convert
from irlab.analysis.scev.expressions import Expr
from irlab.analysis.scev.trip_counts import MOST_EXITS, of_exit
from irlab.ir import Block, ConstantInt, Instruction, predicates
from irlab.passes.indvars.users import constant_answer


def simplify_exit_tests(loop: Loop, se: ScalarEvolution) -> None:
    """Fold or narrow the exits' compares. This reaches those that are not users of an induction variable."""
    for block in loop.exiting:
        if compare := _exit_compare(block, loop, se):
            left, right = se.sides(compare)
            answer = None
            if loop not in (left.loop, right.loop):  # a compare on an addrec was asked this as a user
                with se.asked(f"whether {compare.ref} always has one answer", compare):
                    answer = constant_answer(compare, left, right, loop, se)
            if answer is None:
                _narrow(block.terminator, compare, loop, se)
            else:
                _decide(block.terminator, answer, loop, se)


def _exit_compare(block: Block, loop: Loop, se: ScalarEvolution) -> Instruction | None:
    branch, test = block.terminator, block.terminator.operands[0]
    match branch.opcode, test:
        case "br", Instruction(opcode="icmp", operands=[left, _]) as icmp if icmp in loop and icmp.use_count == 1:
            compare = icmp if se.can_describe(left.type) else None
        case _:
            compare = None
    statement = f"{block.ref} ends in a br that is the only user of an icmp in the loop, of integers or plain pointers"
    se.trace.check(compare, statement, [branch, test], name="exit-is-compare", role="match")
    return compare


def _narrow(branch: Instruction, compare: Instruction, loop: Loop, se: ScalarEvolution) -> None:
    """`icmp (zext X), N` becomes `icmp X, (trunc N)` if N fits, which puts the cast outside the loop.

    LLVM: `canonicalizeExitCondition`.
    """
    check, about, entries = se.trace.check, [branch, compare], loop.entries
    side = 0 if compare.operands[0] in loop else 1
    wide, bound = compare.operands[side], compare.operands[1 - side]
    is_widened = isinstance(wide, Instruction) and wide.opcode == "zext" and wide in loop and bound not in loop
    is_ordering = not predicates.is_equality(compare.predicate)
    has_place = len(entries) == 1 and bound is not entries[0].terminator
    if not (
        check(
            is_widened,
            f"{compare.ref} compares a zext in the loop with a value from outside",
            about,
            name="exit-has-zext",
            role="match",
        )
        and check(is_ordering, f"Does `{compare.predicate}` compare by order?", about, name="exit-is-ordering")
        and check(has_place, f"a trunc of {bound.ref} can go before the loop", about, name="place-for-trunc")
    ):
        return
    assert isinstance(wide, Instruction)
    narrow = wide.operands[0]
    with se.asked(f"whether {bound.ref} fits in {narrow.type}", compare):
        fits = se.guards.at_entry(loop).bounds(se.of(bound)).fits(narrow.type.width, signed=False)
    if se.trace.check(fits, f"{bound.ref} fits in {narrow.type}", compare, name="bound-fits"):
        compare.set_operand(1 - side, convert("trunc", bound, narrow.type, entries[0].terminator))
        compare.set_operand(side, narrow)
        compare.set_predicate(predicates.as_unsigned(compare.predicate))
        compare.set_flags([])
        se.trace.edit(f"rewrite it as `{compare}`", compare)


def _decide(branch: Instruction, answer: bool, loop: Loop, se: ScalarEvolution) -> None:
    """Make the branch's condition the constant `answer`."""
    condition, is_taken = branch.operands[0], answer != (branch.successors[0] in loop)
    branch.set_operand(0, ConstantInt(condition.type, answer))
    if isinstance(condition, Instruction) and not condition.use_count and condition.opcode == "icmp":
        se.forget(condition)  # a phi that the branch decided may have it as its expression
        condition.erase()
    se.trace.edit(
        f"let the branch in {branch.parent.ref} {'always' if is_taken else 'never'} leave the loop", [branch, condition]
    )


def fold_exits(loop: Loop, se: ScalarEvolution) -> None:
    """Fold each exit that is taken in the first iteration, or that another exit always comes before.

    LLVM: `optimizeLoopExits`.
    """
    check, exits = se.trace.check, loop.exiting[:MOST_EXITS]
    if len(loop.exiting) > MOST_EXITS:
        se.trace.note(f"only the first {MOST_EXITS} exits of {loop} are counted", loop.header)
    # Exits that have a count run in every iteration, so they come in the order in which they run.
    with se.asked(f"when each exit of {loop} is taken", loop.header):
        counts = {block: count for block in exits if (count := of_exit(se, loop, block).exact)}
    for block in exits:
        branch, exit = block.terminator, f"the exit in {block.ref}"
        condition = branch.operands[0]
        is_computed = isinstance(condition, Instruction)
        if (
            check(block in counts, f"{exit} has an exact count", branch, name="exit-has-count")
            and check(is_computed, "its condition is an instruction", branch, name="exit-is-computed")
            and check(
                se.loops.of(block) is loop, f"Is {loop} the innermost loop around it?", branch, name="exit-in-own-loop"
            )
        ):
            is_taken = counts[block].constant == 0
            is_decided = is_taken or _another_exits_first(block, counts, loop, se)
            detail = (
                "it leaves the loop at once" if is_taken else "another exit always comes first" if is_decided else ""
            )
            if check(
                is_decided,
                f"Does {exit} go the same way each time that it is reached?",
                [condition, branch],
                detail,
                name="exit-is-decided",
            ):
                _decide(branch, is_taken != (branch.successors[0] in loop), loop, se)


def _another_exits_first(block: Block, counts: dict[Block, Expr], loop: Loop, se: ScalarEvolution) -> bool:
    width = max(count.width for count in counts.values())
    own = resize(se, counts[block], width)
    for other, count in counts.items():
        wins_a_tie = se.tree.dominates(other, block)
        if other is not block and se.guards.at_entry(loop).holds(
            "ule" if wins_a_tie else "ult", resize(se, count, width), own
        ):
            return True
    return False
