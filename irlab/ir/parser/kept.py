"""Reading the instructions that irlab keeps without modelling: just their operands and result type."""

from irlab.ir.instruction import Instruction
from irlab.ir.parser.operands import OperandReader
from irlab.ir.parser.tokens import join
from irlab.ir.types import I1, TOKEN, VOID, StructType, Type
from irlab.ir.values import Value

_ORDERINGS = frozenset({"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"})


class KeptReader(OperandReader):
    def ordering(self) -> str:
        start = self.at
        if self.peek(1) == "(" and self.accept("syncscope"):
            self.skip_group()
        if self.peek() not in _ORDERINGS:
            self.expected("an atomic ordering, such as 'acquire'")
        while self.peek() in _ORDERINGS:
            self.at += 1
        return self.since(start)

    def alignment(self) -> int | None:
        if self.peek(1) != "align" or not self.accept(","):
            return None
        self.at += 1
        align = self.number("an alignment")
        if align.bit_count() != 1:
            self.fail("an alignment must be a power of two", self.at - 1)
        return align

    def kept(self, opcode: str) -> Instruction:
        start = self.at
        self._operands: list[tuple[Value, int, int]] = []  # with the tokens that each one spans
        type = self._kept_syntax(opcode)
        pieces = []
        for _, first, end in self._operands:
            pieces.append(join(["_", *self.tokens[start:first], "_"])[1:-1])
            start = end
        pieces.append(join(["_", *self.tokens[start : self.at]])[1:])
        instruction = Instruction(opcode, type, [value for value, _, _ in self._operands])
        instruction.pieces = tuple(pieces)
        return instruction

    def _operand(self, type: Type | None = None) -> Value:
        type = type or self.type()
        start, value = self.at, self.value(type)
        self._operands.append((value, start, self.at))
        return value

    def _operand_list(self) -> None:
        self.expect("[")
        for _ in self.each("]"):
            self._operand()

    def _unwind_target(self) -> None:
        self.expect("unwind")
        if self.accept("to"):
            self.expect("caller")
        else:
            self._operand()

    def _kept_syntax(self, opcode: str) -> Type:
        result = VOID
        if opcode == "fence":
            self.ordering()
        elif opcode in ("cmpxchg", "atomicrmw"):
            self.accept("weak")
            self.accept("volatile")
            if opcode == "atomicrmw":
                self.take()  # the operation
            self._operand()
            for _ in range(2 if opcode == "cmpxchg" else 1):
                self.expect(",")
                result = self._operand().type
            self.ordering()
            self.alignment()
            result = StructType([result, I1]) if opcode == "cmpxchg" else result
        elif opcode == "landingpad":
            result = self.type()
            self.accept("cleanup")
            while self.accept("catch") or self.accept("filter"):
                self._operand()
        elif opcode in ("catchswitch", "catchpad", "cleanuppad"):
            self.expect("within")
            self._operand(result := TOKEN)
            self._operand_list()
            if opcode == "catchswitch":
                self._unwind_target()
        elif opcode in ("catchret", "cleanupret"):
            self.expect("from")
            self._operand(TOKEN)
            if opcode == "cleanupret":
                self._unwind_target()
            else:
                self.expect("to")
                self._operand()
        else:
            self._operand()
            if opcode == "va_arg":
                self.expect(",")
                result = self.type()
            elif opcode == "indirectbr":
                self.expect(",")
                self._operand_list()
        return result
