"""Variants of indvars."""

from irlab.passes.indvars.variants import infer_flags, strengthen_first

VARIANTS: dict[str, dict[str, object]] = {
    "strengthen-first": {"prepare": strengthen_first.prepare},
    "infer-flags": {"gather_flags": infer_flags.gather_flags},
}
