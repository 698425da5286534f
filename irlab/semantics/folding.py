"""Constant folding: `add i8 2, 3` is 5, and `add nsw i8 127, 1` is poison.

There are no folding rules here. Terms simplify when their operands are constants, so it is enough
to execute the instruction. LLVM: `ConstantFoldInstruction`.
"""

import copy
from collections.abc import Mapping

from irlab.errors import Unsupported
from irlab.ir import Constant, ConstantInt, Instruction, Poison, Value, VectorType, constants, require_value
from irlab.ir.layout import is_scalable
from irlab.semantics.opcodes.instructions import execute
from irlab.semantics.opcodes.world import World


def fold(instruction: Instruction, known: Mapping[Value, Value] | None = None) -> Constant | None:
    """The integer constant that an instruction on constants computes, if it is sure to compute one.

    `known` gives constants to use in place of operands. LLVM: `ConstantFoldInstOperands`.
    """
    require_value(instruction)
    if known:
        instruction = copy.copy(instruction)  # unlike a clone, this is no user of its operands
        instruction.operands = [known.get(operand, operand) for operand in instruction.operands]
    type, operands = instruction.type, instruction.arguments if instruction.call else instruction.operands
    if not type.is_int or instruction.opcode == "phi" or not all(isinstance(v, Constant) for v in operands):
        return None
    # Lanewise work on splats is the same for every vscale. Anything else may not be.
    lanewise = all(operand.type.with_scalar(type.scalar) == type for operand in operands)
    if not operands or (not lanewise and any(is_scalable(value.type) for value in (instruction, *operands))):
        return None
    if any(operand.type.is_float for operand in operands):  # a NaN's bits and fast-math leave choices open
        return None
    try:
        lanes = execute(instruction, lambda value: [], World(instruction.module.layout))
    except Unsupported:
        return None
    scalar = type.scalar
    scalars = [Poison(scalar) if poison.value else ConstantInt(scalar, bits.value or 0) for bits, poison in lanes]
    return constants.vector(type, scalars) if isinstance(type, VectorType) else scalars[0]
