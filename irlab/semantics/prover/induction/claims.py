"""The language of invariants, such as `%i <= %n and %wide' == sext(%i, 64)`. docs/semantics.md describes it."""

import ast
import re

from irlab.errors import IRLabError
from irlab.ir import predicates
from irlab.semantics.opcodes.integers import binary
from irlab.semantics.opcodes.world import Lane, Pointer, World
from irlab.semantics.prover.executor import Arrival
from irlab.semantics.terms import Term, all_of, any_of, as_bit, concat, const, truth

NAME = re.compile(r"""%(?:[-\w$.]*[\w$.]|"[^"]*")'?""")
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
_COMPARISONS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge"}


def choose2(x: Term) -> Term:
    """x * (x - 1) / 2, with a bit to spare for the division."""
    return (x.resize(x.width + 1) * (x - 1).resize(x.width + 1)).bits(1, x.width)


def _is_of_target(node: ast.expr) -> bool:
    return any(isinstance(part, ast.Constant) and str(part.value).endswith("'") for part in ast.walk(node))


class Moment:
    """Both functions at a cut. `%i` names the source's value, and `%i'` the target's."""

    def __init__(self, world: World, source: Arrival, target: Arrival) -> None:
        self._world, sides = world, ((source.values, ""), (target.values, "'"))
        self.values = {value.ref + mark: (value, lanes) for values, mark in sides for value, lanes in values.items()}

    def holds(self, claim: str) -> Term:
        try:
            return self._truth(ast.parse(NAME.sub(lambda name: repr(name[0]), claim), mode="eval").body)
        except (SyntaxError, ValueError, KeyError) as error:
            why = error if isinstance(error, ValueError) else 'write one such as "%i >= 0 and ule(%i, %n)"'
            raise IRLabError(f"cannot use `{claim}` as an invariant: {why}") from None

    def _truth(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(bool(value)):
                return truth(value)
            case ast.BoolOp(op, parts):
                return (all_of if isinstance(op, ast.And) else any_of)(map(self._truth, parts))
            case ast.Call(ast.Name("defined" | "poison" as test), [part]):
                return self._value(part).poison if test == "poison" else ~self._value(part).poison
            case ast.Compare(left, [ast.Is()], [right]):
                return all_of(map(Term.eq, *self._operands(left, right)))
            case ast.Compare(left, [op], [right]):
                return self._truth(ast.Call(ast.Name(_COMPARISONS[type(op)]), [left, right], []))
            case ast.Call(ast.Name(predicate), [left, right]) if predicate in predicates.INTEGER:
                a, b = self._operands(left, right)  # as in refinement, poison in the source excuses anything
                excused = any_of(lane.poison for lane, side in ((a, left), (b, right)) if not _is_of_target(side))
                for number in (int(text) for text in map(ast.unparse, (left, right)) if text.lstrip("-").isdecimal()):
                    is_signed = number < 0 or predicates.is_signed(predicate)
                    if max(number, ~number).bit_length() + is_signed > a.bits.width:
                        raise ValueError(f"{number} does not fit {'a signed' if is_signed else 'an'} i{a.bits.width}")
                return excused | (~a.poison & ~b.poison & a.bits.compare(predicate, b.bits))
        raise ValueError("it must be comparisons of two values each, joined by `and` or `or`")

    def _operands(self, left: ast.expr, right: ast.expr, width: int = 64) -> tuple[Lane, Lane]:
        """A number takes the width of the other operand."""
        b = self._value(right, self._value(left, width).bits.width)
        if (a := self._value(left, b.bits.width)).bits.width != b.bits.width:
            raise ValueError("it mixes values of two widths; use sext, zext or trunc")
        return a, b

    def _value(self, node: ast.expr, width: int = 64) -> Lane:
        match node:
            case ast.Constant(int()) | ast.UnaryOp(ast.USub(), ast.Constant(int())):
                return Lane(const(ast.literal_eval(node), width))
            case ast.Constant(str(name)):  # several lanes count as one number, with their poison among its bits
                lanes = self.values[name][1]
                parts = (part for bits, poison in lanes for part in (bits, as_bit(poison)))
                return lanes[0] if len(lanes) == 1 else Lane(concat([const(0, 1), *parts]))
            case ast.Call(ast.Name("bits"), [part]):
                return Lane(self._value(part, width).bits)
            case ast.Call(ast.Name("sext" | "zext" | "trunc" as op), [part, ast.Constant(int(to))]) if 0 < to <= 1024:
                return (a := self._value(part, to))._replace(bits=a.bits.resize(to, signed=op == "sext"))
            case ast.Call(ast.Name("address"), [ast.Constant(str(p)) as part]) if self.values[p][0].type.is_pointer:
                return (a := self._value(part))._replace(bits=self._world.address(Pointer.of(a.bits)))
            case ast.Call(ast.Name("choose2"), [part]):
                return (a := self._value(part, width))._replace(bits=choose2(a.bits))
            case ast.BinOp(left, op, right):
                return binary(_OPERATORS[op.__class__], frozenset(), *self._operands(left, right, width), self._world)
        raise ValueError("it has an operation that irlab cannot read; try `+ - * & | ^`, or `zext(%i, 64)`")
