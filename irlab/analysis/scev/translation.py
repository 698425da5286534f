"""From one instruction to its expression. None means that there is no formula for it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irlab.analysis.addresses import strides
from irlab.analysis.known_bits.bits import KnownBits, count_trailing_zeros
from irlab.analysis.known_bits.transfer import Flags
from irlab.analysis.scev import poison
from irlab.analysis.scev.algebra import add, arithmetic, constant, extreme, minus, mul, plus, split_factor, udiv
from irlab.analysis.scev.casts import as_integer, resize
from irlab.analysis.scev.expressions import Expr
from irlab.analysis.values import checked_operation
from irlab.ir import OPCODES, ConstantExpr, ConstantInt, Instruction, Value, predicates, to_signed

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution

Pair = tuple[Expr, Expr]


def translate(se: ScalarEvolution, operator: Instruction | ConstantExpr) -> Expr | None:
    """`shl i32 %x, 2` is `(4 * %x)`, and so on. LLVM: `createSCEV`."""
    opcode, operands = operator.opcode, operator.operands
    if isinstance(operator, Instruction) and operator.call:
        return _intrinsic(se, operator)
    if checked := checked_operation(operator):
        operation, a, b = checked
        return arithmetic(se, operation, se.of(a), se.of(b))
    if not all(se.can_describe(operand.type) for operand in operands):
        return None
    if OPCODES[opcode].form == "binary":
        return _binary(se, operator)
    if opcode in ("trunc", "zext", "sext", "ptrtoint", "ptrtoaddr"):
        return resize(se, as_integer(se, se.of(operands[0])), operator.type.width, opcode == "sext")
    if opcode == "bitcast":
        return se.of(operands[0])
    if opcode == "getelementptr":
        return _address(se, operator)
    return choice(se, *operands) if opcode == "select" else None


def _binary(se: ScalarEvolution, operator: Instruction | ConstantExpr) -> Expr | None:
    opcode, (left, right), flags = operator.opcode, operator.operands, operator.flags
    a, b, width = se.of(left), se.of(right), operator.type.width
    c = b.number if b.kind == "constant" else None
    if opcode == "or" and "disjoint" in flags:
        opcode, flags = "add", frozenset({"nuw", "nsw"})
    elif opcode in ("shl", "lshr") and c is not None and c < width:
        opcode, b = "mul" if opcode == "shl" else "udiv", constant(se, 1 << c, width)
        flags = flags - {"nsw"} if c == width - 1 else flags
    elif opcode == "sub" and b.constant and b.number != 1 << (width - 1):
        opcode, b, flags = "add", constant(se, -b.constant, width), flags - {"nuw"}
    elif opcode in ("sdiv", "srem") and min(se.bounds(a).signed[0], se.bounds(b).signed[0]) >= 0:
        opcode = "u" + opcode[1:]
    if opcode in ("add", "sub", "mul"):
        result = arithmetic(se, opcode, a, b)
        if opcode != "sub":
            _inherit_flags(se, operator, flags, opcode, (a, b), result)
        return result
    if opcode == "udiv":
        return udiv(se, a, b)
    if opcode == "urem" and c and c.bit_count() == 1:
        return _field(se, a, 0, c.bit_length() - 1)
    if opcode == "urem":
        return minus(se, a, mul(se, udiv(se, a, b), b))
    if opcode == "and" and c is not None:
        return _masked(se, a, c, se.known_bits(left))
    if opcode == "xor" and c in ((1 << width) - 1, 1 << (width - 1)):
        return minus(se, b, a) if b.constant == -1 else add(se, a, b)
    if opcode in ("and", "or") and width == 1:
        return extreme(se, "umin" if opcode == "and" else "umax", a, b)
    match opcode, left:
        case "ashr", Instruction(opcode="shl", operands=[x, ConstantInt(value=up)]) if c and c <= up < width:
            narrow = mul(se, resize(se, se.of(x), width - c), constant(se, 1 << up - c, width - c))
            return resize(se, narrow, width, signed=True)
    return None


def _masked(se: ScalarEvolution, expr: Expr, mask: int, known: KnownBits) -> Expr | None:
    """`and` with one run of ones; holes in the run must be zero in the value anyway."""
    low, high = count_trailing_zeros(mask, expr.width) if mask else 0, mask.bit_length()
    holes = ((1 << high) - (1 << low)) & ~mask
    return None if holes & ~known.zero else _field(se, expr, low, high)


def _field(se: ScalarEvolution, expr: Expr, low: int, high: int) -> Expr:
    """Only the bits from `low` to `high - 1`, left in place: `x & 12` is `4 * zext(trunc(x /u 4))`."""
    if low == high:
        return constant(se, 0, expr.width)
    factor, rest = split_factor(se, expr)
    shared = min(count_trailing_zeros(factor, expr.width), low)
    scaled = mul(se, constant(se, factor >> shared, expr.width), rest)
    shifted = udiv(se, scaled, constant(se, 1 << low - shared, expr.width))
    return mul(se, resize(se, resize(se, shifted, high - low), expr.width), constant(se, 1 << low, expr.width))


def _inherit_flags(se: ScalarEvolution, source: Value, flags: Flags, kind: str, operands: Pair, result: Expr) -> None:
    """Copy the instruction's nuw and nsw to its expression, where that is sound. LLVM: `getNoWrapFlagsFromUB`."""
    wanted = [flag for flag in sorted(flags) if flag in ("nuw", "nsw") and _carries_over(flag, kind, operands, result)]
    if wanted and isinstance(source, Instruction) and (ub_user := _ub_if_poison(se, source, operands)):
        for flag in wanted:
            reason = f"{source.ref} has {flag}, and its poison would be undefined behaviour at `{ub_user}`"
            se.flags.give(result, flag, "IR flag", reason)


def _carries_over(flag: str, kind: str, operands: Pair, result: Expr) -> bool:
    """Whether a flag on the operation still applies to `result`, whose terms may have been regrouped."""
    if result.kind == kind:
        inner = (part for e in operands for part in (e.operands if e.kind == kind and flag in e.flags else [e]))
        return sorted(part.serial for part in inner) == sorted(part.serial for part in result.operands)
    # An addrec that does not wrap, moved or scaled without wrapping in each iteration, does not wrap either.
    counter, other = operands if operands[0].loop is result.loop else operands[::-1]
    if not (result.is_affine and flag in counter.flags and counter.loop is result.loop is not other.loop):
        return False
    if kind == "add":
        return True
    # A product of constants must not have wrapped in the new step itself.
    parts = counter.step, other, result.step
    if any(part.kind != "constant" for part in parts):
        return False
    step, factor, new_step = (to_signed(part.number, part.width) if flag == "nsw" else part.number for part in parts)
    return step * factor == new_step


def _ub_if_poison(se: ScalarEvolution, source: Instruction, operands: Pair) -> Instruction | None:
    """An instruction that has undefined behaviour if `source` is poison, and runs whenever the operands are defined.

        %x = load i32, ptr %p           (1 + %x) has a value from here on,
        %a = add nsw i32 %x, 1
        %q = udiv i32 1, %a             and nothing can keep this from running, so it is the answer

    LLVM: `isSCEVExprNeverPoison`.
    """
    latest, loop = se.tree.function.entry.first or source, None
    parts = [part for operand in operands for part in operand.parts()]
    for part in parts:
        place = part.loop.header.first if part.loop else part.value
        if isinstance(place, Instruction) and (place is latest or se.tree.is_available(latest, place)):
            latest, loop = place, part.loop
    if loop and source in loop:
        return poison.ub_in_every_iteration(source, loop, se.tree)
    is_parts_own = any(part.value is latest for part in parts)
    return poison.ub_after(source, (latest.next or latest) if is_parts_own else latest)


def _address(se: ScalarEvolution, gep: Instruction | ConstantExpr) -> Expr:
    """The base plus each index times its stride. LLVM: `getGEPExpr`."""
    base = se.of(gep.operands[0])
    offset = constant(se, 0, base.width)
    flags = frozenset({"nuw"} & gep.flags | ({"nsw"} if gep.flags & {"inbounds", "nusw"} else set()))
    for index, size, scalable in strides(gep, se.layout):
        stride = constant(se, size, base.width)
        if scalable:
            stride = mul(se, stride, se.exprs.unique("vscale", offset.type))
        count = resize(se, se.of(index), base.width, signed=True)
        step = mul(se, count, stride)
        if step.loop and isinstance(gep, Instruction):
            _inherit_flags(se, gep, flags, "mul", (count, stride), step)
            se.flags.prove(step, signed=False, try_hard=False)
        offset = add(se, offset, step)
    result = add(se, base, offset)
    if isinstance(gep, Instruction) and never_wraps_address(se, gep, offset):
        _inherit_flags(se, gep, frozenset({"nuw"}), "add", (base, offset), result)
    return result


def never_wraps_address(se: ScalarEvolution, gep: Instruction, offset: Expr) -> bool:
    return gep.nuw or (bool(gep.flags) and se.bounds(offset).signed[0] >= 0)


def _intrinsic(se: ScalarEvolution, call: Instruction) -> Expr | None:
    name = call.intrinsic
    if name == "vscale":
        return se.exprs.unique("vscale", call.type)
    if name not in ("smin", "smax", "umin", "umax", "abs", "usub.sat", "uadd.sat") or len(call.arguments) != 2:
        return None
    a, b = map(se.of, call.arguments)
    if name == "abs":
        return extreme(se, "smax", a, mul(se, constant(se, -1, a.width), a))
    if name == "usub.sat":
        return minus(se, a, extreme(se, "umin", a, b))
    if name == "uadd.sat":
        return add(se, extreme(se, "umin", a, minus(se, constant(se, -1, b.width), b)), b)
    return extreme(se, name, a, b)


def choice(se: ScalarEvolution, condition: Value, then: Value, otherwise: Value) -> Expr | None:
    """A select, or a phi like one: `a > b ? a + x : b + x` is `max(a, b) + x`. LLVM: `createNodeForSelectOrPHI`."""
    yes, no = se.of(then), se.of(otherwise)
    if isinstance(condition, ConstantInt):
        return yes if condition.value else no
    if yes.type.is_pointer:
        return None
    match condition:
        case Instruction(opcode="icmp", operands=[left, right]) if left.type.is_int and left.type.width <= yes.width:
            signed = predicates.is_signed(condition.predicate)
            a, b = (resize(se, se.of(side), yes.width, signed) for side in (left, right))
            if found := _extreme_plus(se, condition.predicate, a, b, yes, no):
                return found
    if yes.width == 1 and "constant" in (yes.kind, no.kind):
        test = se.of(condition) if no.kind == "constant" else plus(se, se.of(condition), 1)
        fixed, other = (no, yes) if no.kind == "constant" else (yes, no)
        return add(se, fixed, extreme(se, "umin_seq", test, minus(se, other, fixed)))
    return None


def _extreme_plus(se: ScalarEvolution, predicate: str, a: Expr, b: Expr, yes: Expr, no: Expr) -> Expr | None:
    if predicates.is_equality(predicate):  # `a == 0 ? 1 + x : a + x` is `umax(a, 1) + x`
        yes, no = (yes, no) if predicate == "eq" else (no, yes)
        extra = minus(se, no, a)
        floor = minus(se, yes, extra)
        return add(se, extreme(se, "umax", a, floor), extra) if b.constant == 0 and floor.constant in (0, 1) else None
    larger, smaller = (b, a) if predicates.is_less(predicate) else (a, b)
    for end, chosen, other in (("max", larger, smaller), ("min", smaller, larger)):
        if (extra := minus(se, yes, chosen)) is minus(se, no, other):
            return add(se, extreme(se, predicate[0] + end, a, b), extra)
    return None
