"""A module: functions, global variables, and the declarations that they refer to."""

import copy
from dataclasses import dataclass
from typing import Any

from irlab.arguments import checks
from irlab.errors import UnknownName
from irlab.ir.attributes import Attributes, find
from irlab.ir.constants import Constant, GlobalRef
from irlab.ir.function import Block, Function
from irlab.ir.instruction import DebugRecord
from irlab.ir.layout import DataLayout
from irlab.ir.names import escape
from irlab.ir.types import Type
from irlab.ir.values import Argument, Local, Metadata, Value

_BEFORE_ATTRIBUTES = ("unnamed_addr", "local_unnamed_addr", "addrspace")


@dataclass(frozen=True)
class GlobalVariable:
    """A `global` or `constant`, or an `alias` or `ifunc`, whose initializer is its target."""

    address: GlobalRef
    prefix: Attributes  # linkage, visibility, address space
    kind: str
    value_type: Type
    initializer: Constant | None
    suffix: Attributes  # section, alignment, metadata
    attributes: Attributes = ()


@checks("__getitem__ retarget")
class Module:
    """`module["f"]` is the function `@f`, and `str(module)` is IR that LLVM reads."""

    def __init__(self) -> None:
        self.source_filename = ""  # quoted, as written
        self.triple = ""
        self.layout = DataLayout("")
        self.types: dict[str, Type] = {}
        self.kept: list[str] = []  # comdats and module-level assembly
        self.globals: dict[str, GlobalVariable | Function] = {}  # in the order of the text
        self.functions: dict[str, Function] = {}
        self.attribute_groups: dict[str, Attributes] = {}
        self.metadata: dict[str, str] = {}

    def __getitem__(self, name: str | int) -> Function:
        bare = str(name) if name in self.functions else str(name).removeprefix("@")
        if bare not in self.functions:
            raise UnknownName("function", bare, self.functions)
        return self.functions[bare]

    def __contains__(self, name: str) -> bool:
        return name in self.functions

    def __repr__(self) -> str:
        from irlab.ir.printer import module_text  # the printer needs this class

        return module_text(self)

    @property
    def definitions(self) -> list[Function]:
        """The functions that have a body."""
        return [function for function in self.functions.values() if function.blocks]

    def add(self, definition: GlobalVariable | Function) -> None:
        self.globals[definition.address.name] = definition
        if isinstance(definition, Function):
            self.functions[definition.name] = definition

    def retarget(self, triple: str | None = None, cpu: str | None = None, features: str | None = None) -> None:
        """Do what opt's `-mtriple`, `-mcpu` and `-mattr` do. A function keeps a CPU or features that it names."""
        if triple is not None:
            self.triple = escape(triple.encode())
            self.layout = DataLayout(self.layout.text, self.triple)
        for key, value in (('"target-cpu"', cpu), ('"target-features"', features)):
            for function in self.definitions:
                if value and find(function.attributes, key) is None:
                    # A section, a comdat or an alignment must come after the attributes.
                    before = [word for word in function.suffix if word.startswith(_BEFORE_ATTRIBUTES)]
                    function.suffix = (*before, f'{key}="{escape(value.encode())}"', *function.suffix[len(before) :])

    def expand(self, attributes: Attributes) -> Attributes:
        """The attributes with each group, such as `#0`, written out."""
        return tuple(member for text in attributes for member in self.attribute_groups.get(text, (text,)))

    def node(self, reference: str) -> str:
        """The text of the metadata that `!7` stands for; a node written in place is its own text."""
        return self.metadata.get(reference, reference)


def clone_module(module: Module) -> Module:
    """A copy that keeps serials and the order of use lists. Types and constants never change, so it shares them."""
    new = copy.copy(module)
    new.types, new.kept, new.metadata = dict(module.types), list(module.kept), dict(module.metadata)
    new.attribute_groups, new.globals, new.functions = dict(module.attribute_groups), {}, {}
    for definition in module.globals.values():
        new.add(clone_function(definition, new) if isinstance(definition, Function) else definition)
    return new


def clone_function(old: Function, module: Module) -> Function:
    new = Function(module, old.address, old.result)
    new.variadic, new.prefix, new.suffix = old.variadic, old.prefix, old.suffix
    new.last_serial = old.last_serial
    new.constants, new.metadata = dict(old.constants), list(old.metadata)
    new.arguments = [Argument(a.type, a.name, a.attributes, new) for a in old.arguments]
    blocks = {block: Block(new) for block in old.blocks}
    instructions = {instruction: instruction.clone(operands=()) for instruction in old.instructions()}
    pairs = [*zip(old.arguments, new.arguments, strict=True), *blocks.items(), *instructions.items()]
    twins = dict[Local, Local](pairs)

    def twin_of(value: Value) -> Any:
        if isinstance(value, Local):
            return twins[value]
        return Metadata(value.text, [*map(twin_of, value.values)]) if isinstance(value, Metadata) else value

    for value, twin in twins.items():
        twin.serial, twin._name = value.serial, value.name
        twin._uses = {(instructions[user], index): None for user, index in value._uses if user in instructions}
        new.adopt(twin)
    for instruction, twin in instructions.items():
        twin.operands = [twin_of(operand) for operand in instruction.operands]
        twin.incoming = tuple(blocks[block] for block in instruction.incoming)
        twin.records = tuple(DebugRecord(kind, tuple(map(twin_of, of))) for kind, of in instruction.records)
        block = blocks[instruction.parent]
        block.link(twin, block.last, None)
    new.blocks = list(blocks.values())
    new.address_taken = {label: blocks[block] for label, block in old.address_taken.items()}
    return new
