"""A run as steps for the stepper: values, the path through the CFG, and memory."""

from collections import Counter
from itertools import islice

from irlab.ir import VOID, Block, Function, Instruction
from irlab.semantics.interpreter.machine import Machine, Watcher
from irlab.semantics.interpreter.python_values import spell, to_python
from irlab.semantics.interpreter.state import UNWRITTEN, Cells, Object, Origin
from irlab.trace import ITEMS_SHOWN, Marks, Recorder, Table

MAX_NARRATED = 1000  # instructions; the run goes on after them, at full speed
_BYTES_SHOWN, _OBJECTS_SHOWN = 32, 6


class Narrator(Watcher):
    active = True

    def __init__(self, machine: Machine, trace: Recorder) -> None:
        self.machine, self.trace = machine, trace
        self._told = 0
        self._values: list[dict[str, str]] = []  # of each active call, the newest last
        self._visits: dict[Function, Counter[Block]] = {}

    def entered(self, function: Function, arguments: list[Cells]) -> None:
        pairs = zip(function.arguments, arguments, strict=False)
        self._values.append({a.ref: spell(to_python(a.type, cells, self.machine)) for a, cells in pairs})
        self._visits.setdefault(function, Counter())[function.entry] += 1
        self._show(function)
        self.trace.note(f"call {function.ref}({', '.join(self._values[-1].values())})", function.entry)

    def computed(self, instruction: Instruction, cells: Cells) -> None:
        function = instruction.parent.function
        type = function.result if instruction.opcode == "ret" else instruction.type
        value = "" if type == VOID else spell(to_python(type, cells, self.machine))
        if instruction.opcode == "ret":
            sentence = f"return {value}".rstrip()
        elif value:
            sentence = f"{instruction.ref} is {value}"
            self._values[-1].pop(instruction.ref, None)
            self._values[-1][instruction.ref] = value
        else:
            sentence = f"do `{instruction}`"
        self._tell(instruction, sentence, _cause(instruction, cells))
        if instruction.opcode == "ret":
            self._values.pop()

    def jumped(self, terminator: Instruction, target: Block) -> None:
        self._visits[target.function][target] += 1
        self._tell(terminator, f"jump to {target.ref}")

    def _tell(self, instruction: Instruction, sentence: str, detail: str = "") -> None:
        self._told += 1
        self._show(instruction.parent.function)
        self.trace.note(sentence, instruction, detail)
        if self._told == MAX_NARRATED:
            self.active = False
            self.trace.note("the run goes on", detail=f"only its first {MAX_NARRATED} instructions are shown")

    def _show(self, function: Function) -> None:
        self.trace.focus(function)
        newest = tuple(islice(reversed(self._values[-1].items()), ITEMS_SHOWN))
        self.trace.show(Table("Values, newest first", ("name", "value"), newest, len(self._values[-1]) - len(newest)))
        self.trace.show(Marks("Path", tuple((b.serial, f"run {n}×") for b, n in self._visits[function].items())))
        recent = islice(reversed(self.machine.memory.objects.values()), 100)
        if live := [object for object in recent if object.alive and object.size][::-1]:
            rows = tuple((object.name, _dump(object)) for object in live[-_OBJECTS_SHOWN:])
            self.trace.show(Table("Memory", ("object", "bytes (·· unset, pp poison)"), rows, len(live) - len(rows)))


def _dump(object: Object) -> str:
    data = (object[offset] for offset in range(min(object.size, _BYTES_SHOWN)))
    shown = " ".join("··" if byte is UNWRITTEN else "pp" if byte[1] else f"{byte[0]:02x}" for byte in data)
    return shown + (" …" if object.size > _BYTES_SHOWN else "")


def _cause(instruction: Instruction, cells: Cells) -> str:
    origin = next((poison for _, poison in cells if isinstance(poison, Origin)), None)
    if origin is None:
        return ""
    birth = origin.trail()[0]
    if birth.instruction is instruction and birth is origin:
        return f"poison is born here, as {birth.reason}"
    return f"the poison comes from {place(birth.instruction)}" if birth.instruction else birth.reason


def place(instruction: Instruction) -> str:
    return f"`{instruction}`" if instruction.type == VOID else instruction.ref
