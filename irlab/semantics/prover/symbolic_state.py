"""One point of a symbolic execution: the path condition, and memory.

Memory is a chain of the writes so far. A read looks back along it for those that may alias:

    store i8 1, ptr %p
    store i8 2, ptr %q
    %v = load i8, ptr %p    becomes    ite(p == q, 2, 1)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from irlab.semantics.opcodes.world import Byte, Pointer, choose_byte
from irlab.semantics.terms import FALSE, TRUE, Term, any_of, ite

Place = tuple["SymbolicMemory", Pointer]
# For one pointer: each condition under which its byte is a given one, or is that of an earlier
# place. The first condition that holds counts, and the last always holds.
Cases = list[tuple[Term, Byte | Place]]


@dataclass(eq=False)
class SymbolicMemory:
    """One link of the chain. Pointers here have 64-bit offsets, whatever their address space: see `widened`."""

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

    @staticmethod
    def merged(ways: Sequence[tuple[Term, SymbolicMemory]]) -> SymbolicMemory:
        """Memory at a join, from the path condition and the memory of each incoming edge."""
        if all(memory is ways[0][1] for _, memory in ways):
            return ways[0][1]
        return SymbolicMemory(lambda pointer: [(condition, (memory, pointer)) for condition, memory in ways])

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
        *others, last = states
        count, dead = last.event_count, dict(last.dead)
        for state in others:
            count = ite(state.reached, state.event_count, count)
            dead = {n: ite(state.reached, state.dead.get(n, FALSE), dead.get(n, FALSE)) for n in state.dead | dead}
        memory = SymbolicMemory.merged([(state.reached, state.memory) for state in states])
        return State(any_of(state.reached for state in states), memory, count, dead)
