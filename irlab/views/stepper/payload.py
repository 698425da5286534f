"""A recording as the data that stepper.js steps through, with no help from the kernel.

Lines, panels and graphs are each drawn once, into a table; a step holds positions in those tables.
"""

import json
import re
import zlib
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from html import escape
from itertools import pairwise
from typing import Any

from irlab.analysis.known_bits.query import KnownBitsAnswer
from irlab.errors import IRLabError, ParseError
from irlab.ir import Line, quote
from irlab.trace import Derivation, Items, Listing, Marks, Panel, Recording, Step, Strips, Table
from irlab.views.bits import derivation_html
from irlab.views.graphs.control_flow import cfg, dominator_tree
from irlab.views.graphs.graph import render
from irlab.views.graphs.violation import verification_html
from irlab.views.listing import highlight, line_html
from irlab.views.page import clip, more_note, table_html
from irlab.views.steps import SYMBOLS, tone

Json = dict[str, Any]
Access = tuple[str, int, int]  # its name, offset and size

MOST_BLOCKS_DRAWN = 2000  # over all the graphs of one function
_SMALLEST_ACCESS = 36  # pixels: room for a short name, and eight of them fit in the stepper's panel
_LONGEST_COLUMN = 4 * _SMALLEST_ACCESS
_RESULT = re.compile(r'(%(?:"[^"]*"|\S+)) = ')


def payload_json(recording: Recording) -> str:
    """The payload for `mount`: compressed, in a JSON string that is safe inside a `<script>` element."""
    text = json.dumps(payload(recording), separators=(",", ":"))
    return json.dumps(b64encode(zlib.compress(text.encode())).decode())


def payload(recording: Recording) -> Json:
    lines, panels = _Table(_line), _Table(_panel)
    functions = _Table(lambda name: _function(recording, name, lines))
    drawn = [panels.entries[panels.place(panel)] for step in recording.steps for panel in step.panels]
    room = max((len(tag) for panel in drawn for _, tag in panel["tags"]), default=0)
    graphs = _Table(lambda listing: _graphs(recording, room, listing))
    steps = []
    for index, (step, shape) in enumerate(zip(recording.steps, _shapes(recording, graphs), strict=True)):
        entry = _step(step, lines, panels) | {"fn": functions.place(step.function), "graphs": shape}
        if verdict := recording.verdicts.get(index):
            entry["verdict"] = verdict._asdict()
        steps.append(entry)
    return {
        "title": recording.title,
        "isAnswer": isinstance(recording, KnownBitsAnswer),
        "symbols": SYMBOLS,
        "steps": steps,
        "minor": minor_steps(recording.steps),
        "functions": functions.entries,
        "lines": lines.entries,
        "panels": panels.entries,
        "graphs": graphs.entries,
        "failure": "" if recording.failure is None else verification_html(recording.failure),
    }


class _Table:
    """Draws each distinct thing once. `place(thing)` is where its picture is in `entries`."""

    def __init__(self, draw: Callable[[Any], Json]) -> None:
        self.entries: list[Json] = []
        self._draw, self.place = draw, cache(self._add)

    def _add(self, thing: object) -> int:
        self.entries.append(self._draw(thing))
        return len(self.entries) - 1


def _shapes(recording: Recording, graphs: _Table) -> Iterator[int]:
    """Each step's place in `graphs`. A function is drawn anew only where its CFG changes."""
    places: dict[str, int] = {}
    blocks_drawn = dict.fromkeys(recording.listings, 0)
    for index, step in enumerate(recording.steps):
        name = step.function
        if step.reshapes or name not in places or (step.changes and graphs.entries[places[name]].get("unreadable")):
            listing = recording.listing_at(index) if blocks_drawn[name] < MOST_BLOCKS_DRAWN else None
            blocks_drawn[name] += sum(line.is_label for line in listing.lines) if listing else 0
            places[name] = graphs.place(listing)
        yield places[name]


def _step(step: Step, lines: _Table, panels: _Table) -> Json:
    entry: Json = {"tone": tone(step), "sentence": step.sentence, "depth": step.depth}
    optional = {"parent": step.parent, "about": step.about, "panels": tuple(map(panels.place, step.panels))}
    entry |= {key: value for key, value in optional.items() if value not in (None, ())}
    if step.listing:
        entry["header"] = highlight(step.listing.header)
    if step.changes:
        entry["removed"] = [old.serial for old, _, _ in step.changes if old]
        entry["added"] = [(lines.place(new), after) for _, new, after in step.changes if new]
    return entry


def _function(recording: Recording, name: str, lines: _Table) -> Json:
    listing = recording.listings[name]
    return {
        "name": f"@{quote(name)}",
        "header": highlight(listing.header),
        "arguments": [(argument.serial, argument.ref) for argument in listing.module[name].arguments],
        "lines": [lines.place(line) for line in listing.lines],
    }


def _line(line: Line) -> Json:
    entry: Json = {"serial": line.serial, "html": line_html(line), "source": line.source}
    if line.is_label:
        return entry | {"label": True, "defines": f"%{line.text[:-1]}"}
    result = _RESULT.match(line.text)
    return entry | {"defines": result[1]} if result else entry


def _panel(panel: Panel) -> Json:
    tags = panel.tags if isinstance(panel, Marks) else ()
    return {"html": panel_html(panel), "tags": [(serial, clip(tag, 48)) for serial, tag in tags]}


def panel_html(panel: Panel) -> str:
    """The panel under its title, or nothing if it is drawn elsewhere."""
    if not (body := _panel_body(panel)):
        return ""
    title = f'<div class="irlab-panel-title">{escape(panel.title)}</div>'
    return f'<div class="irlab-panel">{title}{body}</div>'


def _panel_body(panel: Panel) -> str:
    """A new kind of panel gets its case here."""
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


def _graphs(recording: Recording, tag_length: int, listing: Listing | None) -> Json:
    try:
        if listing is None:
            raise IRLabError("This function has too many graphs to draw them all. irlab.cfg draws one.")
        function = recording.rebuild(listing)
        flow, tree = cfg(function, instructions=False).diagram, dominator_tree(function).diagram
        flow.tag_length = tree.tag_length = tag_length
        return {"cfg": render(flow, inline=True), "dominators": render(tree, inline=True)}
    except IRLabError as error:
        note = f'<p class="irlab-st-empty">{escape(str(error))}</p>'
        return {"cfg": note, "dominators": note, "unreadable": isinstance(error, ParseError)}  # an edit may mend it


def minor_steps(steps: Sequence[Step]) -> list[int]:
    """The steps that the stepper skips at first. Only their kinds, roles and answers count, never their words."""
    # They are tries that fail a match before any guard is asked, and notes on a query whose asker is refused at once.
    mismatched = _with_scopes(steps, lambda step: step.role == "match" and not step.answer)
    deciding = _with_scopes(steps, lambda step: step.kind not in ("scope", "note") and step.role in ("guard", "limit"))
    asking = _with_scopes(steps, lambda step: step.kind not in ("scope", "note"))
    refused = {step.parent for step in steps if step.answer is False and step.role == "guard"}
    refused -= {step.parent for step in steps if step.answer or step.kind == "edit"}
    minor = set[int]()
    for index, step in enumerate(steps[:-1]):  # the last step shows the result
        ends_a_try = step.kind != "scope" and steps[index - 1].answer  # it says why the checks before came to nothing
        is_mismatch = step.depth > 0 and index in mismatched and index not in deciding and not ends_a_try
        is_query = step.depth > 1 and step.kind == "scope" and index not in asking and step.parent in refused
        if is_mismatch or is_query or step.parent in minor:
            minor.add(index)
    return sorted(minor)


def _with_scopes(steps: Sequence[Step], test: Callable[[Step], bool]) -> set[int | None]:
    """The steps that pass `test`, and the scopes around them."""
    found = set[int | None]()
    for index in reversed(range(len(steps))):
        if index in found or test(steps[index]):
            found |= {index, steps[index].parent}
    return found
