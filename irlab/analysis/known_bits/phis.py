"""Phis. In a loop the walk up the operands comes back to where it began, so they need care."""

from __future__ import annotations

from typing import TYPE_CHECKING

from irlab.analysis.conditions import edge_condition
from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.known_bits.conditions import implied_bits
from irlab.ir.function import Block
from irlab.ir.instruction import Instruction
from irlab.ir.opcodes import OPCODES
from irlab.ir.values import Value

if TYPE_CHECKING:
    from irlab.analysis.known_bits.query import Query

_LAST_DEPTH = 5  # an incoming value gets a look at its own instruction, and no further


def known_bits(phi: Instruction, query: Query) -> KnownBits:
    known = _recurrence(phi, query)
    if not known.says_nothing or query.depth >= _LAST_DEPTH:
        return known
    known = KnownBits.common(query.width, [])
    for value, source in zip(phi.operands, phi.incoming, strict=True):
        if value is not phi and not known.says_nothing:
            arriving = query.ask(value, context=source.last, depth=_LAST_DEPTH)
            known = KnownBits.common(query.width, [known, arriving.plus(_on_edge(value, source, phi, query.width))])
    return known


def _on_edge(value: Value, source: Block, phi: Instruction, width: int) -> KnownBits:
    """What the branch that leads here has found out."""
    edge = edge_condition(source, phi.parent)
    return implied_bits(value, width, *edge) if edge else KnownBits(width)


def _recurrence(phi: Instruction, query: Query) -> KnownBits:
    """For `x = phi(start, x op step)`: whatever is true of the start and is kept by each step."""
    if len(phi.operands) != 2:
        return KnownBits(query.width)
    for index, update in enumerate(phi.operands):
        if not (isinstance(update, Instruction) and OPCODES[update.opcode].form == "binary"):
            continue
        left, right = update.operands
        if left is phi or (right is phi and OPCODES[update.opcode].commutes):
            query.analysis.trace.note(f"{phi.ref} is a recurrence: each trip does `{update}`", [phi, update])
            start = query.ask(phi.operands[1 - index], context=phi.incoming[1 - index].last)
            return _kept_by(update, start, right if left is phi else left, phi.incoming[index], query)
    return KnownBits(query.width)


def _kept_by(update: Instruction, start: KnownBits, step_value: Value, latch: Block, query: Query) -> KnownBits:
    opcode, width = update.opcode, start.width
    leading_zeros = KnownBits.between(width, 0, start.bounds()[1])
    if opcode in ("lshr", "udiv", "urem"):
        return leading_zeros
    if opcode == "ashr":
        return leading_zeros.plus(KnownBits.between(width, start.one, start.mask))
    if opcode == "shl":
        return start.low_zeros(start.trailing_zeros()[0])
    if opcode not in ("add", "sub", "mul", "and", "or"):
        return KnownBits(width)
    step = query.ask(step_value, context=latch.last)
    known = start.low_zeros(min(start.trailing_zeros()[0], step.trailing_zeros()[0]))
    if update.nsw:  # moving away from zero without wrapping keeps the sign
        rises = step.is_negative if opcode == "sub" else step.is_non_negative
        falls = step.is_non_negative if opcode == "sub" else step.is_negative
        if start.is_non_negative and rises:
            return known.plus(KnownBits(width, zero=start.sign))
        if start.is_negative and falls and opcode != "mul":
            return known.plus(KnownBits(width, one=start.sign))
    return known
