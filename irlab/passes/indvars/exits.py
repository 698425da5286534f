"""A loop's exits: fold or narrow their tests, and compute the values that leave by them. LLVM: IndVarSimplify.cpp."""

from collections.abc import Collection
from math import factorial

from irlab.analysis.effects import has_side_effects
from irlab.analysis.loops import Loop
from irlab.analysis.scev.algebra import add, constant, mul, plus, udiv
from irlab.analysis.scev.casts import rebuild, resize
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expander import can_expand, convert, expand
from irlab.analysis.scev.expressions import CASTS, Expr
from irlab.analysis.scev.trip_counts import MOST_EXITS, of_exit
from irlab.ir import Block, ConstantInt, Instruction, Value, predicates, reach
from irlab.passes.indvars.users import constant_answer, erase_unused

_CHEAP = 4  # operations, like LLVM's `SCEVCheapExpansionBudget`


def simplify_exit_tests(loop: Loop, se: ScalarEvolution) -> None:
    """Fold or narrow the exits' compares. This reaches those that are not users of an induction variable."""
    for block in loop.exiting:
        if compare := _exit_compare(block, loop, se):
            left, right = se.sides(compare)
            was_asked = loop in (left.loop, right.loop)  # a compare on an addrec, as one of its users
            answer = None if was_asked else constant_answer(compare, left, right, loop, se)
            if answer is None:
                _narrow(block.terminator, compare, loop, se)
            else:
                _decide(block.terminator, answer, loop, se)


def _exit_compare(block: Block, loop: Loop, se: ScalarEvolution) -> Instruction | None:
    branch, test = block.terminator, block.terminator.operands[0]
    compare = test if branch.opcode == "br" and isinstance(test, Instruction) and test.opcode == "icmp" else None
    is_simple = compare and compare in loop and compare.use_count == 1 and se.can_describe(compare.operands[0].type)
    statement = f"{block.ref} ends in a br that is the only user of an icmp in the loop, of integers or plain pointers"
    se.trace.check(is_simple, statement, [branch, test], name="exit-is-compare", role="match")
    return compare if is_simple else None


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
    statement = f"{compare.ref} compares a zext in the loop with a value from outside"
    if not (
        check(is_widened, statement, about, name="exit-has-zext", role="match")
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
    how_often = "always" if is_taken else "never"
    se.trace.edit(f"let the branch in {branch.parent.ref} {how_often} leave the loop", [branch, condition])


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
        condition, is_own = branch.operands[0], se.loops.of(block) is loop
        is_computed = isinstance(condition, Instruction)
        if (
            check(block in counts, f"{exit} has an exact count", branch, name="exit-has-count")
            and check(is_computed, "its condition is an instruction", branch, name="exit-is-computed")
            and check(is_own, f"Is {loop} the innermost loop around it?", branch, name="exit-in-own-loop")
        ):
            is_taken = counts[block].constant == 0
            reason = "it leaves the loop at once" if is_taken else _why_never_taken(block, counts, loop, se)
            question = f"Does {exit} go the same way each time that it is reached?"
            if check(reason, question, [condition, branch], reason, name="exit-is-decided"):
                _decide(branch, is_taken != (branch.successors[0] in loop), loop, se)


def _why_never_taken(block: Block, counts: dict[Block, Expr], loop: Loop, se: ScalarEvolution) -> str:
    width = max(count.width for count in counts.values())
    own = resize(se, counts[block], width)
    for other, count in counts.items():
        sooner = "ule" if se.tree.dominates(other, block) else "ult"  # the exit that is reached first wins a tie
        if other is not block and se.guards.at_entry(loop).holds(sooner, resize(se, count, width), own):
            return "another exit always comes first"
    return ""


def rewrite_exit_values(loop: Loop, se: ScalarEvolution) -> None:
    """Replace each value that is used after the loop with a closed form, which needs no loop.

    If %sum.next is {3,+,3}, and the backedge is taken %n - 1 times, then after the loop %sum.next is 3 * %n.
    LLVM: `rewriteLoopExitValues` in LoopUtils.cpp, and `hasHardUserWithinLoop` for what side effects need.
    """
    body = [value for block in loop.blocks for value in block if not value.is_terminator]
    needed = reach(filter(has_side_effects, body), lambda user: user.instruction_operands if user in loop else ())
    for value in body:
        for user in dict.fromkeys(user for user in value.users if user not in loop):
            if user.block and se.can_describe(value.type):  # an earlier rewrite may have erased it
                with se.trace.scope(f"look for the value of {value.ref} after {loop}", loop.header):
                    _rewrite(value, user, loop, se, needed)


def _rewrite(value: Instruction, user: Instruction, loop: Loop, se: ScalarEvolution, needed: Collection[Value]) -> None:
    check, about = se.trace.check, [value, user]
    with se.asked(f"for {value.ref} and the backedge-taken count", loop.header):
        expr, sources = se.of(value), [source for operand, source in user.incoming_pairs if operand is value]
        # A phi tells which exit was taken, and then the other exits need no count.
        own = of_exit(se, loop, sources[0]).exact if len(sources) == 1 and sources[0] in loop else None
        count = own or se.trip_count(loop).exact
    is_formula = all(part.operands or se.exprs.is_available(part, loop) for part in expr.parts())
    if not (
        check(is_formula, f"{value.ref} is a formula of addrecs and fixed values", about, name="has-formula")
        and check(count, f"{loop} has an exact backedge-taken count", about, count or "", name="has-count")
    ):
        return
    assert count
    final = _at_iteration(se, expr, loop, count)
    cost = sum(max(len(part.operands) - 1, 1) for part in final.parts() if part.operands)
    why = f"it has {cost}; the limit is {_CHEAP} if the loop has side effects"
    is_spare, is_cheap = value not in needed, cost <= _CHEAP or not needed
    if (
        check(can_expand(final), f"irlab can write {final} as IR", about, name="can-expand", role="limit")
        and (not cost or check(is_spare, f"Can the side effects do without {value.ref}?", about, name="spare"))
        and check(is_cheap, "Does the formula have few enough operations?", about, why, name="is-cheap")
    ):
        sentence, result = f"replace {value.ref} after the loop with {final}", expand(final, loop.entries[0].terminator)
        user.set_operands([result if operand is value else operand for operand in user.operands])
        erase_unused([value], se)
        se.trace.edit(sentence, about)


def _at_iteration(se: ScalarEvolution, expr: Expr, loop: Loop, n: Expr) -> Expr:
    """In iteration n, `{a,+,b,+,c}` is a + b * n + c * n * (n - 1) / 2. LLVM: `evaluateAtIteration`."""
    known: dict[Expr, Expr] = {}
    for part in expr.parts():
        operands = [known[operand] for operand in part.operands]
        if part.loop is loop:
            terms = (mul(se, step, _binomial(se, n, k, part.width)) for k, step in enumerate(operands[1:], 1))
            known[part] = add(se, operands[0], *terms)
        elif operands == list(part.operands):
            known[part] = part
        elif part.kind in CASTS:
            known[part] = resize(se, operands[0], part.width, part.kind == "sext")
        else:
            known[part] = rebuild(se, part, operands)
    return known[expr]


def _binomial(se: ScalarEvolution, n: Expr, k: int, width: int) -> Expr:
    """n choose k. The product gets a spare bit for each factor 2 of k!, and the odd rest of k! has an inverse."""
    twos = k - k.bit_count()
    wide = resize(se, n, width + twos)
    product = mul(se, *(plus(se, wide, -less) for less in range(k)))
    halved = resize(se, udiv(se, product, constant(se, 1 << twos, wide.width)), width)
    return mul(se, halved, constant(se, pow(factorial(k) >> twos, -1, 1 << width), width))
