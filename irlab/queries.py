"""Asking an analysis a question of your own. Each answer is also a stepper on how it was found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.known_bits.demanded import Encoding, one_bit_for_all_lanes, prefix_and_rest
from irlab.analysis.known_bits.query import KnownBitsAnalysis
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.analysis.scev.expressions import Expr, Provenance
from irlab.analysis.scev.flags import attempts
from irlab.errors import IRLabError, UnknownName
from irlab.history import no_scalable_bits
from irlab.ir.constants import to_signed
from irlab.ir.dominators import DominatorTree
from irlab.ir.function import Block, Function
from irlab.ir.instruction import Instruction
from irlab.ir.values import Local
from irlab.ir.verifier import require_valid
from irlab.trace.questions import Explanation
from irlab.trace.recorder import Recorder
from irlab.trace.steps import Recording, Step

ENCODINGS: dict[str, Encoding] = {
    "none": no_scalable_bits.encoding,
    "all-lanes": one_bit_for_all_lanes,
    "prefix": prefix_and_rest,
}


@dataclass(repr=False, eq=False, kw_only=True)
class KnownBitsAnswer(Recording):
    bits: KnownBits

    def __repr__(self) -> str:
        return f"{self.title}: {self.bits}"


def known_bits(
    value: Local, *, at: Instruction | None = None, lanes: Iterable[int] | None = None, encoding: str = "all-lanes"
) -> KnownBitsAnswer:
    """The known bits of an argument or instruction, at the instruction `at` and in the given lanes."""
    function = _home(value)
    if not (value.type.is_int or value.type.is_pointer):
        raise IRLabError(f"{value.ref} is {value.type}; only integers and pointers have known bits")
    if at is not None and not (isinstance(at, Instruction) and at.function is function):
        raise IRLabError(f"`at` must be an instruction of {function.ref}")
    if encoding not in ENCODINGS:
        raise UnknownName("encoding", encoding, ENCODINGS)
    demanded = ENCODINGS[encoding](value.type)
    if lanes is not None and demanded:
        wanted = list(lanes)
        if not wanted or not all(lane >= 0 and demanded.includes(lane) for lane in wanted):
            raise IRLabError(f"`lanes` must name lanes of {value.type}, not {wanted}")
        demanded = demanded.only(wanted)
    title = f"Known bits of {value.ref}" + (f", {demanded}" if lanes is not None and demanded else "")
    answer = KnownBitsAnswer(title + (f" at `{at}`" if at else ""), function.module, bits=KnownBits(1))
    trace = Recorder(answer)
    trace.focus(function)
    answer.bits = KnownBitsAnalysis(DominatorTree(function), trace, ENCODINGS[encoding]).of(value, at, demanded)
    return answer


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
        return self.analysis.bounds(self.expression).of(signed)

    def evaluate(self, trips: int | Mapping[str, int] = 0, **values: int) -> int:
        """The signed value after `trips` back edges (of each loop, by its header's name), given the unknowns."""
        return _evaluate(self.expression, trips, values)

    def extend(self, signed: bool = False) -> "ScevAnswer":
        """Ask the same analysis for the expression in twice the width, which may leave a flag on this one."""
        question = f"to {'sign' if signed else 'zero'}-extend {self.expression}"
        self.analysis.trace.recording = wide = replace(self, title=f"Asked {question}", steps=[])
        with self.analysis.asked(question):
            wide.expression = self.analysis.resize(self.expression, 2 * self.expression.width, signed)
        return wide

    def why(self, flag: str) -> Explanation:
        """Why the expression has "nuw", "nsw" or "nw", or why it does not."""
        if flag not in ("nuw", "nsw", "nw"):
            raise UnknownName("flag", flag, ["nuw", "nsw", "nw"])
        expr, function = self.expression, self.analysis.tree.function
        if flag in expr.flags:
            return Explanation(f"{expr} has {flag}: {expr.flags[flag]}.", [])
        if not expr.is_affine or flag == "nw":
            return Explanation(f"{expr} lacks {flag}: neither an IR flag nor a range has shown it.", [])
        self.analysis.trace.recording = None
        steps = [
            Step("check", f"{source} shows {flag}", function.name, None, 0, answer=proved, detail=reason)
            for source, proved, reason in attempts(self.analysis, expr, flag == "nsw", try_hard=True)
        ]
        if any(step.answer for step in steps):
            return Explanation(f"{expr} lacks {flag} only because no query has needed it yet.", steps)
        return Explanation(f"{expr} lacks {flag}: no IR flag can be believed of it, and no proof works.", steps)

    def __repr__(self) -> str:
        return f"{self.title}: {self.expression}"


def scev(value: Local) -> ScevAnswer:
    """The formula of an integer or pointer, from an analysis that has been asked nothing else."""
    function = _home(value)
    se = ScalarEvolution(DominatorTree(function), Recorder())
    if not se.can_describe(value.type):
        raise IRLabError(f"{value.ref} is {value.type}; scalar evolution describes single integers and pointers")
    answer = ScevAnswer(f"SCEV of {value.ref}", function.module, expression=se.unknown(value), analysis=se)
    se.trace.recording = answer
    se.trace.focus(function)
    with se.asked(f"for the expression of {value.ref}", value):
        answer.expression = se.of(value)
        se.trace.note(f"the answer is {answer.expression}", value)
    return answer


@dataclass(repr=False, eq=False, kw_only=True)
class TripCountAnswer(Recording):
    exact: Expr | None = None
    most: int | None = None

    def evaluate(self, **values: int) -> int | None:
        """The exact count, given the unknowns."""
        return _evaluate(self.exact, 0, values) % (1 << self.exact.width) if self.exact else None

    def __repr__(self) -> str:
        limit = "no limit is known" if self.most is None else f"at most {self.most}"
        return f"{self.title}: {self.exact or 'no formula'}; {limit}"


def trip_count(block: Local) -> TripCountAnswer:
    """How often the innermost loop around a block takes its back edge."""
    function = _home(block)
    answer = TripCountAnswer("", function.module)
    se = ScalarEvolution(DominatorTree(function), Recorder(answer))
    if not (loop := se.loops.of(block) if isinstance(block, Block) else None):
        raise IRLabError(f"{block.ref} is not a block of a loop")
    answer.title = f"Back edges that {loop} takes"
    se.trace.focus(function)
    with se.asked(f"for the trip count of {loop}", loop.header):
        answer.exact, answer.most = se.trip_count(loop)
    return answer


def _evaluate(expression: Expr, trips: int | Mapping[str, int], values: Mapping[str, int]) -> int:
    unknowns = {part.value: part.value.ref[1:] for part in expression.parts() if part.value}
    loops = {part.loop: part.loop.header.ref[1:] for part in expression.parts() if part.loop}
    counts = dict.fromkeys(loops.values(), trips) if isinstance(trips, int) else trips
    if missing := [*(set(unknowns.values()) - set(values)), *(set(loops.values()) - set(counts))]:
        raise IRLabError(f"{expression} needs a value for '{min(missing)}'")
    numbers = {value: values[name] for value, name in unknowns.items()}
    return to_signed(
        expression.evaluate(numbers, {loop: counts[name] for loop, name in loops.items()}), expression.width
    )


def _home(value: Local) -> Function:
    if not isinstance(value, Local) or value.function is None:
        raise IRLabError('expected an argument or an instruction of a function, such as module["f"]["x"]')
    require_valid(value.function)
    return value.function
