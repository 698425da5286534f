"""Poison with its history, and the ways in which a run can stop."""

from __future__ import annotations

from dataclasses import dataclass

from irlab.ir.instruction import Instruction


@dataclass(frozen=True, slots=True, eq=False)
class Origin:
    """The mark on a poison lane: where the poison was born, or the last instruction that it passed."""

    instruction: Instruction | None  # None for poison that came from outside
    reason: str = ""
    previous: Origin | None = None

    def via(self, instruction: Instruction) -> Origin:
        """Compiled code calls this as poison passes an instruction."""
        # Going round a loop adds nothing new to the story, so the trail stays short.
        seen: Origin | None = self
        for _ in range(8):
            if seen is None:
                break
            if seen.instruction is instruction:
                return seen
            seen = seen.previous
        return Origin(instruction, "", self)

    def trail(self) -> list[Origin]:
        """From the birth to here."""
        trail = [self]
        while previous := trail[-1].previous:
            trail.append(previous)
        return trail[::-1]


Mark = Origin | bool | int  # false for a lane that is not poison
Cell = tuple[int, Mark]  # a lane at run time
Cells = tuple[Cell, ...]  # a value at run time


class Undefined(Exception):
    def __init__(self, instruction: Instruction | None, reason: str, cause: Mark) -> None:
        self.instruction, self.reason = instruction, reason
        self.poison = cause if isinstance(cause, Origin) else None


class LimitReached(Exception):
    """The run used up its steps, its stack or its memory."""


class Halted(Exception):
    """An external call or a volatile store did not return."""
