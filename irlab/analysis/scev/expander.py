"""From an expression back to instructions. LLVM: `SCEVExpander`.

(-1 + (2 * %n))      =>      %0 = mul i32 %n, 2
                             %1 = add i32 %0, -1
"""

from collections.abc import Collection, Mapping

from irlab.analysis.scev.expressions import CASTS, Expr
from irlab.analysis.values import is_well_defined
from irlab.ir import ConstantInt, Instruction, Type, Value, build


def can_expand(expr: Expr, given: Collection[Expr] = ()) -> bool:
    """Whether it is free of addrecs, of vscale, and of divisions that might be by zero."""
    parts = (part for part in expr.parts() if part not in given)
    return not any(p.kind in ("addrec", "vscale") or (p.kind == "udiv" and not p.step.constant) for p in parts)


def expand(expr: Expr, before: Instruction, given: Mapping[Expr, Value] = {}) -> Value:
    """Compute the expression just above `before`. The result is never poison, unless a `given` value is.

    So the instructions get no flags, and inputs are frozen: `%start + 0 * %step` must be `%start` whatever `%step` is.
    """
    values = dict(given)
    for part in (part for part in expr.parts() if part not in given):
        if part.kind == "constant":
            values[part] = ConstantInt(part.type, part.number)
        elif part.value:
            values[part] = part.value if is_well_defined(part.value) else build.freeze(part.value).insert_before(before)
        elif part.kind in CASTS:
            values[part] = convert(part.kind, values[part.start], part.type, before)
        else:
            operands = sorted(part.operands, key=lambda each: part.kind != "udiv" and each.kind == "constant")
            values[part] = values[operands[0]]
            for operand in operands[1:]:
                values[part] = _combine(part.kind, values[part], values[operand], before).insert_before(before)
    return values[expr]


def convert(opcode: str, value: Value, type: Type, before: Instruction) -> Value:
    """A cast just above `before`, unless the value is a constant or has the type already."""
    if isinstance(value, ConstantInt):
        return ConstantInt(type, value.signed if opcode == "sext" else value.value)
    return value if value.type == type else build.cast(opcode, value, type).insert_before(before)


def _combine(kind: str, left: Value, right: Value, before: Instruction) -> Instruction:
    if kind not in ("add", "mul", "udiv"):
        predicate = kind[0] + ("gt" if "max" in kind else "lt")
        return build.select(build.icmp(predicate, left, right).insert_before(before), left, right)
    if left.type.is_pointer or right.type.is_pointer:
        pointer, offset = (left, right) if left.type.is_pointer else (right, left)
        return build.gep("i8", pointer, [offset])
    return build.binary(kind, left, right)
