"""What each opcode means, as the LangRef defines it.

`execute` in instructions.py is the way in. It gives a term for the result's bits and one for
whether it is poison, and reports undefined behaviour and memory accesses to a `World`:

    %q = udiv exact i8 %a, %b    bits       a / b
                                 poison     a or b is poison, or a % b is not 0
                                 undefined  b is 0, undef or poison

    world.py       a value as lanes, a pointer, a byte, and the interface to memory and calls
    integers.py, floats.py, pointers.py, calls.py    the opcodes and intrinsics, by family; calls.py has attributes too
    lanes.py       vectors and aggregates, and their layout in memory
    globals.py     sizes and initializers, and dead code
"""
