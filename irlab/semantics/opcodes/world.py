"""Values, pointers and bytes as terms, and the `World` through which an instruction has its effects.

An opcode's definition says `world.undefined_if(b.eq(0), ...)`. The interpreter's world turns that
into a check at run time; the prover's adds it to a formula. So one definition serves both.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from irlab.errors import Unsupported
from irlab.ir import DataLayout, Instruction
from irlab.semantics.terms import FALSE, Term, concat, const, ite, truth

OBJECT_BITS = 32
NO_OBJECT = const(0, OBJECT_BITS)  # what null points into: it is at address 0 and has no bytes


class Lane(NamedTuple):
    """One scalar: its bits, and whether it is poison. Alive2: `StateValue`.

    Every value is a list of lanes: one for an i32, four for a <4 x i32> or a struct of four i32.
    """

    bits: Term
    poison: Term = FALSE

    def poisoned_by(self, poison: Term) -> Lane:
        return Lane(self.bits, self.poison | poison)

    def is_refined_by(self, new: Lane, same: Term) -> Term:
        """Poison may become anything. Any other lane must not become poison, and its bits must be the `same`."""
        return self.poison | (~new.poison & same)


def choose(condition: Term, then: Lane, otherwise: Lane) -> Lane:
    return Lane(ite(condition, then.bits, otherwise.bits), ite(condition, then.poison, otherwise.poison))


class Pointer(NamedTuple):
    """A pointer is an offset into an object: its provenance. It may access no other object, whatever its address."""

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
    owner: Term = NO_OBJECT  # if the byte is part of a stored pointer, that pointer's provenance


def choose_byte(condition: Term, then: Byte, otherwise: Byte) -> Byte:
    return Byte(*(ite(condition, a, b) for a, b in zip(then, otherwise, strict=True)))


class World:
    """Memory, calls and nondeterminism. This base class has none of them, which is enough to fold constants."""

    def __init__(self, layout: DataLayout, vscale: int = 1) -> None:
        self.layout, self.vscale = layout, vscale

    # Poison and undefined behaviour

    def poison_if(self, condition: Term, reason: str) -> Term:
        """The instruction makes poison if `condition` holds. Returns the term to use as the lane's `poison`."""
        return condition

    def undefined_if(self, condition: Term, reason: str) -> None:
        if condition is not FALSE:
            raise Unsupported(f"undefined behaviour: {reason}")

    def require_defined(self, lane: Lane, what: str) -> None:
        self.undefined_if(lane.poison, f"{what} is poison")
        self.undefined_if(truth(lane.bits.op == "undef"), f"{what} is undef")

    # Nondeterminism

    def frozen_bits(self, width: int, needed: Term) -> Term:
        """The arbitrary bits that a freeze picks. `needed` is true when its operand is poison or undef."""
        raise Unsupported("freeze")

    def settled(self, bits: Term) -> Term:
        """The bits after a freeze, with any undef among them fixed."""
        # The `or` keeps a later trunc or load from simplifying the frozen value back to plain undef.
        return bits | 0 if bits.has_undef else bits

    def undef(self, width: int) -> Lane:
        raise Unsupported("undef")

    def approximate(self, construct: str) -> None:
        """IR allows several results here, as a fast-math flag does, but irlab computes only the exact one."""

    def multiply_add(self, a: Term, b: Term, c: Term) -> Term:
        self.approximate("llvm.fmuladd, which may or may not round in between")
        return a.apply("fmul", b).apply("fadd", c)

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

    def pointer_at(self, address: Term, object: Term) -> Pointer:
        return Pointer(object, address - self.base(object).resize(address.width))

    def expose(self, pointer: Pointer, placement_matters: Term) -> None:
        """The program observes a pointer's address, as ptrtoint and icmp do.

        `placement_matters` is true when the result may depend on where the object was allocated.
        """

    def read_as_number(self, data: Sequence[Byte]) -> None:
        """A load reads these bytes as an integer or float. If they hold a pointer, that reveals its address."""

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
        """Start or end the lifetime of an alloca. Either way it loses its contents."""
        raise Unsupported("memory")

    def read(self, pointer: Pointer, count: int) -> list[Byte]:
        raise Unsupported("memory")

    def write(self, pointer: Pointer, data: Sequence[Byte]) -> None:
        raise Unsupported("memory")

    def fill(self, pointer: Pointer, byte: Byte, length: Term) -> None:
        raise Unsupported("memory")

    def copy(self, destination: Pointer, source: Pointer, length: Term) -> None:
        raise Unsupported("memory")

    # Side effects

    def call(self, call: Instruction, callee: Lane, arguments: list[list[Lane]]) -> list[Lane]:
        raise Unsupported("a call")

    def volatile_access(self, access: Instruction, operands: list[list[Lane]]) -> None:
        raise Unsupported("a volatile access")

    def atomic_access(self) -> None:
        """With one thread an atomic load or store is a plain one."""
