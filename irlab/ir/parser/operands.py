"""Reading operands: constants, metadata, and local values, which may be used before they are defined."""

import re

from irlab.ir import OPCODES, Block, Function, Local, Metadata, Module, Value, constants, types
from irlab.ir.attributes import HEX_INTEGER, integer
from irlab.ir.constants import Constant, ConstantExpr, ConstantInt, GlobalRef, Poison, Undef
from irlab.ir.names import quote, unescape, unquote
from irlab.ir.parser.floats import float_text
from irlab.ir.parser.types import TypeReader
from irlab.ir.types import I1, I8, LABEL, ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType

_INTEGER = re.compile(rf"-?[0-9]+|{HEX_INTEGER.pattern}")
_EXPRESSION_FORMS = ("binary", "cast", "getelementptr", "extractelement", "insertelement", "shufflevector")
_ASM_WORDS = ("sideeffect", "alignstack", "inteldialect", "unwind")


def label_key(spelling: str) -> str:
    """One spelling for each name: `"x"` and `x` are the same, but `"7"` and `7` are not."""
    return quote(unquote(spelling)) if spelling.startswith('"') else spelling


class OperandReader(TypeReader):
    function: Function
    locals: dict[str, Local]
    forward: dict[str, int]  # names used but not defined yet, and where each was first used
    next_number: int
    is_listing = False  # a trace's listing labels every block, and its numbers may come in any order

    def __init__(self, text: str, source: str, module: Module) -> None:
        super().__init__(text, source, module)
        self.global_mentions: dict[GlobalRef, int] = {}  # checked once every global is known
        self.block_addresses: list[tuple[constants.BlockAddress, int]] = []
        self._one_token_constants: dict[tuple[str, str], Constant] = {}

    def value(self, type: Type) -> Value:
        token = self.tokens[self.at]
        if token[:1] != "%" or token == "%":
            return self.metadata_operand() if type is types.METADATA else self.constant(type)
        if token[1] == '"':
            token = "%" + label_key(token[1:])
        value = self.locals.get(token)
        if value is None:
            value = self.locals[token] = Block(self.function) if type is LABEL else Local(type)
            self.forward[token] = self.at
        elif value.type is not type and value.type != type:
            self.fail(f"{token} is {value.type}, but {type} is needed here")
        self.at += 1
        return value

    def typed_value(self) -> Value:
        return self.value(self.type())

    def block(self) -> Block:
        block = self.value(LABEL) if self.peek()[:1] == "%" else None
        if not isinstance(block, Block):
            self.expected("a block's name, such as %exit")
        return block

    def label(self, after: str = "", where: str = "") -> Block:
        if after:
            self.expect(after, where)
        self.expect("label")
        return self.block()

    def claim(self, spelling: str, at: int) -> tuple[str, str]:
        """The key in `locals` and the name for a definition, given what follows its `%`, if anything."""
        if not spelling or spelling == '""':
            spelling = str(self.next_number)
        if spelling.isdigit() and len(spelling) < 20:
            if int(spelling) < self.next_number and not self.is_listing:
                self.fail(f"numbered values must ascend: expected %{self.next_number} or higher", at)
            self.next_number = int(spelling) + 1
            key, name = "%" + spelling, ""
        else:
            key, name = "%" + label_key(spelling), unquote(spelling)
        if key in self.locals and self.forward.pop(key, None) is None:
            self.fail(f"{key} is defined twice; in SSA form each name has one definition", at)
        return key, name

    def define(self, value: Local, spelling: str, at: int) -> None:
        key, value._name = self.claim(spelling, at)
        if placeholder := self.locals.get(key):
            if placeholder.type != value.type:
                self.fail(f"{key} is {value.type}, but it was used above as {placeholder.type}", at)
            placeholder.replace_all_uses_with(value)  # this also gives the use list LLVM's order
        self.locals[key] = value

    def node(self) -> str:
        """Metadata that holds no local value, as text."""
        start, token = self.at, self.take("metadata, such as !0", only_if=self.peek()[:1] == "!")
        if (token == "!" and self.peek() == "{") or (token[1:2].isalpha() and self.peek() == "("):
            self.skip_group()
            return self.since(start)
        if token == "!":
            self.expected("'{' or a number after '!'")
        return token

    def metadata_operand(self) -> Metadata:
        self.descend()
        if self.accept("!DIArgList"):
            values = [self.typed_value() for _ in self.each("()")]
            operand = Metadata("!DIArgList" if values else "!DIArgList()", values)
        elif self.peek()[:1] == "!":
            operand = Metadata(self.node())
        else:
            operand = Metadata("", [self.typed_value()])
        self.nesting -= 1
        return operand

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
        match opcode, operands:  # the long spelling of a splat
            case "shufflevector", [ConstantExpr(opcode="insertelement") as insert, _, ConstantInt(value=0)]:
                match insert.operands:
                    case [_, element, ConstantInt(value=0)]:
                        return constants.splat(type.with_scalar(element.type), element)
        return ConstantExpr(type, opcode, operands, flags, element_type, inrange)
