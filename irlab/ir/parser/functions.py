"""Reading a function: its header, its blocks, and what stands between instructions."""

from irlab.ir import PTR, VOID, Argument, Block, DebugRecord, Function, Instruction, Local, Metadata
from irlab.ir.parser.instructions import InstructionReader


class FunctionReader(InstructionReader):
    def function_definition(self) -> Function:
        """A `define` or a `declare`."""
        has_body = self.take() == "define"
        metadata = self._attachments()
        prefix, result = self.attributes(), self.type()
        function = Function(self.module, self.global_ref(PTR), result)
        self.function, self.locals, self.forward, self.next_number = function, {}, {}, 0
        self._parameters(function)
        function.prefix, function.suffix = prefix, self.attributes()
        function.address.type = self.pointer_type(function.suffix, self.module.layout.spaces["P"])
        while self.peek() in ("prefix", "prologue", "personality"):
            word = self.take()
            function.constants[word] = self.typed_constant()
        function.metadata = metadata + self._attachments()
        if has_body:
            self.expect("{", "to open the function's body")
            while not function.blocks or self.peek() not in ("}", "uselistorder"):
                self._block()
            for name, at in self.forward.items():
                kind = "block" if isinstance(self.locals[name], Block) else "value"
                self.fail(f"the {kind} {name} is used but never defined in {function.ref}", at)
            while self.accept("uselistorder"):
                self._use_list_order()
            self.expect("}", "to close the function's body")
        return function

    def _attachments(self) -> list[tuple[str, str]]:
        found = []
        while self.peek()[:1] == "!" and self.peek(1)[:1] == "!":
            found.append((self.take()[1:], self.node()))
        return found

    def _parameters(self, function: Function) -> None:
        for _ in self.each("()", "to open the parameters"):
            if self.accept_ellipsis():
                function.variadic = True
                continue
            argument = Argument(self.type(), "", self.attributes(), function)
            self.define(argument, self.take()[1:] if self.peek()[:1] == "%" else "", self.at - 1)
            function.arguments.append(argument)
            function.adopt(argument)

    def _block(self) -> None:
        at, tokens = self.at, self.tokens
        key, name = self.claim(self.take()[:-1] if tokens[at].endswith(":") else "", at)
        block = self.locals.setdefault(key, Block(self.function))
        if not isinstance(block, Block):
            self.fail(f"{key} is a block, but it was used above as {block.type}", at)
        block._name = name
        self.function.blocks.append(block)
        self.function.adopt(block)
        records: list[DebugRecord] = []
        # A block that lacks its terminator is read all the same: the verifier explains that better.
        while not (tokens[self.at] == "}" or tokens[self.at].endswith(":")):
            if not tokens[self.at]:
                self.expected("'}' to close the function's body")
            if tokens[self.at].startswith("#dbg_"):
                records.append(DebugRecord(self.take(), tuple(self.metadata_operand() for _ in self.each("()"))))
                continue
            instruction = self._named_instruction()
            if record := _as_debug_record(instruction):
                records.append(record)
                continue
            if records:
                instruction.records, records = tuple(records), []
            block.link(instruction, block.last, None)
            if instruction.is_terminator and not self.is_listing:
                return

    def _named_instruction(self) -> Instruction:
        at, spelling = self.at, ""
        if self.tokens[at][0] == "%":
            spelling = self.take()[1:]
            self.expect("=", "after the name of the result")
        instruction = self.instruction()
        if instruction.type is not VOID:
            self.define(instruction, spelling, at)
        elif spelling:
            self.fail(f"this {instruction.opcode} has no result, so it cannot have a name", at)
        return instruction

    def _use_list_order(self) -> None:
        start = self.at - 1
        value = self.typed_value()
        self.expect(",")
        places = [self.number("a place in the use list") for _ in self.each("{}")]
        if isinstance(value, Local):  # constants have no use lists to reorder
            if sorted(places) != list(range(value.use_count)):
                self.fail(f"expected a new place for each of the {value.use_count} uses of {value.ref}", start)
            value.reorder_uses([use for _, use in sorted(zip(places, value.uses, strict=True))])


def _as_debug_record(call: Instruction) -> DebugRecord | None:
    """Older IR calls `llvm.dbg.value` and its kin. LLVM reads such a call as a record, and so does irlab."""
    if not (call.call and "dbg" in call.metadata):
        return None
    kind = call.intrinsic
    operands = [operand for operand in call.arguments if isinstance(operand, Metadata)]
    if kind not in ("dbg.value", "dbg.declare", "dbg.assign", "dbg.label") or operands != call.arguments:
        return None
    return DebugRecord("#" + kind.replace(".", "_"), (*operands, Metadata(call.metadata["dbg"])))
