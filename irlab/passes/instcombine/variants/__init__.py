"""Variants of InstCombine."""
