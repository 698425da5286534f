"""The one instruction record, and LLVM's verbs for editing it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

from irlab.arguments import checks
from irlab.errors import IRLabError, UnknownName
from irlab.ir import predicates
from irlab.ir.attributes import Attributes, CallSite
from irlab.ir.constants import ConstantInt, GlobalRef, Poison, lane
from irlab.ir.intrinsics import base_name
from irlab.ir.opcodes import OPCODES
from irlab.ir.types import LABEL, Type
from irlab.ir.values import Local, Metadata, Value, require_value

if TYPE_CHECKING:
    from irlab.ir.function import Block, Function
    from irlab.ir.module import Module


class DebugRecord(NamedTuple):
    """A line such as `#dbg_value(...)`. It is no instruction, and belongs to the one below it."""

    kind: str
    operands: tuple[Metadata, ...]


@checks("value_from set_operand set_incoming add_incoming remove_incoming")
@checks("set_flags set_predicate insert_before insert_after")
class Instruction(Local):
    """An instruction, which is also the value that it computes.

    Read the fields freely, but change them through the methods: those keep the use lists right
    and let a trace see the edit. A new instruction is in no block until it is inserted.
    """

    __slots__ = (
        "align", "block", "call", "element_type", "flags", "incoming", "indices", "metadata", "next",
        "opcode", "operands", "ordering", "pieces", "position", "predicate", "previous", "records",
    )  # fmt: skip

    def __init__(
        self, opcode: str, type: Type, operands: Iterable[Value] = (), *, name: str = "",
        flags: frozenset[str] = frozenset(), predicate: str = "", element_type: Type | None = None,
        align: int | None = None,
    ) -> None:  # fmt: skip
        super().__init__(type, name)
        self.opcode, self.flags, self.predicate, self.align = opcode, flags, predicate, align
        self.element_type = element_type  # what an alloca holds, or what a getelementptr steps over
        self.incoming: tuple[Block, ...] = ()  # of a phi: the block that each operand comes from
        self.indices: tuple[int, ...] = ()  # of extractvalue and insertvalue
        self.ordering = ""  # of an atomic load or store, after its scope if it has one
        self.call: CallSite | None = None
        self.pieces: tuple[str, ...] = ()  # of an opcode that is only kept: the text around its operands
        self.metadata: dict[str, str] = {}  # such as {"range": "!0"}
        self.records: tuple[DebugRecord, ...] = ()
        self.block: Block | None = None
        self.previous: Instruction | None = None
        self.next: Instruction | None = None
        self.position = 0
        self._use(operands)

    def _use(self, operands: Iterable[Value]) -> None:
        self.operands = list(operands)
        for index, operand in enumerate(self.operands):
            if isinstance(operand, Local):
                operand._uses[self, index] = None

    def __repr__(self) -> str:
        from irlab.ir.printer import instruction_text  # the printer needs this class

        return instruction_text(self)

    def clone(self, operands: Iterable[Value] | None = None) -> Instruction:
        """A copy that has no name and is in no block."""
        require_value(self)
        new = Instruction(self.opcode, self.type, self.operands if operands is None else operands, flags=self.flags)
        new.predicate, new.element_type, new.align = self.predicate, self.element_type, self.align
        new.indices, new.ordering, new.call, new.pieces = self.indices, self.ordering, self.call, self.pieces
        new.incoming, new.metadata = self.incoming, dict(self.metadata)
        return new

    # Where it is

    @property
    def function(self) -> Function | None:
        return self.block.function if self.block else None

    @property
    def parent(self) -> Block:
        """The block of an instruction that must be in one."""
        if self.block is None:
            raise IRLabError(f"`{self}` is not in a block" + ("" if self.erased else "; insert it first"))
        return self.block

    @property
    def module(self) -> Module:
        return self.parent.function.module

    def comes_before(self, other: Instruction) -> bool:
        """Order within one block. Across blocks the question has no answer."""
        if self.parent is not other.parent:
            blocks = f"{self.parent.ref} and {other.parent.ref}"
            raise IRLabError(f"cannot order {self.ref} and {other.ref}: they are in blocks {blocks}")
        self.parent.number_instructions()
        return self.position < other.position

    # What it is

    @property
    def nsw(self) -> bool:
        return "nsw" in self.flags

    @property
    def nuw(self) -> bool:
        return "nuw" in self.flags

    @property
    def instruction_operands(self) -> list[Instruction]:
        return [operand for operand in self.operands if isinstance(operand, Instruction)]

    @property
    def is_terminator(self) -> bool:
        return OPCODES[self.opcode].terminates

    @property
    def successors(self) -> list[Block]:
        if not self.is_terminator:
            return []
        return [cast("Block", operand) for operand in self.operands if operand.type is LABEL]

    @property
    def condition(self) -> Value | None:
        """What a conditional br, a switch or a select tests."""
        tests = self.opcode in ("br", "switch", "select") and len(self.operands) > 1
        return self.operands[0] if tests else None

    @property
    def cases(self) -> list[tuple[ConstantInt, Block]]:
        """Each constant of a switch with its block. The default is `successors[0]`."""
        pairs = zip(self.operands[2::2], self.operands[3::2], strict=True) if self.opcode == "switch" else ()
        return cast("list[tuple[ConstantInt, Block]]", list(pairs))

    @property
    def pointer(self) -> Value:
        """The address that a load or store accesses, or the base of a getelementptr."""
        return self.operands[1 if self.opcode == "store" else 0]

    @property
    def access_type(self) -> Type:
        return self.operands[0].type if self.opcode == "store" else self.type

    @property
    def alignment(self) -> int:
        """The alignment of a load, store or alloca: as written, or else its type's."""
        allocated = self.element_type
        return self.align or self.module.layout.alignment(allocated or self.access_type, preferred=bool(allocated))

    @property
    def mask(self) -> list[int | None]:
        """A shufflevector's source lane for each result lane; None makes the lane poison."""
        lanes = (lane(self.operands[2], index) for index in range(self.type.lane_count))
        return [choice.value if isinstance(choice, ConstantInt) else None for choice in lanes]

    @property
    def incoming_pairs(self) -> list[tuple[Value, Block]]:
        """A phi's `[ value, block ]` entries, one for each edge into its block."""
        return list(zip(self.operands, self.incoming, strict=False))

    def value_from(self, predecessor: Block) -> Value:
        """What a phi takes when control arrives from `predecessor`."""
        if predecessor not in self.incoming:
            raise IRLabError(f"`{self}` has no entry for {predecessor!r}")
        return self.operands[self.incoming.index(predecessor)]

    @property
    def arguments(self) -> list[Value]:
        return self.operands[: len(self.call.arguments)] if self.call else []

    @property
    def callee(self) -> Function | None:
        """The function that a direct call calls."""
        target = self.operands[-1] if self.call else None
        return self.module.functions.get(target.name) if isinstance(target, GlobalRef) else None

    @property
    def intrinsic(self) -> str:
        """The intrinsic called, without `llvm.` and the types: "uadd.sat". Empty for anything else."""
        target = self.operands[-1] if self.call else None
        return base_name(target.name) if isinstance(target, GlobalRef) else ""

    def call_attributes(self) -> Attributes:
        """The function attributes of a call, its callee's included."""
        own = self.module.expand(self.call.function) if self.call else ()
        return own + (self.callee.attributes if self.callee else ())

    def result_attributes(self) -> Attributes:
        return (self.call.result if self.call else ()) + (self.callee.prefix if self.callee else ())

    def argument_attributes(self, index: int) -> Attributes:
        declared = self.callee.arguments[index : index + 1] if self.callee else []
        return (self.call.arguments[index] if self.call else ()) + (declared[0].attributes if declared else ())

    # Editing

    def _touch(self, edges_too: bool = False) -> None:
        if self.block:
            self.block.function.touch(self)
            if edges_too and self.is_terminator:
                self.block.function.cfg_version += 1

    def set_operand(self, index: int, value: Value) -> None:
        require_value(value)
        if index not in range(-len(self.operands), len(self.operands)):
            raise IRLabError(f"`{self}` has no operand {index!r}")
        index %= len(self.operands)  # a use is kept under its index from the front
        old = self.operands[index]
        if isinstance(old, Local):
            del old._uses[self, index]
        self.operands[index] = value
        if isinstance(value, Local):
            value._uses[self, index] = None
        self._touch(edges_too=LABEL in (old.type, value.type))

    def set_operands(self, values: Sequence[Value]) -> None:
        require_value(self, *values)
        self.drop_operands()
        self._use(values)
        self._touch(edges_too=True)

    def drop_operands(self) -> None:
        """Stop being a user of anything."""
        for index, operand in enumerate(self.operands):
            if isinstance(operand, Local):
                del operand._uses[self, index]
        self.operands = []

    def set_incoming(self, pairs: Iterable[tuple[Value, Block]]) -> None:
        """Replace all entries of a phi."""
        if self.opcode != "phi":
            raise IRLabError(f"`{self}` is not a phi")
        pairs = list(pairs)
        self.set_operands([value for value, _ in pairs])
        self.incoming = tuple(block for _, block in pairs)

    def add_incoming(self, value: Value, predecessor: Block) -> None:
        self.set_incoming([*self.incoming_pairs, (value, predecessor)])

    def remove_incoming(self, predecessor: Block) -> None:
        """Remove a phi's entry for one edge from `predecessor`."""
        pairs = self.incoming_pairs
        pairs.remove((self.value_from(predecessor), predecessor))
        self.set_incoming(pairs)

    def set_flags(self, flags: Iterable[str]) -> None:
        wanted = frozenset(flags.split() if isinstance(flags, str) else flags)
        if unknown := wanted - set(OPCODES[self.opcode].flags):
            raise IRLabError(f"{self.opcode} takes no flag '{min(unknown)}'")
        self.flags = wanted
        self._touch()

    def set_predicate(self, predicate: str) -> None:
        known = {"icmp": predicates.INTEGER, "fcmp": predicates.FLOAT}.get(self.opcode, ())
        if predicate not in known:
            raise UnknownName(f"predicate of {self.opcode}", predicate, known)
        self.predicate = predicate
        self._touch()

    def set_align(self, align: int) -> None:
        self.align = align
        self._touch()

    def insert_before(self, other: Instruction) -> Instruction:
        """Put this instruction just above `other`, moving it if it is in a block already."""
        other.parent.require_insertable(self)
        if other is not self:
            self.remove()
            other.parent.link(self, other.previous, other)
        return self

    def insert_after(self, other: Instruction) -> Instruction:
        other.parent.require_insertable(self)
        if other is not self:
            self.remove()
            other.parent.link(self, other, other.next)
        return self

    def remove(self) -> None:
        """Take the instruction out of its block. It keeps its operands and its users."""
        if self.block:
            self.block.unlink(self)

    def erase(self) -> None:
        """Delete an instruction that nothing uses any more."""
        if users := [user for user in self.users if user is not self]:
            raise IRLabError(f"cannot erase {self.ref}: `{users[0]}` still uses it; replace its uses first")
        self.replace_all_uses_with(Poison(self.type))  # debug records may still mention it
        self.remove()
        self.drop_operands()
        self.erased = True
