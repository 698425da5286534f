"""Globals, with their size, alignment and initial bytes; and the globals and instructions that a function uses."""

from collections.abc import Iterator

from irlab.analysis.effects import speculation_hazard
from irlab.errors import Unsupported
from irlab.ir import ArrayType, DominatorTree, Function, Instruction, Module, StructType, Value, constants, find, reach
from irlab.ir.constants import Constant, ConstantInt, Undef, Zero
from irlab.semantics.opcodes.instructions import constant_lanes
from irlab.semantics.opcodes.lanes import leaves, members, object_size, to_bytes
from irlab.semantics.opcodes.world import Byte, World
from irlab.semantics.terms import const

MAX_INITIALIZER_BYTES = 1 << 22


def describe_global(module: Module, name: str) -> tuple[int, int, bool, Constant | None]:
    """Its size, its alignment, whether it is read-only, and its initializer."""
    definition = module.globals.get(name)
    is_object = getattr(definition, "kind", "global") in ("global", "constant")  # an alias is not
    if definition is None or "extern_weak" in definition.prefix or not is_object:
        raise Unsupported(f"the address of @{name}")
    if isinstance(definition, Function):  # a byte keeps its address apart from all others
        return 1, int(find(definition.attributes, "align") or 1), True, None
    type, layout = definition.value_type, module.layout
    if not type.is_sized or (definition.initializer is None and not layout.size(type)):
        raise Unsupported(f"@{name}, whose size is not given")
    align = int(find(definition.suffix, "align") or layout.alignment(type))
    size, initializer = object_size(type, layout), definition.initializer
    if size > MAX_INITIALIZER_BYTES and initializer and not isinstance(initializer, Zero | Undef):
        raise Unsupported(f"@{name}, whose initializer has more than {MAX_INITIALIZER_BYTES >> 20} MiB")
    return size, align, definition.kind == "constant", initializer


def globals_in(value: Value) -> Iterator[str]:
    """The names of the globals whose addresses an operand is made from."""
    match value:
        case constants.GlobalRef(name=name):
            yield name
        case constants.ConstantSplat(element=element):
            yield from globals_in(element)
        case constants.ConstantExpr(operands=parts) | constants.ConstantAggregate(elements=parts):
            for part in parts:
                yield from globals_in(part)


def initial_bytes(constant: Constant, world: World, start: int = 0) -> Iterator[tuple[int, Byte]]:
    """The bytes of an initializer, by offset. Those left out are zero, as in an object file."""
    if isinstance(constant, Zero | Undef) or (isinstance(constant, ConstantInt) and not constant.value):
        return
    if isinstance(constant, constants.ConstantBytes):
        yield from ((start + n, Byte(const(byte, 8))) for n, byte in enumerate(constant.data))
    elif isinstance(constant, constants.ConstantAggregate) and isinstance(constant.type, ArrayType | StructType):
        for element, (_, offset) in zip(constant.elements, members(constant.type, world.layout, 1), strict=False):
            yield from initial_bytes(element, world, start + offset)
    else:
        lanes = iter(constant_lanes(constant, world))
        for leaf, offset in leaves(constant.type, world):
            yield from enumerate(to_bytes(leaf, lanes, world), start + offset)


def live_instructions(function: Function) -> list[Instruction]:
    """All but the dead ones. A dead load stays, as its address is still checked."""
    dead = dead_instructions(function)
    return [i for i in function.instructions() if i not in dead or (i.opcode == "load" and i.operands[0] not in dead)]


def reachable(function: Function) -> list[Function]:
    """The function itself, then each defined function that it calls, directly or through others."""
    found = [function]
    for caller in found:  # the list grows as it is walked
        for instruction in live_instructions(caller):
            if (callee := instruction.callee) and callee.blocks and callee not in found:
                found.append(callee)
    return found


def reachable_instructions(*roots: Function) -> Iterator[Instruction]:
    """The live instructions of these functions and of all that they call."""
    return (i for root in roots for function in reachable(root) for i in live_instructions(function))


def named_globals(*roots: Function) -> list[str]:
    """The globals whose addresses these functions, or those that they call, use."""
    operands = (operand for instruction in reachable_instructions(*roots) for operand in instruction.operands)
    return list(dict.fromkeys(name for operand in operands for name in globals_in(operand)))


def dead_instructions(function: Function) -> set[Instruction]:
    """Those that never run, and those that have no effect and feed only other dead ones. No verdict depends on them.

    A plain load that nothing needs is among them, but its address is not: that must still be valid.
    """
    runnable = [instruction for block in DominatorTree(function).reverse_postorder for instruction in block]
    roots = [i.pointer if _is_plain_load(i) else i for i in runnable if _has_effect(i)]
    needed = reach(roots, lambda value: value.operands if isinstance(value, Instruction) else ())
    return {instruction for instruction in function.instructions() if instruction not in needed}


def _is_plain_load(instruction: Instruction) -> bool:
    promises = any(kind.startswith(("noundef", "dereferenceable")) for kind in instruction.metadata)
    return instruction.opcode == "load" and not instruction.flags and not promises


def _has_effect(instruction: Instruction) -> bool:
    """Whether it may do more than give a value. Undefined behaviour counts."""
    opcode = instruction.opcode
    if opcode == "alloca":
        return not all(isinstance(count, ConstantInt) for count in instruction.operands)
    return instruction.is_terminator or opcode == "load" or (opcode != "phi" and bool(speculation_hazard(instruction)))
