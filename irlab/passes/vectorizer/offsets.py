"""How many bytes lie between two pointers? The attempts go from cheap to costly."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from irlab.analysis.addresses import is_operator, strides, strip_constant_offsets
from irlab.analysis.known_bits.query import KnownBitsAnalysis
from irlab.analysis.scev.algebra import minus
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.ir import ConstantInt, DominatorTree, Instruction, Value, to_signed
from irlab.trace import Marks, Recorder

MAX_SELECTS = 3
_MOST_TERMS = 16


def later_access(first_gep: Instruction, second_gep: Instruction, access: Instruction) -> Instruction:
    """The context for known bits. Both accesses are sure to run, so what holds at the later one may be used."""
    return access


def in_bytes(distance: int, stride: int, index_width: int) -> int:
    """The distance between two indices as bytes, computed in Python's integers, which do not wrap."""
    return distance * stride


def exact_sum(value: Value, signed: bool) -> tuple[Counter[Value], int]:
    """The value as terms plus a constant. Only adds that cannot wrap are split: `add nsw %i, 3` is %i plus 3."""
    terms, constant, pending = Counter[Value](), 0, [value]
    exact_flags = {"nsw" if signed else "nuw", "disjoint"}
    for part in pending:
        if isinstance(part, ConstantInt):
            constant += part.signed if signed else part.value
        elif is_operator(part, "add", "or") and part.flags & exact_flags and len(pending) < _MOST_TERMS:
            pending += part.operands
        else:
            terms[part] += 1
    return terms, constant


def distance_by_flags(a: Value, b: Value, wrapped: int, signed: bool) -> int | None:
    """b - a as exact integers, where flags show that neither side wraps. LLVM: `checkIfSafeAddSequence`."""
    for plain, other, direction in ((a, b, 1), (b, a, -1)):
        (terms, constant), (other_terms, other_constant) = exact_sum(plain, signed), exact_sum(other, signed)
        if terms == other_terms:
            return direction * (other_constant - constant)
        # An add with no flag cannot wrap either, if its sum lies between two that do not.
        match plain:
            case Instruction(opcode="add", operands=[base, ConstantInt() as c]):
                terms, start = exact_sum(base, signed)
                constant = start + (c.signed if signed else c.value)
                if terms == other_terms and min(start, other_constant) <= constant <= max(start, other_constant):
                    return direction * (other_constant - constant)
    return None


class Decisions(NamedTuple):
    context: Callable[[Instruction, Instruction, Instruction], Instruction] = later_access
    distance_by_flags: Callable[[Value, Value, int, bool], int | None] = distance_by_flags
    in_bytes: Callable[[int, int, int], int] = in_bytes
    most_leaders: int | None = 64  # without a limit, gathering takes quadratic time


class Offsets:
    def __init__(self, tree: DominatorTree, trace: Recorder, decisions: Decisions) -> None:
        self.trace, self.decisions, self.layout = trace, decisions, tree.function.module.layout
        self.se, self.known_bits = ScalarEvolution(tree, Recorder()), KnownBitsAnalysis(tree, trace)

    def between(self, a: Value, b: Value, access: Instruction, depth: int = 0) -> int | None:
        """b - a in bytes, if it is a constant whenever `access` runs. LLVM: `Vectorizer::getConstantOffset`."""
        trace, width = self.trace, self.layout.index_width(a.type)
        # Offsets that may wrap are left to scalar evolution, unless it cannot describe such pointers.
        (a, start), (b, end) = (strip_constant_offsets(p, self.layout, self.se.can_describe(p.type)) for p in (a, b))
        detail = f"they are {a.ref}{start:+} and {b.ref}{end:+}"
        statement = "the addresses have one base once constant offsets are stripped"
        if trace.check(a == b, statement, [a, b], detail, name="same-base"):
            rest: int | None = 0
        elif a.type != b.type:
            trace.check(False, "the two bases are in one address space", [a, b], name="same-address-space")
            return None
        else:
            rest = self.se.pointer_difference(a, b)
            statement = f"scalar evolution finds {b.ref} - {a.ref} constant"
            if not trace.check(rest is not None, statement, [a, b], name="constant-by-scev"):
                rest = self._look_inside(a, b, access, depth)
        # A cast may have led to pointers of another width. The answer is always in the width that was asked about.
        return None if rest is None else to_signed(end - start + rest, width)

    def _look_inside(self, a: Value, b: Value, access: Instruction, depth: int) -> int | None:
        kind = a.opcode if isinstance(a, Instruction) and isinstance(b, Instruction) and a.opcode == b.opcode else ""
        statement = "both are getelementptrs, or both selects"
        if not self.trace.check(kind in ("getelementptr", "select"), statement, [a, b], name="geps-or-selects"):
            return None
        assert isinstance(a, Instruction) and isinstance(b, Instruction)
        return self._through_selects(a, b, access, depth) if kind == "select" else self._through_indices(a, b, access)

    def _through_selects(self, a: Instruction, b: Instruction, access: Instruction, depth: int) -> int | None:
        """LLVM: `Vectorizer::getConstantOffsetSelects`."""
        trace, check = self.trace, self.trace.check
        statement = f"the search is less than {MAX_SELECTS} selects deep"
        if not check(depth < MAX_SELECTS, statement, [a, b], name="select-depth"):
            return None
        if not check(a.operands[0] == b.operands[0], "both select on one condition", [a, b], name="same-condition"):
            return None
        found = []
        for left, right in zip(a.operands[1:], b.operands[1:], strict=True):
            with trace.scope(f"ask for the offset from {left.ref} to {right.ref}", [left, right]):
                found.append(self.between(left, right, access, depth + 1))
            if found[-1] is None:
                return None
        detail = f"they are {found[0]} and {found[1]}"
        agree = check(found[0] == found[1], "both arms are equally far apart", [a, b], detail, name="arms-agree")
        return found[0] if agree else None

    def _through_indices(self, a: Instruction, b: Instruction, access: Instruction) -> int | None:
        """`p[ext(i)]` and `p[ext(i + 1)]` are neighbours only if `i + 1` does not wrap in its narrow type.

        LLVM: `Vectorizer::getConstantOffsetComplexAddrs`.
        """
        trace, (x, y) = self.trace, (a.operands[-1], b.operands[-1])
        alike = a.operands[:-1] == b.operands[:-1] and a.element_type == b.element_type and len(a.operands) > 1
        statement = f"{a.ref} and {b.ref} differ in their last index alone"
        if not trace.check(alike, statement, [a, b], name="last-index-only"):
            return None
        *_, (_, stride, scalable) = strides(a, self.layout)
        casts = [(v.opcode, v.operands[0].type, v.type) for v in (x, y) if is_operator(v, "zext", "sext")]
        extended = len(casts) == 2 and casts[0] == casts[1] and not scalable
        statement = "both indices are extended from one type in one way"
        if not trace.check(extended, statement, [x, y], name="extended-alike"):
            return None
        assert is_operator(x, "zext", "sext") and is_operator(y, x.opcode)
        (i,), (j,), signed = x.operands, y.operands, x.opcode == "sext"
        wrapped, most = self.se.bounds(minus(self.se, self.se.of(j), self.se.of(i))).signed
        detail = f"it is {wrapped}, but for wrapping" if wrapped == most else ""
        statement = f"{j.ref} - {i.ref} is a constant in {i.type}"
        if not trace.check(wrapped == most, statement, [i, j], detail, name="constant-index-distance"):
            return None
        distance = self.decisions.distance_by_flags(i, j, wrapped, signed)
        statement = f"Do {'nsw' if signed else 'nuw'} flags show that this distance is exact?"
        if not trace.check(distance is not None, statement, [i, j], name="no-wrap-by-flags"):
            context = self.decisions.context(a, b, access)
            distance = wrapped if self._has_room(i if wrapped >= 0 else j, abs(wrapped), signed, context) else None
        if distance is None:
            return None
        offset = self.decisions.in_bytes(distance, stride, i.type.width)
        trace.note(f"{distance} times {stride} bytes is {offset} bytes", [a, b])
        return offset

    def _has_room(self, lower: Value, amount: int, signed: bool, context: Instruction) -> bool:
        """Whether known bits show that adding `amount` cannot wrap.

        If an i8 is ??????00, it is at most 252, so 3 can be added: its known zeros, read as a number.
        """
        with self.trace.scope(f"try known bits, with `{context}` as the context", context):
            self.trace.show(Marks("Context instruction", ((context.parent.serial, "context"),)))
            known = self.known_bits.of(lower, context)
        room = known.zero & ~known.sign if signed else known.zero
        statement, detail = f"the known zeros of {lower.ref} leave room to add {amount}", f"it is {known}"
        return self.trace.check(room >= amount, statement, [lower, context], detail, name="no-wrap-by-known-bits")
