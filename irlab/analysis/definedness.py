"""Which values are sure to be neither poison nor undef."""

from irlab.ir.constants import ConstantAggregate, ConstantFloat, ConstantInt, GlobalRef, Zero
from irlab.ir.instruction import Instruction
from irlab.ir.values import Argument, Value

_MAX_DEPTH = 6
# Without flags these give poison only if an operand is poison.
_SAFE_OPCODES = frozenset({"add", "sub", "mul", "and", "or", "xor", "icmp", "zext", "sext", "trunc", "select"})


def is_well_defined(value: Value, depth: int = 0) -> bool:
    if isinstance(value, Argument):
        return "noundef" in value.attributes
    if isinstance(value, ConstantAggregate):
        return all(is_well_defined(element, depth) for element in value.elements)
    if not isinstance(value, Instruction):
        return isinstance(value, ConstantInt | ConstantFloat | GlobalRef | Zero)
    if value.opcode in ("freeze", "alloca") or "noundef" in (*value.metadata, *value.result_attributes()):
        return True
    if depth == _MAX_DEPTH or value.flags or value.opcode not in _SAFE_OPCODES:
        return False
    return all(is_well_defined(operand, depth + 1) for operand in value.operands)
