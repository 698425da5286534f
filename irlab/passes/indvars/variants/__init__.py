"""Variants of indvars."""
