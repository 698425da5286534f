"""A dict of dicts as a table, for lessons that compute one thing against another."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from irlab.views.page import fragment, table_html


@dataclass(frozen=True, repr=False)
class Table:
    lines: list[list[str]]  # the first line, and the first cell of each other line, are headings

    def __repr__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.lines, strict=True)]
        return "\n".join(" | ".join(map(str.ljust, line, widths)).rstrip() for line in self.lines)

    def _repr_html_(self) -> str:
        headings, *lines = self.lines
        html = table_html(headings, ([escape(cell) for cell in line] for line in lines), row_headings=True)
        return fragment(f'<div class="irlab-figure">{html}</div>')


def table(rows: Mapping[Any, Mapping[Any, object]]) -> Table:
    """`rows[row][column]` is a cell, shown as `str` gives it. A cell that a row lacks is blank."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [[str(name), *(str(row.get(column, "")) for column in columns)] for name, row in rows.items()]
    return Table([["", *map(str, columns)], *lines])
