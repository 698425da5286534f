"""The functions and globals that a function can get to."""

from irlab.ir.function import Function
from irlab.semantics.opcodes.globals import globals_in


def reachable(function: Function) -> list[Function]:
    """The function, and each one with a body that it calls directly or in turn."""
    found = [function]
    for caller in found:  # the list grows as it is walked
        for instruction in caller.instructions():
            if (callee := instruction.callee) and callee.blocks and callee not in found:
                found.append(callee)
    return found


def named_globals(function: Function) -> list[str]:
    operands = (operand for f in reachable(function) for i in f.instructions() for operand in i.operands)
    return list(dict.fromkeys(name for operand in operands for name in globals_in(operand)))
