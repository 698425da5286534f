"""Checked arithmetic: `llvm.sadd.with.overflow` and its kin give a pair, whose first member is the plain result."""

from irlab.ir.instruction import Instruction
from irlab.ir.intrinsics import is_well_typed
from irlab.ir.values import Value


def checked_operation(value: Value) -> tuple[str, Value, Value] | None:
    """If the value is such a first member: "add", "sub" or "mul", and the two operands."""
    match value:
        case Instruction(opcode="extractvalue", indices=(0,), operands=[Instruction(arguments=[a, b]) as call]):
            name = call.intrinsic
            if name.endswith(".with.overflow") and is_well_typed(name, call.type, [a.type, b.type]):
                return name.removesuffix(".with.overflow")[1:], a, b  # without the "s" or "u"
    return None
