"""For each kind of instruction: which operands to ask about, and how to combine the answers."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from irlab.analysis.addresses import strides
from irlab.analysis.conditions import edge_condition, implied_bits
from irlab.analysis.known_bits import transfer
from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.known_bits.demanded import THROUGH, Demanded
from irlab.analysis.values import checked_operation, is_well_defined, vscale_bounds
from irlab.ir import OPCODES, Block, ConstantExpr, ConstantInt, Instruction, Value, intrinsics

if TYPE_CHECKING:
    from irlab.analysis.known_bits.query import Query

_LAST_DEPTH = 5  # an incoming value gets a look at its own instruction, and no further
MOST_INCOMING = 64  # else each user of a long phi would read all of it again


def known_bits(operator: Instruction | ConstantExpr, query: Query, lanes: Demanded) -> KnownBits:
    """The result's bits, from those of the operands. LLVM: `computeKnownBitsFromOperator`."""
    opcode, operands, width = operator.opcode, operator.operands, query.width
    if OPCODES[opcode].form == "binary":
        return _binary(operator, query)
    if opcode in ("trunc", "zext", "sext", "ptrtoint", "ptrtoaddr", "inttoptr"):
        source = query.ask(operands[0])
        source = source.plus(KnownBits(source.width, source.sign)) if "nneg" in operator.flags else source
        return transfer.resize(source, width, signed=opcode == "sext")
    if opcode == "getelementptr":
        return _address(operator, query)
    if not isinstance(operator, Instruction):
        return KnownBits(width)
    if opcode in THROUGH:
        return THROUGH[opcode](operator, query, lanes)
    if opcode == "phi":
        return _phi(operator, query)
    if opcode == "select":
        arms = ((operands[1], True), (operands[2], False))
        return KnownBits.common(width, [_arm(arm, operands[0], chosen, query) for arm, chosen in arms])
    if opcode == "freeze":  # frozen poison is any value at all, whatever was claimed of the poison
        statement = f"Is {operands[0].ref} sure to be a well-defined value?"
        safe = query.trace.check(is_well_defined(operands[0]), statement, operator, name="not-poison", role="fact")
        return query.ask(operands[0]) if safe else KnownBits(width)
    if checked := checked_operation(operator):
        operation, a, b = checked
        return transfer.binary(operation, query.ask(a), query.ask(b))
    return _intrinsic(operator, query) if operator.call else KnownBits(width)


def _binary(operator: Instruction | ConstantExpr, query: Query) -> KnownBits:
    left, right = operator.operands
    a, b = query.ask(left), query.ask(right)
    known = transfer.binary(operator.opcode, a, b, operator.flags)
    if operator.opcode == "mul" and left is right and is_well_defined(left):  # a square is 0 or 1 modulo 4
        return known.plus(KnownBits(a.width, 2 | (a.sign if "nsw" in operator.flags and a.width > 1 else 0)))
    if operator.opcode in ("and", "or", "xor"):
        for x, other, bits in ((left, right, a), (right, left, b)):
            trick = _bit_trick(operator.opcode, x, other, bits)
            # Undef could differ at the two uses of x. LLVM 22 does not ask, and so finds more here.
            if not trick.says_nothing and is_well_defined(x):
                known = known.plus(trick)
    return known


def _bit_trick(opcode: str, x: Value, other: Value, bits: KnownBits) -> KnownBits:
    """Idioms that combine x with -x or x - 1. Transfer functions miss them, as they take operands to be unrelated.

    LLVM: `analyzeKnownBitsFromAndXorOr`.
    """
    few, many = bits.trailing_zeros()
    above_lowest_one = -1 << many + 1
    match opcode, other:
        case "and", Instruction(opcode="sub", operands=[ConstantInt(value=0), y]) if y is x:
            return KnownBits(bits.width, above_lowest_one, 1 << few if few == many else 0)
        case "xor", Instruction(opcode="add", operands=[y, ConstantInt(signed=-1)]) if y is x:
            return KnownBits(bits.width, above_lowest_one, (2 << few) - 1)
        case _, Instruction(opcode="add" | "sub", operands=[y, ConstantInt(value=c)]) if y is x and c % 2:
            return KnownBits(bits.width, opcode == "and", opcode != "and")  # one of the two is odd
    return KnownBits(bits.width)


def _arm(arm: Value, condition: Value, chosen: bool, query: Query) -> KnownBits:
    """The bits of a select's arm, with what the condition adds when that arm is chosen.

    The arm must not be undef, which could have one value in the condition and another here.
    LLVM: `adjustKnownBitsForSelectArm`.
    """
    known, fact = query.ask(arm), implied_bits(arm, query.width, condition, chosen)
    return known.plus(fact) if not fact.says_nothing and is_well_defined(arm) else known


def _address(gep: Instruction | ConstantExpr, query: Query) -> KnownBits:
    layout, known = query.analysis.module.layout, query.ask(gep.operands[0])
    if layout.index_width(gep.type) != known.width:
        return KnownBits(known.width)
    for index, size, scalable in strides(gep, layout):
        if known.says_nothing:
            break
        stride = KnownBits.constant(known.width, size)
        stride = stride.low_zeros(stride.trailing_zeros()[0]) if scalable else stride
        count = transfer.resize(query.ask(index), known.width, signed=True)
        known = transfer.known_add(known, transfer.known_mul(count, stride))
    return known


def _intrinsic(call: Instruction, query: Query) -> KnownBits:
    name, arguments = call.intrinsic, call.arguments
    if not intrinsics.is_well_typed(name, call.type, [argument.type for argument in arguments]):
        return KnownBits(query.width)
    if name in transfer.INTRINSICS:
        return transfer.INTRINSICS[name](*(query.ask(argument) for argument in arguments))
    if name == "vscale":
        least, most = vscale_bounds(call.parent.function)
        return KnownBits.between(query.width, least, most) if most else KnownBits(query.width)
    if name.removeprefix("vector.reduce.") in ("and", "or", "smin", "smax", "umin", "umax"):
        return query.ask(arguments[0])
    return KnownBits(query.width)


def _phi(phi: Instruction, query: Query) -> KnownBits:
    """The bits that all incoming values share. In a loop the walk comes back to the phi, so it is cut short."""
    known = _recurrence(phi, query)
    if not known.says_nothing or query.depth >= _LAST_DEPTH:
        return known
    if len(phi.operands) > MOST_INCOMING and query.context is not phi:
        statement = f"{phi.ref} is within irlab's limit of {MOST_INCOMING} incoming values"
        query.trace.check(False, statement, phi, name="phi-limit", role="limit")
        query.trace.leaves_out(f"irlab skips the long phi {phi.ref}, so opt may know more", query.context)
        return known
    known = KnownBits.common(query.width, [])
    for value, source in phi.incoming_pairs:
        if value is not phi and not known.says_nothing:
            arriving = replace(query, depth=_LAST_DEPTH - 1).ask(value, context=source.last)
            if edge := edge_condition(source, phi.parent):
                arriving = arriving.plus(implied_bits(value, query.width, *edge))
            known = KnownBits.common(query.width, [known, arriving])
    return known


def _recurrence(phi: Instruction, query: Query) -> KnownBits:
    """The bits that a loop's phi starts with and that every iteration preserves.

        %i = phi i8 [ 0, %entry ], [ %next, %loop ]
        %next = add i8 %i, 4      ; %i is ??????00

    LLVM: `matchSimpleRecurrence` finds the pattern.
    """
    if len(phi.operands) != 2:
        return KnownBits(query.width)
    for index, update in enumerate(phi.operands):
        if not (isinstance(update, Instruction) and OPCODES[update.opcode].form == "binary"):
            continue
        left, right = update.operands
        if left is phi or (right is phi and OPCODES[update.opcode].commutes):
            query.trace.note(f"{phi.ref} is a recurrence: each iteration does `{update}`", [phi, update])
            start = query.ask(phi.operands[1 - index], context=phi.incoming[1 - index].last)
            return _preserved_by(update, start, right if left is phi else left, phi.incoming[index], query)
    return KnownBits(query.width)


def _preserved_by(update: Instruction, start: KnownBits, step_value: Value, latch: Block, query: Query) -> KnownBits:
    opcode, width = update.opcode, start.width
    leading_zeros = KnownBits.between(width, 0, start.bounds()[1])
    if opcode in ("lshr", "udiv", "urem"):
        return leading_zeros
    if opcode == "ashr":
        return leading_zeros.plus(KnownBits.between(width, start.one, start.mask))
    if opcode == "shl":
        return start.low_zeros(start.trailing_zeros()[0])
    if opcode not in ("add", "sub", "mul", "and", "or"):
        return KnownBits(width)
    step = query.ask(step_value, context=latch.last)
    known = start.low_zeros(min(start.trailing_zeros()[0], step.trailing_zeros()[0]))
    if update.nsw:  # moving away from zero without wrapping keeps the sign
        rises = step.is_negative if opcode == "sub" else step.is_non_negative
        falls = step.is_non_negative if opcode == "sub" else step.is_negative
        if start.is_non_negative and rises:
            return known.plus(KnownBits(width, zero=start.sign))
        if start.is_negative and falls and opcode != "mul":
            return known.plus(KnownBits(width, one=start.sign))
    return known
