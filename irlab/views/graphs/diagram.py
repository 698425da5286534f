"""What a graph shows, as data: boxes, arrows and loops with no positions yet, and how to make them from a CFG.

A `mark` is the name of a style in static/graph.css, without its prefix.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from irlab.analysis.loops import Loop, Loops
from irlab.ir import Block, Function, Instruction
from irlab.views.page import clip

EXIT = 0  # the serial of the virtual exit; those of blocks start at 1

ROW_CHARACTERS = 64
LABEL_CHARACTERS = 24
# A longer block shows its two ends and the neighbours of what is marked.
ROWS_SHOWN = 30
_TWO_WAYS = {"br": ["true", "false"], "invoke": ["normal", "unwind"]}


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
        return ", ".join(filter(None, [self.label, "back" if self.back else ""]))


@dataclass
class Diagram:
    title: str
    nodes: dict[int, Node]  # by serial
    edges: list[Edge]
    loops: list[Loop] = field(default_factory=list)  # the outermost ones
    tag_length: int = 0  # of the longest tag that a stepper will write in a box

    def mark(self, blocks: Iterable[Block], mark: str, note: str = "") -> None:
        """Mark the blocks' boxes. The note is the mark's name unless there is more to say."""
        for node in filter(None, (self.nodes.get(block.serial) for block in blocks)):
            node.mark, node.note = mark, note or mark


def with_note(text: str, note: str) -> str:
    return f"{text} ({note})" if note else text


def block_rows(block: Block, callouts: Mapping[Instruction, Row]) -> list[Row]:
    """A callout has words to put after an instruction, and its mark."""
    instructions = list(block)
    shown = set(instructions[: ROWS_SHOWN // 2 - 1] + instructions[1 - ROWS_SHOWN // 2 :])
    shown |= {near for marked in callouts for near in (marked.previous, marked, marked.next) if near}
    rows = []
    for is_shown, group in groupby(instructions, lambda each: len(instructions) <= ROWS_SHOWN or each in shown):
        stretch = list(group)
        rows += [_row(each, callouts.get(each)) for each in stretch] if is_shown else [Row(f"… {len(stretch)} more")]
    return rows


def _row(instruction: Instruction, callout: Row | None) -> Row:
    text = clip(" ".join(line.strip() for line in str(instruction).split("\n")), ROW_CHARACTERS)
    return Row(f"{text}  ← {callout.text}", callout.mark) if callout else Row(text)


def _branch_labels(block: Block) -> list[str]:
    """The label of the edge to each successor, such as "true" or a case's value."""
    jump, count = block.last, len(block.successors)
    if jump and jump.opcode == "switch" and len(jump.operands) == 2 * count:
        return ["default", *(case.ref for case, _ in jump.cases)]
    return _TWO_WAYS[jump.opcode] if jump and jump.opcode in _TWO_WAYS and count == 2 else [""] * count


def branches(block: Block) -> dict[Block, str]:
    """Each successor once, with every label that leads to it."""
    labels: dict[Block, list[str]] = {}
    for target, label in zip(block.successors, _branch_labels(block), strict=True):
        if target.function is block.function:  # invalid IR may jump anywhere
            labels.setdefault(target, []).append(label)
    return {target: ", ".join(filter(None, found)) for target, found in labels.items()}


def flow_diagram(function: Function, title: str, *, instructions: bool) -> Diagram:
    """Blocks and labelled edges. It asks for no analysis, so the function may be invalid."""
    nodes, edges = dict[int, Node](), list[Edge]()
    for block in function.blocks:
        nodes[block.serial] = Node(block.serial, block.ref, block_rows(block, {}) if instructions else [])
        edges += (Edge(block.serial, to.serial, clip(label, LABEL_CHARACTERS)) for to, label in branches(block).items())
    return Diagram(title, nodes, edges)


def mark_loops(diagram: Diagram, loops: Loops) -> None:
    """Add loops, their headers and back edges."""
    back = {(latch.serial, loop.header.serial) for loop in loops.all for latch in loop.latches}
    for edge in diagram.edges:
        edge.back = (edge.source, edge.target) in back
    for loop in loops.all:
        diagram.nodes[loop.header.serial].note = "loop header"
    diagram.loops = [loop for loop in loops.all if loop.parent is None]
