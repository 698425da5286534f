"""A scenario is one concrete input: arguments, memory, and what each external call does.

`Model` reads one from the solver's solution, and `replay` runs a function on it in the interpreter.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from irlab.analysis.effects import call_access, falls_through
from irlab.ir import Function, Type
from irlab.semantics.interpreter.history import History
from irlab.semantics.interpreter.machine import Environment, Event, Machine, Program
from irlab.semantics.interpreter.run import Run, carry_out
from irlab.semantics.interpreter.state import ZERO, Cells, Halted, Object, Origin, StoredByte, Writes
from irlab.semantics.opcodes.lanes import lane_widths
from irlab.semantics.opcodes.world import OBJECT_BITS, Lane, Pointer
from irlab.semantics.prover.comparison import is_pure, passed_objects
from irlab.semantics.prover.refinement import Refinement
from irlab.semantics.prover.solver import Solution
from irlab.semantics.terms import Term

MAX_STEPS = 50_000


@dataclass
class Scenario:
    arguments: list[Cells]
    # The result of a call, given its name, its type, and its index among the events or, if it is pure, None.
    answer: Callable[[Event, Type, int | None], Cells]
    objects: dict[int, Object] = field(default_factory=dict)
    globals: dict[str, int] = field(default_factory=dict)
    writes: dict[int, Writes] = field(default_factory=dict)  # by the outside, in each event
    halts_at: int | None = None  # the index of the event that does not return
    freezes: list[int] = field(default_factory=list)  # the target's choices
    undef_is_ones: bool = False  # in the target
    consulted: set[tuple[int, int]] = field(default_factory=set)  # the bytes of `objects` that a narrated run needed

    def consult(self, number: int, offset: int) -> StoredByte:
        self.consulted.add((number, offset))
        return self.objects[number].initial(offset)


class _Replay(Environment):
    """Plays the part of the external functions, as the scenario says."""

    def __init__(self, scenario: Scenario, freezes: list[int]) -> None:
        self._scenario, self._freezes, self._index = scenario, iter(freezes), -1

    def freeze(self, width: int) -> int:
        return next(self._freezes, 0) % (1 << width)

    def answer(self, machine: Machine, event: Event) -> Cells:
        call = event.instruction
        if is_pure(call):
            if any(poison for cells in event.arguments for _, poison in cells):
                machine.nondeterminism[f"what {event.name} makes of poison"] = None
            return self._scenario.answer(event, call.type, None)
        self._index += 1
        if self._index == self._scenario.halts_at and not falls_through(call):
            raise Halted
        for (number, offset), byte in self._scenario.writes.get(self._index, {}).items():
            if _may_write(event, number, offset, machine.program) and not machine.memory[number].read_only:
                machine.memory.write(number, offset, [byte])
        return self._scenario.answer(event, call.type, self._index) if call.call else ()


def _may_write(event: Event, number: int, offset: int, program: Program) -> bool:
    instruction, layout = event.instruction, program.module.layout
    if instruction.call:
        access = call_access(instruction)
        return "w" in access["other"] or ("w" in access["argmem"] and number in passed_objects(event))
    if instruction.opcode == "store":
        return False
    ((pointer, _),) = event.arguments[0]  # a volatile load may change just the bytes that it reads
    object, start = divmod(pointer, 1 << layout.width(event.types[0]))
    return number == object and 0 <= offset - start < layout.store_size(instruction.type, program.vscale)


def replay(program: Program, function: Function, scenario: Scenario, is_target: bool, narrate: bool = False) -> Run:
    machine = Machine(program, _Replay(scenario, scenario.freezes if is_target else []), MAX_STEPS)
    machine.keeps_memory, machine.globals = True, dict(scenario.globals)
    for number, object in scenario.objects.items():
        initial = partial(scenario.consult, number) if narrate else object.initial
        machine.memory.objects[number] = replace(object, initial=initial, written={})
    machine.memory.undef_is_ones = is_target and scenario.undef_is_ones
    if narrate:
        machine.watcher = History(machine)
    run = Run("", program.module, machine=machine, function=function)
    carry_out(run, scenario.arguments)
    return run


class Model(Solution):
    """A solution, read as an input of the two functions."""

    def __init__(self, refinement: Refinement, values: dict[Term, int]) -> None:
        super().__init__(values)
        self._refinement, self._inputs = refinement, refinement.inputs

    def _cells(self, lanes: list[Lane], what: str) -> Cells:
        return tuple((self[bits], self[poison] and Origin(None, f"{what} is poison")) for bits, poison in lanes)

    def scenario(self, function: Function) -> Scenario:
        inputs = self._inputs
        arguments = [self._cells(lanes, a.ref) for a, lanes in zip(function.arguments, inputs.arguments, strict=True)]
        scenario = Scenario(arguments, self._answer)
        scenario.globals = {name: self[object] for name, object in inputs.globals.items()}
        scenario.halts_at = self[inputs.halts_at] - 1
        scenario.freezes = [self[choice] for happens, choice in self._refinement.target.freezes if self[happens]]
        scenario.writes = self._bytes()
        first = scenario.writes.pop(-1, {})
        names = {number: f"@{name}" for name, number in scenario.globals.items()}
        for argument, lanes in zip(function.arguments, inputs.arguments, strict=True):
            if argument.type.is_pointer:
                names.setdefault(self[Pointer.of(lanes[0].bits).object], f"*{argument.ref}")
        for object in inputs.objects:
            if (number := self[object]) and number not in scenario.objects:
                name = names.get(number, f"object{len(scenario.objects)}")
                place = self[inputs.base(object)], self[inputs.size(object)], bool(self[inputs.read_only[object]])
                scenario.objects[number] = Object(name, *place, partial(_byte_at, first, number))
        return scenario

    def _bytes(self) -> dict[int, Writes]:
        """What each event writes to memory, by its index. Index -1 is the initial memory."""
        inputs = self._inputs
        found: dict[int, Writes] = {}
        left_alone = {self[key] for key, is_left in inputs.left_alone.entries.items() if self[is_left]}
        for key, bits in inputs.bits.entries.items():
            if self[key] in left_alone:
                continue
            rest, offset = divmod(self[key], 1 << 64)
            epoch, number = divmod(rest, 1 << OBJECT_BITS)
            poison = self[inputs.poison[key]] and Origin(None, "memory holds poison")
            owner = self[inputs.owners[key]]
            found.setdefault(epoch - 1, {})[number, offset] = self[bits], poison, owner
        return found

    def _answer(self, event: Event, type: Type, index: int | None) -> Cells:
        name, key = event.name, index
        if index is None:  # a pure call is known by its arguments, packed as the symbolic world packs them
            name, key, shift = f"pure {event.name}{event.types}", 0, 1
            widths = (width for argument in event.types for width in lane_widths(argument, self._inputs))
            for width, (bits, poison) in zip(widths, (c for cells in event.arguments for c in cells), strict=True):
                key, shift = key | (1 << width if poison else bits) << shift, shift + width + 1
        for known, lanes in self._inputs.answers.get((name, type), []):
            if self[known] == key:
                return self._cells(lanes, f"the result of {event.name}")
        return ((0, False),) * len(lane_widths(type, self._inputs))


def _byte_at(contents: Writes, number: int, offset: int) -> StoredByte:
    return contents.get((number, offset), ZERO)
