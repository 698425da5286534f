"""The two runs of a counterexample as rows, and those rows as text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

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
