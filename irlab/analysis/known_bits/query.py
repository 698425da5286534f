"""Asking for known bits: walk up from a value through its operands, at most six deep, and combine what is found."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice

from irlab.analysis import assumptions
from irlab.analysis.conditions import branch_into, implied_bits, unknown
from irlab.analysis.known_bits import operators
from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.known_bits.demanded import ENCODINGS, Demanded, Encoding, one_bit_for_all_lanes
from irlab.analysis.values import function_of, promised_alignment, promised_ranges
from irlab.errors import IRLabError, UnknownName
from irlab.ir import Block, DominatorTree, Instruction, Local, Value, VectorType
from irlab.ir.constants import ConstantAggregate, ConstantExpr, ConstantInt, Poison, Zero
from irlab.trace import Derivation, Recorder, Recording

MAX_DEPTH = 6
_MOST_VISITS = 1024  # depth alone is no bound: a bitcast asks once for each lane, and a phi for each edge
_MOST_DOMINATORS = 32
_ROWS_SHOWN = 24
_WIDEST_SHOWN = 128


class KnownBitsAnalysis:
    """Nothing is kept between queries, as in LLVM: the answer depends on the context, the lanes and the depth."""

    def __init__(
        self, tree: DominatorTree, trace: Recorder, encoding: Encoding = one_bit_for_all_lanes,
        reads_branches: bool = False,  # LLVM's InstCombine does; its vectorizer and scalar evolution do not
    ) -> None:  # fmt: skip
        self.tree, self.trace, self.encoding = tree, trace, encoding
        self._dominators_read = _MOST_DOMINATORS if reads_branches else 0
        self._branch_into = cache(partial(branch_into, tree))
        self._edges_above = cache(self._find_edges_above)
        self.module = tree.function.module
        self._rows: list[tuple[str, str, str]] = []
        self.visits = 0
        self.bitcasts: dict[Query, KnownBits] = {}

    @cached_property
    def assumes(self) -> list[Instruction]:
        return assumptions.assumes(self.tree.function)

    def _find_edges_above(self, block: Block) -> list[tuple[Instruction, Block]]:
        nearest = islice(self.tree.dominators(block), self._dominators_read)
        return [edge for edge in map(self._branch_into, nearest) if edge]

    def branches(self, block: Block) -> list[tuple[Value, bool]]:
        """The conditions that every path to the block has branched on, with their values. LLVM: `DomConditionCache`."""
        return [(branch.operands[0], branch.operands[1] is target) for branch, target in self._edges_above(block)]

    def of(self, value: Value, context: Instruction | None = None, lanes: Demanded | None = None) -> KnownBits:
        """The bits of an integer or pointer, as they are at `context`; by default, where it is defined.

        LLVM: `computeKnownBits`.
        """
        self._rows, self.visits, self.bitcasts = [], 0, {}
        at = context or (value if isinstance(value, Instruction) else None)
        return self.visit(Query(self, value, lanes or self.encoding(value.type), at, 0))

    def visit(self, query: "Query") -> KnownBits:
        """Answer a query, and record it as a row of the derivation."""
        if not self.trace.recording:
            return query.answer()
        value, row = query.value, len(self._rows)
        is_short = isinstance(value, Instruction) and len(value.operands) <= operators.MOST_INCOMING
        label = str(value) if is_short else value.ref
        lanes = str(query.lanes or "") if isinstance(value.type, VectorType) else ""
        self._rows.append(("│ " * query.level + label[:80], lanes, ""))
        if not isinstance(value, Local):
            return self._conclude(row, query.answer())
        question, about = f"ask for the bits of {value.ref}" + (f", {lanes}" if lanes else ""), [value]
        if query.level == 0 and query.context and query.context is not value:
            question += f" at `{query.context}`"
            about.append(query.context)  # the answer holds only there, so its step marks that line too
        with self.trace.scope(question, value):
            self._show()
            known = self._conclude(row, query.answer())
            self._show()
            self.trace.note(f"{value.ref} is {self._rows[row][2]}", about)
        return known

    def _conclude(self, row: int, known: KnownBits) -> KnownBits:
        label, lanes, _ = self._rows[row]
        self._rows[row] = label, lanes, str(known) if known.width <= _WIDEST_SHOWN else "too wide to show"
        return known

    def _show(self) -> None:
        rows = tuple(self._rows[:_ROWS_SHOWN])
        self.trace.show(Derivation("Known bits", ("value", "demanded", "bits"), rows, len(self._rows) - len(rows)))


@dataclass(frozen=True)
class Query:
    """One level of the recursion: a value, its demanded lanes, and the instruction at which the answer must hold."""

    analysis: KnownBitsAnalysis
    value: Value
    lanes: Demanded | None
    context: Instruction | None
    depth: int
    level: int = 0  # in the derivation; a phi uses up more depth than levels

    @property
    def trace(self) -> Recorder:
        return self.analysis.trace

    @property
    def width(self) -> int:
        return self.analysis.module.layout.width(self.value.type)

    def ask(self, operand: Value, lanes: Demanded | None = None, context: Instruction | None = None) -> KnownBits:
        """An operand's bits. Unless `lanes` says otherwise, a vector is asked about the same lanes as its user."""
        if lanes is None:
            same_shape = operand.type.with_scalar(self.value.type.scalar) == self.value.type
            lanes = self.lanes if same_shape else self.analysis.encoding(operand.type)
        deeper = Query(self.analysis, operand, lanes, context or self.context, self.depth + 1, self.level + 1)
        return self.analysis.visit(deeper)

    def answer(self) -> KnownBits:
        """Combine what the instruction computes, what its attributes promise, and what is assumed."""
        value, trace, width = self.value, self.trace, self.width
        if self.lanes is None:
            statement = f"the lanes of {value.type} can be described"
            trace.check(False, statement, value, "their number is not known", name="lanes-describable", role="fact")
            return unknown(width)
        if isinstance(value, ConstantInt | Zero):
            return KnownBits.constant(width, value.value if isinstance(value, ConstantInt) else 0)
        if isinstance(value, ConstantAggregate):
            # The bits that the demanded lanes share. A poison lane is skipped; an undef lane makes all bits unknown.
            elements = [value.elements[n] for n in self.lanes.lanes if not isinstance(value.elements[n], Poison)]
            if not elements or not all(isinstance(element, ConstantInt) for element in elements):
                return unknown(width)
            return KnownBits.common(width, (replace(self, value=element).answer() for element in elements))
        if self.depth >= MAX_DEPTH and isinstance(value, Instruction):
            trace.check(False, f"the search is less than {MAX_DEPTH} deep", value, name="depth-limit", role="fact")
            return unknown(width)
        known = unknown(width)
        if isinstance(value, Instruction | ConstantExpr) and self.depth < MAX_DEPTH:
            known = self._computed(value, self.lanes)
        for ranges in promised_ranges(value):
            trace.note(f"{value.ref} is promised to be in {' or '.join(map(str, ranges))}", value)
            known = known.plus(KnownBits.common(width, map(KnownBits.of_range, ranges)))
        if value.type.is_pointer and (align := promised_alignment(value, self.analysis.module)) > 1:
            trace.note(f"{value.ref} is aligned to {align}", value)
            known = known.plus(KnownBits(width, align - 1))
        return known.plus(self._assumed()) if self.depth < MAX_DEPTH else known

    def _computed(self, operator: Instruction | ConstantExpr, lanes: Demanded) -> KnownBits:
        analysis = self.analysis
        if self in analysis.bitcasts:  # a bitcast above asks once for each lane, often the same question
            analysis.trace.note(f"the bits of {operator.ref} were worked out earlier in this query", operator)
            return analysis.bitcasts[self]
        analysis.visits += 1
        if analysis.visits > _MOST_VISITS:
            statement = f"the search is within irlab's limit of {_MOST_VISITS:,} instructions"
            analysis.trace.check(False, statement, operator, name="visit-limit", role="limit")
            analysis.trace.leaves_out("Known bits met a limit of irlab's, so opt may know more", self.context)
            return unknown(self.width)
        known = operators.known_bits(operator, self, lanes)
        known = unknown(self.width) if known.has_conflict else known
        return analysis.bitcasts.setdefault(self, known) if operator.opcode == "bitcast" else known

    def _assumed(self) -> KnownBits:
        """What the branches and the assumes that count at the context say. LLVM: `computeKnownBitsFromContext`."""
        known, context = unknown(self.width), self.context
        if context is None or not isinstance(self.value, Local):
            return known
        may_be_tested = self.value.use_count > (1 if self.level else 0)  # below the top, one use is the asker's
        for condition, holds in self.analysis.branches(context.parent) if may_be_tested else ():
            if not (fact := implied_bits(self.value, known.width, condition, holds)).says_nothing:
                self.trace.note(f"a branch before `{context}` found {condition.ref} {str(holds).lower()}", condition)
                known = known.plus(fact)
        for assume in assumptions.near(self.analysis.assumes, context):
            fact = implied_bits(self.value, known.width, assume.arguments[0], True) if assume.block else known
            if not fact.says_nothing:
                valid, reason = assumptions.is_valid_at(assume, context, self.analysis.tree)
                statement = f"the assume of {assume.arguments[0].ref} counts at `{context}`"
                if self.trace.check(valid, statement, [assume, context], reason, name="assume-valid", role="fact"):
                    known = known.plus(fact)
        return known


@dataclass(repr=False, eq=False, kw_only=True)
class KnownBitsAnswer(Recording):
    bits: KnownBits

    def __repr__(self) -> str:
        return f"{self.title}: {self.bits}"


def known_bits(
    value: Local, *, at: Instruction | None = None, lanes: Iterable[int] | None = None, encoding: str = "all-lanes"
) -> KnownBitsAnswer:
    """The known bits of an argument or instruction, at the instruction `at` and in the given lanes."""
    function = function_of(value)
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
    answer.bits = KnownBitsAnalysis(DominatorTree(function), trace, ENCODINGS[encoding], True).of(value, at, demanded)
    return answer
