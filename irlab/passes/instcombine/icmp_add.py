"""The family `icmp (add X, C2), C`: take C2 from both sides, as at school, where the bits allow it."""

from irlab.analysis.ranges import Range, limits
from irlab.ir import ConstantInt, Instruction, Value, build, predicates
from irlab.passes.instcombine.canonical import simplest_compare
from irlab.passes.instcombine.rule import Context, rule
from irlab.trace import Recorder


def match_add(compare: Instruction, trace: Recorder) -> tuple[Instruction, Value, ConstantInt, ConstantInt] | None:
    """The add, X, C2 and C. A splat is a constant like any other, so vectors need no rule of their own."""
    statement = f"{compare.ref} has the form `icmp (add X, C2), C`"
    match compare.operands:
        case [Instruction(opcode="add", operands=[x, ConstantInt() as c2]) as add, ConstantInt() as c]:
            detail = f"X is {x.ref}, C2 is {c2.ref} and C is {c.ref}"
            trace.check(True, statement, [compare, add], detail, name="add-of-constant", role="match")
            return add, x, c2, c
    trace.check(False, statement, compare, name="add-of-constant", role="match")
    return None


@rule("icmp")
def icmp_add_no_wrap(compare: Instruction, context: Context) -> Value | None:
    """(X +nsw C2) slt C  ->  X slt C - C2, and the same with nuw for unsigned predicates.

    LLVM: `foldICmpAddConstant`.
    """
    trace, predicate = context.trace, compare.predicate
    is_ordered, statement = not predicates.is_equality(predicate), f"`{predicate}` compares by order"
    if not trace.check(is_ordered, statement, compare, name="ordered-predicate", role="match"):
        return None
    if not (found := match_add(compare, trace)):
        return None
    add, x, c2, c = found
    signed = predicates.is_signed(predicate)
    flag = "nsw" if signed else "nuw"
    if not trace.check(flag in add.flags, f"{add.ref} has {flag}, which `{predicate}` needs", add, name="no-wrap-flag"):
        return None
    bound = c.signed - c2.signed if signed else c.value - c2.value
    least, most = limits(c.type.width, signed)
    if not trace.check(least <= bound <= most, f"C - C2 = {bound} fits in {c.type.scalar}", compare, name="bound-fits"):
        return ConstantInt(compare.type, (bound > most) == predicates.is_less(predicate))
    if signed and not context.decisions.may_compare_directly(x, trace):
        return None
    return build.icmp(predicate, x, bound)


@rule("icmp")
def icmp_add_wrapping(compare: Instruction, context: Context) -> Value | None:
    """(X + C2) eq C  ->  X eq C - C2;   (X + 5) ult 5  ->  X ugt -6

    No flag is needed: the range of sums that the compare accepts, moved down by C2 with wrapping, is a range of X.

    LLVM: `foldICmpAddConstant`, and `foldICmpBinOpEqualityWithConstant` for eq and ne.
    """
    trace, predicate = context.trace, compare.predicate
    if not (found := match_add(compare, trace)):
        return None
    add, x, c2, c = found
    accepted = Range.satisfying(predicate, c.value, c.type.width).shifted(-c2.value)
    best = simplest_compare(accepted, predicates.is_signed(predicate))
    statement = f"one compare can test that {x.ref} is in {accepted}"
    if not (trace.check(best, statement, compare, name="range-is-one-compare") and best):
        return None
    # This guard is about cost, not correctness: an add that stays would keep both X and itself alive.
    statement = f"{add.ref} has one use"
    if predicates.is_equality(predicate) and not trace.check(add.use_count == 1, statement, add, name="one-use"):
        return None
    return build.icmp(best[0], x, best[1])
