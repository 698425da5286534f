"""The prover: does the target refine the source?

The target refines the source when, on every input, all that it may do is something that the
source may do. Undefined behaviour in the source allows anything, and poison allows any value.
"""
