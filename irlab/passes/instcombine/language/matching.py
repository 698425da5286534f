"""Laying a pattern on an instruction, and building its replacement. LLVM: `PatternMatch.h` and `IRBuilder`."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, cast

from irlab.ir import ConstantInt, Instruction, IntType, Module, Poison, Type, Value, VectorType, build, predicates
from irlab.ir.attributes import CallSite
from irlab.ir.module import clone_function
from irlab.ir.parser import parse
from irlab.passes.instcombine.language import syntax
from irlab.passes.instcombine.language.formulas import Formulas
from irlab.passes.instcombine.language.syntax import Pattern, Shape, Widths, tree, values_in
from irlab.passes.instcombine.rule import Context
from irlab.trace import Recorder

Bindings = dict[str, Value]  # for each name; and for each operand, under a key such as "%t 0"
Oracle = Callable[["Match", str], bool]  # answers a guard that speaks of values


class Match(NamedTuple):
    pattern: Pattern
    widths: Widths
    values: tuple[int, ...]  # of the symbolic constants
    like: Type  # it has as many lanes as each value
    found: Bindings

    def instruction(self, name: str) -> Instruction:
        return cast(Instruction, self.found[name])

    def type(self, key: str | Shape) -> Type:
        return self.like.with_scalar(IntType(self.widths[self.pattern.types[key]]))

    def constant(self, shape: Shape, index: int) -> Value | None:
        """None if computing it is undefined, as a division by zero is."""
        type, text = self.type(shape.type_key(index)), shape.operands[index]
        if shape.opcode in syntax.WITH_SWITCH and index:  # it is one i1 for all the lanes
            return build.constant("i1", text == "true")
        value = int(text) if text.removeprefix("-").isdecimal() else self.compute(text, type.width)
        return ConstantInt(type, value) if isinstance(value, int) else None if value is None else Poison(type)

    def compute(self, text: str, width: int = 0) -> object:
        """A constant expression of this width, or without one a guard on constants."""
        return _compiled(self.pattern, self.widths, text, width)(self.values)

    def conditions(self, is_known: Oracle | None) -> Iterator[tuple[bool, str, Value]]:
        """For each flag and guard: whether it holds, its statement, and what it is about."""
        for shape in self.pattern.source:
            value = self.instruction(shape.name)
            yield from ((flag in value.flags, f"{value.ref} has {flag}", value) for flag in sorted(shape.flags))
        for written, guard in self.pattern.guards.items():  # here `value` is the root
            if once := syntax.ONE_USE.fullmatch(guard):
                yield (used := self.instruction(once[1])).use_count == 1, f"{used.ref} has one use", used
            elif is_known and values_in(guard):
                yield is_known(self, guard), f"`{written}` is known to hold", value
            else:
                yield self.compute(guard) is True, f"`{written}` holds", value

    def explain(self, trace: Recorder, is_known: Oracle | None = None) -> bool:
        """Whether the rule applies, with each condition as a step."""
        pattern, root = self.pattern, self.found[self.pattern.root.name]
        trace.note(", ".join(f"{name} is {self.found[name].ref}" for name in pattern.variables + pattern.symbols), root)
        new = (self.constant(shape, n) for shape in pattern.target for n, o in enumerate(shape.operands) if o[0] != "%")
        passes = all(trace.check(*condition) for condition in self.conditions(is_known))
        return passes and trace.check(all(new), "the new constants are defined", root)

    def apply(self, root: Instruction, context: Context, is_known: Oracle | None = None) -> Value | None:
        """The replacement, if the rule applies. Its new instructions are in no block yet."""
        if not self.explain(context.trace, is_known):
            return None
        pattern, used = self.pattern, {self.pattern.root.name}
        for shape in reversed(pattern.source[:-1] + pattern.target):
            used.update(shape.operands if shape.name in used else ())
        # The proof knew only the flags that the rule names. Poison from any other already reached the root,
        # unless a select kept it away; then an instruction that is used again must lose them.
        for shape in pattern.source[:-1] if any(shape.opcode == "select" for shape in pattern.source) else ():
            if shape.name in used:
                (old := self.instruction(shape.name)).set_flags(old.flags & shape.flags)
                old.metadata.pop("range", None)
                old.call = old.call and CallSite(old.call.type, ((),) * len(old.arguments))
        return self.build([s for s in pattern.target if s.name in used], root.module)

    def build(self, shapes: list[Shape], module: Module) -> Value:
        """Make these lines, and return the last."""
        values = dict(self.found)
        for shape in shapes:
            found = (values[o] if o[0] == "%" else self.constant(shape, n) for n, o in enumerate(shape.operands))
            operands, type = list(filter(None, found)), self.type(shape.name)
            name = "" if shape is self.pattern.target[-1] else shape.name[1:]  # the last takes the root's name
            if shape.opcode in syntax.INTRINSICS:
                new: Value = _call(shape.opcode, type, operands, name, module)
            elif shape.opcode:
                new = Instruction(shape.opcode, type, operands, name=name, flags=shape.flags, predicate=shape.predicate)
            values[shape.name] = new if shape.opcode else operands[0]
        return values[shape.name]


def _call(intrinsic: str, type: Type, operands: list[Value], name: str, module: Module) -> Instruction:
    lanes = f"{'nx' if type.scalable else ''}v{type.count}" if isinstance(type, VectorType) else ""
    callee = f"llvm.{intrinsic}.{lanes}{type.scalar}"
    if callee not in module:
        declared = parse(f"declare {type} @{callee}({', '.join(operand.type.text for operand in operands)})")
        module.add(clone_function(declared[callee], module))
    return build.call(module[callee], operands, name)


def matches(pattern: Pattern, root: Instruction) -> Iterator[Match]:
    """Each way to lay the left side on the instruction, flags and guards aside."""
    for found in _match(pattern, pattern.root, root, {}):
        named = {name: value.type for name, value in found.items() if name in pattern.types}
        widths = {pattern.types[name]: type.width for name, type in named.items() if type.is_int}
        values = tuple(c.signed for symbol in pattern.symbols if isinstance(c := found[symbol], ConstantInt))
        match = Match(pattern, (1, *(widths.get(n, 1) for n in range(1, pattern.type_count))), values, root.type, found)
        if all(type == match.type(name) for name, type in named.items()) and pattern.admits(match.widths):
            literals = ((s, n) for s in pattern.source for n, text in enumerate(s.operands) if text not in found)
            if all(match.constant(shape, n) == found[f"{shape.name} {n}"] for shape, n in literals):
                yield match


def kind_of(value: Value) -> str:
    """An instruction's intrinsic or opcode, or "poison"."""
    if isinstance(value, Instruction):
        return value.intrinsic or value.opcode
    return "poison" if isinstance(value, Poison) else ""


def _match(pattern: Pattern, shape: Shape, value: Value, found: Bindings) -> Iterator[Bindings]:
    if not (isinstance(value, Instruction) and value.type.is_int and kind_of(value) == shape.opcode):
        return
    predicate, order = value.predicate, value.arguments or value.operands
    for _ in range(2 if shape.commutes else 1):
        fits = predicate == shape.predicate and len(order) == len(shape.operands)
        ways = [found | {shape.name: value}] if fits else []
        for n, (text, operand) in enumerate(zip(shape.operands, order, strict=False)):
            ways = [w | {f"{shape.name} {n}": operand} for old in ways for w in _bind(pattern, text, operand, old)]
        yield from ways
        predicate, order = predicate and predicates.swapped(predicate), order[::-1]


def _bind(pattern: Pattern, text: str, value: Value, found: Bindings) -> Iterator[Bindings]:
    if text in found:
        yield from [found] if found[text] == value else []
    elif text in pattern.defined:
        yield from _match(pattern, pattern.defined[text], value, found)
    elif text[0] == "%" or isinstance(value, Poison if text == "poison" else ConstantInt):
        yield found | {text: value} if text[0] == "%" or text in pattern.symbols else found


@lru_cache(maxsize=4096)
def _compiled(pattern: Pattern, widths: Widths, text: str, width: int) -> Callable[[tuple[int, ...]], Any]:
    from irlab.semantics.interpreter.machine import Program  # most runs of InstCombine never need the interpreter
    from irlab.semantics.interpreter.run import evaluate

    formulas = Formulas(pattern, widths)
    result = formulas.number(tree(text), width) if width else formulas.truth(tree(text))
    program = Program(parse(formulas.function("f", formulas.constants(), width or 1, result)))
    return lambda values: evaluate(program, program.module["f"], values).value
