"""What attributes and metadata promise about a value: its range, its alignment, the function's vscale."""

from irlab.analysis.addresses import global_variable
from irlab.analysis.ranges import Range
from irlab.ir.attributes import Attributes, find, numbers
from irlab.ir.constants import GlobalRef
from irlab.ir.function import Function
from irlab.ir.instruction import Instruction
from irlab.ir.module import Module
from irlab.ir.values import Argument, Value


def _promises(value: Value, name: str) -> list[list[int]]:
    """The numbers in each attribute or metadata node of that name."""
    attributes: Attributes = value.attributes if isinstance(value, Argument) else ()
    texts = []
    if isinstance(value, Instruction):
        attributes = value.result_attributes() if value.call else ()
        texts = [value.module.node(value.metadata[name])] if name in value.metadata else []
    texts += filter(None, (find((attribute,), name) for attribute in attributes))
    return list(filter(None, map(numbers, texts)))


def promised_ranges(value: Value) -> list[list[Range]]:
    """For each promise, the ranges of which the value is in one."""
    width = value.type.width if value.type.is_int else 0
    pairs = (zip(bounds[::2], bounds[1::2], strict=False) for bounds in _promises(value, "range") if width)
    return [[Range.between(width, low, low + (high - low - 1) % (1 << width)) for low, high in each] for each in pairs]


def promised_alignment(pointer: Value, module: Module) -> int:
    if isinstance(pointer, Instruction) and pointer.opcode == "alloca":
        return pointer.alignment
    if isinstance(pointer, GlobalRef):
        if not (variable := global_variable(pointer, module)):
            return 1
        natural = module.layout.alignment(variable.value_type) if variable.value_type.is_sized else 1
        return int(find(variable.suffix, "align") or natural)
    return max((found[0] for found in _promises(pointer, "align")), default=1)


def vscale_bounds(function: Function) -> tuple[int, int | None]:
    """The least vscale, and the greatest if there is one."""
    bounds = numbers(find(function.attributes, "vscale_range") or "1, 0")
    return bounds[0], bounds[-1] or None
