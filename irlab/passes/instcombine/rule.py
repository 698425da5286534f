"""What a rule is, and what it has to work with."""

from collections.abc import Callable
from dataclasses import dataclass

from irlab.analysis.known_bits.demanded import Encoding, one_bit_for_all_lanes
from irlab.analysis.known_bits.query import KnownBitsAnalysis
from irlab.ir import Instruction, Value
from irlab.passes.instcombine.widening import Placement, place_widening
from irlab.passes.worklist import Worklist
from irlab.trace import Recorder


@dataclass(frozen=True)
class Decisions:
    """The decisions that a variant may replace."""

    may_compare_directly: Callable[[Value, Recorder], bool] = lambda value, trace: True  # LLVM asks nothing of X
    encoding: Encoding = one_bit_for_all_lanes
    place_widening: Callable[[Instruction, Instruction, Recorder], Placement | None] = place_widening


@dataclass
class Context:
    trace: Recorder
    worklist: Worklist
    known_bits: KnownBitsAnalysis
    decisions: Decisions


# A rewrite answers as LLVM's visitors do: None if it does not apply, the instruction itself if it
# changed that or others in place, or else the value to replace it with, which, like its operands, need not
# be in a block yet.
Rewrite = Callable[[Instruction, Context], Value | None]


@dataclass(frozen=True)
class Rule:
    name: str
    opcodes: frozenset[str]
    rewrite: Rewrite
    text: str = ""  # if it is written in the rule language


def rule(*opcodes: str) -> Callable[[Rewrite], Rule]:
    """Make a function a rule for these opcodes, named after the function."""
    return lambda rewrite: Rule(rewrite.__name__.replace("_", "-"), frozenset(opcodes), rewrite)
