"""The prover's answer: a verdict, with its bounds or its counterexample, whose two runs are rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal, NamedTuple

LEGEND = "✗ marks the first difference that matters, and • what feeds it."
_SHORTEST_FOLD = 3
Role = Literal["first", "feeds", "other"]


class Moment(NamedTuple):
    """One executed instruction, and what came of it."""

    instruction: str
    outcome: str


class Row(NamedTuple):
    """An instruction of one run, beside its counterpart if the other run has one."""

    source: Moment | None
    target: Moment | None
    role: Role
    is_shown: bool

    @property
    def mark(self) -> str:
        return {"first": "✗", "feeds": "•", "other": ""}[self.role]


def folded(rows: Sequence[Row]) -> Iterator[tuple[bool, list[Row]]]:
    """Stretches of rows, each with whether it is shown."""
    for is_shown, group in groupby(rows, lambda row: row.is_shown):
        stretch = list(group)
        yield is_shown or len(stretch) < _SHORTEST_FOLD, stretch


def fold_summary(rows: Sequence[Row]) -> str:
    feeding = sum(row.role == "feeds" for row in rows)
    return f"{len(rows)} more rows" + (f", {feeding} of them marked •" if feeding else "")


def rows_text(rows: Sequence[Row]) -> Iterator[str]:
    yield LEGEND
    for is_shown, stretch in folded(rows):
        if not is_shown:
            yield f"  … {fold_summary(stretch)}"
            continue
        for row in stretch:
            sides = {"both": row.source} if row.source == row.target else {"source": row.source, "target": row.target}
            for side, moment in sides.items():
                if moment:
                    comment = f"   ; {moment.outcome}" if moment.outcome else ""
                    yield f"{row.mark:1} {side:6}  {moment.instruction}{comment}"


@dataclass(frozen=True, repr=False)
class Counterexample:
    """An input on which the interpreter has seen the target do something that the source does not allow."""

    inputs: dict[str, Any]
    setting: list[str]  # the arguments, memory and vscale, in words
    source: list[Moment]  # each run, up to where they part
    target: list[Moment]
    difference: str
    rows: list[Row] = field(default_factory=list)  # the two runs, aligned

    def __repr__(self) -> str:
        return "\n".join([*(f"  {line}" for line in self.setting), *rows_text(self.rows)])


@dataclass(repr=False)
class Proof:
    """True only if the verdict is "holds"."""

    verdict: Literal["holds", "counterexample", "unknown", "unsupported"]
    reason: str = ""
    bounds: list[str] = field(default_factory=list)  # what a "holds" is limited to
    warnings: list[str] = field(default_factory=list)
    counterexample: Counterexample | None = None
    is_vacuous: bool = False  # it holds only because the source always has undefined behaviour
    assumes_no_undef: bool = True  # false where the source itself rules undef inputs out
    every_trip: bool = False  # it holds, and no bound on loops remains
    by_induction: bool = False
    unproved: str = ""  # what induction left open, if it holds only up to a bound on loops
    claim: str = "the target refines the source"
    explain: Callable[[], list[str]] = field(default=list, compare=False)  # the argument in words, made on demand

    def __bool__(self) -> bool:
        return self.verdict == "holds"

    @property
    def headline(self) -> str:
        if self and self.unproved:
            undef = ", and if no input is undef" if self.assumes_no_undef else ""
            return f"Proved only up to a bound on loops{undef}. Beyond it, {self.unproved}."
        if self:
            claim = f"Holds: {self.claim}" + (" for every iteration" if self.by_induction else "")
            claim, comma = (f"{claim}, within bounds", ",") if self.bounds else (claim, "")
            return f"{claim}{comma} if no input is undef." if self.assumes_no_undef else f"{claim}."
        return f"{self.verdict.capitalize()}: {self.reason}."

    @property
    def caveats(self) -> list[str]:
        return [f"Bound: {bound}." for bound in self.bounds] + [f"Warning: {warning}." for warning in self.warnings]

    def __repr__(self) -> str:
        lines = [self.headline, *(f"  {caveat}" for caveat in self.caveats + self.explain())]
        return "\n".join([*lines, str(self.counterexample)] if self.counterexample else lines)
