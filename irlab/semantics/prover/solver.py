"""The Z3 back end: terms as SMT-LIB, a search for the smallest values that make a formula true, and its limits."""

import sys
import time
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

from irlab.errors import Unsupported
from irlab.semantics import terms
from irlab.semantics.python_ops import QUIET_NAN, operation
from irlab.semantics.terms import Term, subterms

MAX_TERMS = 500_000
MAX_SOLVER_MEGABYTES = 1000
MAX_PRODUCT_BITS = 512  # the circuit grows with the square, and Z3 takes the memory before it checks its limit
z3: Any = ModuleType("z3")  # a stand-in until Z3 is used: importing it is slow, and in a browser is a download
z3.__getattr__ = lambda name: getattr(import_module("z3"), name)

PRODUCTS = ("mul", "udiv", "sdiv", "urem", "srem")
_PLAIN = {op: f"bv{op}" for op in (*PRODUCTS, "add", "sub", "shl", "lshr", "ashr", "and", "or", "xor", "ult", "slt")}
_PLAIN |= {"concat": "concat", "ite": "ite", "eq": "=", "both": "and", "either": "or", "not": "not"}
_ROUNDED = {"fadd": "fp.add RNE", "fsub": "fp.sub RNE", "fmul": "fp.mul RNE", "fdiv": "fp.div RNE"}
_ROUNDED |= {"fsqrt": "fp.sqrt RNE", "ftrunc": "fp.roundToIntegral RTZ"}
_TO_FLOAT = {32: "(_ to_fp 8 24)", 64: "(_ to_fp 11 53)"}

# In Z3's own units of work, which unlike seconds give the same answer on every machine.
_EFFORT_PER_SHRINK, _SHRINKS_GIVEN_UP = 1_000_000, 3


class Undecided(Exception):
    """The proof ran out of time, of memory, or of the effort that it was allowed."""

    def __init__(self, reason: str = "the solver ran out of time; a longer `timeout` or narrower types may help"):
        self.reason = reason


@contextmanager
def within_budget(deadline: float) -> Iterator[None]:
    """Raise `Undecided` if the formula being built grows too large, or takes too long.

    This counts terms, not instructions, because one instruction on a wide vector can be too much.
    """
    most = terms.count() + MAX_TERMS

    def check() -> None:
        if terms.count() > most:
            raise Undecided(f"the formula has over {MAX_TERMS:,} terms; fewer lanes or loop iterations may help")
        if time.monotonic() > deadline:
            raise Undecided

    try:
        terms.on_new_term = check
        yield
    finally:
        terms.on_new_term = None


@contextmanager
def interrupts_kept() -> Iterator[None]:
    """Python drops an exception in `__del__`, which each object of Z3 has. Raise a dropped Ctrl-C afterwards."""
    usual, dropped = sys.unraisablehook, []

    def hook(report: Any) -> None:
        if report.exc_type is KeyboardInterrupt:
            dropped.append(report.exc_type)
        else:
            usual(report)

    try:
        sys.unraisablehook = hook
        yield
    except KeyboardInterrupt as interrupt:
        # A notebook keeps the traceback. Z3's objects must not live on in it, to be freed during some later call.
        traceback.clear_frames(interrupt.__traceback__)
        raise
    finally:
        sys.unraisablehook = usual
        if dropped:
            raise KeyboardInterrupt


def is_float(term: Term) -> bool:
    return term.op[0] == "f" or term.op == "sitofp"


def _sort(width: int) -> str:
    return f"(_ BitVec {width})" if width else "Bool"


def _expression(term: Term, operands: list[str]) -> str:
    op, width, source_width = term.op, term.width, term.args[0].width
    if op in PRODUCTS and width > MAX_PRODUCT_BITS:
        raise Undecided(f"it needs a {op} of {width} bits, and the limit is {MAX_PRODUCT_BITS}; use narrower types")
    if op in _PLAIN:
        return f"({_PLAIN[op]} {' '.join(operands)})"
    if op == "apply":
        return f"(|{term.datum}| {' '.join(operands)})"
    if op == "extract":
        return f"((_ extract {int(term.datum) + width - 1} {term.datum}) {operands[0]})"
    if op in ("zext", "sext"):
        return f"((_ {'zero' if op == 'zext' else 'sign'}_extend {width - source_width}) {operands[0]})"
    floats = operands[0] if op == "sitofp" else " ".join(f"({_TO_FLOAT[source_width]} {x})" for x in operands)
    if op in ("flt", "feq"):
        return f"(fp.{op[1:]} {floats})"
    if op == "fptosi":
        return f"((_ fp.to_sbv {width}) RTZ {floats})"
    if op not in (*_ROUNDED, "sitofp", "fconvert"):
        raise Unsupported(f"the instruction {op}")
    result = f"({_ROUNDED.get(op) or _TO_FLOAT[width] + ' RNE'} {floats})"
    return f"(let ((r {result})) (ite (fp.isNaN r) #b{QUIET_NAN[width]:0{width}b} (fp.to_ieee_bv r)))"


def _opaque(term: Term, operands: list[str]) -> str:
    """The term with all arithmetic as unknown functions of integers. An i1 is a truth value."""
    if term.op in ("ite", "eq", "both", "either", "not"):
        return _expression(term, operands)
    if term.op in ("and", "or", "xor") and term.width == 1:
        return f"({term.op} {' '.join(operands)})"
    return f"(|{term.op} {term.datum} {[part.width for part in (term, *term.args)]}| {' '.join(operands)})"


def _unknown(term: Term) -> Any:
    return z3.BitVec(term.datum, term.width) if term.width else z3.Bool(term.datum)


def _evaluate(model: Any, expression: Any) -> int:
    value = model.eval(expression, model_completion=True)
    return int(z3.is_true(value)) if z3.is_bool(value) else int(value.as_binary_string(), 2)


def _next_probe(low: int, high: int) -> int:
    """The bound to try next, when nothing below `low` is a solution and `high` is one."""
    if not low:
        return 0
    if high.bit_count() == 1:  # a power of two is often the least already
        return high - 1
    # Bisect the number of bits first, and then the values that have that many.
    power = 1 << ((low.bit_length() + high.bit_length()) // 2)
    return power - 1 if low < power <= high else (low + high - 1) // 2


class Solution(dict[Term, int]):
    """The value of any term, given those of the unknowns. An unknown that has none counts as zero."""

    model: Any = None  # Z3's, for the unknown functions

    def __missing__(self, root: Term) -> int:
        for term in subterms([root], self):
            if term.op == "apply":
                arguments = [z3.BitVecVal(self[arg], arg.width) for arg in term.args]
                function = z3.Function(term.datum, *(part.sort() for part in (*arguments, _unknown(term))))
                self[term] = 0 if self.model is None else _evaluate(self.model, function(*arguments))
            elif term.args:
                compute = operation(term.op, term.width, term.args[0].width, term.datum)
                self[term] = int(compute(*(self[arg] for arg in term.args)))
            else:
                self[term] = term.value or 0
        return self[root]


class Search:
    """A search for values that make `formula` true, whatever the `for_all` variables are."""

    def __init__(self, formula: Term, deadline: float, for_all: Sequence[Term] = (), opaque: bool = False) -> None:
        """If `opaque`, the solver knows nothing of arithmetic. That is quick, but a success then means nothing."""
        self._deadline, terms = deadline, list(subterms([formula]))
        self.variables = dict.fromkeys(term for term in terms if not term.args and term.value is None)
        sort = (lambda width: "Int" if width > 1 else "Bool") if opaque else _sort
        names = {term: f"|{term.datum}|" for term in self.variables}
        declared, bindings = {name: f"() {sort(term.width)}" for term, name in names.items()}, []
        for term in terms:
            if term.value is not None:
                number = str(term.value) if opaque else f"#b{term.value:0{term.width}b}"
                names[term] = str(bool(term.value)).lower() if sort(term.width) == "Bool" else number
            elif term.args:
                text = (_opaque if opaque else _expression)(term, [names[arg] for arg in term.args])
                if text.startswith("(|"):
                    sorts = " ".join(sort(arg.width) for arg in term.args)
                    declared[f"|{text.split('|')[1]}|"] = f"({sorts}) {sort(term.width)}"
                names[term] = f"t{len(names)}"
                bindings.append(f"(let (({names[term]} {text}))")
        text = "".join(f"(declare-fun {name} {type})" for name, type in declared.items())
        text += f"(assert {''.join(bindings)}{names[formula]}{')' * len(bindings)})"
        assertion = z3.And(z3.parse_smt2_string(text))
        quantified, has_floats = [*map(_unknown, for_all)], any(map(is_float, terms))
        logic = "QF_UFBV" if len(declared) > len(self.variables) else "QF_BV"
        self._solver = z3.SimpleSolver() if opaque else z3.Solver() if quantified or has_floats else z3.SolverFor(logic)
        self._solver.add(z3.ForAll(quantified, assertion) if quantified else assertion)
        # Z3 counts for the whole process, other searches included.
        self._solver.set("max_memory", (z3.Z3_get_estimated_alloc_size() >> 20) + MAX_SOLVER_MEGABYTES)
        self._model: Any = None

    def succeeds(self, *conditions: Any, effort: int = 0) -> bool:
        """An `effort` of 0 is no limit."""
        remaining = self._deadline - time.monotonic()
        if remaining <= 0:
            raise Undecided
        self._solver.set("timeout", int(min(remaining, 1e6) * 1000) + 1)
        self._solver.set("rlimit", effort)
        # Z3 swallows a Ctrl-C, and in a short search may answer all the same. There, Python gets it afterwards.
        self._solver.set("ctrl_c", not effort)
        answer = self._solver.check(*conditions)
        if answer == z3.unknown:
            early = time.monotonic() < self._deadline - 0.05
            if early and not effort and self._solver.reason_unknown() in ("canceled", "interrupted from keyboard"):
                raise KeyboardInterrupt
            if early and not effort:
                raise Undecided(f"the solver gave up ({self._solver.reason_unknown()}); narrower types may help")
            raise Undecided
        if answer == z3.sat:
            self._model = self._solver.model()
        return bool(answer == z3.sat)

    def smallest(self, order: Iterable[Term], effort: int = _EFFORT_PER_SHRINK) -> Solution:
        """After a success: the solution that is least in the first variable, then the second, and so on.

        Z3's own choice varies with its version; this one does not. If shrinking is hard, it is just less small.
        """
        unknowns = {term: _unknown(term) for term in order if term in self.variables}
        given_up = 0
        for unknown in unknowns.values():
            try:
                self._shrink(unknown, effort)
            except Undecided:
                given_up += 1
                if given_up == _SHRINKS_GIVEN_UP:
                    break
            self._solver.add(unknown == self._model.eval(unknown, model_completion=True))
        solution = Solution({term: _evaluate(self._model, _unknown(term)) for term in self.variables})
        solution.model = self._model
        return solution

    def _shrink(self, unknown: Any, effort: int) -> None:
        if z3.is_bool(unknown):
            if _evaluate(self._model, unknown):
                self.succeeds(z3.Not(unknown), effort=effort)
            return
        # Rank values as 0, -1, 1, -2, 2 and so on, so that a small negative number counts as small.
        rank = (unknown << 1) ^ (unknown >> (unknown.size() - 1))
        low = 0
        while low < (high := _evaluate(self._model, rank)):
            probe = _next_probe(low, high)
            if not self.succeeds(z3.ULE(rank, probe), effort=effort):
                low = probe + 1
