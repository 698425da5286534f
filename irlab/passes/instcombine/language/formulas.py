"""A pattern's lines, constant expressions and guards, such as `C2 - C1` and `is_power_of_two(C)`, written out as IR.

The same IR is proved for all constants, and is run for the constants at hand when the rule fires.
"""

import ast
import re
from collections.abc import Iterable, Sequence

from irlab.analysis.ranges import limits
from irlab.errors import IRLabError, UnknownName
from irlab.ir import predicates, spell_flags, to_signed
from irlab.passes.instcombine.language import syntax
from irlab.passes.instcombine.language.syntax import Pattern, Shape, Widths, spell, tree

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.LShift: "shl"}
_OPERATORS |= {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
_CALLS = {"shl": 2, "lshr": 2, "ashr": 2, "udiv": 2, "sdiv": 2, "urem": 2, "srem": 2, "log2": 1}
_CALLS |= {name: 1 if name in syntax.WITH_SWITCH else n for name, n in syntax.INTRINSICS.items() if "." not in name}
_FITS = {(test, op) for test in ("fits_signed", "fits_unsigned") for op in (ast.Add, ast.Sub, ast.Mult)}


class Formulas:
    """Collects the instructions of one function. Most methods give the operand that holds their result."""

    def __init__(self, pattern: Pattern, widths: Widths) -> None:
        self.pattern, self.widths = pattern, widths
        self.lines: list[str] = []
        self.operands = {symbol: f"%{symbol}" for symbol in pattern.symbols}  # what formulas may read, and where
        self._reached = "true"  # false in an operand of `and` or `or` that short-circuiting skips

    def width(self, key: str | Shape) -> int:
        return self.widths[self.pattern.types[key]]

    def function(self, name: str, arguments: Iterable[str], width: int, result: str) -> str:
        body = "".join(f"  {line}\n" for line in [*self.lines, f"ret i{width} {result}"])
        return f"define i{width} @{name}({', '.join(arguments)}) {{\n{body}}}\n"

    def constants(self) -> list[str]:
        """The arguments for all that formulas may read, but for constants that were given a value."""
        return [f"i{self.width(name)} noundef {ref}" for name, ref in self.operands.items() if ref[0] == "%"]

    def add(self, shape: Shape, name: str) -> str:
        widths = [self.width(shape.type_key(n)) for n in range(len(shape.operands))]
        values = [o if o[0] == "%" else self.number(tree(o), w) for o, w in zip(shape.operands, widths, strict=True)]
        head = f"{shape.opcode}{spell_flags(shape.opcode, shape.flags)} {shape.predicate}".strip()
        return self._apply(head, self.width(shape.name), values, widths, name) if shape.opcode else values[0]

    def assume(self, guards: Iterable[str]) -> None:
        for guard in guards:
            self.lines.append(f"call void @llvm.assume(i1 {self.truth(tree(guard))})")

    def _emit(self, text: str, name: str = "") -> str:
        self.lines.append(f"{(name := name or f'%.{len(self.lines)}')} = {text}")
        return name

    def _apply(self, head: str, width: int, values: list[str], widths: Sequence[int] = (), name: str = "") -> str:
        """One instruction. Its operands are as wide as its result, unless `widths` says otherwise."""
        typed = [f"i{w} {value}" for w, value in zip([*widths, width, width, width], values, strict=False)]
        if head in syntax.INTRINSICS:
            return self._emit(f"call i{width} @llvm.{head}.i{width}({', '.join(typed)})", name)
        listed = ", ".join(typed if head == "select" else [typed[0], *values[1:]])
        return self._emit(f"{head} {listed} to i{width}" if head.startswith(syntax.CASTS) else f"{head} {listed}", name)

    def _select(self, condition: str, a: str, b: str, width: int = 1) -> str:
        return self._apply("select", width, [condition, a, b], [1])

    def _numbers(self, *nodes: ast.expr) -> tuple[int, list[str]]:
        """Operands and their width: that of the first name outside a cast, or else the rule's widest."""
        text = re.sub(r"(ext|trunc|width)\(([^()]|\([^()]*\))*\)", "", " ".join(map(spell, nodes)))
        names = (name for name in re.findall(r"%[\w.]+|\bC\d*", text) if name in self.pattern.types)
        width = next(map(self.width, names), max(self.widths))
        return width, [self.number(node, width) for node in nodes]

    def number(self, node: ast.expr, width: int) -> str:
        least, most = limits(width, signed=True)
        named = {"WIDTH": width, "SMIN": least, "SMAX": most, "UMAX": -1, "true": 1, "false": 0}
        match node:
            case ast.Constant(int()) | ast.UnaryOp(ast.USub(), ast.Constant(int())):
                return str(to_signed(ast.literal_eval(node), width))
            case ast.Name(id=name) | ast.Constant(value=str(name)):
                if name in (*named, "poison"):
                    return str(to_signed(named[name], width)) if name in named else name
                if name not in self.operands:
                    raise UnknownName("constant of this rule", name, [*self.operands, *named])
                if self.width(name) != width:
                    raise IRLabError(f"{name} has another type than its place needs; use zext(), sext() or trunc()")
                return self.operands[name]
            case ast.UnaryOp(op=ast.USub() | ast.Invert() as op, operand=operand):
                return self._apply("sub", width, ["0" if type(op) is ast.USub else "-1", self.number(operand, width)])
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], width, [self.number(side, width) for side in (left, right)])
            case ast.Call(func=ast.Name(id="width"), args=[operand]) if spell(operand) in self.pattern.types:
                return str(to_signed(self.width(spell(operand)), width))
            case ast.Call(func=ast.Name(id=name), args=[operand]) if name in syntax.CASTS:
                old, (value,) = self._numbers(operand)
                opcode = "trunc" if old > width else "sext" if name == "sext" else "zext"
                return value if old == width else self._apply(opcode, width, [value], [old])
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if _CALLS.get(name) == len(args):
                values = [self.number(argument, width) for argument in args]
                if name == "log2":
                    zeros = self._apply("ctlz", width, [values[0], "true"], [width, 1])
                    return self._apply("sub", width, [str(width - 1), zeros])
                if name in syntax.BINARY and self._reached != "true":  # a skipped division becomes 0 / 1
                    values = [self._select(self._reached, value, str(n), width) for n, value in enumerate(values)]
                switch = ["false"] if name in syntax.WITH_SWITCH else []
                return self._apply(name, width, values + switch, [width] * len(values) + [1])
        known = f"+ - * & | ^ ~ << and the functions {', '.join([*_CALLS, *syntax.CASTS])} and width(name)"
        raise IRLabError(f"`{spell(node)}` is not a constant expression; those are made with {known}")

    def _short_circuit(self, is_and: bool, first: ast.expr, rest: list[ast.expr]) -> str:
        """As in C: once the answer is known, what follows can be neither poison nor undefined."""
        result, outer = self.truth(first), self._reached
        for part in rest:
            goes_on = result if is_and else self._emit(f"xor i1 {result}, true")
            self._reached = goes_on if outer == "true" else self._select(outer, goes_on, "false")
            result = self._select(goes_on, self.truth(part), "false" if is_and else "true")
        self._reached = outer
        return result

    def truth(self, node: ast.expr) -> str:
        match node:
            case ast.Name(id="true" | "false" as answer):
                return answer
            case ast.BoolOp(op=op, values=[first, *rest]):
                return self._short_circuit(isinstance(op, ast.And), first, rest)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self._emit(f"xor i1 {self.truth(operand)}, true")
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as op], comparators=[right]):
                return self._apply("icmp eq" if isinstance(op, ast.Eq) else "icmp ne", *self._numbers(left, right))
            case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_]):
                raise IRLabError(f"`{spell(node)}` does not say signed or unsigned; write slt(a, b) or ult(a, b)")
            case ast.Call(func=ast.Name(id=name), args=[left, right]) if name in predicates.INTEGER:
                return self._apply(f"icmp {name}", *self._numbers(left, right))
            case ast.Call(func=ast.Name(id="is_power_of_two"), args=[operand]):
                return self.truth(tree(f"ctpop({spell(operand)}) == 1"))
            case ast.Call(ast.Name(name), [ast.BinOp(left, op, right)]) if (name, type(op)) in _FITS:
                width, (a, b) = self._numbers(left, right)
                intrinsic, pair = f"{name[5]}{_OPERATORS[type(op)]}.with.overflow.i{width}", f"{{ i{width}, i1 }}"
                call = self._emit(f"call {pair} @llvm.{intrinsic}(i{width} {a}, i{width} {b})")
                return self._emit(f"xor i1 {self._emit(f'extractvalue {pair} {call}, 1')}, true")
        known = "==, !=, and, or, not, ult and the other predicates, is_power_of_two, fits_signed and fits_unsigned"
        raise IRLabError(f"`{spell(node)}` is not a guard; use {known}. one_use(%t) is a guard of its own")
