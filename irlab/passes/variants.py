"""The variants by name."""

from collections.abc import Callable

from irlab.analysis.known_bits.demanded import fixed_vectors_only
from irlab.passes.indvars import Decisions as IndVarsDecisions
from irlab.passes.indvars.variants import infer_flags, strengthen_first
from irlab.passes.instcombine.rule import Decisions as InstCombineDecisions
from irlab.passes.instcombine.variants import shuffle_after_def, shuffle_as_reviewed, shuffle_at_block_start, skip_phi
from irlab.passes.vectorizer.offsets import Decisions as VectorizerDecisions
from irlab.passes.vectorizer.variants import gep_context, llvm22_offsets

# For each pass: its record of decisions, and for each variant the decisions that it replaces.
VARIANTS: dict[str, tuple[Callable[..., object], dict[str, dict[str, object]]]] = {
    "instcombine": (
        InstCombineDecisions,
        {
            "skip-phi": {"may_compare_directly": skip_phi.may_compare_directly},
            "no-scalable-bits": {"encoding": fixed_vectors_only},
            "shuffle-after-def": {"place_widening": shuffle_after_def.place_widening},
            "shuffle-at-block-start": {"place_widening": shuffle_at_block_start.place_widening},
            "shuffle-as-reviewed": {"place_widening": shuffle_as_reviewed.place_widening},
        },
    ),
    "indvars": (
        IndVarsDecisions,
        {
            "strengthen-first": {"prepare": strengthen_first.prepare},
            "infer-flags": {"gather_flags": infer_flags.gather_flags},
        },
    ),
    "load-store-vectorizer": (
        VectorizerDecisions,
        {
            "gep-context": {"context": gep_context.later_gep},
            "llvm22-offsets": {
                "distance_by_flags": llvm22_offsets.trust_second_flag,
                "in_bytes": llvm22_offsets.in_narrow_bytes,
            },
            "no-leader-limit": {"most_leaders": None},
        },
    ),
}
