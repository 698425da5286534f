"""A record of each instruction that a run executes, and of the earlier ones that it depends on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from irlab.ir import Block, Function, Instruction, Value
from irlab.semantics.interpreter.machine import Machine, Watcher
from irlab.semantics.interpreter.python_values import to_python
from irlab.semantics.interpreter.state import Access, Cells


@dataclass(eq=False)
class Executed:
    instruction: Instruction | None  # None for an argument
    value: Any = None  # what it gave, returned or stored, or the block that it jumped to
    feeds: list["Executed"] = field(default_factory=list)  # its operands, and the writers of the bytes that it read
    branch: "Executed | None" = None  # the last conditional branch before it
    accesses: list[Access] = field(default_factory=list)
    events: int = 0  # how many the run has had by its end
    failure: str = ""  # why it did not finish

    def written(self) -> set[tuple[int, int]]:
        """The object and offset of each byte that it wrote."""
        return {(object, offset) for object, offsets, writes in self.accesses if writes for offset in offsets}


class History(Watcher):
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.steps: list[Executed] = []
        self._frames: list[dict[Value, Executed]] = [{}]  # the caller's, then that of each active call
        self._arriving: dict[Instruction, list[Executed]] = {}  # what each phi is about to take
        self._writers: dict[tuple[int, int], Executed] = {}
        self._branch: Executed | None = None
        machine.memory.log = []

    def entered(self, function: Function, arguments: list[Cells]) -> None:
        call = self.machine.last_call
        values: dict[Value, Executed] = {}
        for position, (argument, cells) in enumerate(zip(function.arguments, arguments, strict=False)):
            passed = self._known([call.arguments[position]] if call else [])
            values[argument] = Executed(None, to_python(argument.type, cells, self.machine), passed)
        self._frames.append(values)

    def computed(self, instruction: Instruction, cells: Cells) -> None:
        type = instruction.parent.function.result if instruction.opcode == "ret" else instruction.type
        step = self.add(instruction, to_python(type, cells, self.machine))
        if instruction.opcode == "store":
            stored = self._known(instruction.operands[:1])
            step.value = stored[0].value if stored else instruction.operands[0].ref
        if instruction.opcode == "ret":
            self._frames.pop()
        else:
            self._frames[-1][instruction] = step

    def jumped(self, terminator: Instruction, target: Block) -> None:
        step = self.add(terminator, target)
        if len(terminator.successors) > 1:
            self._branch = step
        self._arriving = {phi: self._known([phi.value_from(terminator.parent)]) for phi in target.phis}

    def add(self, instruction: Instruction | None, value: Any = None) -> Executed:
        step = Executed(instruction, value, branch=self._branch, events=len(self.machine.events))
        if instruction and instruction.opcode == "phi":
            step.feeds += self._arriving.get(instruction, [])
        elif instruction:
            step.feeds += self._known(instruction.operands)
        if self.steps and (last := self.steps[-1].instruction) and last.opcode == "ret":
            step.feeds.append(self.steps[-1])  # this is the call that has just returned
        step.accesses, self.machine.memory.log = self.machine.memory.log or [], []
        read = ((object, offset) for object, offsets, writes in step.accesses if not writes for offset in offsets)
        step.feeds += dict.fromkeys(self._writers[place] for place in read if place in self._writers)
        self._writers.update(dict.fromkeys(step.written(), step))
        self.steps.append(step)
        return step

    def value_of(self, value: Value) -> Any:
        """The value in the innermost call, or None for a constant."""
        return next((step.value for step in self._known([value])), None)

    def _known(self, values: Sequence[Value]) -> list[Executed]:
        return [self._frames[-1][value] for value in values if value in self._frames[-1]]
