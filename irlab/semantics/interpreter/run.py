"""`irlab.run`, the record of a run, and its steps for the stepper."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from irlab.analysis.addresses import is_operator
from irlab.analysis.values import vscale_bounds
from irlab.errors import IRLabError
from irlab.ir import VOID, Block, Function, Instruction, find, require_valid
from irlab.semantics.interpreter.libc import CLibrary
from irlab.semantics.interpreter.machine import Machine, Program, Watcher
from irlab.semantics.interpreter.python_values import spell, spell_call, to_python
from irlab.semantics.interpreter.state import UNWRITTEN, Cells, Halted, LimitReached, Object, Origin, Undefined
from irlab.semantics.opcodes.globals import reachable_instructions
from irlab.trace import ITEMS_SHOWN, Marks, Recorder, Recording, Table

MAX_STEPS = 1_000_000
MAX_VSCALE = 1 << 16  # where the function sets no bound
MAX_NARRATED = 1000  # instructions; the run goes on after them, at full speed
_LOST_PROVENANCE = (
    "A pointer that is copied as an integer loses its object. LLVM turns a small memcpy into such a copy, "
    "so the C may be right: try it at -O0."
)
_HOPS_SHOWN = 20
_BYTES_SHOWN, _OBJECTS_SHOWN = 32, 6


@dataclass(repr=False, eq=False, kw_only=True)
class Run(Recording):
    """How a call ended. As a cell's last value it is the stepper."""

    machine: Machine
    function: Function
    outcome: Literal["returned", "undefined", "limit", "halted"] = "returned"
    value: Any = None
    cells: Cells = ()
    reason: str = ""  # why it did not return
    guilty: Instruction | None = None  # the instruction whose behaviour was undefined
    poison: Origin | None = None  # the poison that was returned, or that caused the undefined behaviour
    warnings: list[str] = field(default_factory=list)
    printed: str = ""

    @property
    def ending(self) -> str:
        if self.outcome == "returned":
            return "returns" if self.value is None else f"returns {spell(self.value)}"
        if self.outcome == "undefined":
            where = f" at `{self.guilty}`" if self.guilty else ""
            return f"has undefined behaviour{where}: {self.reason}"
        return f"was stopped: {self.reason}"

    @property
    def poison_story(self) -> str:
        if self.poison is None:
            return ""
        birth, *rest = self.poison.trail()
        born = f"was born at `{birth.instruction}`" if birth.instruction else "came in"
        route = list(dict.fromkeys(_place(hop.instruction) for hop in rest if hop.instruction))
        if len(route) > _HOPS_SHOWN:
            route[_HOPS_SHOWN:] = ["…"]
        travel = f" It travelled through {' → '.join(route)}." if route else ""
        return f"The poison {born}: {birth.reason}.{travel}"

    def __repr__(self) -> str:
        lines = [f"{self.title} {self.ending}", self.poison_story, *self.warnings]
        return self.printed + "\n" * (self.printed[-1:] not in "\n") + "\n".join(filter(None, lines))


def run(
    function: Function,
    *arguments: object,
    externals: Mapping[str, Callable[..., object]] | None = None,
    vscale: int | None = None,
    max_steps: float = MAX_STEPS,
) -> Run:
    """Interpret a function. `externals` gives Python callables for the functions that are only declared."""
    require_definition(function)
    least, most = vscale_bounds(function)
    if vscale is not None and not allows_vscale(function, vscale):
        if least <= vscale <= (most or MAX_VSCALE):
            raise IRLabError(f"{function.ref} has a vscale_range, so vscale must be a power of two, not {vscale}")
        raise IRLabError(f"{function.ref} needs a vscale from {least} to {most or MAX_VSCALE}, not {vscale}")
    return evaluate(Program(function.module, vscale or least), function, arguments, externals, max_steps, narrate=True)


def allows_vscale(function: Function, vscale: int) -> bool:
    """A `vscale_range` gives bounds, and also says that vscale is a power of two."""
    least, most = vscale_bounds(function)
    has_range = find(function.attributes, "vscale_range") is not None
    return least <= vscale <= (most or MAX_VSCALE) and (vscale.bit_count() == 1 or not has_range)


def require_definition(function: Function) -> None:
    """Raise unless it is a function with a body, and it and all that it may call are valid IR."""
    pending, seen = [function.entry.function], {function}  # a declaration has no entry, and says so
    while pending:
        require_valid(caller := pending.pop())
        for call in (i for i in caller.instructions() if i.call and not i.intrinsic):
            found = {call.callee} if call.callee else set(function.module.definitions)
            pending += found - seen
            seen |= found


def evaluate(
    program: Program,
    function: Function,
    arguments: Sequence[object],
    externals: Mapping[str, Callable[..., object]] | None = None,
    max_steps: float = MAX_STEPS,
    narrate: bool = False,
    watcher: Watcher | None = None,
) -> Run:
    """Run a function that is known to be valid."""
    if len(arguments) != len(function.arguments):
        wanted = ", ".join(map(repr, function.arguments)) or "no arguments"
        raise IRLabError(f"{function.ref} takes {wanted}, but was given {len(arguments)}")
    environment = CLibrary(externals or {})
    machine = Machine(program, environment, max_steps)
    pairs = zip(function.arguments, arguments, strict=True)
    cells = [environment.to_cells(argument.type, value, argument.ref, machine) for argument, value in pairs]
    result = Run("", program.module, machine=machine, function=function)
    trace = Recorder(result if narrate else None)
    machine.watcher = Narrator(machine, trace) if narrate else watcher or machine.watcher
    carry_out(result, cells)
    result.printed = machine.memory.output.getvalue().decode("utf-8", "replace")
    result.warnings += environment.write_back(machine.memory)
    if result.reason.endswith("into no object") and any(map(_copies_integer, reachable_instructions(function))):
        result.warnings.append(_LOST_PROVENANCE)
    result.warnings += [f"Another run may differ. This one chose: {choice}." for choice in machine.nondeterminism]
    if narrate:
        trace.focus(result.guilty.parent.function if result.guilty else function)
        last = trace.note if result.outcome == "returned" else trace.stop
        last(f"{result.title} {result.ending}", result.guilty, result.poison_story.removesuffix("."))
    return result


def _copies_integer(store: Instruction) -> bool:
    return store.opcode == "store" and store.access_type.is_int and is_operator(store.operands[0], "load")


def carry_out(result: Run, arguments: list[Cells]) -> None:
    """Call the function on its machine, and fill in how that ends."""
    function, machine = result.function, result.machine
    result.title = spell_call(function.ref, [argument.type for argument in function.arguments], arguments, machine)
    try:
        result.cells = machine.start(function, arguments)
    except Undefined as fault:
        result.outcome, result.reason = "undefined", fault.reason
        result.guilty, result.poison = fault.instruction, fault.poison
    except LimitReached as limit:
        result.outcome, result.reason = "limit", str(limit)
    except Halted:
        result.outcome, result.reason = "halted", f"{machine.events[-1].name} does not return"
    else:
        result.value = to_python(function.result, result.cells, machine)
        result.poison = next((poison for _, poison in result.cells if isinstance(poison, Origin)), None)


class Narrator(Watcher):
    """Writes a run as steps: values, the path through the CFG, and memory."""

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
        type = instruction.parent.function.result if instruction.opcode == "ret" else instruction.type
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
    return f"the poison comes from {_place(birth.instruction)}" if birth.instruction else birth.reason


def _place(instruction: Instruction) -> str:
    return f"`{instruction}`" if instruction.type == VOID else instruction.ref
