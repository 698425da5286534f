"""Variants of InstCombine. Each replaces one of its `Decisions`."""

from irlab.analysis.known_bits.demanded import fixed_vectors_only
from irlab.ir import Instruction, Value
from irlab.passes.instcombine.widening import Placement, at_top_of, earliest_safe_place
from irlab.trace import Recorder


def may_compare_directly(x: Value, trace: Recorder) -> bool:
    """`instcombine<skip-phi>`: the guard that D33375 proposed. It is not in LLVM 22.

    It keeps the signed fold away from a phi. The fold is right for any X, so this only loses folds.
    """
    is_phi = isinstance(x, Instruction) and x.opcode == "phi"
    return trace.check(not is_phi, f"Is {x.ref} something other than a phi?", x, name="not-a-phi")


def after_definition(extract: Instruction, insert: Instruction, trace: Recorder) -> Placement | None:
    """`instcombine<shuffle-after-def>`: the placement that PR25999 was filed against.

    It is re-created from the review's diff.
    Right after the definition dominates every use. But after a phi there may be another phi.
    """
    narrow = extract.operands[0]
    if trace.check(isinstance(narrow, Instruction), f"{narrow.ref} is an instruction", narrow, name="is-instruction"):
        assert isinstance(narrow, Instruction)
        return Placement(narrow, below=True, serves_all_blocks=True, gathers_extracts=True)
    return at_top_of(extract.parent)._replace(gathers_extracts=True)


def at_block_start(extract: Instruction, insert: Instruction, trace: Recorder) -> Placement | None:
    """`instcombine<shuffle-at-block-start>`: the first attempt at PR25999.

    The review does not show its code. This is a reconstruction from what its author says of it: the top
    of the extract's block is below all phis, but it may be above the narrow vector's definition.
    """
    return at_top_of(extract.parent)._replace(gathers_extracts=True)


def as_reviewed(extract: Instruction, insert: Instruction, trace: Recorder) -> Placement | None:
    """`instcombine<shuffle-as-reviewed>`: the last diff of the PR25999 review, re-created.

    It has LLVM 22's choice of place, but none of the bail-outs that came later.
    """
    return earliest_safe_place(extract, trace)._replace(gathers_extracts=True)


VARIANTS: dict[str, dict[str, object]] = {
    "skip-phi": {"may_compare_directly": may_compare_directly},
    "no-scalable-bits": {"encoding": fixed_vectors_only},
    "shuffle-after-def": {"place_widening": after_definition},
    "shuffle-at-block-start": {"place_widening": at_block_start},
    "shuffle-as-reviewed": {"place_widening": as_reviewed},
}
