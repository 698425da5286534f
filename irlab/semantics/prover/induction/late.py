"""A counterexample in a late iteration, which neither unrolling nor concrete inputs can reach.

Both functions skip the first K iterations of a loop: each counter starts at its closed form, such as 3 * K, and
other phis and memory hold anything but poison. The solver picks K and an input on which they then part. That counts
only once the solver has proved, for this input, that each skipped iteration does lead to the next.
"""

from dataclasses import replace

from irlab.analysis.loops import Loop
from irlab.errors import Unsupported
from irlab.ir import I1, ConstantInt, Function, Instruction, IntType, Value, clone_function
from irlab.semantics.opcodes.instructions import lanes_of
from irlab.semantics.opcodes.world import Lane, choose
from irlab.semantics.prover.counterexamples import FunctionPair
from irlab.semantics.prover.executor import Arrival, Execution
from irlab.semantics.prover.induction.claims import choose2
from irlab.semantics.prover.induction.guesses import Scope
from irlab.semantics.prover.induction.premise import EFFORT, Premise, Substitution
from irlab.semantics.prover.inputs import EVENT_BITS, Inputs
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.refinement import Refinement
from irlab.semantics.prover.scenario import Model
from irlab.semantics.prover.solver import Search, Undecided
from irlab.semantics.prover.symbolic_world import Side
from irlab.semantics.terms import Term, all_of, any_of, const, subterms, variable

K = variable("skipped", 64)
_CONFIRMED = (
    "Confirmed in two parts. The solver proved that this input takes the backedge of {} {:,} times, "
    "with each counter at its closed form. The interpreter made the runs below from there."
)


class _Skipping(Execution):
    """`starts` has the loop's phis after K iterations, and `next` is the arrival one iteration later."""

    def __init__(self, function: Function, loop: Loop, inputs: Inputs, side: Side, deadline: float) -> None:
        # An i1 phi, such as "has wrapped", most likely keeps its start until something goes wrong.
        still = {phi: list[Value]([ConstantInt(I1, 0)]) for phi in loop.header.phis if phi.type == I1}
        self.loop, self.steps = loop, still | Scope(loop.header, "").steps
        self.starts: dict[Instruction, Lane] = {}
        self.next: Arrival | None = None
        super().__init__(function, inputs, side, 1, deadline)

    def at_header(self, loop: Loop, iteration: int, arrival: Arrival) -> Arrival:
        state, values = arrival
        if loop.header is not self.loop.header:
            return arrival
        if iteration:
            self.next = Arrival(replace(state, reached=state.reached & ~self.undefined), values)
            return arrival
        for phi in (phi for phi in loop.header.phis if phi in values):
            if not isinstance(phi.type, IntType):
                raise Unsupported("a phi that is not an integer")
            start, k = values[phi][0], K.resize(phi.type.width)
            steps = [lanes_of(step, values.__getitem__, self)[0].bits for step in self.steps.get(phi, ())]
            later = sum(map(Term.__mul__, (k, choose2(k)), steps), start.bits)
            free = Lane(variable(f"free{phi.ref.encode().hex()}.{k.width}", k.width))  # shared with its namesake
            self.starts[phi] = Lane(later, start.poison) if steps else choose(K.eq(0), start, free)
        memory = state.memory.then(lambda at: K.ne(0), lambda at: self.inputs.byte(const(-1, EVENT_BITS), at))
        return Arrival(replace(state, memory=memory), values | {phi: [lane] for phi, lane in self.starts.items()})

    def started_late(self, model: Model) -> Function:
        """A copy of the function for the interpreter."""
        copy = clone_function(self.function, self.function.module)
        for old, new in zip(self.function.instructions(), copy.instructions(), strict=True):
            for index, block in enumerate(old.incoming if old in self.starts else ()):
                if block not in self.loop:
                    new.set_operand(index, ConstantInt(new.type, model[self.starts[old].bits]))
        return copy


def _goes_round(*sides: _Skipping) -> tuple[Term, list[Term]]:
    """That one more iteration leaves both functions in a state that K + 1 describes; and the unknown phis."""
    facts, free, seen = [], dict[Term, Term](), []
    for side in sides:
        if not side.next or side.allocas or side.freezes or side.undefs or side.inputs.pure_calls:
            raise Unsupported("a function with an alloca, an open choice or a pure call")
        state, values = side.next
        byte = state.memory.read(side.inputs.probe)
        seen.append((state.event_count, *byte))
        facts += [state.reached, ~byte.poison]
        for phi, start in side.starts.items():
            (bits, poison), closed = values[phi][0], Substitution({K: K + 1})(start.bits)
            expected = closed if phi in side.steps else free.setdefault(start.bits.args[2], bits)
            facts += [~start.poison, ~poison, bits.eq(expected)]
    return all_of([*facts, *map(Term.eq, *seen)]), list(free)


def late_counterexample(pair: FunctionPair, loop: Loop, partner: Loop, deadline: float) -> Proof:
    """Raises `Undecided` if it finds none."""
    inputs = Inputs(pair.source, pair.vscale or 1)
    old = _Skipping(pair.source, loop, inputs, "source", deadline)
    new = _Skipping(pair.target, partner, inputs, "target", deadline)
    (goes_round, phis), jump = _goes_round(old, new), Refinement(old, new)
    goes_round, free = goes_round & jump.precondition, [K, *phis, *inputs.by_kind["memory"]]
    rounds = [Substitution({K: k})(goes_round) for k in (K.like(0), K - 1)]
    formula = jump.violated & K.compare("sgt", 0) & all_of(rounds) & ~any_of(inputs.poison.entries.values())
    # An object's size can be fixed with the input only if it is the same object in each iteration.
    objects = subterms([*inputs.sizes.entries, *inputs.bases.entries, *inputs.read_only.entries])
    if not set(free).isdisjoint(objects) or not (search := Search(formula, deadline)).succeeds(effort=EFFORT):
        raise Undecided
    model = Model(jump, search.smallest([K, *inputs.unknowns, *free], EFFORT))  # any K but the least may fail below
    fixed = {term: term.eq(model[term]) for term in inputs.unknowns if term not in free}
    given = all_of(fact for term, fact in fixed.items() if term not in inputs.by_kind["probe"])
    skips = Premise(given & K.compare("ult", model[K]), deadline).follows(goes_round)
    if not (skips and Premise(all_of(fixed.values()) & K.eq(model[K]), deadline).follows(jump.violated)):
        raise Undecided
    late = FunctionPair(old.started_late(model), new.started_late(model), pair.vscale)
    if not (proof := late.confirm(model.scenario(pair.source))).counterexample:
        raise Undecided
    lines = [_CONFIRMED.format(loop.header.ref, model[K])]
    unknown = sorted({phi.ref for side in (old, new) for phi in side.starts if phi not in side.steps})
    if unknown := unknown + (["memory"] if old.writes or old.events else []):
        lines.append(f"They start with an example of {' and '.join(unknown)}; the solver proved that any would do.")
    where = [f", at `{row.target.instruction}`" for row in proof.counterexample.rows if row.target and row.mark == "✗"]
    reason = f"after {model[K]:,} iterations the target goes wrong{''.join(where)}"
    return replace(proof, reason=reason, explain=lambda: lines)
