"""One block to one Python function.

The block's meaning is built as terms, and only what is needed is written out: a line for each
operation, and a call to the machine for each effect. The text holds numbers and our own
templates. Whatever comes from the IR is passed by its index in a list, never as text.

Each line has a careful form too, which keeps track of undef. A run changes over to the careful
lines when it first meets undef, even in the middle of a block, so other runs do not pay for them.
"""

from collections.abc import Callable, Container, Sequence
from functools import cache
from types import CodeType, FunctionType
from typing import Any, cast

from irlab.errors import Unsupported
from irlab.ir import Argument, Block, Function, Instruction, Local, Value, find
from irlab.ir.parser.types import TypeReader
from irlab.semantics.interpreter.state import FIRST_LOCAL, Origin, Undefined
from irlab.semantics.interpreter.undef import Undef
from irlab.semantics.opcodes import instructions, pointers
from irlab.semantics.opcodes.calls import apply_attributes
from irlab.semantics.opcodes.lanes import lane_widths, object_size
from irlab.semantics.opcodes.world import OBJECT_BITS, Byte, Lane, Pointer, World
from irlab.semantics.python_ops import HELPERS, expression
from irlab.semantics.terms import FALSE, TRUE, TRUTH, Term, const, make, subterms, variable

# Takes the machine and the frame, which maps serials to values. Gives the next block, or None after a ret.
Code = Callable[[Any, dict[int, Any]], Block | None]
RESULT = 0  # the frame's key for the returned value
MAX_LINES = 250_000  # Python's compiler needs some kilobytes for each
_IS_UNDEF = "depends on undef, such as memory that nothing has written"
_TELL = "machine.watcher.active and machine.watcher.{}({}, {})"

# Terms that only the interpreter has, written like the templates of python_ops.
_QUERIES = {
    "born": "things[{d}] if {0} else False",
    "via": "{0} and {0}.via(things[{d}])",
    "undef": "memory.undef({d})",
    "global": "machine.global_object(things[{d}])",
    "base": "memory[{0}].base",
    "size": "memory[{0}].size",
}


def _compile(lines: list[str]) -> CodeType:
    """The code of a function with these lines."""
    scope: dict[str, Any] = {}
    exec("def code(machine, frame):\n" + "".join(f"  {line}\n" for line in lines), scope)
    return cast(CodeType, scope["code"].__code__)


class Compiler(World):
    def __init__(self, function: Function, vscale: int, watched: bool) -> None:
        super().__init__(function.module.layout, vscale)
        self.function, self.watched = function, watched
        self.at: Instruction | None = None
        self._lines = ["memory = machine.memory", "if memory.has_undef: return careful()(machine, frame)"]
        self._careful = ["memory = machine.memory", "pass"]  # the careful form of each of those lines
        self._dead: Container[Instruction] = ()
        self._names: dict[Term, str] = {}
        self._things: list[object] = []
        self._values: dict[Value, list[Lane]] = {}

    def compile_entry(self) -> Code:
        """The code that runs at the start of a call: it applies each argument's attributes."""
        for argument in self.function.arguments:
            lanes = apply_attributes(argument.attributes, argument.type, self._lookup(argument), argument.ref, self)
            if argument.type.is_pointer and (pointee := find(argument.attributes, "byval")):
                lanes = [self._private_copy(argument, lanes[0], pointee)]
            self._emit(self._assignment(argument, lanes))
        return self._finish()

    def _private_copy(self, argument: Argument, lane: Lane, pointee: str) -> Lane:
        """A byval argument points to a copy, which lasts as long as the call."""
        type = TypeReader(pointee, "byval", self.function.module).type()
        if not type.is_sized:
            raise Unsupported(f"byval({pointee}), which has no size")
        size = const(object_size(type, self.layout, self.vscale), 64)
        align = int(find(argument.attributes, "align") or self.layout.alignment(type))
        original = pointers.checked(lane, size, align=1, writes=False, world=self)
        copy = Pointer(self.allocate(size, align, argument), original.offset.like(0))
        self.copy(copy, original, size)
        return Lane(copy.bits)

    def compile_block(self, block: Block, dead: Container[Instruction]) -> Code:
        """The `dead` instructions are left out."""
        self._dead = dead
        try:
            for instruction in block:
                self.at = instruction
                if len(self._lines) > MAX_LINES:
                    raise Unsupported(f"a block of more than {MAX_LINES} operations: {block.ref}")
                self._instruction(instruction)
        except Unsupported as error:  # it matters only if the run gets that far
            self._emit(f"raise {self._thing(error)}")
        return self._finish()

    def _finish(self) -> Code:
        careful = self._careful
        careful_from = cache(lambda start: _compile(careful[start:]))
        scope = {**HELPERS, "things": self._things, "Undefined": Undefined, "Undef": Undef}
        scope["careful"] = cache(lambda: FunctionType(careful_from(0), scope))
        scope["resume"] = lambda start, computed: FunctionType(careful_from(start), scope | computed)
        return FunctionType(_compile(self._lines), scope)

    def _instruction(self, instruction: Instruction) -> None:
        if instruction in self._dead:
            instructions.execute_dead(instruction, self._lookup, self)
        elif instruction.opcode == "ret":
            lanes = instructions.returned(instruction, self._lookup, self)
            self._watch(lanes)
            self._emit(f"frame[{RESULT}] = {self._tuple(lanes)}")
        elif instruction.opcode == "phi":
            self._watch(self._lookup(instruction) if self.watched else [])
        elif instruction.opcode in ("br", "switch", "unreachable"):
            self._jump(instruction)
        else:
            lanes = self._values[instruction] = self._passing(instructions.execute(instruction, self._lookup, self))
            # A phi reads its operand at the end of a predecessor, even if it is in this block.
            if any(user.block is not instruction.block or user.opcode == "phi" for user in instruction.users):
                self._emit(self._assignment(instruction, lanes))
            self._watch(lanes)
            if instruction.is_terminator:
                self._jump(instruction)

    def _jump(self, terminator: Instruction) -> None:
        ways = instructions.exits(terminator, self._lookup, self)
        for position, (condition, target) in enumerate(ways):
            # All of a block's phis read their operands before any of them is written.
            statements = []
            for phi in (phi for phi in target.phis if phi not in self._dead):
                self.at = phi
                lanes = instructions.arrive(phi, terminator.parent, self._lookup, self)
                statements.append(self._assignment(phi, self._passing(lanes)))
            if self.watched:
                statements.append(_TELL.format("jumped", self._thing(terminator), self._thing(target)))
            guard = "" if position == len(ways) - 1 else f"if {self._name(condition)}: "
            self._emit(guard + "; ".join([*statements, f"return {self._thing(target)}"]))

    def _passing(self, lanes: list[Lane]) -> list[Lane]:
        """Record in the lanes' poison, if any, that the current instruction propagated it."""
        return [Lane(bits, self._via(poison)) for bits, poison in lanes]

    def _via(self, poison: Term) -> Term:
        return FALSE if poison is FALSE else make("via", TRUTH, poison, datum=self._index(self.at))

    def _watch(self, lanes: list[Lane]) -> None:
        if self.watched:
            self._emit(_TELL.format("computed", self._thing(self.at), self._tuple(lanes)))

    # Writing Python

    def _emit(self, line: str, careful: str = "") -> None:
        self._lines.append(line)
        self._careful.append(careful or line)

    def _index(self, thing: object) -> int:
        self._things.append(thing)
        return len(self._things) - 1

    def _thing(self, thing: object) -> str:
        return f"things[{self._index(thing)}]"

    def _name(self, root: Term) -> str:
        """Write the lines that compute a term, and give the Python name or number that holds it."""
        for term in subterms([root], self._names):
            self._names[term] = hex(int(term.datum)) if term.op == "const" else self._compute(term)
        return self._names[root]

    def _compute(self, term: Term) -> str:
        name, operands = f"t{len(self._names)}", [self._names[arg] for arg in term.args]
        if term.op in _QUERIES:
            self._emit(f"{name} = {_QUERIES[term.op].format(*operands, d=term.datum)}")
            if term.op == "undef":
                self._may_have_met_undef()
            return name
        line = f"{name} = {expression(term.op, operands, term.width, term.args[0].width, term.datum)}"
        tested = operands[:1] if term.op == "ite" else operands  # an ite hands on an arm as it is
        has_undef = " or ".join(f"type({operand}) is Undef" for operand in tested)
        propagate = f"{name} = machine.propagate({self._thing(term)}, {name}, {', '.join(operands)})"
        self._emit(line, careful=f"{line}\n  if {has_undef}: {propagate}")
        return name

    def _may_have_met_undef(self) -> None:
        self._emit(f"if memory.has_undef: return resume({len(self._lines)}, locals())(machine, frame)", careful="pass")

    def _tuple(self, rows: Sequence[Sequence[Term]]) -> str:
        return "(" + "".join(f"({', '.join(map(self._name, row))}), " for row in rows) + ")"

    def _fresh(self, width: int) -> Term:
        name = f"t{len(self._names)}"
        self._names[term := variable(name, width)] = name
        return term

    def _receive(self, widths: list[int], source: str) -> list[Lane]:
        lanes = [Lane(self._fresh(width), self._fresh(TRUTH)) for width in widths]
        self._emit(f"{self._tuple(lanes)} = {source}")
        return lanes

    def _ask(self, width: int, template: str, *operands: Term) -> Term:
        """A value that depends on the state of the run, so it is computed here and never reused."""
        result = self._fresh(width)
        self._do(f"{self._name(result)} = {template}", *operands)
        return result

    def _do(self, template: str, *operands: Term) -> None:
        self._emit(template.format(*map(self._name, operands)))

    def _lookup(self, value: Value) -> list[Lane]:
        if not isinstance(value, Local):
            raise Unsupported("a metadata operand")
        if value not in self._values:
            self._values[value] = self._receive(lane_widths(value.type, self), f"frame[{value.serial}]")
        return self._values[value]

    def _assignment(self, value: Local, lanes: list[Lane]) -> str:
        return f"frame[{value.serial}] = {self._tuple(lanes)}"

    # The world

    def poison_if(self, condition: Term, reason: str) -> Term:
        if condition is FALSE:
            return FALSE
        return make("born", TRUTH, condition, datum=self._index(Origin(self.at, reason)))

    def undefined_if(self, condition: Term, reason: str) -> None:
        if condition is not FALSE:
            self._do(f"if {{0}}: raise Undefined({self._thing(self.at)}, {self._thing(reason)}, {{0}})", condition)

    def require_defined(self, lane: Lane, what: str) -> None:
        super().require_defined(lane, what)
        fault = f"Undefined({self._thing(self.at)}, {self._thing(f'{what} {_IS_UNDEF}')}, False)"
        # A pointer's two parts are computed anyway; the whole may not be.
        for name in map(self._name, lane.bits.args if lane.bits.op == "concat" else [lane.bits]):
            self._emit("pass", careful=f"if type({name}) is Undef: raise {fault}")

    def settled(self, bits: Term) -> Term:
        return self._ask(bits.width, "machine.settle({})", bits)

    def frozen_bits(self, width: int, needed: Term) -> Term:
        return self._ask(width, f"{{}} and machine.freeze({width})", needed)

    def undef(self, width: int) -> Lane:
        return Lane(make("undef", width, datum=width))

    def approximate(self, construct: str) -> None:
        self._do(f"machine.nondeterminism[{self._thing(construct)}] = None")

    def made_nan(self, condition: Term) -> None:
        self._do("if {}: machine.made_nan = True", condition)

    def global_object(self, name: str) -> Term:
        return make("global", OBJECT_BITS, datum=self._index(name))

    def base(self, object: Term) -> Term:
        return const(0, 64) if object.value == 0 else make("base", 64, object)

    def size(self, object: Term) -> Term:
        return make("size", 64, object)

    def expose(self, pointer: Pointer, placement_matters: Term) -> None:
        seen = placement_matters & pointer.object.compare("uge", FIRST_LOCAL)
        if seen is not FALSE:
            self._do("if {}: machine.nondeterminism['the address of an alloca or heap block'] = None", seen)

    def locate(self, address: Term) -> Term:
        return self._ask(OBJECT_BITS, "memory.locate({})", address)

    def is_alive(self, object: Term) -> Term:
        return self._ask(TRUTH, "memory[{}].alive", object)

    def is_writable(self, object: Term) -> Term:
        return self._ask(TRUTH, "not memory[{}].read_only", object)

    def allocate(self, size: Term, align: int, owner: Argument | None = None) -> Term:
        return self._ask(OBJECT_BITS, f"machine.allocate({self._thing(owner or self.at)}, {{}}, {align})", size)

    def set_alive(self, object: Term, alive: bool) -> None:
        self._do("memory.set_alive({}, {})", object, TRUE if alive else FALSE)

    def read(self, pointer: Pointer, count: int) -> list[Byte]:
        data = [Byte(self._fresh(8), self._fresh(TRUTH), self._fresh(OBJECT_BITS)) for _ in range(count)]
        self._do(f"{self._tuple(data)} = memory.read({{}}, {{}}, {count}, {self._thing(self.at)})", *pointer)
        self._may_have_met_undef()
        return data

    def _stored(self, data: Sequence[Byte]) -> str:
        return self._tuple([(bits, self._via(poison), owner) for bits, poison, owner in data])

    def write(self, pointer: Pointer, data: Sequence[Byte]) -> None:
        self._do(f"memory.write({{}}, {{}}, {self._stored(data)})", *pointer)

    def fill(self, pointer: Pointer, byte: Byte, length: Term) -> None:
        self._do(f"memory.fill({{}}, {{}}, *{self._stored([byte])}, {{}})", *pointer, length)

    def copy(self, destination: Pointer, source: Pointer, length: Term) -> None:
        self._do("memory.copy({}, {}, {}, {}, {})", *destination, *source, length)

    def call(self, call: Instruction, callee: Lane, arguments: list[list[Lane]]) -> list[Lane]:
        self.require_defined(callee, "the callee")
        passed = ", ".join(self._tuple(self._passing(lanes)) for lanes in arguments)
        source = f"machine.call({self._thing(call)}, {self._name(callee.bits)}, [{passed}])"
        result = self._receive(lane_widths(call.type, self), source)
        self._may_have_met_undef()
        return result

    def volatile_access(self, access: Instruction, operands: list[list[Lane]]) -> None:
        passed = ", ".join(map(self._tuple, operands))
        self._do(f"machine.event({self._thing(access)}, {self._thing(pointers.volatile_name(access))}, [{passed}])")
