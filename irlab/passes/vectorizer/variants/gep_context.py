"""`load-store-vectorizer<gep-context>`: the context instruction before D151630, re-created from its diff.

An address can be computed long before it is used, where less is known. And two getelementptrs in
different blocks have no order: LLVM failed an assertion there, and `comes_before` raises an error.
"""

from irlab.ir.instruction import Instruction


def later_gep(first_gep: Instruction, second_gep: Instruction, access: Instruction) -> Instruction:
    return second_gep if first_gep.comes_before(second_gep) else first_gep
