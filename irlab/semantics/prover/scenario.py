"""One concrete input, complete with memory and the outside's answers, and both functions run on it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from irlab.analysis.effects import call_access, falls_through
from irlab.ir.function import Function
from irlab.ir.types import Type
from irlab.semantics.interpreter.machine import Environment, Event, Machine, Program
from irlab.semantics.interpreter.memory import Object, StoredByte
from irlab.semantics.interpreter.narrator import Narrator
from irlab.semantics.interpreter.outcomes import Cells, Halted
from irlab.semantics.interpreter.run import Run, carry_out
from irlab.semantics.prover.comparison import is_pure, passed_objects
from irlab.trace.recorder import Recorder

MAX_STEPS = 50_000


@dataclass
class Scenario:
    arguments: list[Cells]
    # The result of a call, given its name, its type, and its index among the events or, if it is pure, None.
    answer: Callable[[Event, Type, int | None], Cells]
    objects: dict[int, Object] = field(default_factory=dict)
    globals: dict[str, int] = field(default_factory=dict)
    writes: dict[int, dict[tuple[int, int], StoredByte]] = field(default_factory=dict)  # by the outside, in each event
    halts_at: int | None = None  # the index of the event that does not return
    freezes: list[int] = field(default_factory=list)  # the target's choices
    undef_is_ones: bool = False  # in the target
    consulted: set[tuple[int, int]] = field(default_factory=set)  # the bytes of `objects` that a narrated run needed

    def consult(self, number: int, offset: int) -> StoredByte:
        self.consulted.add((number, offset))
        return self.objects[number].initial(offset)


class _Replay(Environment):
    def __init__(self, scenario: Scenario, freezes: list[int]) -> None:
        self._scenario, self._freezes, self._index = scenario, iter(freezes), -1

    def freeze(self, width: int) -> int:
        return next(self._freezes, 0) % (1 << width)

    def answer(self, machine: Machine, event: Event) -> Cells:
        call = event.instruction
        if is_pure(call):
            if any(poison for cells in event.arguments for _, poison in cells):
                machine.liberties[f"what {event.name} makes of poison"] = None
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
        machine.memory.place(replace(object, initial=initial, written={}), number)
    machine.memory.undef_is_ones = is_target and scenario.undef_is_ones
    if narrate:
        machine.watcher = Narrator(machine, Recorder(), MAX_STEPS)
    run = Run("", program.module, machine=machine, function=function)
    carry_out(run, scenario.arguments)
    return run
