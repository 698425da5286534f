"""Calls of declared functions, and volatile accesses. These are events: side effects that the target must keep.

The body of `declare i8 @g(ptr)` is unknown, so its result and what it writes are unknown inputs. They
are indexed by the number of events so far, so the nth call does the same in the source and the target.
refinement.py then requires that the two nth calls have the same callee and get the same arguments and memory.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from irlab.analysis.effects import call_access, falls_through, may_write_memory
from irlab.errors import Unsupported
from irlab.ir import Function, Instruction, Type
from irlab.semantics.opcodes.lanes import lane_types
from irlab.semantics.opcodes.pointers import volatile_name
from irlab.semantics.opcodes.world import Lane, Pointer, choose
from irlab.semantics.prover.comparison import is_pure
from irlab.semantics.prover.inputs import Inputs, byte_key
from irlab.semantics.prover.symbolic_world import Side, State, SymbolicWorld, widened, within
from irlab.semantics.terms import FALSE, TRUE, Term, all_of, any_of, as_bit, concat, const, ite

Region = Callable[[Pointer], Term]  # whether a byte is in it


class Event(NamedTuple):
    state: State  # just before it
    name: str
    types: list[Type]
    arguments: list[list[Lane]]
    sees: Term = FALSE  # whether it can read the probed byte


class WorldWithCalls(SymbolicWorld):
    """A symbolic world that also records events."""

    def __init__(self, function: Function, inputs: Inputs, side: Side) -> None:
        super().__init__(function, inputs, side)
        self.events: list[Event] = []
        self._refined: dict[tuple[str, int], list[Lane]] = {}  # the arguments that a source's pure call now stands for

    def volatile_access(self, access: Instruction, operands: list[list[Lane]]) -> None:
        # The bytes that a volatile load reads may have changed by themselves.
        size = const(self.layout.store_size(access.access_type, self.vscale), 64)
        changes = within(widened(Pointer.of(operands[-1][0].bits)), size) if access.opcode == "load" else nowhere
        types = [operand.type for operand in access.operands]
        self._event(access, Event(self.state, volatile_name(access), types, operands), changes)

    def call_external(self, call: Instruction, name: str, arguments: list[list[Lane]]) -> list[Lane]:
        """A pointer that is called counts as one more argument."""
        access, types = call_access(call), [argument.type for argument in call.arguments]
        types += [call.operands[-1].type] if call.callee is None else []
        if is_pure(call) and not (call.callee and call.callee.blocks):  # a body may freeze, and so give two answers
            self.escape(types, arguments)  # it may hand a pointer back
            return self._call_pure(call, f"pure {name}{types}", [lane for value in arguments for lane in value])
        if falls_through(call) and not may_write_memory(call) and not self.inputs.is_loose:  # it may move, or go
            raise Unsupported(f"a call of {name}, which has no body and only reads memory")

        def region(kind: str) -> Region:
            passed = self.pointers_in(types, arguments) if kind in access["argmem"] else []
            return lambda at: TRUE if kind in access["other"] else any_of(at.object.eq(p.object) for p in passed)

        result = self.inputs.answer(name, call.type, self.state.event_count)
        self._event(call, Event(self.state, name, types, arguments, region("r")(self.inputs.probe)), region("w"))
        return result

    def _call_pure(self, call: Instruction, name: str, lanes: list[Lane]) -> list[Lane]:
        """A call that touches no memory and always returns is no event: its result is a function of its arguments.

        The target may drop or repeat such a call. It may add a new one only if the callee is speculatable.
        """
        may_be_undef = (b.has_undef or (self.has_poison_for_undef and poison is not FALSE) for b, poison in lanes)
        if self.side != "source" and any(may_be_undef):  # two such calls need not agree
            raise Unsupported(f"undef as an argument of {name} in the target")
        parts = [part for bits, poison in lanes for part in (ite(poison, bits.like(0), bits), as_bit(poison))]
        result = self.inputs.answer(name, call.type, concat([const(0, 1), *parts]))
        made_by_source = self.inputs.pure_calls.setdefault(name, [])
        if self.side == "source":
            made_by_source.append((self.state.reached, lanes, result))
            return result
        is_new = TRUE
        for n, (reached, old_lanes, old_result) in enumerate(made_by_source):
            pairs = list(zip(self._refined.get((name, n), old_lanes), lanes, strict=True))
            same = reached & all_of(old.is_refined_by(new, old.bits.eq(new.bits)) for old, new in pairs)
            # A poison argument may become any value, but only one: g(poison) is not both g(1) and g(2).
            self._refined[name, n] = [choose(same & self.state.reached & old.poison, new, old) for old, new in pairs]
            result = [choose(same, *pair) for pair in zip(old_result, result, strict=True)]
            is_new &= ~same
        if "speculatable" not in call.call_attributes():
            self.undefined_if(is_new, "a call that the source does not make may have undefined behaviour")
        return result

    def pointers_in(self, types: list[Type], values: list[list[Lane]]) -> list[Pointer]:
        scalars = (scalar for type in types for scalar in lane_types(type, self.layout, self.vscale))
        lanes = (lane for value in values for lane in value)
        return [Pointer.of(lane.bits) for scalar, lane in zip(scalars, lanes, strict=True) if scalar.is_pointer]

    def escape(self, types: list[Type], values: list[list[Lane]]) -> None:
        """These values are returned or passed to an external function, so any alloca that they point into escapes."""
        self.escape_if(any_of(self.is_local(pointer.object) for pointer in self.pointers_in(types, values)))

    def _event(self, instruction: Instruction, event: Event, writes: Region) -> None:
        self.escape(event.types, event.arguments)
        self.events.append(event)
        epoch = self.state.event_count + 1
        # A byte that the callee can read is compared at the call, so it is safe to count it as overwritten. A
        # write-only callee might leave the byte alone, and then a difference in it must still show afterwards.
        writes_unseen = event.sees is not TRUE and event.sees is not writes(self.inputs.probe)

        def overwrites(at: Pointer) -> Term:
            if self.is_local(at.object) is TRUE:
                return FALSE
            hit = ~self.is_local(at.object) & writes(at) & self.is_writable(at.object)
            return hit & ~self.inputs.left_alone[byte_key(epoch, at)] if writes_unseen and hit is not FALSE else hit

        memory = self.state.memory.then(overwrites, lambda at: self.inputs.byte(epoch, at))
        goes_on = TRUE if falls_through(instruction) else self.inputs.halts_at.ne(epoch)
        self.state = replace(self.state, reached=self.state.reached & goes_on, memory=memory, event_count=epoch)


def nowhere(at: Pointer) -> Term:
    return FALSE
