"""Asking scalar evolution for the formula of a value, or for the backedge-taken count of a loop."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from irlab.analysis.scev.casts import resize
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expressions import Expr, Provenance
from irlab.analysis.scev.flags import attempts, check_name
from irlab.analysis.values import function_of
from irlab.arguments import checks
from irlab.errors import IRLabError, UnknownName
from irlab.ir import Block, DominatorTree, Local, to_signed
from irlab.trace import Explanation, Recorder, Recording, Step

_FLAGS = ("nuw", "nsw", "nw")
Iterations = int | Mapping[str, int] | None  # backedges taken: by every loop, or by each header's name


@checks("evaluate why")
@dataclass(repr=False, eq=False, kw_only=True)
class ScevAnswer(Recording):
    expression: Expr
    analysis: ScalarEvolution

    @property
    def flags(self) -> dict[str, Provenance]:
        """Each flag that the expression has now, with who proved it and for which query."""
        return dict(self.expression.flags)

    def range(self, signed: bool = False) -> tuple[int, int]:
        """The least and the greatest value."""
        with _asking(self.analysis, f"for the range of {self.expression}"):
            return self.analysis.bounds(self.expression).of(signed)

    def evaluate(self, iterations: Iterations = None, /, **values: int) -> int:
        """The signed value in an iteration, from 0 (of each loop, by its header's name), given the unknowns."""
        return to_signed(_evaluate(self.expression, iterations, values), self.expression.width)

    def extend(self, signed: bool = False) -> "ScevAnswer":
        """Ask the same analysis for the expression in twice the width, which may leave a flag on this one."""
        expr, se = self.expression, self.analysis
        if expr.type.is_pointer:
            raise IRLabError(f"{expr} is a pointer; only an integer can be extended")
        question = f"to {'sign' if signed else 'zero'}-extend {expr}"
        wide = ScevAnswer(f"Asked {question}", self.module, expression=expr, analysis=se)
        with _asking(se, question, wide):
            wide.expression = resize(se, expr, 2 * expr.width, signed)
            se.trace.note(f"the answer is {wide.expression}")
        return wide

    def why(self, flag: str) -> Explanation:
        """Why the expression has "nuw", "nsw" or "nw", or why it does not. A proof found here leaves no flag."""
        if flag not in _FLAGS:
            raise UnknownName("flag", str(flag), _FLAGS)
        expr, se = self.expression, self.analysis
        if flag in expr.flags:
            return Explanation(f"{expr} has {flag}: {expr.flags[flag]}.", [])
        if flag == "nw" or not expr.is_affine:
            return Explanation(f"{expr} lacks {flag}: {_why_untried(expr, flag)}.", [])
        with _asking(se, f"why {expr} lacks {flag}"):
            tried = list(attempts(se, expr, flag == "nsw", try_hard=True))
        check = partial(Step, "check", function=se.tree.function.name, parent=None, depth=0)
        steps = [check(f"{by} shows {flag}", answer=ok, detail=why, name=check_name(by)) for by, ok, why in tried]
        if any(step.answer for step in steps):
            return Explanation(f"{expr} lacks {flag} only because no query has needed it yet.", steps)
        return Explanation(f"{expr} lacks {flag}: no IR flag gives it, and each proof fails.", steps)

    def __repr__(self) -> str:
        return f"{self.title}: {self.expression}"


def _why_untried(expr: Expr, flag: str) -> str:
    if expr.loop:
        if not expr.is_affine:
            return "irlab proves flags only of an addrec whose step is fixed"
        return "it has neither nuw nor nsw, and no backedge-taken count shows that it cannot wrap past its start"
    if flag == "nw":
        return "only an addrec can have it"
    if expr.kind in ("add", "mul"):
        return "so far neither an IR flag nor a range has shown it"
    return "only a sum, a product or an addrec can have it"


def scev(value: Local) -> ScevAnswer:
    """The formula of an integer or pointer, from an analysis that has been asked nothing else."""
    function = function_of(value)
    se = ScalarEvolution(DominatorTree(function), Recorder())
    if not se.can_describe(value.type):
        raise IRLabError(f"{value.ref} is {value.type}; scalar evolution describes single integers and pointers")
    answer = ScevAnswer(f"SCEV of {value.ref}", function.module, expression=se.exprs.unknown(value), analysis=se)
    with _asking(se, f"for the expression of {value.ref}", answer, value):
        answer.expression = se.of(value)
        se.trace.note(f"the answer is {answer.expression}", value)
    return answer


@checks("evaluate")
@dataclass(repr=False, eq=False, kw_only=True)
class TripCountAnswer(Recording):
    exact: Expr | None = None
    most: int | None = None

    def evaluate(self, iterations: Iterations = None, /, **values: int) -> int | None:
        """The exact count, given the unknowns and the backedges that other loops have taken."""
        return _evaluate(self.exact, iterations, values) if self.exact else None

    @property
    def _count(self) -> str:
        # A constant expression prints as signed, but a count is unsigned.
        formula = self.exact.number if self.exact and self.exact.kind == "constant" else self.exact or "no formula"
        return f"{formula}; " + ("no limit is known" if self.most is None else f"at most {self.most}")

    def __repr__(self) -> str:
        return f"{self.title}: {self._count}"


def trip_count(block: Block) -> TripCountAnswer:
    """The backedge-taken count of the innermost loop around a block."""
    se = ScalarEvolution(DominatorTree(function_of(block)), Recorder())
    if not (loop := se.loops.of(block)):
        raise IRLabError(f"{block.ref} is not a block of a loop")
    answer = TripCountAnswer(f"Backedge-taken count of {loop}", se.tree.function.module)
    with _asking(se, f"for the backedge-taken count of {loop}", answer, loop.header):
        answer.exact, answer.most = se.trip_count(loop)
        se.trace.note("the answer", loop.header, answer._count)
    return answer


@contextmanager
def _asking(se: ScalarEvolution, query: str, into: Recording | None = None, at: Local | None = None) -> Iterator[None]:
    """Each query has a recorder of its own, so that a later one adds no steps to an earlier answer."""
    se.trace = Recorder(into)
    se.trace.focus(se.tree.function)
    se.values.show_recurrences()
    with se.asked(query, at):
        yield


def _evaluate(expression: Expr, iterations: Iterations, values: Mapping[str, int]) -> int:
    unknowns = {part.value: part.value.ref.lstrip("%@") for part in expression.parts() if part.value}
    loops = {part.loop: part.loop.header.ref[1:] for part in expression.parts() if part.loop}
    counts = iterations if isinstance(iterations, Mapping) else dict.fromkeys(loops.values(), iterations)
    for name in loops.values():
        if not isinstance(count := counts.get(name), int) or count < 0:
            raise IRLabError(f"{expression} needs the backedges that loop '{name}' has taken: 0 or more")
    needed = [*unknowns.values(), *(part.kind for part in expression.parts() if part.kind == "vscale")]
    for name in needed:
        if not isinstance(values.get(name), int):
            raise IRLabError(f"{expression} needs an integer for '{name}'")
    numbers = {value: values[name] for value, name in unknowns.items()}
    taken = {loop: counts[name] or 0 for loop, name in loops.items()}
    return expression.evaluate(numbers, taken, values.get("vscale", 1))
