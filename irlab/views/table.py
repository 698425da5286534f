"""A dict of dicts as a table, for lessons that compute one thing against another."""

from collections.abc import Mapping
from html import escape
from typing import Any

from irlab.views.page import View, fragment, table_html


def table(rows: Mapping[Any, Mapping[Any, object]]) -> View:
    """`rows[row][column]` is a cell, shown as `str` gives it. A cell that a row lacks is blank."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    headings = ["", *map(str, columns)]
    lines = [[str(name), *(str(row.get(column, "")) for column in columns)] for name, row in rows.items()]
    widths = [max(map(len, column)) for column in zip(headings, *lines, strict=True)]
    text = "\n".join(" | ".join(map(str.ljust, line, widths)).rstrip() for line in [headings, *lines])
    html = table_html(headings, ([escape(cell) for cell in line] for line in lines), row_headings=True)
    return View(text, lambda: fragment(f'<div class="irlab-figure">{html}</div>'))
