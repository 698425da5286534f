"""What an instruction needs beyond its operands. The interpreter and the prover each supply a world."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from irlab.errors import Unsupported
from irlab.ir.instruction import Instruction
from irlab.ir.layout import DataLayout
from irlab.semantics.terms import FALSE, Term, concat, const, ite, truth

OBJECT_BITS = 32
NO_OBJECT = const(0, OBJECT_BITS)  # what null points into: it is at address 0 and has no bytes


class Lane(NamedTuple):
    """One scalar. Every value is a list of lanes: one for an i32, four for a <4 x i32> or a struct of four."""

    bits: Term
    poison: Term = FALSE

    def poisoned_by(self, poison: Term) -> Lane:
        return Lane(self.bits, self.poison | poison)


def choose(condition: Term, then: Lane, otherwise: Lane) -> Lane:
    return Lane(ite(condition, then.bits, otherwise.bits), ite(condition, then.poison, otherwise.poison))


class Pointer(NamedTuple):
    """A pointer is more than an address: it remembers the object that it was derived from."""

    object: Term
    offset: Term

    @staticmethod
    def of(bits: Term) -> Pointer:
        width = bits.width - OBJECT_BITS
        return Pointer(bits.bits(width, OBJECT_BITS), bits.bits(0, width))

    @property
    def bits(self) -> Term:
        return concat([self.offset, self.object])

    def plus(self, amount: Term | int) -> Pointer:
        return Pointer(self.object, self.offset + amount)


class Byte(NamedTuple):
    bits: Term
    poison: Term = FALSE
    owner: Term = NO_OBJECT  # if the byte is part of a stored pointer, that pointer's object


def choose_byte(condition: Term, then: Byte, otherwise: Byte) -> Byte:
    return Byte(*(ite(condition, a, b) for a, b in zip(then, otherwise, strict=True)))


class World:
    """On its own, a world with no memory and no choices: enough to fold constants."""

    def __init__(self, layout: DataLayout, vscale: int = 1) -> None:
        self.layout, self.vscale = layout, vscale

    # Things that go wrong

    def poison_if(self, condition: Term, reason: str) -> Term:
        """Poison is born here if `condition` holds. Returns the truth value to mark the lane with."""
        return condition

    def undefined_if(self, condition: Term, reason: str) -> None:
        if condition is not FALSE:
            raise Unsupported(f"undefined behaviour: {reason}")

    def require_defined(self, lane: Lane, what: str) -> None:
        self.undefined_if(lane.poison, f"{what} is poison")
        self.undefined_if(truth(lane.bits.op == "undef"), f"{what} is undef")

    # Things that the LangRef leaves open

    def frozen_bits(self, width: int, needed: Term) -> Term:
        """The bits that freeze picks, where `needed` says that it meets poison."""
        raise Unsupported("freeze")

    def undef(self, width: int) -> Lane:
        raise Unsupported("undef")

    def approximate(self, construct: str) -> None:
        """The instruction may give other results than the exact one that it is about to be given."""

    def made_nan(self, condition: Term) -> None:
        """Arithmetic gave a NaN, whose sign and payload are the machine's choice."""

    # Memory

    def global_object(self, name: str) -> Term:
        raise Unsupported("the address of a global")

    def base(self, object: Term) -> Term:
        """An object's address, in 64 bits."""
        raise Unsupported("an address")

    def size(self, object: Term) -> Term:
        raise Unsupported("the size of an object")

    def address(self, pointer: Pointer) -> Term:
        return self.base(pointer.object).resize(pointer.offset.width) + pointer.offset

    def expose(self, pointer: Pointer, placement_matters: Term) -> None:
        """The program looks at an address, and perhaps at more of it than that objects do not overlap."""

    def read_as_number(self, data: Sequence[Byte]) -> None:
        """A load takes these bytes for a number, which shows the address of any pointer that they are part of."""

    def may_be_less_aligned(self, object: Term, align: int) -> Term:
        """Whether the object could have been put at an address that is no multiple of `align`."""
        return FALSE

    def locate(self, address: Term) -> Term:
        """The object at an address."""
        raise Unsupported("inttoptr")

    def is_alive(self, object: Term) -> Term:
        raise Unsupported("memory")

    def is_writable(self, object: Term) -> Term:
        raise Unsupported("memory")

    def allocate(self, size: Term, align: int) -> Term:
        raise Unsupported("alloca")

    def set_alive(self, object: Term, alive: bool) -> None:
        """An object that comes to life holds nothing yet."""
        raise Unsupported("memory")

    def read(self, pointer: Pointer, count: int) -> list[Byte]:
        raise Unsupported("memory")

    def write(self, pointer: Pointer, data: Sequence[Byte]) -> None:
        raise Unsupported("memory")

    def fill(self, pointer: Pointer, byte: Byte, length: Term) -> None:
        raise Unsupported("memory")

    def copy(self, destination: Pointer, source: Pointer, length: Term) -> None:
        raise Unsupported("memory")

    # What the outside sees

    def call(self, call: Instruction, callee: Lane, arguments: list[list[Lane]]) -> list[Lane]:
        raise Unsupported("a call")

    def volatile_access(self, access: Instruction, operands: list[list[Lane]]) -> None:
        raise Unsupported("a volatile access")

    def atomic_access(self) -> None:
        """With one thread an atomic load or store is a plain one."""
