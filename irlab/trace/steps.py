"""The steps of a recording, and how to get the function back as it was at any of them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from os import PathLike
from typing import Literal, NamedTuple

from irlab.ir import Function, Line, Module, Verification
from irlab.ir.parser import parse_listing
from irlab.trace.panels import Panel

# scope: opens a group of steps. check: a condition and its answer. note: a fact found or a remark.
# edit: the function changed. stop: the work cannot go on.
Kind = Literal["scope", "check", "note", "edit", "stop"]
# What a "no" means to `why_not`. guard: the transform is refused. match: it is for other instructions.
# fact: an analysis knows less, and the pass goes on. limit: irlab gives up where LLVM would go on.
Role = Literal["guard", "match", "fact", "limit"]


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
    text: str  # for a check, the question that was asked, or the statement that was tested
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
    name: str = ""  # of a check, such as "one-use": it stays when the sentence is reworded; of a run, the pass
    role: Role = "guard"
    replaced: tuple[int, ...] = ()  # the values whose uses the edit gave to others
    bystanders: tuple[int, ...] = ()  # the users that changed in that way alone
    listing: Listing | None = None  # the function afterwards, where it was read anew from LLVM's output
    given: Listing | None = None  # set if the edit is a pass of the real LLVM: exactly what that was given
    is_local: bool = True  # false if a real pass could use facts from other functions, as GlobalsAA gives on statics
    unsure: frozenset[int] = frozenset()  # the instructions whose fate LLVM's two dumps do not settle

    @property
    def sentence(self) -> str:
        """What was asked and answered, or done, in one line."""
        verdict = "yes" if self.answer else "no"
        if self.kind == "check" and not self.text.endswith("?"):
            return f"Check that {self.text}: {verdict}" + (f", {self.detail}." if self.detail else ".")
        start = f"{self.text} {verdict.title()}" if self.kind == "check" else self.text[:1].upper() + self.text[1:]
        return start + (f": {self.detail}." if self.detail else ".")

    def __repr__(self) -> str:
        return self.sentence


class Remark(NamedTuple):
    """What a pass declares for `why_not` alone: a part of LLVM's pass that it lacks, or why it asks nothing."""

    function: str
    run: int  # the index of the step that began the pass
    text: str
    is_gap: bool
    about: tuple[int, ...] | None  # None for every instruction
    checks: tuple[str, ...] = ()  # if given, it bears only on a refusal by a check with one of these names

    def covers(self, function: str, serial: int) -> bool:
        return function == self.function and (self.about is None or serial in self.about)


class Verdict(NamedTuple):
    """What verifying and proving one edit found."""

    status: Literal["holds", "wrong", "unknown"]
    text: str


class Listing(NamedTuple):
    header: str
    lines: tuple[Line, ...]
    module: Module  # for the types, globals and metadata that the lines refer to

    def edited(self, *edits: tuple[Change, ...]) -> Listing:
        # The lines are linked in a ring by their serials, so that an edit costs only its own size.
        lines = {line.serial: line for line in self.lines}
        below = dict(pairwise([0, *lines, 0]))
        above = {lower: upper for upper, lower in below.items()}
        for changes in edits:
            for gone in (change.old.serial for change in changes if change.old):
                upper, lower = above.pop(gone), below.pop(gone)
                below[upper], above[lower] = lower, upper
            for _, new, upper in changes:
                if new:
                    lines[new.serial], lower = new, below[upper]
                    below[upper], below[new.serial] = new.serial, lower
                    above[lower], above[new.serial] = new.serial, upper
        kept, serial = [], 0
        while serial := below[serial]:
            kept.append(lines[serial])
        return self._replace(lines=tuple(kept))

    def __str__(self) -> str:
        return "\n".join([self.header, *map(str, self.lines), "}"])


@dataclass(repr=False, eq=False)
class Recording:
    """All that a stepper needs. Steps hold edits, not copies: a listing is rebuilt when it is wanted."""

    title: str
    module: Module  # as the last step left it
    listings: dict[str, Listing] = field(default_factory=dict)  # each function before the first step
    steps: list[Step] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)  # of costly things, such as "SCEV queries"
    failure: Verification | None = None  # set when a pass left invalid IR, which ends the steps
    verdicts: dict[int, Verdict] = field(default_factory=dict)  # by step index, once edits are proved
    remarks: list[Remark] = field(default_factory=list)
    names: dict[str, dict[int, list[str]]] = field(default_factory=dict)  # of each function's instructions, over time

    def runs(self, function: str) -> dict[int, list[Step]]:
        """The steps of each run of a pass on the function, by the index of the first."""
        starts = [index for index, step in enumerate(self.steps) if not step.depth]
        spans = pairwise([*starts, len(self.steps)])
        return {start: self.steps[start:end] for start, end in spans if self.steps[start].function == function}

    def listing_at(self, index: int) -> Listing:
        """The function of step `index`, once that step is done."""
        name = self.steps[index].function
        done = [step for step in self.steps[: range(len(self.steps))[index] + 1] if step.function == name]
        start, listing = max([(0, self.listings[name]), *((n, s.listing) for n, s in enumerate(done, 1) if s.listing)])
        return listing.edited(*(step.changes for step in done[start:]))

    def function_at(self, index: int) -> Function:
        return self.rebuild(self.listing_at(index))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the stepper as one HTML page, which needs no kernel and no network."""
        from irlab.views.display import save  # the one import that runs upwards; pyproject.toml names it

        save(self, path)

    def rebuild(self, listing: Listing) -> Function:
        """A listing as a function of its own, with the serials and numbers that the steps use."""
        return parse_listing(listing.header, listing.lines, listing.module)


def counted(number: int, noun: str) -> str:
    """Such as "1 edit" or "3 edits"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def first_few(shown: list[str], total: int) -> str:
    """The start of a list of `total` names, such as "%a, %b and 5 more"."""
    return ", ".join(shown) + (f" and {total - len(shown)} more" if total > len(shown) else "")
