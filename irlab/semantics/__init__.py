"""What each opcode means, written once for the interpreter, the prover and constant folding.

An instruction turns the terms of its operands into terms for its result (`instructions.py`).
Terms have two back ends: Python expressions, which the interpreter compiles and runs, and
SMT-LIB, which the prover hands to Z3.
"""
