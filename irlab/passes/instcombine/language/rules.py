"""A rule with symbolic constants and guards: how InstCombine matches and applies it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.ir import I1, ConstantInt, Instruction, Poison, Type, Value
from irlab.ir.opcodes import OPCODES
from irlab.ir.verifier import require_valid
from irlab.passes.instcombine.language.formulas import Formulas
from irlab.passes.instcombine.language.pattern import Pattern, Shape
from irlab.passes.instcombine.language.proofs import as_functions, holds_for, prove_rule
from irlab.passes.instcombine.rule import Context, Rule
from irlab.passes.registry import register
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.interpreter.python_values import POISON
from irlab.semantics.interpreter.run import evaluate
from irlab.semantics.prover.proof import Proof

Bindings = dict[str, Value]
_ONE_USE = re.compile(r"one_use\((%[\w.]+)\)")


def rule(name: str, text: str, when: str | Sequence[str] = ()) -> "PatternRule":
    """Define a rule. A pipeline runs it alone as `name`, or with irlab's rules as `instcombine<name>`."""
    guards = [when] if isinstance(when, str) else when
    made = PatternRule(name, Pattern(text), list(guards))
    register(name, made.as_rule())
    return made


@checks("prove")
class PatternRule:
    def __init__(self, name: str, pattern: Pattern, guards: list[str]) -> None:
        self.name, self.pattern, self.guards = name, pattern, [guard.strip() for guard in guards]
        # one_use is about cost alone, so a proof has no need of it.
        self._used_once = [found[1] for guard in self.guards if (found := _ONE_USE.fullmatch(guard))]
        self._conditions = [guard for guard in self.guards if not _ONE_USE.fullmatch(guard)]
        self._proved_widths: set[int] = set()
        if unknown := set(self._used_once) - set(pattern.defined):
            raise IRLabError(f"one_use needs an instruction of the left side, not {min(unknown)}")
        for function in as_functions(pattern, self._conditions, 8):  # so that a mistake shows now
            require_valid(function)

    def __repr__(self) -> str:
        lines = [*map(str, self.pattern.source), "=>", *map(str, self.pattern.target)]
        return "\n  ".join([f"Rule {self.name}:", *lines, *(f"when {guard}" for guard in self.guards)])

    def prove(self, widths: Sequence[int] = (8, 4, 16, 32, 64), timeout: float = 10) -> Proof:
        """For all values and all constants that pass the guards, at each of the widths in turn.

        Once it holds, the rule fires at another width only if it can be proved for the constants met there.
        """
        proof = prove_rule(self.pattern, self._conditions, widths, timeout)
        if proof:
            self._proved_widths.update(widths)
        return proof

    def as_rule(self) -> Rule:
        return Rule(self.name, frozenset([self.pattern.root.opcode]), self.rewrite)

    def rewrite(self, root: Instruction, context: Context) -> Value | None:
        trace, pattern = context.trace, self.pattern
        matches = [found for found in self._match(pattern.root, root, {}) if self._has_one_type(found)]
        shape = "; ".join(str(line._replace(flags=frozenset())) for line in pattern.source)
        if not trace.check(matches, f"{root.ref} has the shape `{shape}`", root, role="match"):
            return None
        # Prefer a match that passes its guards. If there is none, the first one explains why.
        found = max(matches, key=lambda each: all(holds for holds, _, _ in self._guards(each, root)))
        trace.note(", ".join(f"{name} is {found[name].ref}" for name in (*pattern.variables, *pattern.symbols)), root)
        if not all(trace.check(*guard) for guard in self._guards(found, root)):
            return None
        texts = {operand for shape in pattern.target for operand in shape.operands if operand[0] != "%"}
        constants = {text: value for text in texts if (value := self._constant(text, found))}
        if not trace.check(len(constants) == len(texts), "the new constants are defined", root):
            return None
        width = self._type(found).width
        if self._proved_widths and width not in self._proved_widths:
            holds = holds_for(pattern, width, self._values(found))
            if not trace.check(holds, f"this rewrite can be proved at i{width}, which the rule's proof left out", root):
                return None
        return self._build(found, constants)

    def _match(self, shape: Shape, value: Value, found: Bindings) -> Iterator[Bindings]:
        """Each way to lay the shape on the value, flags aside."""
        if not (isinstance(value, Instruction) and (value.opcode, value.predicate) == (shape.opcode, shape.predicate)):
            return
        commutes = OPCODES[shape.opcode].commutes or shape.predicate in ("eq", "ne")
        for operands in (value.operands, value.operands[::-1]) if commutes else (value.operands,):
            ways = [found | {shape.name: value}]
            for text, operand in zip(shape.operands, operands, strict=True):
                ways = [way for old in ways for way in self._match_operand(text, operand, old)]
            yield from ways

    def _match_operand(self, text: str, value: Value, found: Bindings) -> Iterator[Bindings]:
        if text in found:
            if found[text] == value:
                yield found
        elif text in self.pattern.defined:
            yield from self._match(self.pattern.defined[text], value, found)
        elif text[0] == "%" or isinstance(value, ConstantInt):
            yield found | {text: value}

    def _typed(self, found: Bindings) -> Iterator[tuple[Type, bool]]:
        """The type of each matched result and operand, constants too, and whether the proof takes it for an i1."""
        for shape in self.pattern.source:
            yield found[shape.name].type, shape.name in self.pattern.bits
            yield from ((found[text].type, self.pattern.is_bit(shape, n)) for n, text in enumerate(shape.operands))

    def _type(self, found: Bindings) -> Type:
        return next((type for type, is_bit in self._typed(found) if not is_bit), found[self.pattern.root.name].type)

    def _has_one_type(self, found: Bindings) -> bool:
        wide = self._type(found)
        if not wide.is_int or wide.width < self.pattern.least_width:
            return False
        if any(type != (wide.with_scalar(I1) if is_bit else wide) for type, is_bit in self._typed(found)):
            return False
        literals = (text for text in found if text[0] != "%" and text not in self.pattern.symbols)
        return all((c := self._constant(t, found)) and _with_type(c, found[t].type) == found[t] for t in literals)

    def _guards(self, found: Bindings, root: Instruction) -> Iterator[tuple[bool, str, Value]]:
        for shape in self.pattern.source:
            value = found[shape.name]
            assert isinstance(value, Instruction)
            yield from ((flag in value.flags, f"{value.ref} has {flag}", value) for flag in sorted(shape.flags))
            if shape.name in self._used_once:
                yield value.use_count == 1, f"{value.ref} has one use", value
        for guard in self._conditions:
            yield self._run(guard, found, is_guard=True) is True, f"`{guard}` holds", root

    def _run(self, text: str, found: Bindings, is_guard: bool) -> object:
        program = _compiled(text, self._type(found).width, tuple(self.pattern.symbols), is_guard)
        return evaluate(program, program.module["f"], self._values(found)).value

    def _values(self, found: Bindings) -> tuple[int, ...]:
        constants = (found[symbol] for symbol in self.pattern.symbols)
        return tuple(constant.signed for constant in constants if isinstance(constant, ConstantInt))

    def _constant(self, text: str, found: Bindings) -> Value | None:
        """None if computing it is undefined, as a division by zero is."""
        value, type = self._run(text, found, is_guard=False), self._type(found)
        return ConstantInt(type, value) if isinstance(value, int) else Poison(type) if value is POISON else None

    def _build(self, found: Bindings, constants: Bindings) -> Value:
        """The replacement. Its new instructions are in no block yet."""
        values, wide = dict(found), self._type(found)
        built: list[Instruction] = []
        # The proof knew only the flags that the rule names. Where the result reuses a matched
        # instruction, any further flag could bring in poison that the proof never saw.
        reused = {operand for shape in self.pattern.target for operand in shape.operands}
        for shape in reversed(self.pattern.source):
            if shape.name in reused and isinstance(matched := found[shape.name], Instruction):
                reused.update(shape.operands)
                matched.set_flags(matched.flags & shape.flags)  # it may match several lines
        for shape in self.pattern.target:
            types = (wide.with_scalar(I1) if self.pattern.is_bit(shape, n) else wide for n in range(3))
            operands = [
                values[text] if text[0] == "%" else _with_type(constants[text], type)
                for text, type in zip(shape.operands, types, strict=False)
            ]
            if not shape.opcode:
                values[shape.name] = operands[0]
                continue
            type = wide.with_scalar(I1) if shape.name in self.pattern.bits else wide
            name = "" if shape is self.pattern.target[-1] else shape.name[1:]  # the last takes the root's name
            new = Instruction(shape.opcode, type, operands, name=name, flags=shape.flags, predicate=shape.predicate)
            values[shape.name] = new
            built.append(new)
        result = values[self.pattern.root.name]
        for new in reversed(built):
            if new is not result and not new.use_count:  # it would never be inserted, yet count as a user
                new.erase()
        return result


def _with_type(constant: Value, type: Type) -> Value:
    """Constants are computed at the rule's width, so `true` and `false` must be cut to i1 where one is needed."""
    return ConstantInt(type, constant.value) if isinstance(constant, ConstantInt) else Poison(type)


@cache
def _compiled(text: str, width: int, symbols: tuple[str, ...], is_guard: bool) -> Program:
    formulas = Formulas(width, symbols)
    result = formulas.guard(text) if is_guard else formulas.constant(text)
    return Program(formulas.as_function("i1" if is_guard else formulas.type, result).module)
