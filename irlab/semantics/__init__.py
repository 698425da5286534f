"""What IR means: one definition of each opcode, shared by the interpreter, the prover and constant folding.

    terms.py       expressions over bit-vectors, in which the definitions are written
    python_ops.py  each operation on terms, in Python
    opcodes/       from the terms of an instruction's operands to those of its result
    folding.py     evaluates those terms on constants
    interpreter/   compiles them to Python and runs them: `irlab.run`
    prover/        hands them to Z3: `irlab.prove`

`binary` in opcodes/integers.py is a good place to start.
"""
