"""Reading one instruction, from its opcode to its metadata."""

import difflib

from irlab.ir import predicates
from irlab.ir.attributes import CallSite
from irlab.ir.instruction import Instruction
from irlab.ir.opcodes import OPCODES
from irlab.ir.parser.kept import KeptReader
from irlab.ir.types import I1, VOID, FunctionType, PointerType, Type, VectorType, member_type
from irlab.ir.values import Value

TAIL_KINDS = frozenset({"tail", "musttail", "notail"})


class InstructionReader(KeptReader):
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
        if form == "call":
            instruction = self._call(opcode, tail)
        elif form in ("load", "store", "alloca", "getelementptr"):
            instruction = self._memory(opcode, flags)
        elif form == "kept":
            instruction = self.kept(opcode)
        elif OPCODES[opcode].terminates:
            instruction = Instruction(opcode, VOID, self._terminator_operands(opcode))
        else:
            instruction = self._computation(opcode, form)
        instruction.flags = flags
        while self.accept(","):
            kind = self.peek()
            if kind[:1] != "!" or kind == "!":
                self.expected("metadata, such as !dbg !0, after this ','")
            self.at += 1
            instruction.metadata[kind[1:]] = self.node()
        return instruction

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

    def _computation(self, opcode: str, form: str) -> Instruction:
        start = self.at
        if form == "binary":
            operands = self._pair()
            return Instruction(opcode, operands[0].type, operands)
        if form == "compare":
            allowed = predicates.INTEGER if opcode == "icmp" else predicates.FLOAT
            if self.peek() not in allowed:
                self.expected(f"a predicate ({', '.join(allowed)})")
            predicate, operands = self.take(), self._pair()
            return Instruction(opcode, operands[0].type.with_scalar(I1), operands, predicate=predicate)
        if form == "cast":
            source = self.typed_value()
            self.expect("to", "and the type to cast to")
            return Instruction(opcode, self.type(), [source])
        if form == "phi":
            return self._phi()
        count = {"unary": 1, "extractvalue": 1, "insertvalue": 2, "extractelement": 2}.get(form, 3)
        operands = self._typed_values(count)
        type = operands[1 if form == "select" else 0].type
        if form == "extractelement":
            type = type.scalar
        elif form == "shufflevector":
            if not isinstance(operands[2].type, VectorType):
                self.fail("a shufflevector's mask must be a vector", start)
            type = operands[2].type.with_scalar(type.scalar)
        elif form in ("extractvalue", "insertvalue"):
            return self._aggregate_access(opcode, operands)
        return Instruction(opcode, type, operands)

    def _aggregate_access(self, opcode: str, operands: list[Value]) -> Instruction:
        indices: list[int] = []
        member = operands[0].type
        self.expect(",", "and an index")
        while not indices or self._more_operands():
            indices.append(self.number("an index"))
            inner = member_type(member, indices[-1])
            if inner is None:
                self.fail(f"{member} has no member {indices[-1]}", self.at - 1)
            member = inner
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

    def _memory(self, opcode: str, flags: frozenset[str]) -> Instruction:
        if opcode == "alloca":
            return self._alloca()
        if opcode == "store":
            access = Instruction(opcode, VOID, self._typed_values(2))
        else:
            type = self.type()
            self.expect(",", f"after the type, as in `{opcode} i32, ptr %p`")
            operands = [self.typed_value()]
            if opcode == "getelementptr":
                while self._more_operands():
                    operands.append(self.typed_value())
                shape = next((v.type for v in operands if isinstance(v.type, VectorType)), operands[0].type)
                return Instruction(opcode, shape.with_scalar(operands[0].type.scalar), operands, element_type=type)
            access = Instruction(opcode, type, operands)
        if "atomic" in flags:
            access.ordering = self.ordering()
        access.align = self.alignment()
        return access

    def _alloca(self) -> Instruction:
        type = self.type()
        has_count = self.peek(1) not in ("align", "addrspace") and self._more_operands()
        count = [self.typed_value()] if has_count else []
        align = self.alignment()
        space = self.address_space(0) if self.peek(1) == "addrspace" and self.accept(",") else 0
        return Instruction("alloca", PointerType(space), count, element_type=type, align=align)

    def _terminator_operands(self, opcode: str) -> list[Value]:
        if opcode == "unreachable":
            return []
        if opcode == "br" and self.peek() == "label":
            return [self.label()]
        type = self.type()
        if opcode == "ret":
            return [] if type is VOID else [self.value(type)]
        operands = [self.value(type)]
        self.expect(",", "and a label")
        operands.append(self.label())
        if opcode == "br":
            self.expect(",", "and the label for false")
            return [*operands, self.label()]
        self.expect("[", "to open the list of cases")
        while not self.accept("]"):
            operands.append(self.typed_constant())
            self.expect(",", "and the case's label")
            operands.append(self.label())
        return operands

    def _call(self, opcode: str, tail: str) -> Instruction:
        result_attributes = self.attributes()
        written = self.type()
        callee = self.value(self.function_pointer_type(result_attributes))
        self.expect("(", "to open the arguments")
        operands, attributes, types = [], [], list[Type]()
        for _ in self.each(")"):
            if not self.accept_ellipsis():  # a musttail call may forward its own variable arguments
                types.append(self.type())
                attributes.append(self.attributes())
                operands.append(self.value(types[-1]))
        type = written if isinstance(written, FunctionType) else FunctionType(written, types)
        function_attributes, bundles = self.attributes(), []
        for _ in self.each("]") if self.accept("[") else ():
            tag = self.string("a bundle's tag")
            self.expect("(")
            bundle = [self.typed_value() for _ in self.each(")")]
            bundles.append((tag, len(bundle)))
            operands += bundle
        if opcode != "call":
            self.expect("to")
            operands.append(self.label())
            self.expect("unwind" if opcode == "invoke" else "[")
            operands += [self.label()] if opcode == "invoke" else [self.label() for _ in self.each("]")]
        call = Instruction(opcode, type.result, [*operands, callee])
        call.call = CallSite(type, tuple(attributes), result_attributes, function_attributes, tail, tuple(bundles))
        return call

    def function_pointer_type(self, attributes: tuple[str, ...]) -> PointerType:
        return self.pointer_type(attributes, self.module.layout.spaces["P"])
