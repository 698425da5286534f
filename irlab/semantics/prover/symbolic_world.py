"""The prover's world: each effect becomes a term that says under which inputs it happens."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from irlab.analysis.effects import call_access, falls_through
from irlab.errors import Unsupported
from irlab.ir.function import Function
from irlab.ir.instruction import Instruction
from irlab.ir.types import PointerType, Type
from irlab.semantics.interpreter.memory import FIRST_LOCAL
from irlab.semantics.lanes import lane_types
from irlab.semantics.prover.history import History, within
from irlab.semantics.prover.inputs import EVENT_BITS, Inputs, Table, is_local
from irlab.semantics.terms import FALSE, TRUE, TRUTH, Term, all_of, any_of, as_bit, concat, const, ite, make, truth
from irlab.semantics.world import OBJECT_BITS, Byte, Lane, Pointer, World, choose


@dataclass(frozen=True)
class State:
    """One point of execution, for all inputs at once."""

    reached: Term
    memory: History
    event_count: Term
    dead: dict[int, Term]  # for each alloca with lifetime markers, whether it is dead

    @staticmethod
    def merged(states: Sequence[State]) -> State:
        *others, last = states
        count, dead = last.event_count, dict(last.dead)
        for state in others:
            count = ite(state.reached, state.event_count, count)
            dead = {n: ite(state.reached, state.dead.get(n, FALSE), dead.get(n, FALSE)) for n in state.dead | dead}
        memory = History.merged([(state.reached, state.memory) for state in states])
        return State(any_of(state.reached for state in states), memory, count, dead)


# A "pessimistic target" has poison for undef. That is worse than undef, so what holds of it holds of the target.
Side = Literal["source", "target", "pessimistic target"]


class Event(NamedTuple):
    state: State  # just before it
    name: str
    types: list[Type]
    arguments: list[list[Lane]]
    sees: Term  # whether it can read the probed byte


class SymbolicWorld(World):
    def __init__(self, function: Function, inputs: Inputs, probe: Pointer, side: Side) -> None:
        super().__init__(inputs.layout, inputs.vscale)
        self.module, self.inputs, self.probe, self.side = function.module, inputs, probe, side
        self.undefined = FALSE
        self.escapes = FALSE  # whether the address of an alloca is seen, which no proof here can speak of
        self.events: list[Event] = []
        self.freezes: list[tuple[Term, Term]] = []  # when each happens, and what it picks
        self.undefs: list[Term] = []
        self.has_nan = self.writes = False
        self.allocas: dict[int, tuple[Term, int]] = {}  # each alloca's size and alignment
        self._unwritten = self._blank_bytes()
        self.state = State(TRUE, History(lambda at: [(TRUE, self._first_byte(at))]), const(0, EVENT_BITS), {})

    def _blank_bytes(self) -> Callable[[Term], Byte]:
        if self.side == "pessimistic target":
            return lambda key: Byte(*self.undef(8))
        table = Table(lambda: self.undef(8).bits)
        return lambda key: Byte(table[key])

    def _first_byte(self, at: Pointer) -> Byte:
        local = is_local(at.object)
        if local is TRUE:
            return self._unwritten(at.bits)
        byte = self.inputs.byte(const(0, EVENT_BITS), at)
        if local is FALSE:
            return byte
        return Byte(*(ite(local, a, b) for a, b in zip(self._unwritten(at.bits), byte, strict=True)))

    def undefined_if(self, condition: Term, reason: str) -> None:
        self.undefined |= self.state.reached & condition

    def require_defined(self, lane: Lane, what: str) -> None:
        super().require_defined(lane, what)
        # Undef is as bad as poison here. Whether it is really undef is left to an unknown that is undef itself.
        if lane.bits.has_undef and self.side == "target":
            self.undefined_if(self.undef(TRUTH).bits, what)

    def frozen_bits(self, width: int, needed: Term) -> Term:
        self.freezes.append((self.state.reached & needed, self.inputs.fresh("choice", width)))
        return self.freezes[-1][1]

    def undef(self, width: int) -> Lane:
        if self.side == "pessimistic target":
            return Lane(const(0, width), TRUE)
        self.undefs.append(make("undef", width, datum=f"{self.side}.undef{len(self.undefs)}"))
        return Lane(self.undefs[-1])

    def approximate(self, construct: str) -> None:
        raise Unsupported(construct)

    def made_nan(self, condition: Term) -> None:
        self.has_nan = True

    def atomic_access(self) -> None:
        raise Unsupported("an atomic access, whose meaning involves other threads")

    # Memory

    def global_object(self, name: str) -> Term:
        return self.inputs.global_object(name, self.module)

    def _either(self, object: Term, outside: Table, inside: dict[int, Term]) -> Term:
        if object.value in inside:
            return inside[object.value]
        result = outside[object]
        for number, value in inside.items() if is_local(object) is not FALSE else ():
            result = ite(object.eq(number), value, result)
        return result

    def base(self, object: Term) -> Term:
        # An alloca sits in the top quarter of memory, aligned just as asked and no better.
        top = 3 << self.layout.width(PointerType(self.layout.spaces["A"])) - 2
        places = {n: const(top + (n - FIRST_LOCAL << 20) + align, 64) for n, (_, align) in self.allocas.items()}
        return self._either(object, self.inputs.bases, {0: const(0, 64), **places})

    def size(self, object: Term) -> Term:
        sizes = {number: size for number, (size, _) in self.allocas.items()}
        return self._either(object, self.inputs.sizes, {0: const(0, 64), **sizes})

    def is_writable(self, object: Term) -> Term:
        return ~self._either(object, self.inputs.read_only, dict.fromkeys(self.allocas, FALSE))

    def may_be_less_aligned(self, object: Term, align: int) -> Term:
        lesser = (object.eq(number) for number, (_, own) in self.allocas.items() if own < align)
        return is_local(object) & any_of(lesser)

    def expose(self, pointer: Pointer, placement_matters: Term) -> None:
        self.inputs.addresses_matter = True
        self.escape_if(is_local(pointer.object) & placement_matters)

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
        return [self.state.memory.read(_wide(pointer).plus(n)) for n in range(count)]

    def write(self, pointer: Pointer, data: Sequence[Byte]) -> None:
        self.escape_if(~is_local(pointer.object) & any_of(is_local(byte.owner) for byte in data))
        self._change(pointer, self.state.memory.stored(_wide(pointer), data))

    def fill(self, pointer: Pointer, byte: Byte, length: Term) -> None:
        self._change(pointer, self.state.memory.then(within(_wide(pointer), length), lambda at: byte))

    def copy(self, destination: Pointer, source: Pointer, length: Term) -> None:
        before, start = self.state.memory, _wide(destination)
        after = before.then(within(start, length), lambda at: (before, _wide(source).plus(at.offset - start.offset)))
        if self.inputs.loads_pointers and self.allocas:
            self.escape_if(is_local(after.read(self.probe).owner))
        self._change(destination, after)

    def _change(self, pointer: Pointer, memory: History) -> None:
        self.writes |= is_local(pointer.object) is not TRUE
        self.state = replace(self.state, memory=memory)

    # The outside

    def volatile_access(self, access: Instruction, operands: list[list[Lane]]) -> None:
        touched = [Pointer.of(operands[-1][0].bits).object] if access.opcode == "load" else []
        self._event(f"volatile {access.opcode}", [v.type for v in access.operands], operands, [], touched)

    def call_outside(self, call: Instruction, callee: Function, arguments: list[list[Lane]]) -> list[Lane]:
        access, types = call_access(call), [argument.type for argument in call.arguments]
        does = set().union(*access.values())
        if falls_through(call) and not does:
            return self._call_pure(call, f"pure {callee.ref}{types}", [lane for value in arguments for lane in value])
        if falls_through(call) and "w" not in does:
            raise Unsupported(f"a call of {callee.ref}, which has no body and only reads memory")
        passed = [Pointer.of(lane.bits).object for lane in self.pointer_lanes(types, arguments)]
        reads, writes = (None if kind in access["other"] else passed * (kind in access["argmem"]) for kind in "rw")
        result = self.inputs.answer(callee.ref, call.type, self.state.event_count)
        self._event(callee.ref, types, arguments, reads, writes)
        if not falls_through(call):
            self.state = replace(
                self.state, reached=self.state.reached & self.inputs.halts_at.ne(self.state.event_count)
            )
        return result

    def _call_pure(self, call: Instruction, name: str, lanes: list[Lane]) -> list[Lane]:
        """No event: just a function of its arguments."""
        parts = [part for bits, poison in lanes for part in (ite(poison, bits.like(0), bits), as_bit(poison))]
        result = self.inputs.answer(name, call.type, concat([const(0, 1), *parts]))
        made_by_source = self.inputs.pure_calls.setdefault(name, [])
        if self.side == "source":
            made_by_source.append((self.state.reached, lanes, result))
            return result
        is_new = TRUE
        for reached, old_lanes, old_result in made_by_source:
            pairs = zip(old_lanes, lanes, strict=True)
            same = reached & all_of(old.poison | (~new.poison & old.bits.eq(new.bits)) for old, new in pairs)
            result = [choose(same, *pair) for pair in zip(old_result, result, strict=True)]
            is_new &= ~same
        if "speculatable" not in call.call_attributes():
            self.undefined_if(is_new, "a call that the source does not make may have undefined behaviour")
        return result

    def pointer_lanes(self, types: list[Type], values: list[list[Lane]]) -> list[Lane]:
        scalars = (scalar for type in types for scalar in lane_types(type, self.layout, self.vscale))
        lanes = (lane for value in values for lane in value)
        return [lane for scalar, lane in zip(scalars, lanes, strict=True) if scalar.is_pointer]

    def _event(
        self, name: str, types: list[Type], arguments: list[list[Lane]],
        reads: list[Term] | None, writes: list[Term] | None,
    ) -> None:  # fmt: skip
        """`reads` and `writes` list the objects that the event may touch; None is all of them."""

        def among(objects: list[Term] | None, at: Pointer) -> Term:
            return TRUE if objects is None else any_of(at.object.eq(object) for object in objects)

        self.escape_if(any_of(is_local(Pointer.of(lane.bits).object) for lane in self.pointer_lanes(types, arguments)))
        self.events.append(Event(self.state, name, types, arguments, among(reads, self.probe)))
        epoch = self.state.event_count + 1
        memory = self.state.memory.then(
            lambda at: (
                FALSE
                if is_local(at.object) is TRUE
                else ~is_local(at.object) & among(writes, at) & self.is_writable(at.object)
            ),
            lambda at: self.inputs.byte(epoch, at),
        )
        self.state = replace(self.state, memory=memory, event_count=epoch)


def _wide(pointer: Pointer) -> Pointer:
    return Pointer(pointer.object, pointer.offset.resize(64))
