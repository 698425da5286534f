"""Known bits: which bits of a value are 0 on every run, and which are 1.

A claim holds for every value that is not poison. Poison may become anything, so it fits any claim.
"""
