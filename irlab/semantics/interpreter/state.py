"""The state of a run: values, where their poison came from, and memory; and the ways in which a run can stop.

Memory is a set of numbered objects, each a sparse map from offsets to bytes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from io import BytesIO

from irlab.ir import Instruction
from irlab.ir.layout import align_up
from irlab.semantics.interpreter.undef import one_of


@dataclass(frozen=True, slots=True, eq=False)
class Origin:
    """Why a lane is poison: a linked list from the last instruction that propagated it back to the one that made it."""

    instruction: Instruction | None  # None for poison that came from outside
    reason: str = ""
    previous: Origin | None = None

    def via(self, instruction: Instruction) -> Origin:
        """Compiled code calls this as poison passes an instruction."""
        # Going round a loop adds nothing new to the story, so the trail stays short.
        hop, looked_at = self, 1
        while hop.instruction is not instruction and hop.previous and looked_at < 8:
            hop, looked_at = hop.previous, looked_at + 1
        return hop if hop.instruction is instruction else Origin(instruction, "", self)

    def trail(self) -> list[Origin]:
        """The list in order of execution, starting where the poison was made."""
        trail = [self]
        while previous := trail[-1].previous:
            trail.append(previous)
        return trail[::-1]


Mark = Origin | bool | int  # false for a lane that is not poison
Cell = tuple[int, Mark]  # a lane at run time
Cells = tuple[Cell, ...]  # a value at run time


class Undefined(Exception):
    def __init__(self, instruction: Instruction | None, reason: str, cause: Mark) -> None:
        self.instruction, self.reason = instruction, reason
        self.poison = cause if isinstance(cause, Origin) else None


class LimitReached(Exception):
    """The run used up its steps, its stack or its memory."""


class Halted(Exception):
    """An external call or a volatile store did not return."""


MAX_BYTES = 1 << 22  # written, or held by calls and events; an untouched byte costs nothing
FIRST_LOCAL = 1 << 16  # allocas are numbered from here, apart from the objects that the outside can see
HEAP = "heap"  # begins the name of a block from malloc, which is numbered like an alloca
UNDEF_AS_ZERO, UNWRITTEN_AS_ZERO = "undef, taken as zero", "memory that nothing had written, read as zeros"

StoredByte = tuple[int, Mark, int]  # its bits, its poison, and the object of the pointer that it is part of
Access = tuple[int, range, bool]  # an object, offsets into it, and whether they are written
Writes = dict[tuple[int, int], StoredByte]  # by object and offset
ZERO: StoredByte = (0, False, 0)
UNWRITTEN: StoredByte = (0, False, -1)  # no object has this number


@dataclass(eq=False)
class Object:
    name: str
    base: int
    size: int
    read_only: bool = False
    initial: Callable[[int], StoredByte] = lambda offset: UNWRITTEN
    written: dict[int, StoredByte] = field(default_factory=dict)
    alive: bool = True
    element_size: int = 0  # once this is set, pointers into the object are written as in C

    def __getitem__(self, offset: int) -> StoredByte:
        return self.written.get(offset) or self.initial(offset)


class Memory:
    def __init__(self) -> None:
        self.objects = {0: Object("null", 0, 0, read_only=True, initial=lambda offset: ZERO)}
        # The choices that this run made where IR allows several, such as a value for undef. An ordered set.
        self.nondeterminism: dict[str, None] = {}
        self.has_undef = False  # until the run meets undef, no code needs to look out for it
        self.log: list[Access] | None = None  # kept only for a watcher that asks for it
        self.undef_is_ones = False  # the prover's second try at showing that a target's undef matters
        self._next_number = {False: 1, True: FIRST_LOCAL}  # by whether the object is local
        self._next_address = 4096  # well clear of null
        self._bytes = 0
        self.output = BytesIO()  # what the run has printed

    def __getitem__(self, number: int) -> Object:
        return self.objects.get(number) or self.objects[0]

    def add(self, name: str, size: int, align: int, local: bool = False) -> int:
        """A new object, aligned just as asked and no better, so that a stricter access is caught."""
        while self._next_number[local] in self.objects:
            self._next_number[local] += 1
        self.spend(8)  # even an empty object counts, so that a loop of allocas meets the limit
        base = self._free_address(size, align)
        self.objects[self._next_number[local]] = Object(name, base, size)
        return self._next_number[local]

    def _free_address(self, size: int, align: int) -> int:
        # Objects that the prover placed may lie ahead. With many objects, looking for them each time is too slow.
        placed = [o for n, o in self.objects.items() if n < FIRST_LOCAL] if len(self.objects) < 1000 else []
        while True:
            base = align_up(self._next_address, 2 * align) + align
            clash = next((o for o in placed if o.base <= base + size and base <= o.base + o.size), None)
            self._next_address = (clash.base + clash.size if clash else base + size) + 1
            if not clash:
                return base

    def spend(self, count: int) -> None:
        self._bytes += count
        self._require_room(self._bytes)

    def _require_room(self, count: int) -> None:
        if count > MAX_BYTES:
            raise LimitReached(f"it uses more than {MAX_BYTES >> 20} MiB of memory")

    def locate(self, address: int) -> int:
        return next((n for n, o in self.objects.items() if o.alive and o.base <= address <= o.base + o.size), 0)

    def set_alive(self, number: int, alive: bool) -> None:
        object = self.objects[number]
        self._bytes -= len(object.written)
        object.alive, object.written = alive, {}

    def _record(self, number: int, offset: int, count: int, writes: bool) -> None:
        if self.log is not None:
            self.log.append((number, range(offset, offset + count), writes))

    def read(self, number: int, offset: int, count: int, load: Instruction | None = None) -> list[StoredByte]:
        object = self.objects[number]
        self._record(number, offset, count, writes=False)
        data = [object[at] for at in range(offset, offset + count)]
        if UNWRITTEN not in data:
            return data
        blank = ZERO
        if number < FIRST_LOCAL:
            if object.name != "@stdout":  # which glibc's putchar loads, only to pass it to putc
                self.nondeterminism["a global that is only declared, read as zeros"] = None
        elif object.alive:
            blank = self.undef(8, UNWRITTEN_AS_ZERO), False, 0
        elif object.name.startswith(HEAP):  # only a load from a dead alloca is forgiven
            raise Undefined(load, "the block has been freed", False)
        return [blank if byte == UNWRITTEN else byte for byte in data]

    def undef(self, width: int, choice: str = UNDEF_AS_ZERO) -> int:
        """A value that is undef in every bit."""
        self.has_undef, self.nondeterminism[choice] = True, None
        ones = (1 << width) - 1
        return one_of(ones if self.undef_is_ones else 0, (0, ones, ones >> 1, ones ^ ones >> 1), ones, width)

    def write(self, number: int, offset: int, data: Sequence[StoredByte]) -> None:
        written = self[number].written
        before = len(written)
        self._record(number, offset, len(data), writes=True)
        written.update(enumerate(data, offset))
        self.spend(len(written) - before)

    def fill(self, number: int, offset: int, byte: StoredByte, count: int) -> None:
        self._require_room(count)
        self.write(number, offset, [byte] * count)

    def copy(self, number: int, offset: int, source: int, start: int, count: int) -> None:
        self._require_room(count)
        if min(number, source) >= FIRST_LOCAL or not count:  # between allocas, unwritten bytes stay unwritten
            self._record(source, start, count, writes=False)
            self.write(number, offset, [self[source][start + n] for n in range(count)])
        else:
            self.write(number, offset, self.read(source, start, count))

    def visible_writes(self) -> Writes:
        """Each byte written to an object that outlives the run."""
        visible = ((n, o) for n, o in self.objects.items() if n < FIRST_LOCAL)
        return {(number, offset): byte for number, object in visible for offset, byte in object.written.items()}
