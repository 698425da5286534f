"""A diagram as SVG. The text is monospace, so its size is known without asking a font."""

import math

from irlab.views.graphs.diagram import Diagram, Edge, Node
from irlab.views.graphs.layout import LABEL_HEIGHT, Box, Point, Route, label_width, lay_out
from irlab.views.page import CHARACTER_WIDTH, svg_element, svg_text

LINE = 16
PADDING = 8
TITLE_BAR = 24
# Room kept for a tag, and for a note, so that boxes stay put when only the notes change.
TAG_CHARACTERS = 12


def render(diagram: Diagram, *, inline: bool) -> str:
    """An inline SVG takes its styles from the page, and has a tag in each box for the stepper to fill."""
    noted = any(node.note for node in diagram.nodes.values())
    layout = lay_out(diagram, {key: _size(node, inline, noted, diagram) for key, node in diagram.nodes.items()})
    parts = [
        *(_rect("irlab-loop", box, 10) for box in layout.regions),
        *(_edge(edge, route) for edge, route in zip(diagram.edges, layout.routes, strict=True)),
        *(_node(node, layout.boxes[key], inline) for key, node in diagram.nodes.items()),
    ]
    return svg_element(layout.width, layout.height, diagram.title, parts, inline=inline)


def _size(node: Node, tagged: bool, noted: bool, diagram: Diagram) -> Point:
    note = max(TAG_CHARACTERS, len(node.note), diagram.tag_length)
    if node.rows:
        bar = len(node.title) + 1 + note + (TAG_CHARACTERS if tagged and node.note else 0)
        characters = max(bar, *(len(row.text) for row in node.rows))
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
    parts += _listing(node, box, tagged) if node.rows else _name_only(node, box, tagged)
    return f'<g class="{_classes("node", node.mark)}" data-block="{node.serial}">{"".join(parts)}</g>'


def _name_only(node: Node, box: Box, tagged: bool) -> list[str]:
    lines = [("name", node.title), ("note", node.note)] if node.note else [("name", node.title)]
    if tagged:
        lines.append(("tag", ""))
    first = box.y + (box.height - len(lines) * LINE) // 2 + 12
    middle = box.x + box.width // 2
    return [svg_text(_classes(kind), middle, first + n * LINE, text, "middle") for n, (kind, text) in enumerate(lines)]


def _listing(node: Node, box: Box, tagged: bool) -> list[str]:
    left, baseline = box.x + PADDING, box.y + LINE
    parts = [
        svg_text("irlab-name", left, baseline, node.title),
        f'<path class="irlab-rule" d="M{box.x} {box.y + TITLE_BAR}h{box.width}"/>',
    ]
    if node.note:
        parts.append(svg_text("irlab-note", box.x + box.width - PADDING, baseline, node.note, "end"))
    if tagged:
        parts.append(svg_text("irlab-tag", left + round((len(node.title) + 1) * CHARACTER_WIDTH), baseline, ""))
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
    parts = [
        f'<path d="M{_points(route.curve[:1])}C{_points(route.curve[1:])}"/>',
        f'<polygon points="{_points([route.tip, (x + across, y + down), (x - across, y - down)])}"/>',
    ]
    if route.label:
        (x, y), width = route.label, label_width(edge.caption) - 4
        parts.append(_rect("irlab-pill", Box(x + 1 - width // 2, y - LABEL_HEIGHT // 2, width, LABEL_HEIGHT), 4))
        parts.append(svg_text("", x + 1, y + 4, edge.caption, "middle"))
    classes = _classes("edge", "back" if edge.back else "", edge.mark)
    return f'<g class="{classes}" data-from="{edge.source}" data-to="{edge.target}">{"".join(parts)}</g>'
