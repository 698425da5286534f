"""Reading a module's top level, and checking at the end that every name in it is defined."""

import re
import sys
from dataclasses import replace

from irlab.errors import IRLabError
from irlab.ir import OPCODES, PTR, ArrayType, Block, Function, GlobalVariable, Local, Module, StructType, Type
from irlab.ir.layout import DataLayout
from irlab.ir.parser.functions import FunctionReader
from irlab.ir.parser.instructions import TAIL_KINDS
from irlab.ir.parser.tokens import MAX_NESTING, foreign_text

# Names let a few lines describe a type that doubles with each of them.
MAX_FIELDS = 1 << 20
MAX_ALIAS_CHARACTERS = 1000
_COMDAT_KINDS = ("any", "exactmatch", "largest", "nodeduplicate", "samesize")
_INSIDE = "instructions belong inside a function: `define i32 @f(i32 %x) { ... }`"


class ModuleReader(FunctionReader):
    def read(self) -> Module:
        self._scopes: dict[str, dict[str, Local]] = {}
        while self.peek():
            self._entity()
        self._check_types()
        self._check_globals()
        self._drop_undefined()
        if not (self.module.globals or str(self.module).strip()):
            self.fail("this holds no IR; expected a `define`")
        return self.module

    def _entity(self) -> None:
        start, token, module = self.at, self.peek(), self.module
        is_assignment = self.peek(1) == "="
        if token[0] == "!" and is_assignment:
            self.at += 2
            module.metadata[token] = f"distinct {self.node()}" if self.accept("distinct") else self.node()
        elif token in ("define", "declare"):
            function = self.function_definition()
            self._scopes[function.name] = self.locals
            self._add(function, start)
        elif token[0] == "@":
            self._add(self._variable(), start)
        elif token[0] == "%" and is_assignment and self.peek(2) == "type":
            self._type_definition()
        elif self.accept("attributes"):
            name = self.take()
            self.expect("=")
            self.expect("{")
            module.attribute_groups[name] = self.attributes()
            self.expect("}", "or an attribute")
        elif self.accept("target"):
            self._target()
        elif self.accept("source_filename"):
            self.expect("=")
            module.source_filename = self.string("a file name")
        elif token[0] == "$" and is_assignment:
            self.at += 2
            self.expect("comdat")
            self.take("a kind of comdat, such as 'any'", only_if=self.peek() in _COMDAT_KINDS)
            module.kept.append(self.since(start))
        elif token == "module" and self.peek(1) == "asm":
            self.at += 2
            module.kept.append(f"module asm {self.string('the assembly')}")
        elif token[0] == "^" and is_assignment:  # a ThinLTO summary entry
            self.at += 3
            (self.skip_group if self.peek() == "(" else self.take)()
            module.kept.append(self.since(start))
        else:
            self.expected("a definition, such as `define`, `declare` or `@name =`", self._remedy())

    def _remedy(self) -> str:
        token = self.peek()
        is_instruction = token in OPCODES or token in TAIL_KINDS or (token[0] == "%" and self.peek(2) in OPCODES)
        if is_instruction or token.endswith(":"):
            return _INSIDE
        return foreign_text(self.text) or (_INSIDE if token[0] == "%" and self.peek(1) == "=" else "")

    def _add(self, definition: GlobalVariable | Function, at: int) -> None:
        if definition.address.name in self.module.globals:
            self.fail(f"{definition.address.ref} is defined twice", at)
        self.module.add(definition)

    def _target(self) -> None:
        word = self.take("'triple' or 'datalayout'", only_if=self.peek() in ("triple", "datalayout"))
        self.expect("=")
        text = self.string(f"the {word}")[1:-1]
        if word == "triple":
            self.module.triple, self.module.layout = text, DataLayout(self.module.layout.text, text)
            return
        try:
            self.module.layout = DataLayout(text)
        except IRLabError as error:
            self.fail(str(error), self.at - 1)

    def _type_definition(self) -> None:
        start, struct = self.at, self.named_type(self.peek())
        name = struct.text
        if self.undefined_types.pop(name, None) is None or not isinstance(struct, StructType):
            self.fail(f"the type {self.peek()} is defined twice")
        self.at += 3
        self.module.types[name], self.aggregates[name] = struct, (struct, start)
        if self.peek() == "{" or (self.peek() == "<" and self.peek(1) == "{"):
            body = self.struct_body()
            struct.fields, struct.packed, struct.opaque = body.fields, body.packed, False
        elif not self.accept("opaque"):
            self.module.types[name] = self.known_types[name] = self.type()  # just another name for a type
            if len(self.known_types[name].text) > MAX_ALIAS_CHARACTERS:
                self.fail(f"written out, this type has over {MAX_ALIAS_CHARACTERS} characters; make it a struct", start)

    def _variable(self) -> GlobalVariable:
        address = self.global_ref(PTR)
        self.expect("=", "after the global's name")
        prefix = self.attributes()
        kind = self.take("'global' or 'constant'", only_if=self.peek() in ("global", "constant", "alias", "ifunc"))
        type, initializer = self.type(), None
        address.type = self.pointer_type(prefix, 0)
        if kind in ("alias", "ifunc"):
            self.expect(",")
            initializer = self.constant(PTR) if self.peek() in OPCODES else self.typed_constant()
            address.type = initializer.type
        elif not {"external", "extern_weak"} & set(prefix):
            initializer = self.constant(type)
        suffix: list[str] = []
        while self.accept(","):
            more = (f"{self.take()} {self.node()}",) if self.peek()[:1] == "!" else self.attributes()
            if not more:
                self.expected("a property of the global, such as 'align 4'")
            suffix += more[:1]
            if more[1:]:
                return GlobalVariable(address, prefix, kind, type, initializer, tuple(suffix), more[1:])
        return GlobalVariable(address, prefix, kind, type, initializer, tuple(suffix), self.attributes())

    def _check_types(self) -> None:
        for name, at in self.undefined_types.items():
            self.fail(f"the type {name} is never defined; a value needs its type before it: `i32 {name}`", at)
        shapes: dict[str, tuple[int, int]] = {}  # each aggregate's depth, and its fields at all depths

        def measure(type: Type, room: int, at: int) -> tuple[int, int]:
            if not isinstance(type, StructType | ArrayType):
                return 0, 0
            if type.text not in shapes and room:
                members = type.fields if isinstance(type, StructType) else (type.element,)
                parts = [(0, 0), *(measure(member, room - 1, at) for member in members)]
                shapes[type.text] = 1 + max(parts)[0], len(members) + sum(fields for _, fields in parts)
            depth, fields = shapes.get(type.text, (1, 0))
            if depth > room:
                self.fail(f"this type contains itself, or nests more than {MAX_NESTING} deep", at)
            if fields > MAX_FIELDS:
                self.fail(f"this type has more than {MAX_FIELDS} fields, counting those of its parts", at)
            return depth, fields

        for type, at in self.aggregates.values():
            measure(type, MAX_NESTING, at)

    def _check_globals(self) -> None:
        for reference, at in self.global_mentions.items():
            definition = self.module.globals.get(reference.name)
            if definition is None and not reference.name.startswith("llvm."):  # intrinsics need no `declare`
                self.fail(f"{reference.ref} is used but never defined or declared", at)
            if definition and definition.address.type != reference.type:
                self.fail(f"{reference.ref} is {definition.address.type}, not {reference.type}", at)
        for address, at in self.block_addresses:
            block = self._scopes.get(address.owner.name, {}).get(address.label)
            if not isinstance(block, Block):
                self.fail(f"{address.owner.ref} has no block {address.label}", at)
            block.function.address_taken[address.label] = block

    def _drop_undefined(self) -> None:
        """Viewers such as Compiler Explorer hide the definitions of metadata and attribute groups, but not the uses."""
        module, nodes = self.module, self.module.metadata
        unknown = self.distinct.difference(nodes, module.attribute_groups)
        if not (missing := {token for token in unknown if token[:1] in ("!", "#") and token[1:].isdigit()}):
            return

        def is_whole(text: object) -> bool:
            return all(node in nodes for node in re.findall(r'"[^"]*"|(!\d+)', str(text)) if node)

        while broken := {name for name, node in nodes.items() if not is_whole(node)}:
            module.metadata = nodes = {name: node for name, node in nodes.items() if name not in broken}
        for item in list(module.globals.values()):
            if isinstance(item, GlobalVariable):
                module.add(replace(item, suffix=tuple(filter(is_whole, item.suffix))))
                continue
            item.metadata = [pair for pair in item.metadata if is_whole(pair[1])]
            for instruction in item.instructions():
                instruction.metadata = {kind: node for kind, node in instruction.metadata.items() if is_whole(node)}
                instruction.records = tuple(filter(is_whole, instruction.records))
                if instruction.intrinsic == "experimental.noalias.scope.decl" and not is_whole(instruction):
                    instruction.erase()
        names = ", ".join(sorted(missing)[:4]) + (", ..." if len(missing) > 4 else "")
        advice = "irlab ignores them and what they promised. Did a viewer's filter hide the definitions?"
        print(f"irlab: warning: {self.source} uses but never defines {names}; {advice}", file=sys.stderr)
