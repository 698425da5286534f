"""Reading constants."""

import re

from irlab.ir import Module, constants
from irlab.ir.attributes import HEX_INTEGER, integer
from irlab.ir.constants import Constant, ConstantExpr, ConstantInt, GlobalRef, Poison, Undef
from irlab.ir.names import quote, unescape, unquote
from irlab.ir.opcodes import OPCODES
from irlab.ir.parser.floats import float_text
from irlab.ir.parser.types import TypeReader
from irlab.ir.types import I1, I8, ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType

_INTEGER = re.compile(rf"-?[0-9]+|{HEX_INTEGER.pattern}")
_EXPRESSION_FORMS = ("binary", "cast", "getelementptr", "extractelement", "insertelement", "shufflevector")
_ASM_WORDS = ("sideeffect", "alignstack", "inteldialect", "unwind")


def label_key(spelling: str) -> str:
    """One spelling for each name: `"x"` and `x` are the same, but `"7"` and `7` are not."""
    return quote(unquote(spelling)) if spelling.startswith('"') else spelling


class ConstantReader(TypeReader):
    def __init__(self, text: str, source: str, module: Module) -> None:
        super().__init__(text, source, module)
        self.global_mentions: dict[GlobalRef, int] = {}  # checked once every global is known
        self.block_addresses: list[tuple[constants.BlockAddress, int]] = []
        self._one_token_constants: dict[tuple[str, str], Constant] = {}

    def typed_constant(self) -> Constant:
        return self.constant(self.type())

    def constant(self, type: Type) -> Constant:
        start = self.at
        key = self.tokens[start], type.text
        if constant := self._one_token_constants.get(key):
            self.at += 1
            return constant
        self.descend()
        constant = self._constant(type)
        self.nesting -= 1
        if constant.type != type:
            self.fail(f"this constant is {constant.type}, but {type} is needed here", start)
        if self.at == start + 1:
            self._one_token_constants[key] = constant
        return constant

    def global_ref(self, type: Type) -> GlobalRef:
        spelling = self.take("a name that starts with '@'", only_if=self.peek()[:1] == "@" and self.peek() != "@")[1:]
        return GlobalRef(type, unquote(spelling), "@" + label_key(spelling))

    def flags(self, opcode: str) -> frozenset[str]:
        start, allowed = self.at, OPCODES[opcode].flags
        while self.tokens[self.at] in allowed:
            self.at += 1
        return frozenset(self.tokens[start : self.at])

    def _constant(self, type: Type) -> Constant:
        token, start = self.peek(), self.at
        if token[:1] == "@" and isinstance(type, PointerType):
            reference = self.global_ref(type)
            self.global_mentions.setdefault(reference, start)
            return reference
        if simple := self._simple_constant(token, type):
            self.at += 1
            return simple
        if token in ("[", "{", "<"):
            return self._aggregate(type)
        if isinstance(type, VectorType) and self.accept("splat"):
            self.expect("(")
            element = self.typed_constant()
            self.expect(")")
            return constants.splat(type.with_scalar(element.type), element)
        if token in OPCODES and OPCODES[token].form in _EXPRESSION_FORMS:
            return self._expression(type)
        if self.accept("blockaddress"):
            return self._block_address(type)
        if self.accept("asm"):
            while self.peek() in _ASM_WORDS:
                self.at += 1
            self.string("the assembly")
            self.expect(",")
            self.string("the constraints")
        elif self.accept("dso_local_equivalent") or self.accept("no_cfi"):
            self.global_ref(type)
        elif self.peek(1) == "(" and self.accept("ptrauth"):
            self.skip_group()
        else:
            self.expected(f"a value of type {type}")
        return Constant(type, self.since(start))

    def _simple_constant(self, token: str, type: Type) -> Constant | None:
        if (isinstance(type, IntType) and _INTEGER.fullmatch(token)) or (token in ("true", "false") and type == I1):
            return ConstantInt(type, integer(token))
        if isinstance(type, FloatType) and (text := float_text(token, type)):
            return constants.ConstantFloat(type, text)
        if token in ("poison", "undef"):
            return Poison(type) if token == "poison" else Undef(type)
        if token == "zeroinitializer" or token == constants.Zero(type).text:
            return constants.zero(type)
        if token.startswith('c"') and token.endswith('"'):
            data = unescape(token[2:-1])
            return constants.ConstantBytes(ArrayType(len(data), I8), data)
        return None

    def _aggregate(self, type: Type) -> Constant:
        start = self.at
        packed = self.peek(1) == "{" and isinstance(type, StructType) and self.accept("<")
        opener = self.peek()
        elements = [self.typed_constant() for _ in self.each({"[": "[]", "{": "{}", "<": "<>"}[opener])]
        if packed:
            self.expect(">", "to close the packed struct")
        found, fits = [element.type for element in elements], False
        if isinstance(type, StructType):
            fits = opener == "{" and tuple(found) == type.fields and packed == type.packed
        elif isinstance(type, ArrayType) or (isinstance(type, VectorType) and not type.scalable):
            fits = opener == type.text[0] and len(found) == type.count and set(found) <= {type.element}
        if not fits:
            self.fail(f"these elements do not make a value of type {type}", start)
        return constants.vector(type, elements) if opener == "<" else constants.ConstantAggregate(type, elements)

    def _block_address(self, type: Type) -> Constant:
        self.expect("(")
        owner = self.global_ref(type)
        self.expect(",")
        label = self.take("a block's name", only_if=self.peek()[:1] == "%")
        address = constants.BlockAddress(type, owner, "%" + label_key(label[1:]))
        self.block_addresses.append((address, self.at - 1))
        self.expect(")")
        return address

    def _expression(self, type: Type) -> Constant:
        opcode = self.take()
        flags, start = self.flags(opcode), self.at
        if self.peek(1) == "(" and self.accept("inrange"):
            self.skip_group()
        inrange = self.since(start)
        self.expect("(", f"after '{opcode}', which as an operand is a constant expression")
        element_type = None
        if opcode == "getelementptr":
            element_type = self.type()
            self.expect(",", "after the element type")
        operands = [self.typed_constant()]
        while self.accept(","):
            operands.append(self.typed_constant())
        if OPCODES[opcode].form == "cast":
            self.expect("to")
            type = self.type()
        self.expect(")")
        if opcode == "bitcast" and operands[0].type == type:
            return operands[0]  # what is left of a cast between typed pointers
        if opcode == "shufflevector" and (element := _splatted(operands)):
            return constants.splat(type.with_scalar(element.type), element)
        return ConstantExpr(type, opcode, operands, flags, element_type, inrange)


def _splatted(operands: list[Constant]) -> Constant | None:
    """The element, if these are the operands of the long spelling of a splat."""
    match operands:
        case [
            ConstantExpr(opcode="insertelement", operands=[Poison() | Undef(), element, ConstantInt(value=0)]),
            Poison() | Undef(),
            ConstantInt(value=0),
        ]:
            return element
    return None
