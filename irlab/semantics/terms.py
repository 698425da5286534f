"""Terms: expressions over bit-vectors and truth values, the language that meanings are written in.

Operations on constants are worked out at once, and equal terms are one object.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial, reduce

from irlab.ir import predicates, reach
from irlab.semantics.python_ops import TEMPLATES, operation

TRUTH = 0  # the width of a truth value


class Term:
    """`&`, `|` and `~` work on bits and on truth values alike. A Python integer takes the other side's width."""

    __slots__ = ("__weakref__", "args", "datum", "has_undef", "op", "width")

    def __init__(self, op: str, width: int, args: tuple[Term, ...], datum: int | str) -> None:
        self.op, self.width, self.args, self.datum = op, width, args, datum
        self.has_undef: bool = op == "undef" or any(arg.has_undef for arg in args)

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value of its own; use ite")

    @property
    def value(self) -> int | None:
        """The unsigned value of a constant."""
        return self.datum if self.op == "const" and isinstance(self.datum, int) else None

    def like(self, other: Term | int) -> Term:
        return const(other, self.width) if isinstance(other, int) else other

    def apply(self, op: str, other: Term | int) -> Term:
        """A binary operation whose result is as wide as its operands, such as "udiv"."""
        return make(op, self.width, self, self.like(other))

    def __add__(self, other: Term | int) -> Term:
        # Keep sums as `x + constant`, so that two addresses with one base compare at sight.
        (x, a), (y, b) = _split(self), _split(self.like(other))
        total = self.like(a + b)
        rest = y if x is None else x
        if x is not None and y is not None:
            rest = x.apply("add", y)
        if rest is None:
            return total
        return rest.apply("add", total) if total.value else rest

    def __sub__(self, other: Term | int) -> Term:
        amount, (rest, constant) = self.like(other).value, _split(self)
        if rest is not None and not rest.has_undef and rest.op == "add" and rest.args[0] is other:
            return rest.args[1] + constant  # a stored pointer is loaded again: (base + offset) - base
        return self.apply("sub", other) if amount is None else self + -amount

    def __mul__(self, other: Term | int) -> Term:
        return self if self.like(other).value == 1 else self.apply("mul", other)

    def __and__(self, other: Term | int) -> Term:
        return self.apply("and", other) if self.width else _connect("both", self, self.like(other), TRUE)

    def __or__(self, other: Term | int) -> Term:
        return self.apply("or", other) if self.width else _connect("either", self, self.like(other), FALSE)

    def __xor__(self, other: Term | int) -> Term:
        return self.apply("xor", other)

    def __invert__(self) -> Term:
        if self.width:
            return self ^ -1
        return self.args[0] if self.op == "not" else make("not", TRUTH, self)

    def eq(self, other: Term | int) -> Term:
        right = self.like(other)
        (x, a), (y, b) = _split(self), _split(right)
        if x is y and not self.has_undef:  # undef need not equal itself
            return truth(a == b)
        if self.op == "ite" and y is None and {self.args[1].value, self.args[2].value} == {0, 1} and b < 2:
            # A condition that was made an i1 is tested again.
            return self.args[0] if self.args[1].value == b else ~self.args[0]
        return make("eq", TRUTH, self, right)

    def ne(self, other: Term | int) -> Term:
        return ~self.eq(other)

    def compare(self, predicate: str, other: Term | int) -> Term:
        """Any predicate of icmp."""
        if predicates.is_equality(predicate):
            return self.eq(other) if predicate == "eq" else self.ne(other)
        if not predicates.is_strict(predicate):
            return ~self.compare(predicates.inverse(predicate), other)
        low, high = (self, self.like(other)) if predicates.is_less(predicate) else (self.like(other), self)
        return make(predicate[0] + "lt", TRUTH, low, high)

    def bits(self, low: int, width: int) -> Term:
        """`width` bits, from bit `low` upwards."""
        term = self  # Look through whatever only moves bits, for as long as one operand has them all.
        while term.op in ("concat", "zext", "sext", "extract") and width < term.width:
            lower = term.args[-1]
            if term.op == "extract":
                term, low = lower, low + int(term.datum)
            elif low + width <= lower.width:
                term = lower
            elif low < lower.width or term.op == "sext":
                break
            elif term.op == "zext":
                return const(0, width)
            else:
                term, low = term.args[0], low - lower.width
        return term if width == term.width else make("extract", width, term, datum=low)

    def resize(self, width: int, signed: bool = False) -> Term:
        """Truncate, or extend with zeros or with the sign."""
        if width <= self.width:
            return self.bits(0, width)
        return make("sext" if signed else "zext", width, self)

    def is_set(self, bit: int) -> Term:
        return self.bits(bit, 1).eq(1)

    @property
    def is_negative(self) -> Term:
        return self.is_set(self.width - 1)


# Not a WeakValueDictionary: that runs Python code as each term dies, and a Ctrl-C that lands there is lost.
_interned: dict[tuple[object, ...], weakref.ref[Term]] = {}
on_new_term: Callable[[], None] | None = None  # the prover's chance to give up


def count() -> int:
    """How many terms exist."""
    return len(_interned)


def make(op: str, width: int, *args: Term, datum: int | str = 0) -> Term:
    if args and op in TEMPLATES and all(arg.op == "const" for arg in args):
        return const(int(operation(op, width, args[0].width, datum)(*(arg.datum for arg in args))), width)
    key = op, width, args, datum
    term = known() if (known := _interned.get(key)) else None
    if term is None:
        if on_new_term:
            on_new_term()
        term = Term(op, width, args, datum)
        _interned[key] = weakref.ref(term, partial(_interned.pop, key))
    return term


def const(value: int, width: int) -> Term:
    return make("const", width, datum=value & ((1 << width) - 1) if width else int(bool(value)))


def variable(name: str, width: int) -> Term:
    return make("variable", width, datum=name)


TRUE, FALSE = const(1, TRUTH), const(0, TRUTH)


def truth(value: object) -> Term:
    return TRUE if value else FALSE


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    """If, then, else."""
    if condition is TRUE or then is otherwise:
        return then
    return otherwise if condition is FALSE else make("ite", then.width, condition, then, otherwise)


def as_bit(condition: Term) -> Term:
    """A truth value as an i1."""
    return ite(condition, const(1, 1), const(0, 1))


def any_of(conditions: Iterable[Term]) -> Term:
    return reduce(Term.__or__, conditions, FALSE)


def all_of(conditions: Iterable[Term]) -> Term:
    return reduce(Term.__and__, conditions, TRUE)


def concat(parts: Sequence[Term]) -> Term:
    """The parts side by side, the first one lowest."""

    def pair(low: Term, high: Term) -> Term:
        source, start = (low.args[0], int(low.datum)) if low.op == "extract" else (low, 0)
        if high.op == "extract" and high.args[0] is source and high.datum == start + low.width:
            return source.bits(start, low.width + high.width)  # a stored value is loaded again
        return make("concat", low.width + high.width, high, low)

    return reduce(pair, parts)


def subterms(roots: Iterable[Term], known: Container[Term] = ()) -> Iterator[Term]:
    """Each term once, after its arguments, leaving out the `known` ones and all below them."""
    seen: set[Term] = set()
    stack = [(root, False) for root in roots][::-1]
    while stack:
        term, expanded = stack.pop()
        if expanded:
            yield term
        elif term not in seen and term not in known:
            seen.add(term)
            stack += [(term, True), *((arg, False) for arg in reversed(term.args))]


def arms(roots: Iterable[Term]) -> tuple[set[Term], set[Term]]:
    """The values that nests of ite choose among, and the conditions that choose."""
    nest = reach(roots, lambda term: term.args[1:] if term.op == "ite" else ())
    return {term for term in nest if term.op != "ite"}, {term.args[0] for term in nest if term.op == "ite"}


def _split(term: Term) -> tuple[Term | None, int]:
    """The term as `rest + constant`."""
    if term.value is not None:
        return None, term.value
    if term.op == "add" and term.args[1].value is not None:
        return term.args[0], term.args[1].value
    return term, 0


def _connect(op: str, left: Term, right: Term, neutral: Term) -> Term:
    """`both` or `either`. `neutral` is the constant that changes nothing; its opposite decides alone."""
    if left is neutral or left is right:
        return right
    if right is neutral or left.op == "const":
        return left
    if right.op == "const" or (right.op == "not" and right.args[0] is left):
        return ~neutral
    return make(op, TRUTH, left, right)
