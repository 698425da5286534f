"""`irlab.source` shows the right function for each spelling that the released lessons use."""

import pytest

import irlab

# For each spelling: the folder that holds the function, and its name.
RELEASED = {
    "skip_phi.may_compare_directly": ("instcombine", "may_compare_directly"),
    "shuffle_after_def.place_widening": ("instcombine", "after_definition"),
    "shuffle_at_block_start.place_widening": ("instcombine", "at_block_start"),
    "shuffle_as_reviewed.place_widening": ("instcombine", "as_reviewed"),
    "widening.place_widening": ("instcombine", "place_widening"),
    "earliest_safe_place": ("instcombine", "earliest_safe_place"),
    "icmp-add-no-wrap": ("instcombine", "icmp_add_no_wrap"),
    "disjoint-or": ("instcombine", "disjoint_or"),
    "place_phis": ("mem2reg", "place_phis"),
    "gathering.gather": ("vectorizer", "gather"),
    "by_alignment": ("vectorizer", "by_alignment"),
    "later_access": ("vectorizer", "later_access"),
    "later_gep": ("vectorizer", "later_gep"),
    "gep_context.later_gep": ("vectorizer", "later_gep"),
    "trust_second_flag": ("vectorizer", "trust_second_flag"),
    "llvm22_offsets.trust_second_flag": ("vectorizer", "trust_second_flag"),
    "in_narrow_bytes": ("vectorizer", "in_narrow_bytes"),
    "llvm22_offsets.in_narrow_bytes": ("vectorizer", "in_narrow_bytes"),
    "strengthen_first.prepare": ("indvars", "prepare"),
    "infer_flags.gather_flags": ("indvars", "gather_flags"),
    "flags.attempts": ("scev", "attempts"),
    "by_induction": ("scev", "by_induction"),
    "predicates.is_invariant": ("scev", "is_invariant"),
    "one_bit_for_all_lanes": ("known_bits", "one_bit_for_all_lanes"),
    "known_and": ("known_bits", "known_and"),
    "known_add": ("known_bits", "known_add"),
    "is_valid_at": ("analysis", "is_valid_at"),
    "integers.binary": ("semantics", "binary"),
}


@pytest.mark.parametrize("spelling", RELEASED)
def test_a_released_spelling_shows_its_function(spelling):
    (folder, function), shown = RELEASED[spelling], irlab.source(spelling)
    assert folder in shown.path.split("/")
    assert f"def {function}(" in shown.text


def test_a_variant_says_where_it_comes_from():
    assert "D33375" in irlab.source("skip_phi.may_compare_directly").text
