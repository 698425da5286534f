"""Address arithmetic and memory accesses, with the conditions that the LangRef sets on them."""

from collections.abc import Iterator, Sequence

from irlab.errors import Unsupported
from irlab.ir import ArrayType, Instruction, StructType, Type, VectorType, find, predicates
from irlab.semantics.opcodes.integers import overflows
from irlab.semantics.opcodes.lanes import from_bytes, lane_types, leaves, object_size, to_bytes
from irlab.semantics.opcodes.world import Byte, Lane, Pointer, World, choose
from irlab.semantics.terms import FALSE, TRUE, Term, any_of, const, ite

_DEAD = "the object's lifetime is over, or has not begun"


def element_pointer(type: Type, flags: frozenset[str], operands: Sequence[Lane], world: World) -> Lane:
    """One lane of a getelementptr."""
    base, *indices = operands
    start = pointer = Pointer.of(base.bits)
    width = start.offset.width
    total = const(0, width)
    signed_wrap = unsigned_wrap = leaves_object = moves = FALSE
    for position, index in enumerate(indices):
        if position and isinstance(type, StructType):  # a field is one step of its offset
            field = index.bits.value or 0
            written, stride = const(1, width), world.layout.field_offset(type, field, world.vscale)
            type = type.fields[field]
        else:
            type = type.element if position and isinstance(type, ArrayType | VectorType) else type
            written, stride = index.bits, world.layout.size(type, world.vscale)
        step = written.resize(width, signed=True) * stride
        if flags & {"nusw", "inbounds"}:
            signed_wrap |= _step_wraps(written, stride, width, signed=True)
            signed_wrap |= overflows("add", total, step, signed=True) if position else FALSE
            if "inbounds" not in flags:  # inside an object an address cannot wrap
                signed_wrap |= _address_wraps(world.address(pointer), step, signed=True)
        if "nuw" in flags:
            unsigned_wrap |= _step_wraps(written, stride, width, signed=False)
            unsigned_wrap |= overflows("add", total, step, signed=False) if position else FALSE
            unsigned_wrap |= _address_wraps(world.address(pointer), step, signed=False)
        total, pointer, moves = total + step, pointer.plus(step), moves | index.bits.ne(0)
        leaves_object |= _is_outside(pointer, world) if flags else FALSE
    poison = any_of(lane.poison for lane in operands)
    outside = moves & (_is_outside(start, world) | leaves_object) if flags else FALSE
    if "inbounds" in flags:
        poison |= world.poison_if(outside, "the address leaves its object, despite inbounds")
    elif flags:  # outside its object, whether an address wraps depends on where that lies
        world.expose(start, ~poison & outside)
    if flags & {"nusw", "inbounds"}:
        poison |= world.poison_if(signed_wrap, f"the offset wraps, despite {min(flags)}")
    if "nuw" in flags:
        poison |= world.poison_if(unsigned_wrap, "the offset or the address wraps, despite nuw")
    return Lane(pointer.bits, poison)


def _step_wraps(index: Term, stride: int, width: int, signed: bool) -> Term:
    """Whether the index changes when it is cut to `width` bits, or wraps when it is multiplied by the stride."""
    count = index.resize(width, signed=True)
    is_cut = count.resize(index.width, signed).ne(index) if index.width > width else FALSE
    if stride <= 1:
        return is_cut
    # Comparing with bounds is far cheaper to prove than multiplying.
    if not signed:
        return is_cut | count.compare("ugt", ((1 << width) - 1) // stride)
    half = 1 << (width - 1)
    return is_cut | (count.compare("sgt", (half - 1) // stride) | count.compare("slt", -(half // stride)))


def _address_wraps(address: Term, step: Term, signed: bool) -> Term:
    """The address is always unsigned. With one more bit, a carry or a borrow shows in the sum's top bit."""
    return (address.resize(address.width + 1) + step.resize(address.width + 1, signed)).is_negative


def _is_outside(pointer: Pointer, world: World) -> Term:
    """One past the end is still in bounds."""
    return pointer.offset.resize(64).compare("ugt", world.size(pointer.object))


def is_misaligned(pointer: Pointer, align: int, world: World) -> Term:
    low = min(align.bit_length() - 1, pointer.offset.width)
    if not low:
        return FALSE
    remainder = world.base(pointer.object).bits(0, low) + pointer.offset.bits(0, low)
    return remainder.ne(0) | world.may_be_less_aligned(pointer.object, align)


def is_out_of_bounds(pointer: Pointer, length: Term, world: World) -> Term:
    end = pointer.offset.resize(65) + length.resize(65)
    return end.compare("ugt", world.size(pointer.object).resize(65))


def checked(lane: Lane, length: Term, align: int, writes: bool, world: World) -> Pointer:
    """The pointer for an access of `length` bytes, after reporting each way in which that access may be undefined."""
    pointer, matters = Pointer.of(lane.bits), length.ne(0)
    world.require_defined(Lane(ite(matters, lane.bits, lane.bits.like(0)), matters & lane.poison), "the address")
    world.undefined_if(matters & pointer.object.eq(0), "the address is null, or points into no object")
    world.undefined_if(matters & is_out_of_bounds(pointer, length, world), "the access is outside its object")
    world.undefined_if(matters & is_misaligned(pointer, align, world), f"the address is not a multiple of {align}")
    if writes:
        world.undefined_if(matters & ~world.is_alive(pointer.object), _DEAD)
        world.undefined_if(matters & ~world.is_writable(pointer.object), "the object is read-only")
    return pointer


def accessed(access: Instruction, address: Lane, world: World) -> Pointer:
    """The `checked` pointer of a load or a store."""
    size = const(world.layout.store_size(access.access_type, world.vscale), 64)
    return checked(address, size, access.alignment, access.opcode == "store", world)


def access(instruction: Instruction, operands: list[list[Lane]], world: World) -> list[Lane]:
    """A load or a store."""
    type = instruction.access_type
    if "atomic" in instruction.flags:
        world.atomic_access()
    lane_types(type, world.layout, world.vscale)  # refuses a value that is too large, before any work is done on it
    pointer = accessed(instruction, operands[-1][0], world)
    if "volatile" in instruction.flags:
        world.volatile_access(instruction, operands)
    if instruction.opcode == "store":
        stored = iter(operands[0])
        for leaf, offset in leaves(type, world):
            world.write(pointer.plus(offset), to_bytes(leaf, stored, world))
        return []
    loaded, dead = [], world.poison_if(~world.is_alive(pointer.object), _DEAD)  # the LangRef forgives a load
    for leaf, offset in leaves(type, world):
        loaded += from_bytes(leaf, world.read(pointer.plus(offset), world.layout.store_size(leaf, world.vscale)), world)
    return [lane.poisoned_by(dead) for lane in loaded]


def masked_load(scalar: Type, address: Lane, mask: list[Lane], others: list[Lane], world: World) -> Iterator[Lane]:
    """`llvm.masked.load`. A lane that is off needs no valid address, and takes its value from `others`."""
    size, spare = divmod(world.layout.width(scalar), 8)
    if spare:
        raise Unsupported(f"a masked load of {scalar}, which is no whole number of bytes")
    for n, (switch, other) in enumerate(zip(mask, others, strict=True)):
        world.require_defined(switch, "the mask")
        is_on, own = switch.bits.eq(1), Pointer.of(address.bits).plus(n * size).bits
        checked(Lane(own, address.poison), ite(is_on, const(size, 64), const(0, 64)), 1, False, world)
        pointer = Pointer.of(ite(is_on, own, own.like(0)))
        (lane,) = from_bytes(scalar, world.read(pointer, size), world)
        yield choose(is_on, lane.poisoned_by(world.poison_if(~world.is_alive(pointer.object), _DEAD)), other)


def volatile_name(access: Instruction) -> str:
    """The name by which two runs compare a volatile access. It includes the type loaded, which no operand shows."""
    return "volatile store" if access.opcode == "store" else f"volatile {access.type} load"


def allocate(alloca: Instruction, operands: list[list[Lane]], world: World) -> Lane:
    assert alloca.element_type
    size = const(object_size(alloca.element_type, world.layout, world.vscale), 64)
    if operands:
        world.require_defined(operands[0][0], "the number of elements")
        size = operands[0][0].bits.resize(64) * size
    object = world.allocate(size, alloca.alignment)
    if any(user.intrinsic == "lifetime.start" for user in alloca.users):
        world.set_alive(object, False)
    return Lane(Pointer(object, const(0, world.layout.width(alloca.type))).bits)


def transfer(call: Instruction, operands: list[Lane], world: World) -> None:
    """memcpy, memmove and memset."""
    destination, source, length, volatile = operands
    if volatile.bits.value != 0:
        raise Unsupported(f"a volatile {call.intrinsic}")
    if length.bits.width > 64:
        raise Unsupported(f"a {call.intrinsic} whose length has more than 64 bits")
    world.require_defined(length, "the length")
    count = length.bits.resize(64)
    aligns = [int(find(call.argument_attributes(n), "align") or 1) for n in range(2)]
    for n, lane in enumerate(operands[:2]):  # with no bytes to access, only noundef makes `align` matter
        if aligns[n] > 1 and "noundef" in call.argument_attributes(n):
            misaligned = count.eq(0) & is_misaligned(Pointer.of(lane.bits), aligns[n], world)
            world.undefined_if(misaligned, f"the address is not a multiple of {aligns[n]}")
    target = checked(destination, count, aligns[0], True, world)
    if call.intrinsic.startswith("memset"):
        world.fill(target, Byte(*source), count)
        return
    origin = checked(source, count, aligns[1], False, world)
    world.undefined_if(count.ne(0) & ~world.is_alive(origin.object), _DEAD)
    if call.intrinsic.startswith("memcpy"):
        gaps = (target.offset - origin.offset, origin.offset - target.offset)
        overlap = any_of(gap.ne(0) & gap.resize(64).compare("ult", count) for gap in gaps)
        world.undefined_if(target.object.eq(origin.object) & overlap, "the source and destination overlap")
    world.copy(target, origin, count)


def compared(predicate: str, left: Lane, right: Lane, world: World) -> None:
    """Tell the world when an icmp of pointers depends on where their objects were allocated.

    Pointers strictly inside two live objects are unequal wherever those lie. But `%a < %b` for two
    allocas may go either way, and one past the end of `%a` may be the address of `%b`.
    """
    a, b = Pointer.of(left.bits), Pointer.of(right.bits)
    apart = a.object.ne(b.object) & ~left.poison & ~right.poison
    # The prover's allocas lie at fixed distances, which a large one can span. No answer may rest on that.
    collide = world.address(a).eq(world.address(b)) & ~_is_outside(a, world) & ~_is_outside(b, world)
    for own, other in ((a, b), (b, a)):
        at_end = own.offset.resize(64).eq(world.size(own.object)) & other.object.ne(0)
        if predicates.is_equality(predicate):
            reused = ~world.is_alive(own.object) & other.object.ne(0)  # a dead alloca's place may be another's
            world.expose(own, apart & (_is_outside(own, world) | at_end | collide | reused))
        else:  # within one object the order is known, unless an address may wrap
            may_wrap = TRUE if predicate.startswith("s") else _is_outside(own, world)
            world.expose(own, apart | (may_wrap & ~left.poison & ~right.poison))


def cast(opcode: str, operand: Lane, width: int, world: World) -> Lane:
    """A cast to or from a pointer. `width` is that of the result's integer or address."""
    if opcode == "inttoptr":
        address = operand.bits.resize(width)
        return Lane(world.pointer_at(address, world.locate(address.resize(64))).bits, operand.poison)
    pointer = Pointer.of(operand.bits)
    if opcode == "addrspacecast":
        if pointer.offset.width != width:
            raise Unsupported("an addrspacecast that changes the pointer's width")
        return operand
    world.expose(pointer, ~operand.poison)
    return Lane(world.address(pointer).resize(width), operand.poison)
