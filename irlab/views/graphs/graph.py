"""`Graph`: a diagram as text, HTML, SVG, a NetworkX graph or a Graphviz graph."""

from __future__ import annotations

from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.files import write_file
from irlab.views.graphs.diagram import Diagram, with_note
from irlab.views.graphs.layout import add_regions
from irlab.views.graphs.svg import render
from irlab.views.page import fragment, svg_figure

if TYPE_CHECKING:
    import graphviz
    import networkx as nx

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
            return self.html()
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
        add_regions(graph, self.diagram.regions)
        for edge in self.diagram.edges:
            caption = graphviz.nohtml(literal(edge.caption)) or None
            style = _DOT_STYLES.get(edge.mark, "dashed" if edge.back else None)
            graph.edge(f"b{edge.source}", f"b{edge.target}", caption, style=style)
        return graph

    def svg(self) -> str:
        """An SVG document that needs nothing else, and is legible on a light or a dark page."""
        return render(self.diagram, inline=False)

    def inline_svg(self) -> str:
        """An `<svg>` element that takes its theme from a page with irlab's style sheet."""
        return render(self.diagram, inline=True)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the picture as an SVG file."""
        if Path(path).suffix.lower() not in ("", ".svg"):
            raise IRLabError(f"cannot save {path}: a graph is saved as .svg; .to_graphviz() has other formats")
        write_file(path, self.svg())

    def figure(self) -> str:
        """The picture with its caption, as HTML without style sheets."""
        return svg_figure(self.svg(), self.diagram.title, self._caption, self._aside)

    def html(self) -> str:
        """A cell's output."""
        return fragment(self.figure())
