"""`Graph`: a diagram as text, HTML, SVG, a NetworkX graph or a Graphviz graph."""

from __future__ import annotations

import math
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.files import write_file
from irlab.views.graphs.diagram import Diagram, Edge, Node, with_note
from irlab.views.graphs.layout import LABEL_HEIGHT, Box, Point, Route, frame_loops, label_width, lay_out
from irlab.views.page import CHARACTER_WIDTH, fragment, svg_element, svg_figure, svg_text

if TYPE_CHECKING:
    import graphviz
    import networkx as nx

LINE = 16
PADDING = 8
TITLE_BAR = 24
# Room kept for a tag, and for a note, so that boxes stay put when only the notes change.
TAG_CHARACTERS = 12
_DOT_STYLES = {
    "removed": "dotted", "cut": "dotted", "virtual": "dotted", "unreachable": "dashed", "frontier": "dashed",
    "chosen": "bold", "path": "bold", "dominated": "filled",
}  # fmt: skip


@checks("save")
class Graph:
    """A CFG or a tree. Its repr states in words what the picture shows."""

    def __init__(self, diagram: Diagram, facts: list[str], *, caption: str = "", aside: str = "") -> None:
        """`caption` is text for under the picture, and `aside` is HTML for beside it."""
        self.diagram, self._facts, self._caption, self._aside = diagram, facts, caption, aside

    def __repr__(self) -> str:
        return "\n  ".join([self.diagram.title, *self._facts])

    def _repr_html_(self) -> str:
        try:
            return fragment(self.figure())
        except IRLabError as error:  # the facts are still worth showing
            return f"<p>{escape(str(error))}</p><pre>{escape(repr(self))}</pre>"

    def to_networkx(self) -> nx.DiGraph[str]:
        """Nodes are block names without %. Edges have a `label`, and `back` tells a back edge."""
        import networkx as nx

        nodes = self.diagram.nodes.items()
        names = {serial: node.title.removeprefix("%") for serial, node in nodes if node.mark != "removed"}
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(names.values())
        for edge in self.diagram.edges:
            if edge.source in names and edge.target in names:
                graph.add_edge(names[edge.source], names[edge.target], label=edge.label, back=edge.back)
        return graph

    def to_graphviz(self) -> graphviz.Digraph:
        """The graph with its text as labels, to restyle or to render with Graphviz's own tools."""
        import graphviz

        def literal(text: str) -> str:
            return text.replace("\\", "\\\\").replace("&", "&amp;")

        font = {"fontname": "monospace", "fontsize": "11"}
        graph = graphviz.Digraph(node_attr={"shape": "box", **font}, edge_attr=font)
        for node in self.diagram.nodes.values():
            lines = [with_note(node.title, node.note), *(f"  {r.text}" for r in node.rows)]
            label = "".join(literal(line) + "\\l" for line in lines)
            graph.node(f"b{node.serial}", graphviz.nohtml(label), style=_DOT_STYLES.get(node.mark))
        frame_loops(graph, self.diagram.loops)
        for edge in self.diagram.edges:
            caption = graphviz.nohtml(literal(edge.caption)) or None
            style = _DOT_STYLES.get(edge.mark, "dashed" if edge.back else None)
            graph.edge(f"b{edge.source}", f"b{edge.target}", caption, style=style)
        return graph

    def svg(self) -> str:
        """An SVG document that needs nothing else, and is legible on a light or a dark page."""
        return render(self.diagram, inline=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the picture as an SVG file."""
        if Path(path).suffix.lower() not in ("", ".svg"):
            raise IRLabError(f"cannot save {path}: a graph is saved as .svg; .to_graphviz() has other formats")
        write_file(path, self.svg())

    def figure(self) -> str:
        """The picture with its caption, as HTML without style sheets."""
        return svg_figure(self.svg(), self.diagram.title, self._caption, self._aside)


def render(diagram: Diagram, *, inline: bool) -> str:
    """An inline SVG takes its styles from the page, and has a tag in each box without rows, for the stepper to fill."""
    # The text is monospace, so its size is known without asking a font.
    noted = any(node.note for node in diagram.nodes.values())
    layout = lay_out(diagram, {key: _size(node, inline, noted, diagram) for key, node in diagram.nodes.items()})
    parts = [_rect("irlab-loop", box, 10) for box in layout.regions]
    parts += (_edge(edge, route) for edge, route in zip(diagram.edges, layout.routes, strict=True))
    parts += (_node(node, layout.boxes[key], inline) for key, node in diagram.nodes.items())
    return svg_element(layout.width, layout.height, diagram.title, parts, inline=inline)


def _size(node: Node, tagged: bool, noted: bool, diagram: Diagram) -> Point:
    note = max(TAG_CHARACTERS, len(node.note), diagram.tag_length)
    if node.rows:
        characters = max(len(node.title) + 1 + note, *(len(row.text) for row in node.rows))
        height = TITLE_BAR + len(node.rows) * LINE + PADDING
    else:
        characters = max(len(node.title), note if tagged or noted else 4)
        lines = 2 + bool(node.note) if tagged else 1 + noted
        height = lines * LINE + PADDING + 2
    return math.ceil(characters * CHARACTER_WIDTH / 2) * 2 + 2 * PADDING, height


def _classes(*names: str) -> str:
    return " ".join(f"irlab-{name}" for name in names if name)


def _rect(classes: str, box: Box, radius: int) -> str:
    size = f'width="{box.width}" height="{box.height}"'
    return f'<rect class="{classes}" x="{box.x}" y="{box.y}" {size} rx="{radius}"/>'


def _node(node: Node, box: Box, tagged: bool) -> str:
    parts = [_rect("irlab-box", box, 5), _rect("irlab-tint", box, 5) if node.mark else ""]
    parts += _listing(node, box) if node.rows else _name_only(node, box, tagged)
    return f'<g class="{_classes("node", node.mark)}" data-block="{node.serial}">{"".join(parts)}</g>'


def _name_only(node: Node, box: Box, tagged: bool) -> list[str]:
    lines = [("name", node.title), ("note", node.note)] if node.note else [("name", node.title)]
    lines += [("tag", "")] if tagged else []
    first = box.y + (box.height - len(lines) * LINE) // 2 + 12
    middle = box.x + box.width // 2
    return [svg_text(_classes(kind), middle, first + n * LINE, text, "middle") for n, (kind, text) in enumerate(lines)]


def _listing(node: Node, box: Box) -> list[str]:
    left, baseline = box.x + PADDING, box.y + LINE
    rule = f'<path class="irlab-rule" d="M{box.x} {box.y + TITLE_BAR}h{box.width}"/>'
    parts = [svg_text("irlab-name", left, baseline, node.title), rule]
    if node.note:
        parts.append(svg_text("irlab-note", box.x + box.width - PADDING, baseline, node.note, "end"))
    parts.append('<g class="irlab-code">')
    for number, row in enumerate(node.rows):
        top = box.y + TITLE_BAR + PADDING // 2 + number * LINE
        if row.mark:
            parts.append(_rect(_classes("tint", row.mark), Box(box.x + 1, top, box.width - 2, LINE), 0))
        parts.append(svg_text("irlab-name" if row.mark else "", left, top + 12, row.text))
    return [*parts, "</g>"]


def _points(points: list[Point]) -> str:
    return " ".join(f"{x},{y}" for x, y in points)


def _edge(edge: Edge, route: Route) -> str:
    (x, y), (tip_x, tip_y) = route.curve[-1], route.tip
    angle = math.atan2(tip_y - y, tip_x - x)
    across, down = round(4 * math.sin(angle)), round(-4 * math.cos(angle))
    head = _points([route.tip, (x + across, y + down), (x - across, y - down)])
    parts = [f'<path d="M{_points(route.curve[:1])}C{_points(route.curve[1:])}"/>', f'<polygon points="{head}"/>']
    if route.label:
        (x, y), width = route.label, label_width(edge.caption) - 4
        parts.append(_rect("irlab-pill", Box(x + 1 - width // 2, y - LABEL_HEIGHT // 2, width, LABEL_HEIGHT), 4))
        parts.append(svg_text("", x + 1, y + 4, edge.caption, "middle"))
    classes = _classes("edge", "back" if edge.back else "", edge.mark)
    return f'<g class="{classes}" data-from="{edge.source}" data-to="{edge.target}">{"".join(parts)}</g>'
