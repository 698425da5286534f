"""Variants: each file replaces one decision of a pass with the one from a code review."""
