"""Symbolic memory is its history. To read a byte, look back for the last thing that may have set it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from irlab.semantics.opcodes.world import Byte, Pointer, choose_byte
from irlab.semantics.terms import FALSE, TRUE, Term

Place = tuple["History", Pointer]
# For one pointer: each condition under which its byte is a given one, or is that of an earlier
# place. The first condition that holds counts, and the last always holds.
Cases = list[tuple[Term, Byte | Place]]


@dataclass(eq=False)
class History:
    """Pointers here have 64-bit offsets, whatever their address space."""

    cases: Callable[[Pointer], Cases]
    _known: dict[Pointer, Byte] = field(default_factory=dict)

    def then(self, covers: Callable[[Pointer], Term], content: Callable[[Pointer], Byte | Place]) -> History:
        """Memory after some bytes change."""

        def cases(pointer: Pointer) -> Cases:
            hit = covers(pointer)
            new: Cases = [] if hit is FALSE else [(hit, content(pointer))]
            return new if hit is TRUE else [*new, (TRUE, (self, pointer))]

        return History(cases)

    def stored(self, start: Pointer, data: Sequence[Byte]) -> History:
        def cases(pointer: Pointer) -> Cases:
            same = pointer.object.eq(start.object)
            hits = [] if same is FALSE else [same & pointer.offset.eq(start.offset + n) for n in range(len(data))]
            new: Cases = [(hit, byte) for hit, byte in zip(hits, data, strict=False) if hit is not FALSE]
            return new if any(hit is TRUE for hit in hits) else [*new, (TRUE, (self, pointer))]

        return History(cases)

    @staticmethod
    def merged(ways: Sequence[tuple[Term, History]]) -> History:
        if all(history is ways[0][1] for _, history in ways):
            return ways[0][1]
        return History(lambda pointer: [(condition, (history, pointer)) for condition, history in ways])

    def read(self, pointer: Pointer) -> Byte:
        """With a stack of its own, since a history is as long as the function."""
        stack: list[tuple[History, Pointer, Cases | None]] = [(self, pointer, None)]
        while stack:
            history, at, cases = stack.pop()
            if at in history._known:
                continue
            if cases is None:
                cases = history.cases(at)
                stack.append((history, at, cases))
                stack += [(*source, None) for _, source in cases if not isinstance(source, Byte)]
                continue
            found = [s if isinstance(s, Byte) else s[0]._known[s[1]] for _, s in cases]
            byte = found[-1]
            for (condition, _), other in zip(reversed(cases[:-1]), reversed(found[:-1]), strict=True):
                byte = choose_byte(condition, other, byte)
            history._known[at] = byte
        return self._known[pointer]


def within(start: Pointer, length: Term) -> Callable[[Pointer], Term]:
    return lambda pointer: pointer.object.eq(start.object) & (pointer.offset - start.offset).compare("ult", length)
