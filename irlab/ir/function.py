"""Blocks, and the functions that own them and name their values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from irlab.errors import IRLabError, UnknownName
from irlab.ir.attributes import Attributes
from irlab.ir.constants import Constant, GlobalRef
from irlab.ir.instruction import Instruction
from irlab.ir.opcodes import EXCEPTION_PADS
from irlab.ir.types import LABEL, VOID, FunctionType, Type
from irlab.ir.values import Argument, Local

if TYPE_CHECKING:
    from irlab.ir.module import Module


class Block(Local):
    """A basic block: a linked list of instructions. Its users are the terminators that jump to it."""

    __slots__ = ("_function", "_numbered", "first", "last")

    def __init__(self, function: Function, name: str = "") -> None:
        super().__init__(LABEL, name)
        self._function, self._numbered = function, False
        self.first: Instruction | None = None
        self.last: Instruction | None = None

    @property
    def function(self) -> Function:
        return self._function

    def __iter__(self) -> Iterator[Instruction]:
        """Top to bottom. The loop may erase the instruction that it is at."""
        instruction = self.first
        while instruction:
            following = instruction.next
            yield instruction
            instruction = following

    @property
    def terminator(self) -> Instruction:
        if self.last is None or not self.last.is_terminator:
            raise IRLabError(f"block {self.ref} does not end in a terminator")
        return self.last

    @property
    def successors(self) -> list[Block]:
        return self.last.successors if self.last else []

    @property
    def predecessors(self) -> list[Block]:
        """One entry for each edge, so a block that jumps here in two ways is listed twice."""
        return [user.block for user in self.users if user.block and user.is_terminator]

    @property
    def phis(self) -> list[Instruction]:
        found = []
        for instruction in self:
            if instruction.opcode != "phi":
                break
            found.append(instruction)
        return found

    @property
    def first_insertion_point(self) -> Instruction | None:
        """The topmost instruction that an ordinary one may go above. A catchswitch block has none."""
        return next((i for i in self if i.opcode != "phi" and i.opcode not in EXCEPTION_PADS), None)

    def append(self, instruction: Instruction) -> Instruction:
        instruction.remove()
        self.link(instruction, self.last, None)
        return instruction

    def link(self, new: Instruction, previous: Instruction | None, following: Instruction | None) -> None:
        new.block, new.previous, new.next = self, previous, following
        if previous:
            previous.next = new
        else:
            self.first = new
        if following:
            following.previous = new
        else:
            self.last = new
        self._numbered = False
        self._function.adopt(new)

    def unlink(self, old: Instruction) -> None:
        self._function.release(old)
        if old.previous:
            old.previous.next = old.next
        else:
            self.first = old.next
        if old.next:
            old.next.previous = old.previous
            old.next.records, old.records = old.records + old.next.records, ()
        else:
            self.last = old.previous
        old.block = old.previous = old.next = None

    def number_instructions(self) -> None:
        """Bring each instruction's `position` up to date, if anything was inserted since the last time."""
        if not self._numbered:
            for position, instruction in enumerate(self):
                instruction.position = position
            self._numbered = True


class Function:
    """A definition, or a declaration if it has no blocks. `function["x"]` is its value `%x`."""

    def __init__(self, module: Module, address: GlobalRef, result: Type) -> None:
        self.module, self.address, self.result = module, address, result
        self.arguments: list[Argument] = []
        self.variadic = False
        self.blocks: list[Block] = []
        self.prefix: Attributes = ()  # linkage, calling convention and the result's attributes
        self.suffix: Attributes = ()  # the function's attributes, section and alignment
        self.constants: dict[str, Constant] = {}  # its personality, prefix and prologue
        self.metadata: list[tuple[str, str]] = []
        self.address_taken: dict[str, Block] = {}  # by the label that `blockaddress` was written with
        self.symbols: dict[str, Local] = {}
        self.slots: dict[Local, int] | None = None
        self.last_serial = self._last_suffix = self._next_slot = 0
        # While a trace records: the blocks and instructions changed since its last edit step.
        self.touched: dict[Local, None] | None = None

    @property
    def name(self) -> str:
        return self.address.name

    @property
    def ref(self) -> str:
        return self.address.ref

    @property
    def type(self) -> FunctionType:
        return FunctionType(self.result, [argument.type for argument in self.arguments], self.variadic)

    @property
    def attributes(self) -> Attributes:
        return self.module.expand(self.suffix)

    @property
    def entry(self) -> Block:
        if not self.blocks:
            raise IRLabError(f"{self.ref} is only declared: it has no body")
        return self.blocks[0]

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block

    def values(self) -> Iterator[Local]:
        """Arguments, blocks and instructions, in the order of the text."""
        yield from self.arguments
        for block in self.blocks:
            yield block
            yield from block

    def __getitem__(self, name: str | int) -> Local:
        bare = str(name).removeprefix("%")
        if bare in self.symbols:
            return self.symbols[bare]
        known = {value.ref[1:]: value for value in self.values() if value.type != VOID}
        if bare not in known:
            raise UnknownName(f"value of {self.ref}", bare, known)
        return known[bare]

    def __repr__(self) -> str:
        from irlab.ir.printer import function_text  # the printer needs this class

        return function_text(self)

    def add_block(self, name: str = "", before: Block | None = None) -> Block:
        block = Block(self, name)
        self.blocks.insert(self.blocks.index(before) if before else len(self.blocks), block)
        self.adopt(block)
        return block

    def adopt(self, value: Local) -> None:
        """Give a value that joins the function a serial, and a name that no other value has."""
        if not value.serial:
            value.serial = self.last_serial = self.last_serial + 1
        if stem := value._name:
            while self.symbols.setdefault(value._name, value) is not value:
                self._last_suffix += 1
                value._name = f"{stem}{self._last_suffix}"
        self.touch(value)

    def release(self, value: Local) -> None:
        self.symbols.pop(value._name, None)
        self.touch(value)

    def touch(self, value: Local) -> None:
        if self.touched is not None:
            self.touched[value] = None
        else:
            self.slots = None

    def slot(self, value: Local) -> int:
        """The number of an unnamed value.

        Numbers follow the order of the text, so an edit shifts them. While a trace records they
        stay put and a new value gets an unused one, so that `%7` is one value in every step.
        """
        if self.slots is None:
            self.renumber()
        assert self.slots is not None
        if value not in self.slots:
            self.slots[value] = self._next_slot
            self._next_slot += 1
        return self.slots[value]

    def renumber(self) -> None:
        unnamed = (value for value in self.values() if not value._name and value.type != VOID)
        self.pin_numbers({value: number for number, value in enumerate(unnamed)})

    def pin_numbers(self, slots: dict[Local, int]) -> None:
        self.slots, self._next_slot = slots, max(slots.values(), default=-1) + 1
