"""Canonical forms. They make nothing faster: they let every other rule look for one spelling."""

from irlab.analysis.ranges import Range
from irlab.ir import OPCODES, Constant, ConstantInt, Instruction, Poison, Undef, Value, predicates
from irlab.passes.instcombine.rule import Context, rule
from irlab.semantics.folding import fold


@rule(*(name for name, opcode in OPCODES.items() if opcode.form in ("binary", "compare", "cast", "select")))
def fold_constants(instruction: Instruction, context: Context) -> Value | None:
    """add 2, 3  ->  5

    LLVM: `ConstantFoldInstruction`.
    """
    result = fold(instruction) if all(isinstance(operand, Constant) for operand in instruction.operands) else None
    statement = f"{instruction.ref} is an integer made from constants alone"
    context.trace.check(result, statement, instruction, name="all-constant", role="match")
    return result


def rank(value: Value) -> int:
    """The operand with the lower rank goes on the right. LLVM: `InstCombiner::getComplexity`."""
    if isinstance(value, Constant):
        return 0 if isinstance(value, Undef | Poison) else 1
    match value:
        case Instruction(opcode="sub", operands=[ConstantInt(value=0), _]) | Instruction(opcode="fneg"):
            return 2
        case Instruction(opcode="xor", operands=[_, ConstantInt(signed=-1)]):
            return 2
    return 2 if isinstance(value, Instruction) and OPCODES[value.opcode].form == "cast" else 3


@rule("icmp", *(name for name, opcode in OPCODES.items() if opcode.commutes))
def operand_order(instruction: Instruction, context: Context) -> Value | None:
    """add 7, X  ->  add X, 7

    LLVM: `SimplifyAssociativeOrCommutative`, and `visitICmpInst` for a compare.
    """
    left, right = instruction.operands
    statement = f"the left operand {left.ref} is simpler than {right.ref}"
    if not context.trace.check(rank(left) < rank(right), statement, instruction, name="operand-rank", role="match"):
        return None
    instruction.set_operands([right, left])
    if instruction.predicate:
        instruction.set_predicate(predicates.swapped(instruction.predicate))
    return instruction


@rule("icmp")
def canonical_predicate(compare: Instruction, context: Context) -> Value | None:
    """X sle 40  ->  X slt 41;   X ult 1  ->  X eq 0;   X uge 0  ->  true

    LLVM: `canonicalizeCmpWithConstant`, for the first of these.
    """
    trace, (x, c) = context.trace, compare.operands
    trace.check(isinstance(c, ConstantInt), f"{c.ref} is a constant", compare, name="constant-operand", role="match")
    if not isinstance(c, ConstantInt):
        return None
    accepted = Range.satisfying(compare.predicate, c.value, c.type.width)
    best = simplest_compare(accepted, predicates.is_signed(compare.predicate))
    is_canonical = predicates.is_equality(compare.predicate) or best == (compare.predicate, c.value)
    statement = f"`{compare.predicate} {c.ref}` has a simpler spelling"
    if not trace.check(not is_canonical, statement, compare, name="simpler-predicate", role="match"):
        return None
    if best is None:
        return ConstantInt(compare.type, accepted.is_full)
    compare.set_flags([])  # samesign spoke of the old constant
    compare.set_predicate(best[0])
    compare.set_operand(1, ConstantInt(x.type, best[1]))
    return compare


def simplest_compare(accepted: Range, signed: bool) -> tuple[str, int] | None:
    """The predicate and constant that accept just these values. None if they are all, none, or take two compares.

    LLVM: `ConstantRange::getEquivalentICmp`.
    """
    width = accepted.width
    if accepted.is_full or not accepted.size:
        return None
    if accepted.size == 1:
        return "eq", accepted.low
    if accepted.complement().size == 1:
        return "ne", accepted.high
    starts = [("u", 0), ("s", 1 << (width - 1))]
    for sign, start in reversed(starts) if signed or accepted.size == 1 << (width - 1) else starts:
        if accepted.low == start:
            return sign + "lt", accepted.high
        if accepted.high == start:
            return sign + "gt", (accepted.low - 1) % (1 << width)
    return None


@rule("icmp")
def invert_predicate(compare: Instruction, context: Context) -> Value | None:
    """br (X ne Y), A, B  ->  br (X eq Y), B, A

    LLVM: `canonicalizeICmpPredicate`.
    """
    trace, predicate = context.trace, compare.predicate
    is_negative = predicate != "eq" and not predicates.is_strict(predicate)
    statement = f"`{predicate}` is the opposite of a canonical predicate"
    if not trace.check(is_negative, statement, compare, name="negated-predicate", role="match"):
        return None
    free = all(_can_swap_arms(user, index) for user, index in compare.uses)
    if not trace.check(free, f"every user of {compare.ref} can swap its two outcomes", compare, name="users-can-swap"):
        return None
    for user in compare.users:
        user.set_operands([compare, user.operands[2], user.operands[1]])
        user.metadata.pop("prof", None)  # its branch weights would now be the wrong way round
    compare.set_predicate(predicates.inverse(predicate))
    compare.rename(f"{compare.name}.not")
    return compare


def _can_swap_arms(user: Instruction, index: int) -> bool:
    if user.opcode != "select":
        return user.opcode == "br"
    # A select of i1 with a constant arm is how LLVM spells `&&` and `||`; it stays as it is.
    is_logical = user.type == user.operands[0].type and any(isinstance(v, Constant) for v in user.operands)
    return index == 0 and not is_logical
