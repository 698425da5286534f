"""Reading one instruction, from its opcode to its metadata."""

import difflib

from irlab.ir import EXCEPTION_PADS, OPCODES, CallSite, Instruction, Value, predicates
from irlab.ir.parser.operands import OperandReader
from irlab.ir.parser.tokens import join
from irlab.ir.types import I1, TOKEN, VOID, FunctionType, PointerType, StructType, Type, VectorType

TAIL_KINDS = frozenset({"tail", "musttail", "notail"})
_ORDERINGS = frozenset({"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"})
# What follows each opcode that irlab keeps without modelling it. `_kept` reads the words in capitals.
_KEPT_SYNTAX = {
    "fence": "ORDERING",
    "cmpxchg": "weak? volatile? VALUE , VALUE , VALUE ORDERING ALIGN",
    "atomicrmw": "weak? volatile? OPERATION VALUE , VALUE ORDERING ALIGN",
    "va_arg": "VALUE , TYPE",
    "indirectbr": "VALUE , LIST",
    "landingpad": "TYPE cleanup? CLAUSES",
    "resume": "VALUE",
    "catchswitch": "within TOKEN LIST unwind TARGET",
    "catchpad": "within TOKEN LIST",
    "cleanuppad": "within TOKEN LIST",
    "catchret": "from TOKEN to VALUE",
    "cleanupret": "from TOKEN unwind TARGET",
}


class InstructionReader(OperandReader):
    def instruction(self) -> Instruction:
        tail = self.take() if self.tokens[self.at] in TAIL_KINDS else ""
        opcode = self.tokens[self.at]
        if tail and opcode != "call":
            self.expected(f"'call' after '{tail}'")
        if opcode not in OPCODES:
            close = difflib.get_close_matches(opcode, OPCODES, n=1)
            self.expected("an instruction", f"did you mean '{close[0]}'?" if close else "")
        self.at += 1
        flags, form = self.flags(opcode), OPCODES[opcode].form
        instruction = self._call(opcode, tail) if form == "call" else self._operation(opcode, form)
        instruction.flags = flags
        if form in ("load", "store"):
            instruction.ordering = self._ordering() if "atomic" in flags else ""
            instruction.align = self._alignment()
        while self.accept(","):
            kind = self.peek()
            self.take("metadata, such as !dbg !0, after this ','", only_if=kind[:1] == "!" and kind != "!")
            instruction.metadata[kind[1:]] = self.node()
        return instruction

    def _operation(self, opcode: str, form: str) -> Instruction:
        match form:
            case "load" | "getelementptr":
                type = self.type()
                self.expect(",", f"after the type, as in `{opcode} i32, ptr %p`")
                return Instruction(opcode, type, [self.typed_value()]) if form == "load" else self._gep(type)
            case "store":
                return Instruction(opcode, VOID, self._typed_values(2))
            case "binary":
                operands = self._pair()
                return Instruction(opcode, operands[0].type, operands)
            case "compare":
                allowed = predicates.INTEGER if opcode == "icmp" else predicates.FLOAT
                predicate = self.take(f"a predicate ({', '.join(allowed)})", only_if=self.peek() in allowed)
                operands = self._pair()
                return Instruction(opcode, operands[0].type.with_scalar(I1), operands, predicate=predicate)
            case "cast":
                source = self.typed_value()
                self.expect("to", "and the type to cast to")
                return Instruction(opcode, self.type(), [source])
            case "br" | "ret" | "switch" | "unreachable":
                return Instruction(opcode, VOID, self._terminator_operands(opcode))
            case "phi":
                return self._phi()
            case "alloca":
                return self._alloca()
            case "extractvalue" | "insertvalue":
                return self._aggregate_access(opcode, self._typed_values(1 if form == "extractvalue" else 2))
            case "kept":
                return self._kept(opcode)
        start, operands = self.at, self._typed_values({"unary": 1, "extractelement": 2}.get(form, 3))
        type = operands[1 if form == "select" else 0].type
        if form == "shufflevector":
            if not isinstance(operands[2].type, VectorType):
                self.fail("a shufflevector's mask must be a vector", start)
            type = operands[2].type.with_scalar(type.scalar)
        return Instruction(opcode, type.scalar if form == "extractelement" else type, operands)

    def _more_operands(self) -> bool:
        """Take a comma, unless metadata follows it."""
        return self.tokens[self.at + 1][:1] != "!" and self.accept(",")

    def _typed_values(self, count: int) -> list[Value]:
        values = [self.typed_value()]
        while len(values) < count:
            self.expect(",", "and another operand")
            values.append(self.typed_value())
        return values

    def _pair(self) -> list[Value]:
        left = self.typed_value()
        self.expect(",", "and a second operand")
        return [left, self.value(left.type)]

    def _aggregate_access(self, opcode: str, operands: list[Value]) -> Instruction:
        indices: list[int] = []
        member = operands[0].type
        self.expect(",", "and an index")
        while not indices or self._more_operands():
            indices.append(self.number("an index"))
            member = member.member(indices[-1]) or self.fail(f"{member} has no member {indices[-1]}", self.at - 1)
        instruction = Instruction(opcode, member if opcode == "extractvalue" else operands[0].type, operands)
        instruction.indices = tuple(indices)
        return instruction

    def _phi(self) -> Instruction:
        type, values, blocks = self.type(), [], []
        more = self.peek() == "["
        while more:
            self.expect("[", "to open a [ value, block ] pair")
            values.append(self.value(type))
            self.expect(",", "and the block that the value comes from")
            blocks.append(self.block())
            self.expect("]")
            more = self._more_operands()
        phi = Instruction("phi", type, values)
        phi.incoming = tuple(blocks)
        return phi

    def _gep(self, element_type: Type) -> Instruction:
        operands = [self.typed_value()]
        while self._more_operands():
            operands.append(self.typed_value())
        shape = next((v.type for v in operands if isinstance(v.type, VectorType)), operands[0].type)
        result = shape.with_scalar(operands[0].type.scalar)
        return Instruction("getelementptr", result, operands, element_type=element_type)

    def _ordering(self) -> str:
        start = self.at
        if self.peek(1) == "(" and self.accept("syncscope"):
            self.skip_group()
        self.take("an atomic ordering, such as 'acquire'", only_if=self.peek() in _ORDERINGS)
        while self.peek() in _ORDERINGS:
            self.at += 1
        return self.since(start)

    def _alignment(self) -> int | None:
        if self.peek(1) != "align" or not self.accept(","):
            return None
        self.at += 1
        align = self.number("an alignment")
        if align.bit_count() != 1:
            self.fail("an alignment must be a power of two", self.at - 1)
        return align

    def _alloca(self) -> Instruction:
        type = self.type()
        has_count = self.peek(1) not in ("align", "addrspace") and self._more_operands()
        count = [self.typed_value()] if has_count else []
        align = self._alignment()
        space = self.address_space() if self.peek(1) == "addrspace" and self.accept(",") else 0
        return Instruction("alloca", PointerType(space), count, element_type=type, align=align)

    def _terminator_operands(self, opcode: str) -> list[Value]:
        if opcode == "unreachable":
            return []
        if opcode == "br" and self.peek() == "label":
            return [self.label()]
        type = self.type()
        if opcode == "ret":
            return [] if type is VOID else [self.value(type)]
        operands = [self.value(type), self.label(",", "and a label")]
        if opcode == "br":
            return [*operands, self.label(",", "and the label for false")]
        self.expect("[", "to open the list of cases")
        while not self.accept("]"):
            operands += [self.typed_constant(), self.label(",", "and the case's label")]
        return operands

    def _call(self, opcode: str, tail: str) -> Instruction:
        result_attributes = self.attributes()
        written = self.type()
        callee = self.value(self.pointer_type(result_attributes, self.module.layout.spaces["P"]))
        operands, attributes, types = [], [], list[Type]()
        for _ in self.each("()", "to open the arguments"):
            if not self.accept_ellipsis():  # a musttail call may forward its own variable arguments
                types.append(self.type())
                attributes.append(self.attributes())
                operands.append(self.value(types[-1]))
        type = written if isinstance(written, FunctionType) else FunctionType(written, types)
        function_attributes, bundles = self.attributes(), []
        for _ in self.each("[]") if self.peek() == "[" else ():
            tag = self.string("a bundle's tag")
            bundle = [self.typed_value() for _ in self.each("()")]
            bundles.append((tag, len(bundle)))
            operands += bundle
        if opcode == "invoke":
            operands += [self.label("to"), self.label("unwind")]
        elif opcode == "callbr":
            operands += [self.label("to"), *(self.label() for _ in self.each("[]"))]
        call = Instruction(opcode, type.result, [*operands, callee])
        call.call = CallSite(type, tuple(attributes), result_attributes, function_attributes, tail, tuple(bundles))
        return call

    def _kept(self, opcode: str) -> Instruction:
        """Just the operands, the pieces of text around them, and the type of the result."""
        result = TOKEN if opcode in EXCEPTION_PADS else VOID
        start, operands, pieces = self.at, [], []

        def read_operand(type: Type) -> None:
            nonlocal start
            pieces.append(join(["_", *self.tokens[start : self.at], "_"])[1:-1])
            operands.append(self.value(type))
            start = self.at

        for part in _KEPT_SYNTAX[opcode].split():
            match part:
                case "TARGET" if self.accept("to"):
                    self.expect("caller")
                case "VALUE" | "TARGET" | "TOKEN":
                    read_operand(TOKEN if part == "TOKEN" else self.type())
                case "LIST":
                    for _ in self.each("[]"):
                        read_operand(self.type())
                case "CLAUSES":
                    while self.accept("catch") or self.accept("filter"):
                        read_operand(self.type())
                case "TYPE":
                    result = self.type()
                case "OPERATION":
                    self.take()
                case "ORDERING":
                    self._ordering()
                case "ALIGN":
                    self._alignment()
                case _ if part.endswith("?"):
                    self.accept(part[:-1])
                case _:
                    self.expect(part)
        if opcode in ("cmpxchg", "atomicrmw"):
            result = StructType([operands[-1].type, I1]) if opcode == "cmpxchg" else operands[-1].type
        instruction = Instruction(opcode, result, operands)
        instruction.pieces = (*pieces, join(["_", *self.tokens[start : self.at]])[1:])
        return instruction
