"""The pieces that every view is built from: style sheets, sentences, tables, SVG documents and figures."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

CHARACTER_WIDTH = 7.25  # in pixels, for the widest common monospace font at a size of 12

# An image cannot see the page's variables, but browsers tell it the page's colour scheme.
_DARK = (
    "@media(prefers-color-scheme:dark){svg{--jp-layout-color0:#17191c;"
    "--jp-content-font-color1:#e8e8e8;--jp-content-font-color2:#b0b4ba}}"
)


class View:
    """A result that is only for showing. Its HTML is made when a notebook asks for it."""

    def __init__(self, text: str, html: Callable[[], str]) -> None:
        self._text, self._repr_html_ = text, html

    def __repr__(self) -> str:
        return self._text


@cache
def styles(*names: str, folder: str = "static") -> str:
    """Style sheets without comments and spare spaces, because a notebook stores a copy with every output."""
    text = "".join((files("irlab.views") / folder / name).read_text(encoding="utf-8") for name in names)
    text = re.sub(r"\s+", " ", re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL))
    return re.sub(r" ?([{};,]) ?|(:) ", r"\1\2", text).strip()


def fragment(html: str) -> str:
    """`html` with its styles. An untrusted notebook drops them, so it must be legible without."""
    rules = styles("views.css", "graph.css") if "<svg" in html else styles("views.css")
    # Names may hold dollar signs, which JupyterLab would typeset as mathematics.
    return f'<div class="irlab mathjax_ignore"><style>{rules}</style>{html}</div>'


def prose_html(text: str) -> str:
    """A sentence, with the code that it quotes in backticks set as code."""
    return re.sub("`([^`]*)`", r"<code>\1</code>", escape(text))


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def fold_html(summary: str, html: str) -> str:
    return f"<details><summary>{summary}</summary>{html}</details>"


def more_note(count: int) -> str:
    """The note under a panel that has no room for `count` of its items."""
    return f'<div class="irlab-panel-note">and {count} more</div>' if count else ""


def table_html(headings: Sequence[str], rows: Iterable[Sequence[str]], titled: bool = False, style: str = "") -> str:
    """Headings are text, and a lone one spans all columns. Cells are HTML. If `titled`, the first names its row."""
    inline = f' style="{style}"' if style else ""
    lines, columns = [], 1
    for first, *rest in rows:
        start = f'<th scope="row"{inline}>{first}</th>' if titled else f"<td{inline}>{first}</td>"
        lines.append(f"<tr>{start}{''.join(f'<td{inline}>{cell}</td>' for cell in rest)}</tr>")
        columns = 1 + len(rest)
    span = f' colspan="{columns}"' if len(headings) == 1 else ""
    head = "".join(f'<th scope="col"{span}{inline}>{escape(heading)}</th>' for heading in headings)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(lines)}</tbody></table>"


def table(rows: Mapping[Any, Mapping[Any, object]]) -> View:
    """`rows[row][column]` is a cell, shown as `str` gives it. A cell that a row lacks is blank."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    headings = ["", *map(str, columns)]
    lines = [[str(name), *(str(row.get(column, "")) for column in columns)] for name, row in rows.items()]
    widths = [max(map(len, column)) for column in zip(headings, *lines, strict=True)]
    text = "\n".join(" | ".join(map(str.ljust, line, widths)).rstrip() for line in [headings, *lines])
    html = table_html(headings, ([escape(cell) for cell in line] for line in lines), titled=True)
    return View(text, lambda: fragment(f'<div class="irlab-figure">{html}</div>'))


def svg_element(width: int, height: int, title: str, shapes: Iterable[str], *, inline: bool = False) -> str:
    """An inline SVG takes its styles from the page. Any other carries its own, for a light and a dark theme."""
    body = ("" if inline else f"<style>{styles('graph.css')}{_DARK}</style>") + "".join(shapes)
    frame = f'class="irlab-graph" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame} aria-label="{escape(title)}">{body}</svg>'


def svg_text(classes: str, x: float, y: float, text: str, anchor: str = "") -> str:
    attributes = (f' class="{classes}"' if classes else "") + (f' text-anchor="{anchor}"' if anchor else "")
    return f'<text{attributes} x="{x:g}" y="{y:g}">{escape(text, quote=False)}</text>'


def svg_figure(svg: str, alt: str, caption: str = "", aside: str = "") -> str:
    """An SVG document as an `<img>`, which an untrusted notebook keeps. `aside` is HTML to put beside it."""
    image = f'<img alt="{escape(alt)}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'
    below = f'<p class="irlab-caption">{escape(caption)}</p>' if caption else ""
    return f'<div class="irlab-figure">{image}{aside}</div>{below}'
