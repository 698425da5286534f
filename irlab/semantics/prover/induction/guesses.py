"""Guesses at an invariant, the most readable first. None is trusted: search.py keeps those that it can prove."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations, product

from irlab.analysis.loops import Loops
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.ir import Block, ConstantInt, DominatorTree, Instruction, IntType, Value
from irlab.semantics.prover.induction.claims import NAME
from irlab.semantics.prover.induction.steps import available, is_unknown
from irlab.trace import Recorder

MATCH = re.compile(rf"(?:bits\()?({NAME.pattern})\)? (?:==|is) (?:bits\()?({NAME.pattern}(?<='))\)?")  # of two values
_ORDERS = ("{} >= {}", "{} <= {}", "ule({}, {})", "uge({}, {})", "{} < {}", "{} > {}", "ult({}, {})", "{} == {}")


class Scope:
    """The values of one function at a cut, by name. `mark` follows each name."""

    def __init__(self, block: Block, mark: str) -> None:
        self.block, self.mark, self.tree, own = block, mark, DominatorTree(block.function), available(block)
        self.names: dict[Value, str] = {value: value.ref + mark for value in (*block.function.arguments, *own)}
        self.types = {name: value.type for value, name in self.names.items()}
        self.unknowns = [self.names[i] for i in own if is_unknown(i)]
        self.phis = {phi: loop for loop in Loops(self.tree).all for phi in loop.header.phis if phi in self.names}

    def spell(self, value: Value) -> str:
        """Empty if the value is not at hand."""
        return str(value.signed) if isinstance(value, ConstantInt) else self.names.get(value, "")

    def start(self, phi: Instruction) -> Value:
        return phi.value_from(self.phis[phi].entries[0])

    @cached_property
    def steps(self) -> dict[Instruction, list[Value]]:
        """The integer phis that scalar evolution calls `{start,+,a}` or `{start,+,a,+,b}`, each with [a] or [a, b]."""
        se, steps = ScalarEvolution(self.tree, Recorder()), {}
        values = {se.of(value): value for value in self.names if isinstance(value.type, IntType)}
        for phi in (phi for phi in self.phis if isinstance(phi.type, IntType)):
            parts = se.of(phi).operands[1:] if se.of(phi).loop is se.loops.of(phi.parent) else ()
            found = [ConstantInt(phi.type, e.number) if e.kind == "constant" else values.get(e) for e in parts]
            if len(found) in (1, 2) and all(found):
                steps[phi] = [*filter(None, found)]
        return steps

    def limits(self, phi: Instruction) -> list[str]:
        """What an integer phi might be compared with: zero, its start, and what its loop tests or masks with."""
        tests = (i for block in self.phis[phi].blocks for i in block if i.opcode in ("icmp", "and"))
        tested = [operand for test in tests for operand in test.operands]
        names = ["0", *(self.spell(v) for v in (*phi.operands, *tested) if v.type == phi.type and v is not phi)]
        return [name for name in dict.fromkeys(names) if name and isinstance(phi.type, IntType)]


def matches(source: Scope, target: Scope) -> Iterator[str]:
    """Which values of the two functions are equal, and which are not poison. A learner's invariant gets these too."""
    unknowns = [*source.unknowns, *target.unknowns]
    pairs = [(a, b) for a, b in product(source.types, target.types) if source.types[a] == target.types[b]]
    # A name in both functions is most likely one value. A number says little, since any edit shifts it.
    namesakes = [(a, b) for a, b in pairs if a + "'" == b and (a in unknowns or b in unknowns)]
    loose = set(unknowns) - {name for pair in namesakes for name in pair if not name[1].isdigit()}
    phis = {scope.names[phi] for scope in (source, target) for phi in scope.phis}
    pairs = namesakes + [pair for pair in pairs if loose & set(pair) or phis >= set(pair)]
    yield from (f"{a} == {b}" for a, b in pairs)
    yield from (f"defined({name})" for name in (*unknowns, *(a.ref for a in source.block.function.arguments)))
    starts = {phi.ref: source.names.get(source.start(phi)) for phi in source.phis}
    yield from (f"(defined({start}) or poison({phi}))" for phi, start in starts.items() if start)
    yield from (form.format(a, b) for a, b in pairs for form in ("bits({}) == bits({})", "{} is {}"))


def plain_relations(source: Scope, target: Scope, hints: Sequence[str]) -> Iterator[str]:
    """Widened counters, what branches tested, signs, and the `hints` that apply here."""
    scopes = (source,) if hints else (source, target)  # hints come with two copies of one loop
    phis = [(s.names[phi], phi.type.width) for s in scopes for phi in s.phis if isinstance(phi.type, IntType)]
    for (x, narrow), (y, wide) in permutations(phis, 2):
        if 1 < narrow < wide:
            yield from (f"{y} == sext({x}, {wide})", f"{y} == zext({x}, {wide})", f"{x} == trunc({y}, {narrow})")
    for scope in scopes:
        tests = (b.terminator.condition for b in scope.tree.dominators(scope.block) if b.terminator.opcode == "br")
        yield from (f"{scope.names[t]} is {way}" for t in tests if t and t in scope.names for way in (True, False))
    yield from (f"{phi.ref} >= 0" for phi in source.phis if isinstance(phi.type, IntType))
    yield from (hint for hint in hints if set(NAME.findall(hint)) <= set(source.types))


def relations(source: Scope, target: Scope, hints: Sequence[str]) -> Iterator[str]:
    """Those, and bounds, closed forms and low bits."""
    yield from plain_relations(source, target, hints)
    bounds = [(p, order.format(p.ref, limit)) for p in source.phis for limit in source.limits(p) for order in _ORDERS]
    yield from (bound for _, bound in bounds)
    yield from _closed_forms(source) if hints else _closed_forms(source, target)
    yield from (f"({bound} or {p.ref} == {start})" for p, bound in bounds if (start := source.spell(source.start(p))))


def _closed_forms(*scopes: Scope) -> Iterator[str]:
    """Each counter y, in terms of how far another, x, has come."""
    phis = [(scope, phi) for scope in scopes for phi in scope.steps if scope.spell(scope.start(phi))]
    counters = [(s.names[phi], phi.type.width, [*map(s.spell, (s.start(phi), *s.steps[phi]))]) for s, phi in phis]
    for (x, width, (x0, dx, *_)), (y, other, (y0, dy, *ddy)) in permutations(counters, 2):
        wider = [f"sext({{}}, {other})", f"zext({{}}, {other})"]
        for cast in ["{}"] if width == other else wider if width < other else [f"trunc({{}}, {other})"]:
            now, start = cast.format(x), cast.format(x0) if "%" in x0 else x0
            count = f"({start} - {now})" if dx == "-1" else now if x0 == "0" else f"({now} - {start})"
            if dx in ("1", "-1"):
                terms = zip((count, f"choose2({count})"), (dy, *ddy), strict=False)
                parts = [y0, *(term if by == "1" else f"{term} * {by}" for term, by in terms if by != "0")]
                yield f"{y} == {' + '.join(parts).removeprefix('0 + ')}"
            else:
                yield f"{y} - {y0} == {count}" if dx == dy else f"({y} - {y0}) * {dx} == {count} * {dy}"
    for x, _, (x0, dx, *_) in counters:
        if "%" not in dx and int(dx) % 2 == 0:
            yield f"({x} - {x0}) & {(int(dx) & -int(dx)) - 1} == 0"
