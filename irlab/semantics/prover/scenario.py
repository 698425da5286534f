"""A scenario is one concrete input: arguments, memory, and what each external call does.

`Model` reads one from the solver's solution, and `replay` runs a function on it in the interpreter.
A counterexample shows its memory as a C programmer would write it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from irlab.analysis.effects import call_access, falls_through
from irlab.ir import Function, IntType, Type
from irlab.semantics.interpreter.history import History
from irlab.semantics.interpreter.machine import Environment, Event, Machine, Program
from irlab.semantics.interpreter.python_values import Address, spell, to_python
from irlab.semantics.interpreter.run import Run, carry_out
from irlab.semantics.interpreter.state import ZERO, Cells, Halted, Object, Origin, StoredByte, Writes
from irlab.semantics.opcodes.lanes import lane_widths
from irlab.semantics.opcodes.world import OBJECT_BITS, Lane, Pointer
from irlab.semantics.prover.comparison import is_pure, passed_objects
from irlab.semantics.prover.refinement import Refinement
from irlab.semantics.prover.solver import Solution
from irlab.semantics.terms import Term

MAX_STEPS = 50_000
_BYTE = IntType(8)
_ELEMENTS_SHOWN = 8
_Elements = dict[str, Type]  # by the name of the array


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
                initial = partial(lambda number, offset: first.get((number, offset), ZERO), number)
                scenario.objects[number] = Object(name, *place, initial)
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
            found.setdefault(epoch - 1, {})[number, offset] = self[bits], poison, self[inputs.owners[key]]
        return found

    def _answer(self, event: Event, type: Type, index: int | None) -> Cells:
        name, key = event.name, index
        if index is None:  # a pure call is known by its arguments, packed as the symbolic world packs them
            name, key, shift = f"pure {event.name}{event.types}", 0, 1
            widths = (width for argument in event.types for width in lane_widths(argument, self._inputs))
            for width, (bits, poison) in zip(widths, (c for cells in event.arguments for c in cells), strict=True):
                key, shift = key | (1 << width if poison else bits) << shift, shift + width + 1
        for known, lanes in self._inputs.answers.get((name, type), {}).items():
            if self[known] == key:
                return self._cells(lanes, f"the result of {event.name}")
        return ((0, False),) * len(lane_widths(type, self._inputs))


def name_as_in_c(scenario: Scenario, *runs: Run) -> _Elements:
    """Name each object as an array, for `&tab[65]`. Elements have the type of the accesses if those agree, else i8."""
    first, layout = runs[0], runs[0].module.layout
    pairs = zip(first.function.arguments, scenario.arguments, strict=True)
    passed = {f"*{argument.ref}": to_python(argument.type, cells, first.machine) for argument, cells in pairs}
    objects = [object for run in runs for number, object in run.machine.memory.objects.items() if number]
    for object in objects:
        if object.name[0] != "@":
            name, pointer = object.name.lstrip("*%"), passed.get(object.name)
            name = ("arg" if object.name in passed else "local") + name if name.isdigit() else name
            object.name = f"{name}_array" if isinstance(pointer, Address) and pointer.offset != 0 else name
    types = defaultdict[str, set[Type]](set)
    for run in runs:
        for address, type in _accesses(run):
            is_plain = type.is_int or type.is_pointer or type.is_float
            fits = is_plain and layout.width(type) == 8 * layout.size(type) and address.offset % layout.size(type) == 0
            types[address.memory[address.object].name].add(type if fits else _BYTE)
    elements = {name: found.pop() for name, found in types.items() if len(found) == 1}
    for object in objects:
        if object.name[0] != "@" or object.name[1:] not in first.module:  # a function is no array
            object.element_size = layout.size(elements.setdefault(object.name, _BYTE))
    return elements


def _accesses(run: Run) -> Iterator[tuple[Address, Type]]:
    history = run.machine.watcher
    assert isinstance(history, History)
    for step in history.steps:
        if step.instruction and step.instruction.opcode in ("load", "store"):
            for object, offsets, _ in step.accesses:
                yield Address(run.machine.memory, object, offsets.start), step.instruction.access_type.scalar
    if run.guilty and run.guilty.opcode in ("load", "store"):
        address = history.value_of(run.guilty.operands[-1])
        if isinstance(address, Address):
            yield address, run.guilty.access_type.scalar


def describe_arrays(scenario: Scenario, run: Run, elements: _Elements) -> Iterator[str]:
    """A sentence on each array of the input, with the first values of the elements that the runs needed."""
    for number in scenario.objects:
        array = run.machine.memory[number]
        if not array.element_size:
            continue
        indices = sorted({offset // array.element_size for owner, offset in scenario.consulted if owner == number})
        if array.name[0] == "@" and not indices:
            continue
        values = {index: _element(scenario, run, number, index, elements[array.name]) for index in indices}
        listed = [index for index in indices if len(indices) <= _ELEMENTS_SHOWN or values[index] != "0"]
        words = [f"{array.name}[{index}] = {values[index]}" for index in listed[: 4 * _ELEMENTS_SHOWN]]
        if len(words) < len(indices):
            words.append("…" if len(words) < len(listed) else f"every {'other ' if words else ''}element needed is 0")
        size = f"{array.size} {'read-only ' if array.read_only else ''}{'byte' if array.size == 1 else 'bytes'}"
        sentence = f"{array.name} is an array of {size} at address {array.base}, indexed as {elements[array.name]}"
        yield f"{sentence}: {', '.join(words)}" if words else sentence


def _element(scenario: Scenario, run: Run, number: int, index: int, type: Type) -> str:
    memory, size = run.machine.memory, run.machine.memory[number].element_size
    data, poisons, owners = zip(*(scenario.objects[number][index * size + n] for n in range(size)), strict=True)
    bits = int.from_bytes(bytes(data), "big" if run.module.layout.big_endian else "little")
    if type.is_pointer:
        owner = owners[0] if len(set(owners)) == 1 else 0
        bits = owner << 8 * size | (bits - memory[owner].base) % (1 << 8 * size)
    return spell(to_python(type, ((bits, any(poisons)),), run.machine))
