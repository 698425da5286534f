"""Constant expressions and guards, such as `C2 - C1` and `is_power_of_two(C)`, written out as IR.

The same IR is proved for all constants, and is run for the constants at hand when the rule fires.
"""

import ast
import re
from collections.abc import Collection, Iterable

from irlab.analysis.ranges import limits
from irlab.errors import IRLabError, UnknownName
from irlab.ir import Function, predicates, wrap_signed
from irlab.ir.parser import parse

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "shl",
}
_BINARY = ("lshr", "ashr", "udiv", "sdiv", "urem", "srem")
_TESTS = (*predicates.INTEGER[2:], "is_power_of_two", "fits_signed", "fits_unsigned")


class Formulas:
    """Collects the instructions. Each method gives the operand that holds its result."""

    def __init__(self, width: int, symbols: Collection[str]) -> None:
        self.width, self.type, self.symbols = width, f"i{width}", symbols
        self.lines: list[str] = []
        self._reached = "true"  # false in an operand of `and` or `or` that short-circuiting skips

    def _emit(self, text: str) -> str:
        self.lines.append(f"%.{len(self.lines)} = {text}")
        return f"%.{len(self.lines) - 1}"

    def _binary(self, opcode: str, a: str, b: str) -> str:
        return self._emit(f"{opcode} {self.type} {a}, {b}")

    def _select(self, condition: str, a: str, b: str, type: str = "i1") -> str:
        return self._emit(f"select i1 {condition}, {type} {a}, {type} {b}")

    def _literal(self, number: int) -> str:
        return str(wrap_signed(number, self.width))

    def constant(self, text: str) -> str:
        return self._number(_tree(text))

    def guard(self, text: str) -> str:
        return self._truth(_tree(text))

    def assume(self, guards: Iterable[str]) -> None:
        for guard in guards:
            self.lines.append(f"call void @llvm.assume(i1 {self.guard(guard)})")

    def as_function(self, type: str, result: str) -> Function:
        """The instructions so far, as a function of the constants."""
        arguments = ", ".join(f"{self.type} noundef %{symbol}" for symbol in self.symbols)
        return parse("\n".join([f"define {type} @f({arguments}) {{", *self.lines, f"ret {type} {result}", "}"]))["f"]

    def _number(self, node: ast.expr) -> str:
        least, most = limits(self.width, signed=True)
        named = {"WIDTH": self.width, "SMIN": least, "SMAX": most, "UMAX": -1, "true": 1, "false": 0}
        match node:
            case ast.Constant(value=int(number)):
                return self._literal(number)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))):
                return self._literal(-number)
            case ast.Name(id=name) if name in self.symbols or name in named:
                return f"%{name}" if name in self.symbols else self._literal(named[name])
            case ast.Name(id=name):
                raise UnknownName("constant of this rule", name, [*self.symbols, *named])
            case ast.UnaryOp(op=ast.USub() | ast.Invert() as op, operand=operand):
                return self._binary("sub", "0" if isinstance(op, ast.USub) else "-1", self._number(operand))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return self._binary(_OPERATORS[type(op)], self._number(left), self._number(right))
            case ast.Call(func=ast.Name(id=name), args=[left, right], keywords=[]) if name in _BINARY:
                a, b = self._number(left), self._number(right)
                if self._reached != "true":  # a skipped division must not be undefined, so it becomes 0 / 1
                    a = self._select(self._reached, a, "0", self.type)
                    b = self._select(self._reached, b, self._literal(1), self.type)
                return self._binary(name, a, b)
            case ast.Call(func=ast.Name(id="log2"), args=[operand]):
                zeros = self._emit(
                    f"call {self.type} @llvm.ctlz.{self.type}({self.type} {self._number(operand)}, i1 true)"
                )
                return self._binary("sub", self._literal(self.width - 1), zeros)
        known = f"+ - * & | ^ ~ <<, log2(a), and {', '.join(_BINARY)} as in lshr(a, b)"
        raise IRLabError(f"`{ast.unparse(node)}` is not a constant expression; those are made with {known}")

    def _short_circuit(self, is_and: bool, first: ast.expr, rest: list[ast.expr]) -> str:
        """As in C: once the answer is known, what follows can be neither poison nor undefined."""
        result, outer = self._truth(first), self._reached
        for part in rest:
            goes_on = result if is_and else self._emit(f"xor i1 {result}, true")
            self._reached = goes_on if outer == "true" else self._select(outer, goes_on, "false")
            result = self._select(goes_on, self._truth(part), "false" if is_and else "true")
        self._reached = outer
        return result

    def _truth(self, node: ast.expr) -> str:
        match node:
            case ast.BoolOp(op=op, values=[first, *rest]):
                return self._short_circuit(isinstance(op, ast.And), first, rest)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self._emit(f"xor i1 {self._truth(operand)}, true")
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as op], comparators=[right]):
                return self._binary(
                    "icmp eq" if isinstance(op, ast.Eq) else "icmp ne", self._number(left), self._number(right)
                )
            case ast.Compare():
                raise IRLabError(f"`{ast.unparse(node)}` does not say signed or unsigned; write slt(a, b) or ult(a, b)")
            case ast.Call(func=ast.Name(id=name), args=[left, right]) if name in predicates.INTEGER:
                return self._binary(f"icmp {name}", self._number(left), self._number(right))
            case ast.Call(func=ast.Name(id="is_power_of_two"), args=[operand]):
                ones = self._emit(f"call {self.type} @llvm.ctpop.{self.type}({self.type} {self._number(operand)})")
                return self._binary("icmp eq", ones, self._literal(1))
            case ast.Call(
                func=ast.Name(id="fits_signed" | "fits_unsigned" as name),
                args=[ast.BinOp(left=left, op=ast.Add() | ast.Sub() | ast.Mult() as op, right=right)],
            ):
                sign = "s" if name == "fits_signed" else "u"
                intrinsic, pair = f"{sign}{_OPERATORS[type(op)]}.with.overflow.{self.type}", f"{{ {self.type}, i1 }}"
                a, b = self._number(left), self._number(right)
                call = self._emit(f"call {pair} @llvm.{intrinsic}({self.type} {a}, {self.type} {b})")
                return self._emit(f"xor i1 {self._emit(f'extractvalue {pair} {call}, 1')}, true")
        known = f"==, !=, and, or, not, {', '.join(_TESTS)}"
        raise IRLabError(f"`{ast.unparse(node)}` is not a guard; those are made with {known}")


def _tree(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except SyntaxError:
        remedy = "guards and constant expressions speak of constants such as C1"
        if re.search(r"&&|\|\||!(?!=)", text):
            remedy = "write `and`, `or` and `not`, as in Python"
        elif "one_use" in text:
            remedy = 'give one_use as a guard of its own, as in when=["one_use(%t)", "C != 0"]'
        raise IRLabError(f"cannot read `{text}`; {remedy}") from None
