"""Values and the use lists that tie each one to the instructions that read it."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.ir.names import quote
from irlab.ir.types import METADATA, Type

if TYPE_CHECKING:
    from irlab.ir.attributes import Attributes
    from irlab.ir.function import Function
    from irlab.ir.instruction import Instruction
    from irlab.ir.module import Module

Node = TypeVar("Node")


class Value:
    """Anything that can be an operand."""

    __slots__ = ("type",)
    type: Type

    def spell(self, module: Module | None) -> str:
        """The operand's text. Only a block's address needs the module, to find the block's number."""
        raise NotImplementedError

    @property
    def ref(self) -> str:
        """The value as an operand: `%sum`, `@table`, `7`."""
        return self.spell(None)

    def __repr__(self) -> str:
        return f"{self.type} {self.ref}"


def require_value(*values: Value) -> None:
    for value in values:
        if isinstance(value, Local) and value.erased:
            raise IRLabError(f"{value.ref} was erased, so it cannot be used any more")


@checks("rename reorder_uses replace_all_uses_with")
class Local(Value):
    """A value that lives in one function: an argument, a block or an instruction.

    `serial` is a number that no other value of the function ever has. Renaming and copying keep it,
    so a trace uses it to refer to the value.
    """

    __slots__ = ("_name", "_uses", "erased", "mentions", "owner", "serial")

    def __init__(self, type: Type, name: str = "") -> None:
        self.type, self._name, self.serial = type, name, 0
        self.owner: Function | None = None  # its function, even after it is removed
        self.erased = False
        self._uses: dict[tuple[Instruction, int], None] = {}  # an ordered set, oldest use first
        self.mentions: tuple[Metadata, ...] = ()

    @property
    def function(self) -> Function | None:
        return None

    @property
    def name(self) -> str:
        """The name without `%`; empty for a value that is printed as a number."""
        return self._name

    def rename(self, name: str) -> None:
        """Take `name`, with a number after it if another value of the function has it."""
        require_value(self)
        if function := self.function:
            function.release(self)
        self._name = name
        if function:
            function.adopt(self)
        if self.owner:
            self.owner.touch(*self.users, *self.mentions)

    def spell(self, module: Module | None) -> str:
        if self._name:
            return "%" + quote(self._name)
        # An unnamed value is numbered by its place in a function. A trace remembers the number of a removed one.
        function = self.function
        if self.owner and (self.erased or function is None):
            function = self.owner if self.owner.touched is not None else None
        return "<badref>" if function is None else f"%{function.slot(self)}"

    @property
    def uses(self) -> list[tuple[Instruction, int]]:
        """Each (user, operand index), newest first as in LLVM. Passes visit users in this order."""
        return list(reversed(self._uses))

    @property
    def users(self) -> list[Instruction]:
        """The user of each use, so an instruction that reads the value twice is listed twice."""
        return [user for user, _ in reversed(self._uses)]

    @property
    def use_count(self) -> int:
        return len(self._uses)

    def reorder_uses(self, uses: Sequence[tuple[Instruction, int]]) -> None:
        """Make `self.uses` come in this order, as the `uselistorder` directive does."""
        if len(uses) != len(self._uses) or set(uses) != set(self._uses):
            raise IRLabError(f"the new order must list each use of {self.ref} once")
        self._uses = dict.fromkeys(reversed(uses))

    def replace_all_uses_with(self, new: Value) -> None:
        require_value(new)
        if new.type != self.type:
            raise IRLabError(f"{new.ref} is {new.type} and cannot replace {self.ref}, which is {self.type}")
        if new is self:
            return
        for user, index in self.uses:
            user.set_operand(index, new)
        for mention in self.mentions:
            mention.values = [new if value is self else value for value in mention.values]
            if isinstance(new, Local):
                new.mentions += (mention,)
            if self.owner:
                self.owner.touch(mention)
        self.mentions = ()


class Argument(Local):
    __slots__ = ("attributes", "function")
    function: Function

    def __init__(self, type: Type, name: str, attributes: Attributes, function: Function) -> None:
        super().__init__(type, name)
        self.attributes, self.function = attributes, function


class Metadata(Value):
    """Metadata as an operand: `!12`, or a wrapper around values, as debug records have.

    A mention in metadata is no use: it keeps nothing alive, but it follows a replacement.
    """

    def __init__(self, text: str, values: Sequence[Value] = ()) -> None:
        self.type, self.text, self.values = METADATA, text, list(values)
        for value in values:
            if isinstance(value, Local):
                value.mentions += (self,)

    def spell(self, module: Module | None) -> str:
        if not self.values:
            return self.text
        listed = ", ".join(f"{value.type} {value.spell(module)}" for value in self.values)
        return f"{self.text}({listed})" if self.text else listed


def reach(roots: Iterable[Node], follow: Callable[[Node], Iterable[Node]]) -> dict[Node, None]:
    """The roots, those that `follow` gives for them, such as users or successors, and so on, as an ordered set."""
    found = dict.fromkeys(roots)
    pending = list(found)
    while pending:
        new = {each: None for each in follow(pending.pop()) if each not in found}
        found |= new
        pending += new
    return found


@contextmanager
def collector_paused() -> Iterator[None]:
    """Hold off Python's cycle collector: IR is full of live cycles, and searching them takes a third of the time."""
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()
