"""What a value's definition says of it: its attributes and metadata, and whether it can be poison."""

from irlab.analysis.addresses import global_variable
from irlab.analysis.ranges import Range
from irlab.errors import IRLabError
from irlab.ir import Argument, Function, Instruction, Local, Module, Value, intrinsics, require_valid
from irlab.ir.attributes import Attributes, find, numbers
from irlab.ir.constants import ConstantAggregate, ConstantFloat, ConstantInt, GlobalRef, Zero

_MAX_DEPTH = 6
_ON_VALUES = ("range", "nonnull", "align", "noundef", "dereferenceable", "dereferenceable_or_null")
# Without flags these give poison only if an operand is poison.
_SAFE_OPCODES = frozenset({"add", "sub", "mul", "and", "or", "xor", "icmp", "zext", "sext", "trunc", "select"})


def metadata_as_attributes(instruction: Instruction) -> Attributes:
    """The metadata on an instruction's value as the attributes that mean the same: `!range` as `range`, and so on."""
    nodes = instruction.metadata.items()
    return tuple(f"{kind}({instruction.module.node(node)})" for kind, node in nodes if kind in _ON_VALUES)


def _promises(value: Value, name: str) -> list[list[int]]:
    """The numbers in each attribute or metadata node of that name."""
    attributes = value.attributes if isinstance(value, Argument) else ()
    if isinstance(value, Instruction):
        attributes = metadata_as_attributes(value) + value.result_attributes()
    return [found for attribute in attributes if (found := numbers(find((attribute,), name) or ""))]


def promised_ranges(value: Value) -> list[list[Range]]:
    """A list for each `range` attribute or !range node. The value is poison, or in one range of each list.

    LLVM: `getConstantRangeFromMetadata`.
    """
    width = value.type.width if value.type.is_int else 0
    pairs = (zip(bounds[::2], bounds[1::2], strict=False) for bounds in _promises(value, "range") if width)
    return [[Range.between(width, low, low + (high - low - 1) % (1 << width)) for low, high in each] for each in pairs]


def promised_alignment(pointer: Value, module: Module) -> int:
    """From an alloca, a global, an `align` attribute or !align. LLVM: `Value::getPointerAlignment`."""
    if isinstance(pointer, Instruction) and pointer.opcode == "alloca":
        return pointer.alignment
    if isinstance(pointer, GlobalRef):
        if not (variable := global_variable(pointer, module)):
            return 1
        natural = module.layout.alignment(variable.value_type) if variable.value_type.is_sized else 1
        return int(find(variable.suffix, "align") or natural)
    return max((found[0] for found in _promises(pointer, "align")), default=1)


def vscale_bounds(function: Function) -> tuple[int, int | None]:
    """The least vscale, and the greatest if there is one. LLVM: `getVScaleRange`."""
    bounds = numbers(find(function.attributes, "vscale_range") or "1, 0")
    return bounds[0], bounds[-1] or None


def is_well_defined(value: Value, depth: int = 0) -> bool:
    """Whether the value is sure to be neither poison nor undef. LLVM: `isGuaranteedNotToBeUndefOrPoison`."""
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


def checked_operation(value: Value) -> tuple[str, Value, Value] | None:
    """If the value is the plain result of an overflow intrinsic: "add", "sub" or "mul", and the two operands.

    %pair = call {i8, i1} @llvm.sadd.with.overflow.i8(i8 %a, i8 %b)
    %sum = extractvalue {i8, i1} %pair, 0      ; "add", %a, %b
    """
    match value:
        case Instruction(opcode="extractvalue", indices=(0,), operands=[Instruction(arguments=[a, b]) as call]):
            name = call.intrinsic
            if name.endswith(".with.overflow") and intrinsics.is_well_typed(name, call.type, [a.type, b.type]):
                return name.removesuffix(".with.overflow")[1:], a, b  # without the "s" or "u"
    return None


def function_of(value: Local) -> Function:
    """The function that holds the value, verified: the analyses rely on valid IR."""
    if not isinstance(value, Local) or value.function is None:
        raise IRLabError('expected an argument or an instruction of a function, such as module["f"]["x"]')
    require_valid(value.function)
    return value.function
