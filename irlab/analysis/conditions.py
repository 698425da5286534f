"""What follows when an i1 is known to be true, or false.

%c = and i1 %a, %b                  if %c is true, both are true; if it is false, at least one is false
%c = select i1 %a, i1 true, i1 %b   `%a || %b`: if %c is false, both are false
%c = xor i1 %a, true                `!%a`: if %c is true, %a is false
"""

from collections.abc import Iterator
from typing import NamedTuple

from irlab.ir import Block, ConstantInt, Instruction, Value

MAX_CONDITION_DEPTH = 6  # of the ands, ors and nots that are looked into


class Parts(NamedTuple):
    """The operands of an and, an or or a not, and what is known of them."""

    operands: tuple[Value, ...]
    holds: bool  # the value that they have
    each: bool  # whether each of them has it; if not, at least one has


def parts_of(condition: Value, holds: bool, depth: int = 0) -> Parts | None:
    """Look through one and, or or not of a condition whose value is `holds`. None for any other condition.

    LLVM: the matchers `m_LogicalAnd`, `m_LogicalOr` and `m_Not`.
    """
    match condition if depth < MAX_CONDITION_DEPTH else None:
        case Instruction(opcode="and" | "or" as opcode, operands=[a, b]):
            return Parts((a, b), holds, each=(opcode == "and") == holds)
        case Instruction(opcode="select", operands=[a, b, ConstantInt(value=0)]) if a.type == b.type:
            return Parts((a, b), holds, each=holds)
        case Instruction(opcode="select", operands=[a, ConstantInt(value=1), b]) if a.type == b.type:
            return Parts((a, b), holds, each=not holds)
        case Instruction(opcode="xor", operands=[a, ConstantInt(value=1)]):
            return Parts((a,), not holds, each=True)
    return None


def implied(condition: Value, holds: bool, depth: int = 0) -> Iterator[tuple[Value, bool]]:
    """The condition and each part of it whose value is then certain, with that value."""
    yield condition, holds
    if (parts := parts_of(condition, holds, depth)) and parts.each:
        for operand in parts.operands:
            yield from implied(operand, parts.holds, depth + 1)


def edge_condition(source: Block, target: Block) -> tuple[Value, bool] | None:
    """The condition that decides whether this edge is taken, and the value that it then has."""
    branch = source.last
    if branch and branch.opcode == "br" and len(set(branch.successors)) == 2:
        return branch.operands[0], branch.successors[0] is target
    return None
