"""The meaning of a whole instruction: from the lanes of its operands to the lanes of its result."""

from collections.abc import Callable
from itertools import islice

from irlab.analysis.values import metadata_as_attributes
from irlab.errors import Unsupported
from irlab.ir import OPCODES, ArrayType, Block, Constant, Instruction, StructType, Value, VectorType, constants
from irlab.ir.typing_rules import type_error
from irlab.semantics.opcodes import calls, floats, integers, pointers
from irlab.semantics.opcodes.lanes import lane_types, lane_widths, rearrange, regroup, rows
from irlab.semantics.opcodes.world import Lane, Pointer, World, choose
from irlab.semantics.terms import TRUE, Term, any_of, const, ite

Lookup = Callable[[Value], list[Lane]]  # the lanes of an argument or an earlier instruction


def lanes_of(value: Value, lookup: Lookup, world: World) -> list[Lane]:
    return constant_lanes(value, world) if isinstance(value, Constant) else lookup(value)


def execute(instruction: Instruction, lookup: Lookup, world: World) -> list[Lane]:
    """The lanes of an instruction's result. Phis, branches and returns have their own functions below."""
    if OPCODES[instruction.opcode].form == "kept" or instruction.opcode == "callbr":
        raise Unsupported(f"the instruction {instruction.opcode}")
    if instruction.call:
        arguments = [lanes_of(argument, lookup, world) for argument in instruction.arguments]
        bundled = (lanes_of(operand, lookup, world) for operand in instruction.operands[len(arguments) :])
        for tag, count in instruction.call.bundles:
            calls.assume_bundle(instruction, tag, [*islice(bundled, count)], world)
        callee = None if instruction.intrinsic else lanes_of(instruction.operands[-1], lookup, world)[0]
        result = calls.call(instruction, arguments, callee, world)
    else:
        result = _compute(instruction, [lanes_of(v, lookup, world) for v in instruction.operands], world)
    if "fpmath" in instruction.metadata:
        world.approximate("!fpmath, which allows a less exact result")
    return calls.apply_attributes(metadata_as_attributes(instruction), instruction.type, result, "the result", world)


def execute_dead(instruction: Instruction, lookup: Lookup, world: World) -> None:
    """All that matters of a dead instruction: a load's address must be valid."""
    if instruction.opcode == "load":
        pointers.accessed(instruction, lanes_of(instruction.pointer, lookup, world)[0], world)


def exits(terminator: Instruction, lookup: Lookup, world: World) -> list[tuple[Term, Block]]:
    """Each successor of a terminator, with the condition for going there. No call throws, so an invoke has one."""
    targets = terminator.successors
    if terminator.opcode == "unreachable":
        world.undefined_if(TRUE, "control reaches unreachable")
        return []
    if terminator.opcode == "invoke" or len(terminator.operands) == 1:
        return [(TRUE, targets[0])]
    (tested,) = lanes_of(terminator.operands[0], lookup, world)
    world.require_defined(tested, "the value that it branches on")
    if terminator.opcode == "br":
        return [(tested.bits.eq(1), targets[0]), (tested.bits.ne(1), targets[1])]
    hits = [tested.bits.eq(lanes_of(case, lookup, world)[0].bits) for case, _ in terminator.cases]
    return [*zip(hits, targets[1:], strict=True), (~any_of(hits), targets[0])]


def arrive(phi: Instruction, source: Block, lookup: Lookup, world: World) -> list[Lane]:
    """A phi's value when control comes from `source`."""
    return _with_fast_math(phi, lanes_of(phi.value_from(source), lookup, world), world)


def returned(ret: Instruction, lookup: Lookup, world: World) -> list[Lane]:
    function = ret.parent.function
    lanes = lanes_of(ret.operands[0], lookup, world) if ret.operands else []
    if "noreturn" in function.attributes:
        world.undefined_if(TRUE, "a noreturn function returns")
    return calls.apply_attributes(function.prefix, function.result, lanes, "the returned value", world)


def _with_fast_math(instruction: Instruction, lanes: list[Lane], world: World) -> list[Lane]:
    if not instruction.flags:
        return lanes
    for scalar in lane_types(instruction.type, world.layout, world.vscale):
        floats.require_supported(scalar)
    return [lane.poisoned_by(floats.fast_math_poison(instruction.flags, [lane.bits], world)) for lane in lanes]


def _compute(instruction: Instruction, operands: list[list[Lane]], world: World) -> list[Lane]:
    opcode, flags = instruction.opcode, instruction.flags
    match OPCODES[opcode].form:
        case _ if opcode in floats.ARITHMETIC:
            floats.require_supported(instruction.type)
            return [floats.arithmetic(opcode, flags, row, world) for row in rows(operands)]
        case "binary":
            return [integers.binary(opcode, flags, a, b, world) for a, b in rows(operands)]
        case "unary":
            return [Lane(_frozen(lane, world)) for lane in operands[0]]
        case "compare":
            return [_compare(instruction, a, b, world) for a, b in rows(operands)]
        case "cast":
            return _cast(instruction, operands[0], world)
        case "select":  # poison in the arm that is not chosen does no harm
            chosen = [choose(c.bits.eq(1), a, b).poisoned_by(c.poison) for c, a, b in rows(operands)]
            return _with_fast_math(instruction, chosen, world)
        case "extractelement" | "insertelement" | "shufflevector" | "extractvalue" | "insertvalue":
            return rearrange(instruction, operands, world)
        case "getelementptr":
            assert instruction.element_type
            return [pointers.element_pointer(instruction.element_type, flags, row, world) for row in rows(operands)]
        case "alloca":
            return [pointers.allocate(instruction, operands, world)]
        case _:
            return pointers.access(instruction, operands, world)


def _frozen(lane: Lane, world: World) -> Term:
    needed = TRUE if lane.bits.op == "undef" else lane.poison
    kept = world.settled(lane.bits)
    return kept if needed.value == 0 else ite(needed, world.frozen_bits(lane.bits.width, needed), kept)


def _compare(compare: Instruction, left: Lane, right: Lane, world: World) -> Lane:
    type = compare.operands[0].type
    if compare.opcode == "fcmp":
        floats.require_supported(type)
        return floats.compare(compare.predicate, compare.flags, left, right, world)
    if type.is_pointer:
        pointers.compared(compare.predicate, left, right, world)
        left, right = (Lane(world.address(Pointer.of(lane.bits)), lane.poison) for lane in (left, right))
    return integers.compare(compare.predicate, compare.flags, left, right, world)


def _cast(cast: Instruction, lanes: list[Lane], world: World) -> list[Lane]:
    opcode, source, widths = cast.opcode, cast.operands[0].type, lane_widths(cast.type, world)
    if opcode == "bitcast":
        return regroup(lanes, widths[0], len(widths), world.layout.big_endian)
    if source.is_pointer or cast.type.is_pointer:
        return [pointers.cast(opcode, lane, world.layout.width(cast.type), world) for lane in lanes]
    if source.is_int and cast.type.is_int:
        return [integers.resize(opcode, cast.flags, lane, widths[0], world) for lane in lanes]
    floats.require_supported(source)
    floats.require_supported(cast.type)
    return [floats.convert(opcode, cast.flags, lane, widths[0], world) for lane in lanes]


def constant_lanes(constant: Constant, world: World) -> list[Lane]:
    widths = lane_widths(constant.type, world)
    match constant:
        case constants.ConstantInt(value=value):
            return [Lane(const(value, width)) for width in widths]
        case constants.Zero():
            return [Lane(const(0, width)) for width in widths]
        case constants.Poison():
            return [Lane(const(0, width), world.poison_if(TRUE, "it uses the constant poison")) for width in widths]
        case constants.Undef():
            return [world.undef(width) for width in widths]
        case constants.ConstantFloat():
            floats.require_supported(constant.type)
            return [Lane(const(constant.bits, widths[0]))]
        case constants.ConstantBytes(data=data):
            return [Lane(const(byte, 8)) for byte in data]
        case constants.ConstantSplat(element=element):
            return constant_lanes(element, world) * len(widths)
        case constants.ConstantAggregate(type=VectorType() | ArrayType() | StructType()):
            return [lane for element in constant.elements for lane in constant_lanes(element, world)]
        case constants.GlobalRef(name=name):
            return [Lane(Pointer(world.global_object(name), const(0, world.layout.width(constant.type))).bits)]
        case constants.ConstantExpr(opcode=opcode, operands=operands, flags=flags, element_type=element_type):
            twin = Instruction(opcode, constant.type, operands, flags=flags, element_type=element_type)
            if not type_error(twin):
                return _compute(twin, [constant_lanes(operand, world) for operand in operands], world)
    raise Unsupported(f"the constant {constant.ref[:60]}")
