"""Reading types, and the attributes that stand around them."""

import re
from pathlib import Path

from irlab.ir import ArrayType, IntType, Module, PointerType, StructType, Type, VectorType, quote, types, unquote
from irlab.ir.attributes import Attributes, find, numbers
from irlab.ir.parser.tokens import Tokens

ATTRIBUTES = frozenset(Path(__file__).with_name("attributes.txt").read_text("ascii").split())
_TAKE_A_WORD = frozenset({"align", "cc", "section", "partition", "gc", "code_model"})
_OTHER_ATTRIBUTE = re.compile(r'#\d+|"[^"]*"|[a-z]\w*cc|cc\d+')  # groups, strings, calling conventions
_INTEGER = re.compile(r"i[0-9]{1,9}")
_SUFFIXES = frozenset({"*", "(", "addrspace"})


class TypeReader(Tokens):
    def __init__(self, text: str, source: str, module: Module) -> None:
        super().__init__(text, source)
        self.module = module
        plain = [types.VOID, types.LABEL, types.METADATA, types.TOKEN, types.PTR, Type("x86_amx")]
        self.known_types: dict[str, Type] = {type.text: type for type in plain} | types.FLOATS | module.types
        self.undefined_types: dict[str, int] = {}  # where each was first mentioned
        self.aggregates: dict[str, tuple[Type, int]] = {}  # with a place each; measured once every name is known

    def type(self) -> Type:
        type = self.known_types.get(self.tokens[self.at])
        if type is None:
            type = self._compound_type()
        else:
            self.at += 1
        while self.tokens[self.at] in _SUFFIXES:
            if self.peek() == "(":
                type = self._function_type(type)
            elif type is types.PTR and self.peek() == "addrspace":
                type = PointerType(self.address_space())
            else:  # a typed pointer, such as `i32*`, is read as `ptr`, as LLVM reads it
                type = PointerType(self.address_space())
                self.expect("*", "after the address space")
        return type

    def address_space(self) -> int:
        if not self.accept("addrspace"):
            return 0
        self.expect("(")
        spaces = self.module.layout.spaces  # one may be given by its letter, as in `addrspace("A")`
        space = spaces[self.take().strip('"')] if self.peek().strip('"') in spaces else self.number("an address space")
        self.expect(")")
        return space

    def pointer_type(self, attributes: Attributes, default_space: int) -> PointerType:
        """The type of the address of a global or callee that is written with these attributes."""
        space = find(attributes, "addrspace") or ""
        named = self.module.layout.spaces.get(space.strip('"'), default_space)
        return PointerType(next(iter(numbers(space)), named))

    def named_type(self, token: str) -> Type:
        name = token if token[1:].isdigit() else "%" + quote(unquote(token[1:]))
        if name not in self.known_types:
            self.known_types[name] = StructType(None, name=name)
            self.undefined_types[name] = self.at
        return self.known_types[name]

    def _compound_type(self) -> Type:
        start, token = self.at, self.peek()
        type: Type
        self.descend()
        if _INTEGER.fullmatch(token):
            if not 0 < int(token[1:]) <= types.MAX_INTEGER_BITS:
                self.fail(f"irlab reads integer types of 1 to {types.MAX_INTEGER_BITS} bits")
            type = self.known_types[self.take()] = IntType(int(token[1:]))
        elif token[:1] == "%" and len(token) > 1:
            type = self.named_type(token)
            self.at += 1
        elif token == "{" or (token == "<" and self.peek(1) == "{"):
            type = self.struct_body()
            self.aggregates.setdefault(type.text, (type, start))
        elif self.accept("["):
            count = self.number("the array's length")
            self.expect("x", "after the array's length")
            type = ArrayType(count, self.type())
            self.expect("]", "to close the array type")
            self.aggregates.setdefault(type.text, (type, start))
        elif self.accept("<"):
            type = self._vector_type()
        elif self.peek(1) == "(" and self.accept("target"):
            self.skip_group()
            type = Type(self.since(start))
        else:
            self.expected("a type")
        self.nesting -= 1
        return type

    def struct_body(self) -> StructType:
        packed = self.accept("<")
        fields = [self.type() for _ in self.each("{}")]
        if packed:
            self.expect(">", "to close the packed struct")
        return StructType(fields, packed)

    def _vector_type(self) -> Type:
        scalable = self.accept("vscale")
        if scalable:
            self.expect("x", "after 'vscale'")
        count = self.number("the number of lanes")
        if not 0 < count <= types.MAX_LANES:
            self.fail(f"irlab reads vectors of 1 to {types.MAX_LANES} lanes", self.at - 1)
        self.expect("x", "after the number of lanes")
        start, element = self.at, self.type()
        if not isinstance(element, IntType | types.FloatType | PointerType):
            self.fail(f"a vector's lanes are integers, floats or pointers, not {element}", start)
        self.expect(">", "to close the vector type")
        return VectorType(count, element, scalable)

    def _function_type(self, result: Type) -> Type:
        if isinstance(result, types.FunctionType):
            self.fail("a function cannot return a function")
        self.descend()
        parameters, variadic = [], False
        for _ in self.each("()"):
            if not (variadic := self.accept_ellipsis()):
                parameters.append(self.type())
        self.nesting -= 1
        return types.FunctionType(result, parameters, variadic)

    def attributes(self) -> Attributes:
        """Attributes, and the words on linkage and calling convention that stand among them."""
        found = []
        while (word := self.tokens[self.at]) in ATTRIBUTES or _OTHER_ATTRIBUTE.fullmatch(word):
            start = self.at
            self.at += 1
            if self.accept("="):
                word += "=" + self.take()
            elif self.peek() == "(":
                self.skip_group()
                word = self.since(start)
            elif word in _TAKE_A_WORD:
                word += f" {self.number('a number') if word in ('align', 'cc') else self.string('a name')}"
            if not word.startswith("dead_on_return("):  # LLVM 22 cannot promise it of some bytes only
                found.append(word)
        return tuple(found)
