"""The steps of a recording, and how to get the function back as it was at any of them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from os import PathLike
from typing import Literal, NamedTuple

from irlab.ir.function import Function
from irlab.ir.module import Module
from irlab.ir.parser import parse_listing
from irlab.ir.printer import Line
from irlab.ir.violation import Verification
from irlab.trace.panels import Panel

# scope: opens a group of steps. check: a condition and its answer. note: a fact found or a remark.
# edit: the function changed. stop: the work cannot go on.
Kind = Literal["scope", "check", "note", "edit", "stop"]


class Change(NamedTuple):
    """One line added (`old` is None), removed (`new` is None), rewritten or moved.

    To apply an edit, take out every line that it names, then put each `new` line, in order,
    below the line whose serial is `after`. An `after` of 0 is the top of the function.
    """

    old: Line | None
    new: Line | None
    after: int = 0


@dataclass(frozen=True, slots=True)
class Step:
    kind: Kind
    text: str  # for a check, the statement that was tested
    function: str  # the function's name
    parent: int | None  # the index of the scope that the step is in
    depth: int
    about: tuple[int, ...] = ()  # the serials of the instructions, blocks and arguments concerned
    answer: bool | None = None
    detail: str = ""  # the reason for the answer, where the statement does not show it
    changes: tuple[Change, ...] = ()
    reshapes: bool = False  # whether the edit changed the CFG
    panels: tuple[Panel, ...] = ()
    stage: str = ""  # set on a note that puts the values in `about` into one group

    @property
    def sentence(self) -> str:
        """What was asked and answered, or done, in one line."""
        verdict = "" if self.answer is None else "yes" if self.answer else "no"
        if self.kind == "check":
            return f"Check that {self.text}: {verdict}" + (f", {self.detail}." if self.detail else ".")
        return f"{self.text[:1].upper()}{self.text[1:]}" + (f": {self.detail}." if self.detail else ".")

    def __repr__(self) -> str:
        return self.sentence


class Verdict(NamedTuple):
    """What verifying and proving one edit found."""

    status: Literal["holds", "wrong", "unknown"]
    text: str


class Listing(NamedTuple):
    header: str
    lines: tuple[Line, ...]

    def edited(self, changes: tuple[Change, ...]) -> Listing:
        gone = {change.old.serial for change in changes if change.old}
        below = {change.after: change.new for change in changes if change.new}
        lines: list[Line] = []
        for kept in (None, *(line for line in self.lines if line.serial not in gone)):
            lines += [kept] if kept else []
            while (serial := lines[-1].serial if lines else 0) in below:
                lines.append(below.pop(serial))
        return Listing(self.header, tuple(lines))

    def __str__(self) -> str:
        return "\n".join([self.header, *map(str, self.lines), "}"])


@dataclass(repr=False, eq=False)
class Recording:
    """All that a stepper needs. Steps hold edits, not copies: a listing is rebuilt when it is wanted."""

    title: str
    module: Module  # for the types, globals and metadata that the listings refer to
    listings: dict[str, Listing] = field(default_factory=dict)  # each function before the first step
    steps: list[Step] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # of costly things, such as "SCEV queries"
    failure: Verification | None = None  # set when a pass left invalid IR, which ends the steps
    verdicts: dict[int, Verdict] = field(default_factory=dict)  # by step index, once edits are proved

    def listing_at(self, index: int) -> Listing:
        """The function of step `index`, once that step is done."""
        name = self.steps[index].function
        listing = self.listings[name]
        for step in self.steps[: range(len(self.steps))[index] + 1]:
            if step.changes and step.function == name:
                listing = listing.edited(step.changes)
        return listing

    def function_at(self, index: int) -> Function:
        return self.rebuild(self.listing_at(index))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the stepper as one HTML page, which needs no kernel and no network."""
        from irlab.views.export import save  # the one import that runs upwards; pyproject.toml names it

        save(self, path)

    def rebuild(self, listing: Listing) -> Function:
        """A listing as a function of its own, with the serials and numbers that the steps use."""
        return parse_listing(listing.header, listing.lines, self.module)
