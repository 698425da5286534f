"""From the solver's values for the unknowns to a scenario that the interpreter can run."""

from functools import partial

from irlab.ir.function import Function
from irlab.ir.types import Type
from irlab.semantics.interpreter.machine import Event
from irlab.semantics.interpreter.memory import ZERO, Object, StoredByte
from irlab.semantics.interpreter.outcomes import Cells, Origin
from irlab.semantics.opcodes.lanes import lane_widths
from irlab.semantics.opcodes.world import OBJECT_BITS, Lane, Pointer
from irlab.semantics.prover.refinement import Refinement
from irlab.semantics.prover.scenario import Scenario
from irlab.semantics.python_ops import operation
from irlab.semantics.terms import Term, subterms


class Model:
    """An unknown that the solver gave no value does not matter, and counts as zero."""

    def __init__(self, refinement: Refinement, values: dict[Term, int]) -> None:
        self._refinement, self._inputs, self._values = refinement, refinement.inputs, dict(values)

    def __getitem__(self, root: Term) -> int:
        for term in subterms([root], self._values):
            if term.args:
                compute = operation(term.op, term.width, term.args[0].width, term.datum)
                self._values[term] = int(compute(*(self._values[arg] for arg in term.args)))
            else:
                self._values[term] = term.value or 0
        return self._values[root]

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

    def _bytes(self) -> dict[int, dict[tuple[int, int], StoredByte]]:
        """What the outside puts in memory during each event; at the start is event -1."""
        inputs = self._inputs
        found: dict[int, dict[tuple[int, int], StoredByte]] = {}
        left_alone = {self[key] for key, is_left in inputs.left_alone.entries.items() if self[is_left]}
        for key, bits in inputs.bits.entries.items():
            if self[key] in left_alone:
                continue
            rest, offset = divmod(self[key], 1 << 64)
            epoch, number = divmod(rest, 1 << OBJECT_BITS)
            poison = self[inputs.poison[key]] and Origin(None, "memory holds poison")
            owner = self[inputs.owners[key]] if inputs.loads_pointers else 0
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


def _byte_at(contents: dict[tuple[int, int], StoredByte], number: int, offset: int) -> StoredByte:
    return contents.get((number, offset), ZERO)
