"""Scalar evolution: each integer and pointer as a formula, with loops as add recurrences.

`{start,+,step}<%loop>` is `start` on the loop's first trip and grows by `step` on each later one.
`evolution.py` holds the state; the other modules are its operations, a topic each.
"""
