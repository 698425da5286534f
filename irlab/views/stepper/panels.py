"""A pass's own state as HTML. A new kind of panel gets a case in `_body`."""

from collections.abc import Sequence
from html import escape
from itertools import pairwise

from irlab.trace.panels import Derivation, Items, Marks, Panel, Strips, Table
from irlab.views.bits import derivation_html
from irlab.views.listing import highlight
from irlab.views.page import more_note, table_html

Access = tuple[str, int, int]  # its name, offset and size

_SMALLEST_ACCESS = 36  # pixels: room for a short name, and eight of them fit in the stepper's panel
_LONGEST_COLUMN = 4 * _SMALLEST_ACCESS


def panel_html(panel: Panel) -> str:
    """The panel under its title, or nothing if it is drawn elsewhere."""
    if not (body := _body(panel)):
        return ""
    title = f'<div class="irlab-panel-title">{escape(panel.title)}</div>'
    return f'<div class="irlab-panel">{title}{body}</div>'


def _body(panel: Panel) -> str:
    match panel:
        case Marks():
            return ""  # the stepper writes the tags on its graph
        case Items(items=()) | Strips(chains=()):
            return f'<div class="irlab-panel-note">{"empty" if isinstance(panel, Items) else "none"}</div>'
        case Items():
            items = "".join(f'<li title="{escape(item)}">{highlight(item)}</li>' for item in panel.items)
            return f'<ol class="irlab-panel-items">{items}</ol>{more_note(panel.more)}'
        case Derivation():
            return derivation_html(panel)
        case Table():
            return table_html(panel.header, (list(map(highlight, row)) for row in panel.rows)) + more_note(panel.more)
        case Strips():  # chains of accesses as strips of bytes, with the offsets from the leader written below
            byte = max(_SMALLEST_ACCESS // min(max(size, 1) for chain in panel.chains for _, _, size in chain), 2)
            strips = "".join(_strip(chain, byte) for chain in panel.chains)
            return f'<div class="irlab-strips" style="--byte:{byte}px">{strips}</div>{more_note(panel.more)}'
    raise TypeError(f"{type(panel).__name__} has no picture")


def _strip(chain: Sequence[Access], byte: int) -> str:
    """A grid with a column between each two offsets at which an access starts or ends."""
    edges = sorted({edge for _, offset, size in chain for edge in (offset, offset + size)})
    column = {edge: number for number, edge in enumerate(edges, 1)}
    rows = _rows(chain)
    widths, cells = [], []
    for start, end in pairwise(edges):
        if any(offset <= start < offset + size for _, offset, size in chain):
            widths.append(f"minmax({min((end - start) * byte, _LONGEST_COLUMN)}px,max-content)")
        else:  # a gap can be gigabytes long, so it is not to scale
            widths.append("max-content")
            cells.append(_cell("is-gap", 1, column[start], column[end], f"gap of {end - start}"))
    for number, row in enumerate(rows, 1):
        cells += [_cell("is-access", number, column[at], column[at + size], name) for name, at, size in row]
    for edge, at in column.items():
        cells.append(_cell("is-offset", len(rows) + 1, at, at + 1, f"{edge:+}" if edge else "0"))
    words = escape(", ".join(f"{name} at {offset:+}" for name, offset, _ in chain))
    style = f"grid-template-columns:{' '.join(widths)} max-content"
    return f'<div class="irlab-strip" role="img" aria-label="{words}" style="{style}">{"".join(cells)}</div>'


def _rows(chain: Sequence[Access]) -> list[list[Access]]:
    """Accesses that share a byte go on different rows."""
    rows: list[list[Access]] = []
    for access in sorted(chain, key=lambda access: access[1]):
        if free := [row for row in rows if row[-1][1] + row[-1][2] <= access[1]]:  # its last access ends in time
            free[0].append(access)
        else:
            rows.append([access])
    return rows


def _cell(kind: str, row: int, start: int, end: int, text: str) -> str:
    return f'<span class="{kind}" style="grid-area:{row}/{start}/auto/{end}">{escape(text)}</span>'
