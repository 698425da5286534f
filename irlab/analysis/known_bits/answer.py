"""Asking for the known bits of a value."""

from collections.abc import Iterable
from dataclasses import dataclass

from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.known_bits.demanded import Encoding, fixed_vectors_only, one_bit_for_all_lanes, prefix_and_rest
from irlab.analysis.known_bits.query import KnownBitsAnalysis
from irlab.analysis.subject import function_of
from irlab.errors import IRLabError, UnknownName
from irlab.ir.dominators import DominatorTree
from irlab.ir.instruction import Instruction
from irlab.ir.values import Local
from irlab.trace.recorder import Recorder
from irlab.trace.steps import Recording

ENCODINGS: dict[str, Encoding] = {
    "none": fixed_vectors_only,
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
    answer.bits = KnownBitsAnalysis(DominatorTree(function), trace, ENCODINGS[encoding]).of(value, at, demanded)
    return answer
