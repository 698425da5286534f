"""Blocks, and the functions that own them and name their values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

from irlab.arguments import checks
from irlab.errors import IRLabError, UnknownName
from irlab.ir.attributes import Attributes
from irlab.ir.constants import Constant, GlobalRef, Poison
from irlab.ir.instruction import Instruction
from irlab.ir.opcodes import EXCEPTION_PADS
from irlab.ir.types import LABEL, VOID, FunctionType, Type
from irlab.ir.values import Argument, Local, Value, reach, require_value

if TYPE_CHECKING:
    from irlab.ir.module import Module


@checks("rename append")
class Block(Local):
    """A basic block: a linked list of instructions. Its users are the terminators that jump to it."""

    __slots__ = ("_numbered", "first", "function", "last")
    function: Function

    def __init__(self, function: Function, name: str = "") -> None:
        super().__init__(LABEL, name)
        self.function, self._numbered = function, False
        self.first: Instruction | None = None
        self.last: Instruction | None = None

    def __iter__(self) -> Iterator[Instruction]:
        """Top to bottom. The loop may erase or move instructions; it goes on with those that are left."""
        instruction = self.first
        while instruction:
            above, following = instruction.previous, instruction.next
            yield instruction
            if following and following.block is not self:
                following = next((i.next for i in (instruction, above) if i and i.block is self), self.first)
            instruction = following

    @property
    def terminator(self) -> Instruction:
        if self.last is None or not self.last.is_terminator:
            fault = "was erased" if self.erased else "does not end in a terminator"
            raise IRLabError(f"block {self.ref} {fault}")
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
        return list(takewhile(lambda instruction: instruction.opcode == "phi", self))

    @property
    def first_insertion_point(self) -> Instruction | None:
        """The topmost instruction that an ordinary one may go above. A catchswitch block has none."""
        return next((i for i in self if i.opcode != "phi" and i.opcode not in EXCEPTION_PADS), None)

    @property
    def has_address_taken(self) -> bool:
        """Whether a `blockaddress` constant refers to it."""
        return self in self.function.address_taken.values()

    def rename(self, name: str) -> None:
        super().rename(name)
        # Phis and blockaddress constants name a block without being its users.
        everywhere = self.has_address_taken
        self.function.touch(*(i for i in self.function.instructions() if everywhere or self in i.incoming))

    def append(self, instruction: Instruction) -> Instruction:
        self.require_insertable(instruction)
        instruction.remove()
        self.link(instruction, self.last, None)
        return instruction

    def erase(self) -> None:
        """Delete a block that no other block branches to."""
        self.function.erase_blocks([self])

    def require_insertable(self, instruction: Instruction) -> None:
        require_value(self, instruction)
        owner, function = instruction.owner, self.function
        if owner and owner is not function and (owner.touched, function.touched) != (None, None):
            raise IRLabError(f"a pass cannot move `{instruction}` here from another function, or another copy")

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
        if new.is_terminator or not following:
            self.function.cfg_version += 1
        self.function.adopt(new)

    def unlink(self, old: Instruction) -> None:
        if old.is_terminator or not old.next:
            self.function.cfg_version += 1
        self.function.release(old)
        if old.previous:
            old.previous.next = old.next
        else:
            self.first = old.next
        if old.next:
            old.next.previous = old.previous
            if old.records:
                old.next.records, old.records = old.records + old.next.records, ()
                self.function.touch(old.next)
        else:
            self.last = old.previous
        old.block = old.previous = old.next = None

    def number_instructions(self) -> None:
        """Bring each instruction's `position` up to date, if anything was inserted since the last time."""
        if not self._numbered:
            for position, instruction in enumerate(self):
                instruction.position = position
            self._numbered = True


@checks("add_block erase_blocks")
class Function:
    """A definition, or a declaration if it has no blocks. `function["x"]` is its value `%x`."""

    def __init__(self, module: Module, address: GlobalRef, result: Type) -> None:
        self.module, self.address, self.result = module, address, result
        self.arguments: list[Argument] = []
        self.variadic = False
        self.blocks: list[Block] = []  # an edit makes a new list, so that a loop over the old one skips nothing
        self.cfg_version = 0  # goes up whenever the CFG may have changed
        self.prefix: Attributes = ()  # linkage, calling convention and the result's attributes
        self.suffix: Attributes = ()  # the function's attributes, section and alignment
        self.constants: dict[str, Constant] = {}  # its personality, prefix and prologue
        self.metadata: list[tuple[str, str]] = []
        self.address_taken: dict[str, Block] = {}  # by the label that `blockaddress` was written with
        self.symbols: dict[str, Local] = {}
        self.slots: dict[Local, int] | None = None
        self.last_serial = self._last_suffix = self._next_slot = 0
        # While a trace records: the values whose text has changed since its last edit step.
        self.touched: dict[Value, None] | None = None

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
        """A new, empty block, at the end of the text or above `before`."""
        if before is not None:
            self.require_blocks(before)
        block, at = Block(self, name), self.blocks.index(before) if before else len(self.blocks)
        self.blocks = [*self.blocks[:at], block, *self.blocks[at:]]
        self.cfg_version += 1
        self.adopt(block)
        return block

    def erase_blocks(self, blocks: Iterable[Block]) -> None:
        """Delete blocks that only branch to each other or out, and their entries in phis. LLVM: `DeleteDeadBlocks`."""
        dead = dict.fromkeys(blocks)
        self.require_blocks(*dead)
        for block in dead:
            if reason := self._reason_to_keep(block, dead):
                raise IRLabError(f"cannot erase {block.ref}: {reason}")
        # Where a terminator is gone already, any phi may still have an entry for its block.
        intact = all(block.last and block.last.is_terminator for block in dead)
        targets = dict.fromkeys(target for block in dead for target in block.successors) if intact else self.blocks
        for phi in (phi for target in targets for phi in target.phis if not dead.keys().isdisjoint(phi.incoming)):
            phi.set_incoming(pair for pair in phi.incoming_pairs if pair[1] not in dead)
        for block in dead:
            for instruction in block:
                instruction.replace_all_uses_with(Poison(instruction.type))
                instruction.erase()
            self.release(block)
            block.erased = True
        self.blocks = [block for block in self.blocks if block not in dead]
        self.cfg_version += 1

    def _reason_to_keep(self, block: Block, dead: dict[Block, None]) -> str:
        if block is self.entry:
            return "it is the entry block"
        if block.has_address_taken:
            return "a blockaddress refers to it"
        if source := next((source for source in block.predecessors if source not in dead), None):
            return f"{source.ref} still branches to it"
        for user, index in (use for instruction in block for use in instruction.uses):
            place = user.incoming[index] if user.incoming else user.block
            if place and place not in dead and place in self.reachable_blocks():
                return f"`{user}` still uses {user.operands[index].ref}; replace its uses first"
        return ""

    def reachable_blocks(self) -> set[Block]:
        """The blocks that some path from the entry leads to."""
        return set(reach([self.entry], lambda block: block.successors))

    def require_blocks(self, *blocks: Block) -> None:
        for block in blocks:
            if block.function is not self:
                raise IRLabError(f"expected a block of this copy of {self.ref}, not {block!r}")
        require_value(*blocks)

    def adopt(self, value: Local) -> None:
        """Give a value that joins the function a serial, and a name that no other value has."""
        is_new = not value.serial or value.owner not in (None, self)
        value.owner = self
        if is_new:
            value.serial = self.last_serial = self.last_serial + 1
        if stem := value._name:
            while self.symbols.setdefault(value._name, value) is not value:
                self._last_suffix += 1
                value._name = f"{stem}{self._last_suffix}"
        if self.touched is None:
            self.slots = None
        elif is_new or value._name != stem:  # its users were printed with another name, or with <badref>
            self.touch(value, *value.users, *value.mentions)
        else:
            self.touch(value)

    def release(self, value: Local) -> None:
        self.symbols.pop(value._name, None)
        self.touch(value)

    def touch(self, *values: Value) -> None:
        """Note that the text of these values has changed."""
        if self.touched is None:
            self.slots = None
        else:
            self.touched.update(dict.fromkeys(values))

    def slot(self, value: Local) -> int:
        """The number of an unnamed value.

        Numbers follow the order of the text, so an edit shifts them. While a trace records they
        stay put and a new value gets an unused one, so that `%7` is one value in every step.
        """
        slots = self.renumber() if self.slots is None else self.slots
        if value not in slots:
            slots[value] = self._next_slot
            self._next_slot += 1
        return slots[value]

    def renumber(self, slots: dict[Local, int] | None = None) -> dict[Local, int]:
        """Give the unnamed values these numbers, or else count them in the order of the text."""
        if slots is None:
            unnamed = (value for value in self.values() if not value._name and value.type != VOID)
            slots = {value: number for number, value in enumerate(unnamed)}
        self.slots, self._next_slot = slots, max(slots.values(), default=-1) + 1
        return slots
