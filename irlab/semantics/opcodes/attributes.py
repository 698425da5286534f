"""Attributes and metadata that constrain a value: range, nonnull, align, dereferenceable, noundef.

%v = call range(i8 0, 10) i8 @f()            ; poison if @f returns 10
%w = call noundef range(i8 0, 10) i8 @f()    ; undefined behaviour if it does
"""

from irlab.ir import Type
from irlab.ir.attributes import Attributes, find, numbers
from irlab.semantics.opcodes.pointers import is_misaligned, is_out_of_bounds
from irlab.semantics.opcodes.world import Lane, Pointer, World
from irlab.semantics.terms import Term, any_of, const

_IMPLY_NOUNDEF = ("noundef", "dereferenceable", "dereferenceable_or_null")


def apply(attributes: Attributes, type: Type, lanes: list[Lane], what: str, world: World) -> list[Lane]:
    """The value, made poison where it violates an attribute. With noundef, poison is undefined behaviour."""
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
        return lane.poisoned_by(world.poison_if(is_misaligned(pointer, amount, world), reason))
    if attribute.startswith("dereferenceable"):
        short = is_out_of_bounds(pointer, const(amount, 64), world)
        short = short & world.address(pointer).ne(0) if "or_null" in attribute else short
        world.undefined_if(short, f"{what} does not point to {amount} bytes, despite dereferenceable")
    return lane
