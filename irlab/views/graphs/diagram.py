"""What a graph shows, as data: boxes, arrows and loops, with no positions yet.

A `mark` is the name of a style in static/graph.css, without its prefix.
"""

from dataclasses import dataclass, field

EXIT = 0  # the serial of the virtual exit; those of blocks start at 1


@dataclass
class Row:
    """A line of text in a box."""

    text: str
    mark: str = ""


@dataclass
class Node:
    serial: int
    title: str  # a block's name with its %
    rows: list[Row] = field(default_factory=list)
    note: str = ""  # says in a word or two what the mark says in colour
    mark: str = ""


@dataclass
class Edge:
    source: int
    target: int
    label: str = ""
    mark: str = ""
    back: bool = False

    @property
    def caption(self) -> str:
        return ", ".join(filter(None, [self.label, "back" * self.back]))


@dataclass
class Region:
    """A loop: the blocks that are in no loop inside it, and those loops."""

    members: list[int]
    inner: list["Region"]


@dataclass
class Diagram:
    title: str
    nodes: dict[int, Node]  # by serial
    edges: list[Edge]
    regions: list[Region] = field(default_factory=list)

    def mark(self, serial: int, mark: str, note: str = "") -> None:
        """Mark a box. Its note is the mark's name unless there is more to say."""
        self.nodes[serial].mark, self.nodes[serial].note = mark, note or mark
