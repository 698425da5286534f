"""A stack without duplicates that shows itself in the trace."""

from collections.abc import Iterable
from itertools import islice

from irlab.ir import VOID, Instruction, Value
from irlab.trace import ITEMS_SHOWN, Items, Recorder


def describe(instruction: Instruction) -> str:
    """How a sentence refers to an instruction: by its result, or else by its opcode and block."""
    if instruction.type != VOID:
        return instruction.ref
    return f"the {instruction.opcode} in {instruction.parent.ref}"


class Worklist:
    """Instructions to visit: at first in the order given, then whatever was pushed last.

    LLVM: `InstructionWorklist`.
    """

    def __init__(self, trace: Recorder, instructions: Iterable[Instruction]) -> None:
        self._trace = trace
        self._stack: dict[Instruction, str] = {}  # with how the trace refers to each
        self.push(reversed(list(instructions)))

    def __bool__(self) -> bool:
        return bool(self._stack)

    def push(self, values: Iterable[Value]) -> None:
        """Add those values that are instructions. One that is waiting already keeps its place."""
        placed = (value for value in values if isinstance(value, Instruction) and value.block)
        self._stack.update((value, describe(value) if self._trace.recording else "") for value in placed)
        self.show()

    def pop(self) -> Instruction:
        instruction, _ = self._stack.popitem()
        self.show()
        return instruction

    def erase(self, instruction: Instruction) -> None:
        """Erase an instruction, and look again at its operands, which may now be unused."""
        operands = instruction.operands
        self._stack.pop(instruction, None)
        instruction.erase()
        self.push(operands)

    def show(self) -> None:
        if self._trace.recording:
            top = tuple(islice(reversed(self._stack.values()), ITEMS_SHOWN))
            self._trace.show(Items("Worklist", top, len(self._stack) - len(top)))
