"""Calls, the intrinsics that irlab models, and the attributes and metadata that constrain a value."""

from functools import reduce

from irlab.errors import Unsupported
from irlab.ir import Attributes, Instruction, PointerType, Type, find, intrinsics, numbers
from irlab.semantics.opcodes import floats, integers, pointers
from irlab.semantics.opcodes.lanes import lane_widths, rows
from irlab.semantics.opcodes.world import Lane, Pointer, World
from irlab.semantics.terms import TRUE, Term, any_of, as_bit, const, truth

_TRANSFERS = ("memcpy", "memcpy.inline", "memmove", "memset", "memset.inline")
_IMPLY_NOUNDEF = ("noundef", "dereferenceable", "dereferenceable_or_null")


def call(instruction: Instruction, arguments: list[list[Lane]], callee: Lane | None, world: World) -> list[Lane]:
    """`callee` is None for an intrinsic."""
    if instruction.flags and instruction.intrinsic not in floats.ARITHMETIC:
        world.approximate("a fast-math flag on a call")
    for index, argument in enumerate(instruction.arguments):
        promised = instruction.argument_attributes(index)
        if instruction.intrinsic in _TRANSFERS:  # the access itself checks alignment, and explains it better
            promised = tuple(attribute for attribute in promised if not attribute.startswith("align"))
        arguments[index] = apply_attributes(promised, argument.type, arguments[index], "an argument", world)
    result = _intrinsic(instruction, arguments, world) if callee is None else world.call(instruction, callee, arguments)
    for index, argument in enumerate(instruction.arguments):
        if "returned" in instruction.argument_attributes(index) and argument.type == instruction.type:
            result = arguments[index]
    if find(instruction.call_attributes(), "noreturn") is not None:
        world.undefined_if(TRUE, "a noreturn function returns")
    return apply_attributes(instruction.result_attributes(), instruction.type, result, "the result", world)


def assume_bundle(assume: Instruction, tag: str, operands: list[list[Lane]], world: World) -> None:
    """An operand bundle of an assume, such as `"align"(ptr %p, i64 8)`. Breaking it is undefined behaviour."""
    name, amounts = tag.strip('"'), [lanes[0].bits.value for lanes in operands[1:]]
    if name == "ignore" or (name == "cold" and assume.intrinsic == "assume"):
        return
    count = {"noundef": 1, "nonnull": 1, "align": 2, "dereferenceable": 2}.get(name)
    is_plain = all(amount and (name != "align" or amount.bit_count() == 1) for amount in amounts)
    if assume.intrinsic != "assume" or len(operands) != count or not is_plain:
        raise Unsupported(f"the operand bundle {tag}")
    promise = "".join([name, *(f"({amount})" for amount in amounts)])
    apply_attributes((promise, "noundef"), PointerType(), operands[0], "the assumed value", world)


def _intrinsic(call: Instruction, arguments: list[list[Lane]], world: World) -> list[Lane]:
    name, widths = call.intrinsic, lane_widths(call.type, world)
    if not intrinsics.is_well_typed(name, call.type, [argument.type for argument in call.arguments]):
        raise Unsupported(f"the intrinsic {call.operands[-1].ref}")
    if name in integers.INTRINSICS:
        return [integers.intrinsic(name, row, world) for row in rows(arguments)]
    if name in floats.ARITHMETIC:
        floats.require_supported(call.type)
        return [floats.arithmetic(name, call.flags, row, world) for row in rows(arguments)]
    if name in ("scmp", "ucmp"):
        return [integers.three_way(name == "scmp", a, b, widths[0]) for a, b in rows(arguments)]
    if name.endswith(".with.overflow"):
        signed, opcode = name[0] == "s", name[1:].removesuffix(".with.overflow")
        results = [integers.binary(opcode, frozenset(), a, b, world) for a, b in rows(arguments)]
        wrapped = [integers.overflows(opcode, a.bits, b.bits, signed) for a, b in rows(arguments)]
        return results + [Lane(as_bit(flag), lane.poison) for flag, lane in zip(wrapped, results, strict=True)]
    if name.startswith("vector.reduce."):
        operation = name.removeprefix("vector.reduce.")
        if operation in integers.INTRINSICS:
            return [reduce(lambda a, b: integers.intrinsic(operation, [a, b], world), arguments[0])]
        return [reduce(lambda a, b: integers.binary(operation, frozenset(), a, b, world), arguments[0])]
    if name == "masked.load":
        return [*pointers.masked_load(call.type.scalar, arguments[0][0], arguments[1], arguments[2], world)]
    if name == "vector.reverse":
        return arguments[0][::-1]
    if name == "stepvector":
        return [Lane(const(n, width)) for n, width in enumerate(widths)]
    if name == "vscale":
        too_big = truth(world.vscale >= 1 << widths[0])
        return [Lane(const(world.vscale, widths[0]), world.poison_if(too_big, "vscale does not fit the type"))]
    scalars = [lanes[0] for lanes in arguments]  # the rest have no result
    if name == "assume":
        world.require_defined(scalars[0], "the assumed condition")
        world.undefined_if(scalars[0].bits.eq(0), "the assumed condition is false")
    elif name in _TRANSFERS:
        pointers.transfer(call, scalars, world)
    elif name in intrinsics.LIFETIME:
        slot = call.arguments[-1]
        if not (isinstance(slot, Instruction) and slot.opcode == "alloca"):
            raise Unsupported("a lifetime marker on anything but an alloca")
        world.set_alive(Pointer.of(scalars[-1].bits).object, name == "lifetime.start")
    elif name not in ("sideeffect", "donothing"):
        raise Unsupported(f"the intrinsic {call.operands[-1].ref}")
    return []


def apply_attributes(attributes: Attributes, type: Type, lanes: list[Lane], what: str, world: World) -> list[Lane]:
    """The value, made poison where it violates an attribute. With noundef, poison is undefined behaviour.

    %v = call range(i8 0, 10) i8 @f()            ; poison if @f returns 10
    %w = call noundef range(i8 0, 10) i8 @f()    ; undefined behaviour if it does
    """
    for attribute in attributes:
        if type.is_int and (bounds := numbers(find((attribute,), "range") or "")):
            reason = f"{what} is outside its promised range"
            lanes = [lane.poisoned_by(world.poison_if(~_in_range(lane.bits, bounds), reason)) for lane in lanes]
        elif type.is_pointer:
            lanes = [_apply_to_pointer(attribute, lane, what, world) for lane in lanes]
        elif find((attribute,), "nofpclass"):
            world.approximate("nofpclass")
    if any(find(attributes, name) is not None for name in _IMPLY_NOUNDEF):
        for lane in lanes:
            world.require_defined(lane, f"{what}, which is noundef,")
    if "writable" in attributes and type.is_pointer and find(attributes, "dereferenceable"):
        read_only = ~world.is_writable(Pointer.of(lanes[0].bits).object)
        world.undefined_if(read_only, f"{what} is read-only, despite writable")
    return lanes


def _in_range(bits: Term, bounds: list[int]) -> Term:
    pairs = zip(bounds[::2], bounds[1::2], strict=False)
    return any_of((bits - low).compare("ult", high - low) for low, high in pairs)


def _apply_to_pointer(attribute: str, lane: Lane, what: str, world: World) -> Lane:
    pointer, amount = Pointer.of(lane.bits), next(iter(numbers(attribute)), 1)
    if attribute.startswith("nonnull"):
        return lane.poisoned_by(world.poison_if(world.address(pointer).eq(0), f"{what} is null, despite nonnull"))
    if find((attribute,), "align"):
        reason = f"{what} is not a multiple of {amount}, despite align"
        return lane.poisoned_by(world.poison_if(pointers.is_misaligned(pointer, amount, world), reason))
    if attribute.startswith("dereferenceable"):
        short = pointers.is_out_of_bounds(pointer, const(amount, 64), world)
        short = short & world.address(pointer).ne(0) if "or_null" in attribute else short
        world.undefined_if(short, f"{what} does not point to {amount} bytes, despite dereferenceable")
    return lane
