"""Positions for a diagram's boxes and arrows.

Graphviz is given empty boxes of a fixed size and never sees text. So it needs no fonts, prints
no Fontconfig warning, and answers the same on every machine.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from irlab.analysis.loops import Loop
from irlab.errors import IRLabError
from irlab.views.graphs.diagram import Diagram

if TYPE_CHECKING:
    import graphviz

MAX_BLOCKS = 400
MAX_EDGES = 800
# The time goes on edges that pass many rows of blocks, most of it on curving them around the blocks.
MAX_ROWS_PASSED = 6000
MAX_ROWS_PASSED_BY_CURVES = 800
LOOP_FRAMES = 16  # a loop that lies deeper gets no frame of its own
MARGIN = 4
LABEL_HEIGHT = 14
_POINTS_PER_INCH = 72
_LIBRARIES = "libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1"

Point = tuple[int, int]


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Route(NamedTuple):
    curve: list[Point]  # a start, then three points for each Bézier segment
    tip: Point  # of the arrowhead, whose base is the curve's end
    label: Point | None  # its centre


class Layout(NamedTuple):
    width: int
    height: int
    boxes: dict[int, Box]  # by serial
    routes: list[Route]  # in the order of the diagram's edges
    regions: list[Box]


def label_width(text: str) -> int:
    return round(len(text) * 6.7) + 8


def frame_loops(graph: graphviz.Digraph, loops: list[Loop], prefix: str = "cluster") -> None:
    for number, loop in enumerate(loops):
        inner = loop.children if loop.depth < LOOP_FRAMES else []
        nested = {block for child in inner for block in child.blocks}
        with graph.subgraph(name=f"{prefix}_{number}") as cluster:
            cluster.attr(margin="10", style="rounded", color="gray")
            for block in (each for each in loop.blocks if each not in nested):
                cluster.node(f"b{block.serial}")
            frame_loops(cluster, inner, cluster.name)


def _empty_graph(diagram: Diagram, sizes: Mapping[int, Point]) -> graphviz.Digraph:
    import graphviz

    # The limits on iterations cost a small graph nothing, and keep a tangled one to seconds.
    graph = graphviz.Digraph(graph_attr={"nodesep": "0.3", "ranksep": "0.34", "nslimit": "4", "mclimit": "0.5"})
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(arrowsize="0.7")
    for serial, (width, height) in sizes.items():
        graph.node(f"b{serial}", width=f"{width / _POINTS_PER_INCH:.4f}", height=f"{height / _POINTS_PER_INCH:.4f}")
    frame_loops(graph, diagram.loops)
    for number, edge in enumerate(diagram.edges):
        size = f'width="{label_width(edge.caption)}" height="{LABEL_HEIGHT}"'
        room = f'<<table border="0" fixedsize="true" {size}><tr><td></td></tr></table>>'
        graph.edge(f"b{edge.source}", f"b{edge.target}", room if edge.caption else None, id=str(number))
    return graph


def _rows_passed(diagram: Diagram) -> int:
    """The total length of the edges, in rows of boxes, if each box is as high up as it can be."""
    import networkx as nx

    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(diagram.nodes)
    graph.add_edges_from((edge.source, edge.target) for edge in diagram.edges)
    row: dict[int, int] = {}
    for node in reversed(list(nx.dfs_postorder_nodes(graph))):
        row[node] = max((row[above] + 1 for above in graph.predecessors(node) if above in row), default=0)
    return sum(abs(row[source] - row[target]) for source, target in graph.edges)


def _too_large(reason: str) -> IRLabError:
    return IRLabError(f"cannot draw this graph: {reason}; .to_networkx() and .to_graphviz() have no limit")


def _run_dot(source: str) -> Any:
    """Graphviz's layout as JSON text. A browser has its WebAssembly build."""
    if sys.platform == "emscripten":
        return import_module("irlab_browser").dot(source)
    try:
        import pygraphviz
    except ImportError as error:
        advice = f"Install pygraphviz 2 and the libraries that it needs; on Debian or Ubuntu: apt install {_LIBRARIES}"
        raise IRLabError(f"cannot draw graphs, because pygraphviz does not load ({error}). {advice}") from None
    return pygraphviz.AGraph(string=source).draw(format="json0", prog="dot")


def lay_out(diagram: Diagram, sizes: Mapping[int, Point]) -> Layout:
    """Place boxes of the given widths and heights, in pixels from the top left."""
    if len(diagram.nodes) > MAX_BLOCKS or len(diagram.edges) > MAX_EDGES:
        size = f"{len(diagram.nodes)} blocks and {len(diagram.edges)} edges"
        raise _too_large(f"it has {size}, and the limit is {MAX_BLOCKS} blocks and {MAX_EDGES} edges")
    if (passed := _rows_passed(diagram)) > MAX_ROWS_PASSED:
        raise _too_large(f"its edges pass {passed} rows of blocks in all, and the limit is {MAX_ROWS_PASSED}")
    graph = _empty_graph(diagram, sizes)
    graph.attr(splines="spline" if passed <= MAX_ROWS_PASSED_BY_CURVES else "line")
    placed = json.loads(_run_dot(graph.source))
    _, _, width, height = map(float, placed["bb"].split(","))

    def point(x: str, y: str) -> Point:
        return round(float(x)) + MARGIN, round(height - float(y)) + MARGIN  # Graphviz's y points up

    boxes, regions = {}, []
    for item in placed["objects"]:
        if item["name"].startswith("cluster"):
            left, bottom, right, top = item["bb"].split(",")
            (x, y), (far_x, far_y) = point(left, top), point(right, bottom)
            regions.append(Box(x, y, far_x - x, far_y - y))
        else:
            serial = int(item["name"][1:])
            (x, y), (across, down) = point(*item["pos"].split(",")), sizes[serial]
            boxes[serial] = Box(x - across // 2, y - down // 2, across, down)
    routes = []
    for item in sorted(placed.get("edges", []), key=lambda item: int(item["id"])):
        tip, *curve = (point(*pair.split(",")) for pair in item["pos"].removeprefix("e,").split())
        routes.append(Route(curve, tip, point(*item["lp"].split(",")) if item.get("lp") else None))
    return Layout(round(width) + 2 * MARGIN, round(height) + 2 * MARGIN, boxes, routes, regions)
