"""A module: functions, global variables, and the declarations that they refer to."""

from dataclasses import dataclass

from irlab.arguments import checks
from irlab.errors import UnknownName
from irlab.ir.attributes import Attributes, find
from irlab.ir.constants import Constant, GlobalRef
from irlab.ir.function import Function
from irlab.ir.layout import DataLayout
from irlab.ir.names import escape
from irlab.ir.types import Type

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
        groups = self.attribute_groups
        return tuple(member for text in attributes for member in groups.get(text, (text,)))

    def node(self, reference: str) -> str:
        """The text of the metadata that `!7` stands for; a node written in place is its own text."""
        return self.metadata.get(reference, reference)
