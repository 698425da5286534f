"""A recording as the data that stepper.js steps through, with no help from the kernel.

Lines, panels and graphs are each drawn once, into a table; a step holds positions in those tables.
"""

import json
import re
import zlib
from base64 import b64encode
from collections.abc import Callable, Hashable, Iterator
from html import escape
from importlib.resources import files
from typing import Any, Generic, TypeVar

from irlab.analysis.known_bits.query import KnownBitsAnswer
from irlab.errors import IRLabError, ParseError
from irlab.ir.names import quote
from irlab.ir.printer import Line
from irlab.trace.panels import Marks, Panel
from irlab.trace.steps import Listing, Recording, Step
from irlab.views.graphs.control_flow import cfg, dominator_tree
from irlab.views.graphs.violation import verification_html
from irlab.views.listing import highlight, line_html
from irlab.views.page import clip, styles, stylesheet
from irlab.views.stepper.minor import minor_steps
from irlab.views.stepper.panels import panel_html
from irlab.views.steps import SYMBOLS, tone

Json = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)

MOST_BLOCKS_DRAWN = 2000  # over all the graphs of one function
_SCRIPTS = ("stepper_frame.js", "stepper_listing.js", "stepper_graph.js", "stepper_outline.js", "stepper.js")
_RESULT = re.compile(r'(%(?:"[^"]*"|\S+)) = ')


def script() -> str:
    """JavaScript that defines `mount(element, payload, atEnd)`, without comments, as notebooks store it."""
    text = "\n".join((files("irlab.views.stepper") / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    return re.sub(r"(?m)^ *(//.*\n|/\*\*.*\*/\n)?", "", text)


def css() -> str:
    """Every rule that a mounted stepper needs."""
    own = styles("stepper.css", "stepper") + styles("strips.css", "stepper")
    return stylesheet() + styles("steps.css") + own + styles("bits.css")


def payload_json(recording: Recording) -> str:
    """The payload for `mount`: compressed, in a JSON string that is safe inside a `<script>` element."""
    text = json.dumps(payload(recording), separators=(",", ":"))
    return json.dumps(b64encode(zlib.compress(text.encode())).decode())


def payload(recording: Recording) -> Json:
    lines, panels = _Table(_line), _Table(_panel)
    functions = _Table[str](lambda name: _function(recording, name, lines))
    drawn = [panels.entries[panels.place(panel)] for step in recording.steps for panel in step.panels]
    room = max((len(tag) for panel in drawn for _, tag in panel["tags"]), default=0)
    graphs = _Table[Listing | None](lambda listing: _graphs(recording, room, listing))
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


class _Table(Generic[Key]):
    """Draws each distinct thing once."""

    def __init__(self, draw: Callable[[Key], Json]) -> None:
        self.entries: list[Json] = []
        self._draw = draw
        self._places: dict[Key, int] = {}  # each with its place in `entries`

    def place(self, thing: Key) -> int:
        place = self._places.setdefault(thing, len(self.entries))
        if place == len(self.entries):
            self.entries.append(self._draw(thing))
        return place


def _shapes(recording: Recording, graphs: _Table[Listing | None]) -> Iterator[int]:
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


def _step(step: Step, lines: _Table[Line], panels: _Table[Panel]) -> Json:
    entry: Json = {"tone": tone(step), "sentence": step.sentence, "depth": step.depth}
    if step.parent is not None:
        entry["parent"] = step.parent
    if step.about:
        entry["about"] = step.about
    if step.panels:
        entry["panels"] = [panels.place(panel) for panel in step.panels]
    if step.listing:
        entry["header"] = highlight(step.listing.header)
    if step.changes:
        entry["removed"] = [old.serial for old, _, _ in step.changes if old]
        entry["added"] = [(lines.place(new), after) for _, new, after in step.changes if new]
    return entry


def _function(recording: Recording, name: str, lines: _Table[Line]) -> Json:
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


def _graphs(recording: Recording, tag_length: int, listing: Listing | None) -> Json:
    if listing is None:
        return _no_graphs("This function has too many graphs to draw them all. irlab.cfg draws one.")
    try:
        function = recording.rebuild(listing)
        flow, tree = cfg(function, instructions=False), dominator_tree(function)
        flow.diagram.tag_length = tree.diagram.tag_length = tag_length
        return {"cfg": flow.inline_svg(), "dominators": tree.inline_svg()}
    except IRLabError as error:
        return _no_graphs(str(error)) | {"unreadable": isinstance(error, ParseError)}  # the next edit may mend it


def _no_graphs(reason: str) -> Json:
    return dict.fromkeys(("cfg", "dominators"), f'<p class="irlab-st-empty">{escape(reason)}</p>')
