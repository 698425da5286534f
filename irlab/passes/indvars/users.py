"""What can be done to one user of an induction variable. LLVM: SimplifyIndVar.cpp."""

from collections.abc import Callable

from irlab.analysis.loops import Loop
from irlab.analysis.ranges import exact, fits
from irlab.analysis.scev.algebra import arithmetic, constant
from irlab.analysis.scev.casts import resize
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expander import convert
from irlab.analysis.scev.expressions import Expr, wrap_flag
from irlab.analysis.scev.facts import holds_at, is_invariant
from irlab.analysis.scev.flags import values_under
from irlab.ir import ConstantInt, Instruction, Value, build, predicates, reach

ARITHMETIC = ("add", "sub", "mul", "shl")
_PURE = (*ARITHMETIC, "or", "phi", "trunc", "sext", "zext", "getelementptr")
FlagSource = Callable[[ScalarEvolution, Expr, Instruction], None]


def strengthen(operation: Instruction, se: ScalarEvolution) -> None:
    """Add nuw and nsw where the operation cannot wrap. LLVM: `strengthenOverflowingOperation`."""
    for signed in (False, True):
        if (flag := wrap_flag(signed)) in operation.flags:
            continue
        question = f"whether {operation.ref} can wrap as {'a signed' if signed else 'an unsigned'} number"
        with se.asked(question, operation, name="can-wrap"):
            proved = _cannot_wrap(operation, signed, se)
        if proved:
            operation.set_flags(operation.flags | {flag})
            se.trace.edit(f"give {operation.ref} the flag {flag}", operation)


def _cannot_wrap(operation: Instruction, signed: bool, se: ScalarEvolution) -> bool:
    """LLVM: `ScalarEvolution::willNotOverflow`."""
    check, opcode, width = se.trace.check, operation.opcode, operation.type.width
    a, b = map(se.of, operation.operands)
    if opcode == "shl":
        is_small = b.kind == "constant" and b.number < width - 1
        if not check(is_small, "it shifts by a small constant", operation, name="small-shift"):
            return False
        opcode, b = "mul", constant(se, 1 << b.number, width)
    # Nothing wraps if computing in twice the width gives the same. Extending an addrec may prove its flags.
    extended = resize(se, arithmetic(se, opcode, a, b), 2 * width, signed)
    is_same = extended is arithmetic(se, opcode, resize(se, a, 2 * width, signed), resize(se, b, 2 * width, signed))
    statement = "extending the result is the same as extending the operands"
    if check(is_same, statement, operation, name="same-when-extended"):
        return True
    values = exact(opcode, [values_under(se, se.guards.at(operation), side, signed) for side in (a, b)])
    is_ordered = opcode == "sub" and not signed and holds_at(se, "uge", a, b, operation)
    detail = f"the exact result is from {max(values[0], 0) if is_ordered else values[0]} to {values[1]}"
    question = f"Do the guards show that the result fits in {operation.type}?"
    return check(is_ordered or fits(values, width, signed), question, operation, detail, name="no-room-to-wrap")


def replace_and_erase(old: Instruction, replacement: Value, se: ScalarEvolution) -> None:
    old.replace_all_uses_with(replacement)
    se.forget(old)
    old.erase()


def erase_unused(pending: list[Instruction], se: ScalarEvolution) -> None:
    """Erase the arithmetic that only feeds itself, and then its operands likewise. LLVM: `DeleteDeadPHIs`."""
    while pending:
        group = reach([pending.pop()], lambda member: member.users if member.opcode in _PURE else ())
        if all(member.block and member.opcode in _PURE for member in group):
            for dead in group:
                pending += dead.instruction_operands
                replace_and_erase(dead, build.poison(dead.type), se)


def simplify_compare(compare: Instruction, loop: Loop, se: ScalarEvolution, gather_flags: FlagSource) -> None:
    """Replace the compare with a constant; or else make it loop-invariant; or else make it unsigned and samesign.

    LLVM: `eliminateIVComparison`.
    """
    trace, predicate = se.trace, compare.predicate
    left, right = se.sides(compare)
    if (answer := constant_answer(compare, left, right, loop, se)) is not None:
        sentence = f"replace {compare.ref} with {str(answer).lower()}"
        replace_and_erase(compare, ConstantInt(compare.type, answer), se)
        trace.edit(sentence, compare)
        return
    side = 0 if left.loop is loop else 1
    counter, bound = (right, left) if side else (left, right)
    with se.asked(f"whether {compare.ref} is the same in every iteration", compare):
        is_simple = counter.is_affine and counter.loop is loop and se.exprs.is_available(bound, loop)
        start, statement = None, "it compares an addrec of this loop with a fixed bound"
        if trace.check(is_simple, statement, compare, name="addrec-and-bound", role="match"):
            gather_flags(se, counter, compare)
            if is_invariant(se, predicates.swapped(predicate) if side else predicate, counter, bound, compare):
                start = _first_value(compare.operands[side], loop, se)
                trace.check(start, "the addrec's start is available before the loop", compare, name="start-available")
    if start:
        compare.set_operand(side, start)
        compare.set_flags([])
        sentence = f"let {compare.ref} compare the start, {start.ref}"
        trace.edit(sentence, compare, "it is now the same in every iteration")
    elif predicates.is_signed(predicate) or (predicates.is_unsigned(predicate) and "samesign" not in compare.flags):
        with se.asked(f"for the signs of the operands of {compare.ref}", compare):
            lows, highs = zip(se.bounds(left).signed, se.bounds(right).signed, strict=True)
            statement = "Are both always negative?" if max(highs) < 0 else "Are both always 0 or more?"
            alike = trace.check(max(highs) < 0 or min(lows) >= 0, statement, compare, name="same-sign")
        if alike:
            compare.set_predicate(predicates.as_unsigned(predicate))
            compare.set_flags(["samesign"])
            trace.edit(f"rewrite it as `{compare}`", compare)


def constant_answer(compare: Instruction, left: Expr, right: Expr, loop: Loop, se: ScalarEvolution) -> bool | None:
    """The answer that the compare always gives, or None. LLVM: `ScalarEvolution::evaluatePredicateAt`."""
    # The answer matters only where it is used, and more may be known there.
    user = compare.users[0]
    place = user if compare.use_count == 1 and user.opcode != "phi" and user in loop else compare
    with se.asked(f"whether {compare.ref} always has one answer", compare):
        for answer, predicate in ((True, compare.predicate), (False, predicates.inverse(compare.predicate))):
            is_known = holds_at(se, predicate, left, right, place)
            if se.trace.check(is_known, f"`{left} {predicate} {right}` is known to hold", compare, name="known-answer"):
                return answer
    return None


def _first_value(value: Value, loop: Loop, se: ScalarEvolution) -> Value | None:
    """An IR value for the addrec's start, or None. For `%phi + C` it inserts an add in the preheader."""
    start = se.of(value).start
    if start.kind == "constant":
        return ConstantInt(value.type, start.number)
    match value:
        case Instruction(opcode="add", operands=[left, ConstantInt() as right]):
            phi, amount = left, right.value
        case _:
            phi, amount = value, 0
    # A phi that trails another may start as poison and recover, so its first value cannot stand for the later ones.
    is_usable = phi in loop.header.phis and phi not in se.values.trailing_phis
    if not (isinstance(phi, Instruction) and is_usable and len(loop.entries) == 1):
        return start.value
    first, branch = phi.value_from(loop.entries[0]), loop.entries[0].terminator
    if amount and first is branch:
        return None
    return build.binary("add", first, amount).insert_before(branch) if amount else first


def compare_before_truncating(trunc: Instruction, loop: Loop, se: ScalarEvolution) -> list[Instruction]:
    """`icmp (trunc X), N` becomes `icmp X, (ext N)` if the trunc loses nothing. Returns the new compares.

    LLVM: `eliminateTrunc`.
    """
    wide, compares = trunc.operands[0], trunc.users
    is_compared = all(u.opcode == "icmp" and u in loop and any(v not in loop for v in u.operands) for u in compares)
    is_possible = is_compared and se.can_describe(wide.type) and len(loop.entries) == 1
    if not se.trace.check(is_possible, f"{trunc.ref} is only compared with fixed values", trunc, name="only-compared"):
        return []
    with se.asked(f"whether {trunc.ref} loses any bits", trunc):
        zext_undoes, sext_undoes = (resize(se, se.of(trunc), wide.type.width, s) is se.of(wide) for s in (False, True))
        # Sign extension keeps both orders; zero extension only the unsigned one.
        fits_all = sext_undoes or (zext_undoes and not any(predicates.is_signed(user.predicate) for user in compares))
        statement = f"extending {trunc.ref} gives {wide.ref} back"
        if not se.trace.check(fits_all, statement, trunc, name="trunc-is-lossless"):
            return []
    replacements = []
    for old in compares:
        signed = not zext_undoes or predicates.is_signed(old.predicate)
        is_left, bound = old.operands[0] is trunc, next(side for side in old.operands if side is not trunc)
        place = old if bound is loop.entries[0].terminator else loop.entries[0].terminator
        bound = convert("sext" if signed else "zext", bound, wide.type, place)
        sides = (wide, bound) if is_left else (bound, wide)
        replacements.append(build.icmp(old.predicate, *sides).insert_before(old))
        replace_and_erase(old, replacements[-1], se)
    sentence = f"compare {wide.ref} itself, and erase {trunc.ref}"
    trunc.erase()
    se.trace.edit(sentence, [trunc, *replacements])
    return replacements
