"""The machine that compiled blocks run on: frames, globals, calls and limits."""

import sys
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any

from irlab.errors import Unsupported
from irlab.ir import Block, Constant, Function, Instruction, Local, Module, Type
from irlab.semantics.interpreter import state
from irlab.semantics.interpreter.compiler import RESULT, Code, Compiler
from irlab.semantics.interpreter.state import Cells, LimitReached, Memory, Object, Origin, Undefined, Writes
from irlab.semantics.interpreter.undef import MOVES_BITS, Undef, propagate
from irlab.semantics.opcodes.globals import dead_instructions, describe_global, initial_bytes
from irlab.semantics.opcodes.lanes import lane_types
from irlab.semantics.opcodes.world import OBJECT_BITS, Lane, World
from irlab.semantics.terms import Term, const

MAX_CALL_DEPTH = 2000
FROZEN = "the value of frozen poison"
_PYTHON_FRAMES_PER_CALL = 4


class Program:
    """A module's compiled code. Keep one to run a function many times; the module must not change meanwhile."""

    def __init__(self, module: Module, vscale: int = 1, skips_dead_code: bool = False) -> None:
        self.module, self.vscale = module, vscale
        self._skipped = cache(lambda function: dead_instructions(function) if skips_dead_code else set())
        self.frame_sizes = Counter[Function]()  # about how many numbers a call holds, in the blocks met so far
        self.entry = cache(lambda function: Compiler(function, vscale, watched=False).compile_entry())
        self.blocks: dict[bool, dict[Block, tuple[Code, int]]] = {False: {}, True: {}}  # by whether they are watched

    def compile(self, block: Block, watched: bool) -> tuple[Code, int]:
        """The block's code, and the number of steps that it counts for."""
        code = Compiler(block.function, self.vscale, watched).compile_block(block, self._skipped(block.function))
        self.frame_sizes[block.function] += code.__code__.co_nlocals
        return self.blocks[watched].setdefault(block, (code, sum(1 for _ in block)))

    def lane_types(self, type: Type) -> list[Type]:
        return lane_types(type, self.module.layout, self.vscale)


@dataclass(eq=False)
class Event:
    """An observable side effect: a call of a declared function, or a volatile access."""

    instruction: Instruction
    name: str
    types: list[Type]
    arguments: list[Cells]
    memory: Writes  # what the run had written by then
    result: Cells = ()


class Environment:
    """What a run cannot decide by itself: what external functions do, and what freeze picks."""

    def answer(self, machine: "Machine", event: Event) -> Cells:
        """Carry out an event, and give the result of a call."""
        raise NotImplementedError

    def freeze(self, width: int) -> int:
        return 0


class Watcher:
    """Is told of each instruction that runs, for as long as it is `active`."""

    active = True

    def entered(self, function: Function, arguments: list[Cells]) -> None: ...
    def computed(self, instruction: Instruction, cells: Cells) -> None: ...
    def jumped(self, terminator: Instruction, target: Block) -> None: ...


class Machine:
    def __init__(self, program: Program, environment: Environment, max_steps: float) -> None:
        self.program, self.environment, self.max_steps = program, environment, max_steps
        self.memory = Memory()
        self.watcher = Watcher()
        self.watcher.active = False  # until a real one takes its place
        self.globals: dict[str, int] = {}
        self.steps = 0
        self.events: list[Event] = []
        self.keeps_memory = False  # whether each event gets a copy of memory, for comparing two runs
        self.nondeterminism = self.memory.nondeterminism
        self.last_call: Instruction | None = None
        self.made_nan = self._computed_with_undef = False
        self._allocas: list[list[int]] = []  # those of each active call
        self._unfilled: list[tuple[Constant, Object]] = []  # globals that have a place, but no contents yet

    def start(self, function: Function, arguments: list[Cells]) -> Cells:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + _PYTHON_FRAMES_PER_CALL * MAX_CALL_DEPTH)
        try:
            return self._run(function, arguments)
        finally:
            sys.setrecursionlimit(limit)

    @property
    def deciding_choices(self) -> set[str]:
        """The choices that may have changed the run's course. Undef that was only moved about is still undef."""
        harmless = () if self._computed_with_undef else (state.UNDEF_AS_ZERO, state.UNWRITTEN_AS_ZERO)
        return self.nondeterminism.keys() - harmless

    def _run(self, function: Function, arguments: list[Cells]) -> Cells:
        if len(self._allocas) == MAX_CALL_DEPTH:
            raise LimitReached(f"calls nest more than {MAX_CALL_DEPTH} deep")
        frame: dict[int, Any] = {a.serial: cells for a, cells in zip(function.arguments, arguments, strict=False)}
        program, watcher, compiled = self.program, self.watcher, self.program.blocks
        self._allocas.append([])
        self.memory.spend(held := program.frame_sizes[function])
        if watcher.active:
            watcher.entered(function, arguments)
        program.entry(function)(self, frame)
        block: Block | None = function.entry
        while block:
            code, length = compiled[watcher.active].get(block) or program.compile(block, watcher.active)
            self.steps += length
            if self.steps > self.max_steps:
                raise LimitReached(f"it takes more than {self.max_steps:.0f} steps")
            block = code(self, frame)
        for number in self._allocas.pop():
            self.memory.set_alive(number, False)
        self.memory.spend(-held)
        result: Cells = frame[RESULT]
        return result

    # What compiled code calls

    def propagate(self, term: Term, chosen: int, *operands: int) -> int:
        self._computed_with_undef |= term.op not in MOVES_BITS
        return propagate(term, chosen, operands)

    def settle(self, bits: int) -> int:
        self._computed_with_undef |= isinstance(bits, Undef)
        return int(bits)

    def freeze(self, width: int) -> int:
        self.nondeterminism[FROZEN] = None
        return self.environment.freeze(width)

    def allocate(self, owner: Local, size: int, align: int) -> int:
        self._allocas[-1].append(self.memory.add(owner.ref, size, align, local=True))
        return self._allocas[-1][-1]

    def global_object(self, name: str) -> int:
        number = self.globals.get(name) or self.place_global(name)
        while self._unfilled:  # an initializer may name further globals, in a chain of any length
            self._fill(*self._unfilled.pop())
        return number

    def place_global(self, name: str) -> int:
        if name not in self.globals:
            size, align, read_only, initializer = describe_global(self.program.module, name)
            self.globals[name] = self.memory.add(self.program.module.globals[name].address.ref, size, align)
            object = self.memory[self.globals[name]]
            object.read_only = read_only
            if initializer:
                self._unfilled.append((initializer, object))
        return self.globals[name]

    def _fill(self, initializer: Constant, object: Object) -> None:
        contents: dict[int, state.StoredByte] = {}
        object.initial = lambda offset: contents.get(offset, state.ZERO)
        for offset, (bits, poison, owner) in initial_bytes(initializer, _Linker(self)):
            mark = poison.value == 1 and Origin(None, f"{object.name} starts out as poison")
            contents[offset] = bits.value or 0, mark, owner.value or 0

    def call(self, call: Instruction, address: int, arguments: list[Cells]) -> Cells:
        callee = call.callee or self._function_at(address, call)
        if call.call and call.call.type != callee.type:
            raise Unsupported(f"a call of {callee.ref} as {call.call.type}, which is not its type")
        if callee.blocks:
            self.last_call = call
            return self._run(callee, arguments)
        return self.event(call, callee.ref, arguments)

    def _function_at(self, bits: int, call: Instruction) -> Function:
        width = self.program.module.layout.width(call.operands[-1].type)
        for name, number in self.globals.items():
            if bits == number << width and name in self.program.module:
                return self.program.module[name]
        if bits == 0:
            raise Undefined(call, "the callee is null", False)
        raise Unsupported("a call through a pointer to no function of this module")

    def event(self, instruction: Instruction, name: str, arguments: list[Cells]) -> Cells:
        memory = self.memory.visible_writes() if self.keeps_memory else {}
        self.memory.spend(8 + len(memory) + sum(map(len, arguments)))
        self._computed_with_undef |= any(isinstance(bits, Undef) for cells in arguments for bits, _ in cells)
        types = [operand.type for operand in instruction.operands[: len(arguments)]]
        self.events.append(event := Event(instruction, name, types, arguments, memory))
        event.result = self.environment.answer(self, event)
        return event.result


class _Linker(World):
    """Evaluates initializers, such as `@p = global ptr @g`, which need the addresses of other globals."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine.program.module.layout)
        self._machine = machine

    def global_object(self, name: str) -> Term:
        return const(self._machine.place_global(name), OBJECT_BITS)

    def base(self, object: Term) -> Term:
        return const(self._machine.memory[object.value or 0].base, 64)

    def size(self, object: Term) -> Term:
        return const(self._machine.memory[object.value or 0].size, 64)

    def locate(self, address: Term) -> Term:
        return const(self._machine.memory.locate(address.value or 0), OBJECT_BITS)

    def undef(self, width: int) -> Lane:
        return Lane(const(0, width))
