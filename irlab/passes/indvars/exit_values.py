"""Replace a value that is used after its loop with a closed form, which needs no loop.

%sum.next is {3,+,3}, and the backedge is taken %n - 1 times, so after the loop %sum.next is 3 * %n
"""

from collections.abc import Collection
from math import factorial

from irlab.analysis.effects import has_side_effects
from irlab.analysis.loops import Loop
from irlab.analysis.scev.algebra import add, constant, mul, plus, udiv
from irlab.analysis.scev.casts import rebuild, resize
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expander import can_expand, expand
from irlab.analysis.scev.expressions import CASTS, Expr
from irlab.analysis.scev.trip_counts import of_exit
from irlab.ir import Instruction, Value
from irlab.passes.indvars.users import erase_unused, reach

_CHEAP = 4  # operations, like LLVM's `SCEVCheapExpansionBudget`


def rewrite_exit_values(loop: Loop, se: ScalarEvolution) -> None:
    """LLVM: `rewriteLoopExitValues` in LoopUtils.cpp, and `hasHardUserWithinLoop` for what side effects need."""
    body = [value for block in loop.blocks for value in block if not value.is_terminator]
    needed = reach(list(filter(has_side_effects, body)), lambda user: user.operands if user in loop else ())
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
    if (
        check(can_expand(final), f"irlab can write {final} as IR", about, name="can-expand", role="limit")
        and (
            not cost or check(value not in needed, f"Can the side effects do without {value.ref}?", about, name="spare")
        )
        and check(
            cost <= _CHEAP or not needed, "Does the formula have few enough operations?", about, why, name="is-cheap"
        )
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
