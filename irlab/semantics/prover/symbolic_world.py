"""The prover's `World`: each effect becomes a term that says on which inputs it happens.

A `udiv i8 %a, %b` in a block that runs when %c is true adds `c and b == 0` to `undefined`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from irlab.errors import Unsupported
from irlab.ir import Function, PointerType
from irlab.semantics.interpreter.state import FIRST_LOCAL
from irlab.semantics.opcodes.world import NO_OBJECT, OBJECT_BITS, Byte, Lane, Pointer, World, choose_byte
from irlab.semantics.prover.inputs import EVENT_BITS, Inputs, Uninterpreted
from irlab.semantics.terms import FALSE, TRUE, TRUTH, Term, any_of, arms, concat, const, ite, make, truth

Place = tuple["SymbolicMemory", Pointer]
# For one pointer: each condition under which its byte is a given one, or is that of an earlier
# place. The first condition that holds counts, and the last always holds.
Cases = list[tuple[Term, Byte | Place]]
_ALLOCA_SPACING = 1 << 20
# A "pessimistic target" has poison in place of undef. Undef refines poison, so if that version refines the source,
# the real target does too.
Side = Literal["source", "target", "pessimistic target"]


@dataclass(eq=False)
class SymbolicMemory:
    """One link in the chain of the writes so far. A read looks back along it for those that may alias:

        store i8 1, ptr %p
        store i8 2, ptr %q
        %v = load i8, ptr %p    becomes    ite(p == q, 2, 1)

    Pointers here have 64-bit offsets, whatever their address space: see `widened`.
    """

    cases: Callable[[Pointer], Cases]
    _known: dict[Pointer, Byte] = field(default_factory=dict)

    def then(self, covers: Callable[[Pointer], Term], content: Callable[[Pointer], Byte | Place]) -> SymbolicMemory:
        """Memory after a write: each byte that it `covers` has the new `content`, and the rest stay."""

        def cases(pointer: Pointer) -> Cases:
            hit = covers(pointer)
            new: Cases = [] if hit is FALSE else [(hit, content(pointer))]
            return new if hit is TRUE else [*new, (TRUE, (self, pointer))]

        return SymbolicMemory(cases)

    def stored(self, start: Pointer, data: Sequence[Byte]) -> SymbolicMemory:
        def cases(pointer: Pointer) -> Cases:
            same = pointer.object.eq(start.object)
            hits = [] if same is FALSE else [same & pointer.offset.eq(start.offset + n) for n in range(len(data))]
            new: Cases = [(hit, byte) for hit, byte in zip(hits, data, strict=False) if hit is not FALSE]
            return new if any(hit is TRUE for hit in hits) else [*new, (TRUE, (self, pointer))]

        return SymbolicMemory(cases)

    def read(self, pointer: Pointer) -> Byte:
        """The byte at a pointer. This does not recurse, since the chain may be as long as the function."""
        stack: list[tuple[SymbolicMemory, Pointer, Cases | None]] = [(self, pointer, None)]
        while stack:
            memory, at, cases = stack.pop()
            if at in memory._known:
                continue
            if cases is None:
                cases = memory.cases(at)
                stack.append((memory, at, cases))
                stack += [(*source, None) for _, source in cases if not isinstance(source, Byte)]
                continue
            found = [s if isinstance(s, Byte) else s[0]._known[s[1]] for _, s in cases]
            byte = found[-1]
            for (condition, _), other in zip(reversed(cases[:-1]), reversed(found[:-1]), strict=True):
                byte = choose_byte(condition, other, byte)
            memory._known[at] = byte
        return self._known[pointer]


def within(start: Pointer, length: Term) -> Callable[[Pointer], Term]:
    """A test for whether a byte is among the `length` bytes from `start`."""
    return lambda pointer: pointer.object.eq(start.object) & (pointer.offset - start.offset).compare("ult", length)


def widened(pointer: Pointer) -> Pointer:
    return Pointer(pointer.object, pointer.offset.resize(64))


@dataclass(frozen=True)
class State:
    """One point of execution, for all inputs at once."""

    reached: Term  # the path condition: true of the inputs on which control gets here
    memory: SymbolicMemory
    event_count: Term  # how many external calls and volatile accesses came before
    dead: dict[int, Term]  # for each alloca with lifetime markers, whether it is dead

    @staticmethod
    def merged(states: Sequence[State]) -> State:
        """The state at a join, from the path condition and the state of each incoming edge."""
        *others, last = states
        memory, count, dead = last.memory, last.event_count, dict(last.dead)
        for state in others:
            count = ite(state.reached, state.event_count, count)
            dead = {n: ite(state.reached, state.dead.get(n, FALSE), dead.get(n, FALSE)) for n in state.dead | dead}
        if any(state.memory is not memory for state in others):
            memory = SymbolicMemory(lambda pointer: [(state.reached, (state.memory, pointer)) for state in states])
        return State(any_of(state.reached for state in states), memory, count, dead)


class SymbolicWorld(World):
    def __init__(self, function: Function, inputs: Inputs, side: Side) -> None:
        super().__init__(inputs.layout, inputs.vscale)
        self.module, self.inputs, self.side = function.module, inputs, side
        self.is_local, self.undefined = inputs.is_local, FALSE
        self.outlives = TRUE  # whether the probed byte is still there after the return
        self.escapes = FALSE  # whether an alloca's address escapes, which the prover does not support
        self.freezes: list[tuple[Term, Term]] = []  # when each happens, and what it picks
        self.undefs: list[Term] = []
        self.has_nan = self.writes = self.has_poison_for_undef = False
        self._may_hold_local_address = False  # until then no load needs a check, which keeps the formula small
        self.stored: list[Term] = []  # the bits of each store that the outside may see
        self._stored_objects: set[Term] = set()  # those that stored pointers point into
        self.allocas: dict[int, tuple[Term, int]] = {}  # each alloca's size and alignment
        self._unwritten = self._blank_bytes()
        self.state = State(TRUE, SymbolicMemory(lambda at: [(TRUE, self._first_byte(at))]), const(0, EVENT_BITS), {})

    def _blank_bytes(self) -> Callable[[Term], Byte]:
        """Fresh uninitialized memory: a function from a place in it to a byte of undef."""
        table = Uninterpreted(lambda: self.undef(8).bits)
        return lambda key: Byte(*self.undef(8)) if self.side == "pessimistic target" else Byte(table[key])

    def _first_byte(self, at: Pointer) -> Byte:
        """A byte before any write: undef in an alloca, and an unknown input in the caller's memory."""
        local = self.is_local(at.object)
        if local is TRUE:
            return self._unwritten(at.bits)
        byte = self.inputs.byte(const(0, EVENT_BITS), at)
        return byte if local is FALSE else choose_byte(local, self._unwritten(at.bits), byte)

    def undefined_if(self, condition: Term, reason: str) -> None:
        self.undefined |= self.state.reached & condition

    def require_defined(self, lane: Lane, what: str) -> None:
        super().require_defined(lane, what)
        # A value made from undef may be undef or not (`and undef, 0` is not), so let the solver assume either.
        if lane.bits.has_undef and self.side == "target":
            self.undefined_if(self.undef(TRUTH).bits, what)

    def frozen_bits(self, width: int, needed: Term) -> Term:
        self.freezes.append((self.state.reached & needed, self.inputs.fresh("choice", width)))
        return self.freezes[-1][1]

    def undef(self, width: int) -> Lane:
        if self.side == "pessimistic target":
            self.has_poison_for_undef = True
            return Lane(const(0, width), TRUE)
        self.undefs.append(make("undef", width, datum=f"{self.side}.undef{len(self.undefs)}"))
        return Lane(self.undefs[-1])

    def approximate(self, construct: str) -> None:
        raise Unsupported(construct)

    def multiply_add(self, a: Term, b: Term, c: Term) -> Term:
        """Fused or not, it is some function of its operands, and the order of the factors does not matter."""
        is_less = a.compare("ult", b)
        return make("apply", a.width, ite(is_less, a, b), ite(is_less, b, a), c, datum=f"fmuladd{a.width}")

    def made_nan(self, condition: Term) -> None:
        self.has_nan = True

    def atomic_access(self) -> None:
        raise Unsupported("an atomic access, whose meaning involves other threads")

    # Memory

    def global_object(self, name: str) -> Term:
        return self.inputs.global_object(name, self.module)

    def _look_up(self, object: Term, outside: Uninterpreted, inside: dict[int, Term]) -> Term:
        """A property of an object, such as its size: from `inside` if it is there, else an unknown of `outside`."""
        if object.value in inside:
            return inside[object.value]
        result = outside[object]
        for number, value in inside.items() if self.is_local(object) is not FALSE else ():
            result = ite(object.eq(number), value, result)
        return result

    def base(self, object: Term) -> Term:
        # An alloca sits in the top quarter of memory, aligned just as asked and no better.
        top = 3 << (self.layout.width(PointerType(self.layout.spaces["A"])) - 2)
        places = {n: const(top + (n - FIRST_LOCAL) * _ALLOCA_SPACING + a, 64) for n, (_, a) in self.allocas.items()}
        return self._look_up(object, self.inputs.bases, {0: const(0, 64), **places})

    def size(self, object: Term) -> Term:
        sizes = {number: size for number, (size, _) in self.allocas.items()}
        return self._look_up(object, self.inputs.sizes, {0: const(0, 64), **sizes})

    def is_writable(self, object: Term) -> Term:
        return ~self._look_up(object, self.inputs.read_only, dict.fromkeys(self.allocas, FALSE))

    def may_be_less_aligned(self, object: Term, align: int) -> Term:
        lesser = (object.eq(number) for number, (_, own) in self.allocas.items() if own < align)
        return self.is_local(object) & any_of(lesser)

    def expose(self, pointer: Pointer, placement_matters: Term) -> None:
        self.inputs.addresses_matter = True
        self.escape_if(self.is_local(pointer.object) & placement_matters)

    def read_as_number(self, data: Sequence[Byte]) -> None:
        if self._stored_objects and not self.inputs.addresses_matter:
            owners, _ = arms(byte.owner for byte in data)
            self.inputs.addresses_matter = not owners.isdisjoint(self._stored_objects)
        if self._may_hold_local_address:
            self.escape_if(any_of(self.is_local(byte.owner) for byte in data))

    def escape_if(self, condition: Term) -> None:
        self.escapes |= self.state.reached & condition

    def is_alive(self, object: Term) -> Term:
        return ~any_of(object.eq(number) & dead for number, dead in self.state.dead.items())

    def allocate(self, size: Term, align: int) -> Term:
        self.inputs.has_allocas = True
        self.allocas[number := FIRST_LOCAL + len(self.allocas)] = size, align
        return const(number, OBJECT_BITS)

    def set_alive(self, object: Term, alive: bool) -> None:
        if object.value is None:
            raise Unsupported("a lifetime marker on an alloca in a loop")
        blank = self._blank_bytes()
        memory = self.state.memory.then(lambda at: at.object.eq(object), lambda at: blank(at.offset))
        self.state = replace(self.state, memory=memory, dead=self.state.dead | {object.value: truth(not alive)})

    def read(self, pointer: Pointer, count: int) -> list[Byte]:
        return [self.state.memory.read(widened(pointer).plus(n)) for n in range(count)]

    def write(self, pointer: Pointer, data: Sequence[Byte]) -> None:
        if data and self.is_local(pointer.object) is not TRUE:
            self.stored.append(concat([byte.bits for byte in (data[::-1] if self.layout.big_endian else data)]))
        self._stored_objects |= arms(byte.owner for byte in data)[0] - {NO_OBJECT}
        holds_local_address = any_of(self.is_local(byte.owner) for byte in data)
        self._may_hold_local_address |= holds_local_address is not FALSE
        self.escape_if(~self.is_local(pointer.object) & holds_local_address)
        self._change(pointer, self.state.memory.stored(widened(pointer), data))

    def fill(self, pointer: Pointer, byte: Byte, length: Term) -> None:
        self._change(pointer, self.state.memory.then(within(widened(pointer), length), lambda at: byte))

    def copy(self, destination: Pointer, source: Pointer, length: Term) -> None:
        before, start = self.state.memory, widened(destination)
        after = before.then(within(start, length), lambda at: (before, widened(source).plus(at.offset - start.offset)))
        if self._may_hold_local_address:
            self.escape_if(self.is_local(after.read(self.inputs.probe).owner))
        self._change(destination, after)

    def _change(self, pointer: Pointer, memory: SymbolicMemory) -> None:
        self.writes |= self.is_local(pointer.object) is not TRUE
        self.state = replace(self.state, memory=memory)
