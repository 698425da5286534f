"""Reading operands: the names of one function's values, which may be used before they are defined."""

from irlab.ir import Block, Function, Local, Metadata, Type, Value
from irlab.ir.names import unquote
from irlab.ir.parser.constants import ConstantReader, label_key
from irlab.ir.types import LABEL, METADATA


class OperandReader(ConstantReader):
    function: Function
    locals: dict[str, Local]
    forward: dict[str, int]  # names used but not defined yet, and where each was first used
    next_number: int
    is_listing = False  # a trace's listing labels every block, and its numbers may come in any order

    def value(self, type: Type) -> Value:
        token = self.tokens[self.at]
        if token[:1] != "%" or token == "%":
            return self.metadata_operand() if type is METADATA else self.constant(type)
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

    def label(self) -> Block:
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
