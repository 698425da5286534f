"""Refinement as a formula. Alive2: `check_refinement`.

An input violates refinement if the source is free of undefined behaviour on it, and the target has
undefined behaviour, or differs in whether it returns, its result, its memory or its external calls.
"""

from collections.abc import Iterator
from typing import Literal

from irlab.ir import Function, Type
from irlab.semantics.opcodes.floats import is_nan
from irlab.semantics.opcodes.lanes import lane_types
from irlab.semantics.opcodes.world import Byte, Lane, Pointer
from irlab.semantics.prover.executor import Execution
from irlab.semantics.prover.symbolic_world import SymbolicMemory
from irlab.semantics.terms import FALSE, TRUE, Term, all_of, any_of, arms, ite, subterms, truth


class Refinement:
    """Both functions executed on the same unknown inputs, and three conditions on those inputs.

    `precondition`: they are possible at all; for instance, no object wraps around the address space.
    `source_is_defined`: also, the source has no undefined behaviour and stays within the loop bound.
    `violated`: also, the target does something that the source does not allow.
    """

    def __init__(self, source: Execution, target: Execution) -> None:
        self.source, self.target, self.inputs = source, target, source.inputs
        self._compared: list[Byte] = []  # the source's probed byte, at each comparison
        self.differs = any_of(self._differences())
        self.precondition = self.inputs.assumptions() & all_of(self._noalias_facts(source.function))
        self.source_is_defined = self.precondition & ~source.undefined & ~source.past_bound
        self.violated = self.source_is_defined & (target.undefined | (~target.past_bound & self.differs))

    def may_hide_difference(self, choices: list[Term]) -> bool:
        """Whether "no violation for all of the source's `choices`" might be true for a bad reason.

        There are two. A choice may send a loop past the bound, where nothing is compared. Or it may decide
        what is stored: memory is compared one byte at a time, so each byte could match under a different
        choice, though no single choice matches all of them.
        """
        deciding = [self.source.past_bound]
        if self._compared:
            values, conditions = arms(part for byte in self._compared for part in byte)
            # Each byte of plain undef may be chosen independently, so there is no such risk.
            deciding += [v for v in values if (v.args[0] if v.op == "extract" else v).op != "undef"]
            deciding += [*conditions, *(event.state.reached for event in self.source.events)]
        return not set(choices).isdisjoint(subterms(deciding))

    def _noalias_facts(self, function: Function) -> Iterator[Term]:
        pointers = self.source.pointers_in([a.type for a in function.arguments], self.inputs.arguments)
        for argument, lanes in zip(function.arguments, self.inputs.arguments, strict=True):
            if "noalias" in argument.attributes:
                own = Pointer.of(lanes[0].bits)
                others = [*(other.object for other in pointers if other != own), *self.inputs.globals.values()]
                yield from (own.object.eq(0) | own.object.ne(other) for other in others)

    def _differences(self) -> Iterator[Term]:
        """Each way in which the target can differ from the source, short of undefined behaviour."""
        source, target = self.source, self.target
        returns = source.state.reached
        yield (returns & ~target.state.reached) | (~returns & target.state.reached)
        yield returns & ~self._lanes_refine(source.function.result, source.result, target.result)
        yield returns & source.state.event_count.ne(target.state.event_count)
        yield returns & source.outlives & ~self._memory_refines(source.state.memory, target.state.memory)
        for event in source.events:
            matches = []
            for other in target.events:
                together = other.state.reached & event.state.event_count.eq(other.state.event_count)
                if (event.name, event.types) == (other.name, other.types) and together is not FALSE:
                    values = zip(event.types, event.arguments, other.arguments, strict=True)
                    memory = ~event.sees | self._memory_refines(event.state.memory, other.state.memory)
                    matches.append(together & all_of(self._lanes_refine(*value) for value in values) & memory)
            yield event.state.reached & ~any_of(matches)

    def _lanes_refine(self, type: Type, source: list[Lane], target: list[Lane]) -> Term:
        conditions = []
        scalars = lane_types(type, self.inputs.layout, self.inputs.vscale)
        for scalar, old, new in zip(scalars, source, target, strict=True):
            same = old.bits.eq(new.bits)
            if scalar.text in ("float", "double") and self.source.has_nan:
                # Only arithmetic leaves a NaN's bits open, and fabs or copysign fixes the sign again.
                sign = _is_from_arithmetic(old.bits, "sign") | ~(old.bits ^ new.bits).is_negative
                same |= _is_from_arithmetic(old.bits, "payload") & sign & is_nan(old.bits) & is_nan(new.bits)
            conditions.append(old.is_refined_by(new, same))
        return all_of(conditions)

    def _memory_refines(self, source: SymbolicMemory, target: SymbolicMemory) -> Term:
        """Whether the target's probed byte refines the source's."""
        if not (self.source.writes or self.target.writes):
            return TRUE
        old, new = source.read(self.inputs.probe), target.read(self.inputs.probe)
        self._compared.append(old)
        # A byte without provenance gives access to nothing, so the target's may have any provenance.
        return old.poison | (~new.poison & old.bits.eq(new.bits) & (old.owner.eq(0) | old.owner.eq(new.owner)))


def _is_from_arithmetic(bits: Term, part: Literal["sign", "payload"]) -> Term:
    """When that part of a float comes from arithmetic, and not from an argument, a constant or memory."""
    found: dict[Term, Term] = {}
    for term in subterms([bits]):
        if term.op == "ite":
            found[term] = ite(term.args[0], found[term.args[1]], found[term.args[2]])
        elif term.op == "concat":
            found[term] = found[term.args[0 if part == "sign" else 1]]
        elif term.op in ("extract", "zext", "xor", "or"):  # as in a load, a bitcast, an fneg and a freeze
            found[term] = found[term.args[0]]
        else:
            found[term] = truth(term.op in ("fadd", "fsub", "fmul", "fdiv", "frem", "fsqrt", "fconvert"))
    return found[bits]
