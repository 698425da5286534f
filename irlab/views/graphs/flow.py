"""A function's control flow as a diagram, which each picture then marks in its own way."""

from collections.abc import Mapping

from irlab.analysis.loops import Loop, Loops
from irlab.ir.dominators import DominatorTree
from irlab.ir.function import Block, Function
from irlab.ir.instruction import Instruction
from irlab.views.graphs.diagram import Diagram, Edge, Node, Region, Row

ROW_CHARACTERS = 64
LABEL_CHARACTERS = 24
# A longer block shows its two ends and the neighbours of what is marked.
ROWS_SHOWN = 30
LOOP_FRAMES = 16  # a loop that lies deeper gets no frame of its own

Callouts = Mapping[Instruction, Row]  # words to put after an instruction, and its mark


def _clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def block_rows(block: Block, callouts: Callouts) -> list[Row]:
    instructions = list(block)
    count = len(instructions)
    marked = [number for number, instruction in enumerate(instructions) if instruction in callouts]
    rows, skipped = [], 0
    for number, instruction in enumerate(instructions):
        near_end = min(number, count - 1 - number) < ROWS_SHOWN // 2 - 1
        if count > ROWS_SHOWN and not near_end and all(abs(number - other) > 1 for other in marked):
            skipped += 1
            continue
        if skipped:
            rows.append(Row(f"… {skipped} more"))
            skipped = 0
        text = _clip(" ".join(line.strip() for line in str(instruction).split("\n")), ROW_CHARACTERS)
        callout = callouts.get(instruction)
        rows.append(Row(f"{text}  ← {callout.text}", callout.mark) if callout else Row(text))
    return rows


def _branch_labels(block: Block) -> list[str]:
    """What sends control to each successor."""
    jump, count = block.last, len(block.successors)
    match jump.opcode if jump else "":
        case "br" if count == 2:
            return ["true", "false"]
        case "invoke" if count == 2:
            return ["normal", "unwind"]
        case "switch" if jump and len(jump.operands) == 2 * count:
            return ["default", *(case.ref for case in jump.operands[2::2])]
        case _:
            return [""] * count


def branches(block: Block) -> dict[Block, str]:
    """Each successor once, with every label that leads to it."""
    labels: dict[Block, list[str]] = {}
    for target, label in zip(block.successors, _branch_labels(block), strict=True):
        if target.function is block.function:  # invalid IR may jump anywhere
            labels.setdefault(target, []).append(label)
    return {target: ", ".join(filter(None, found)) for target, found in labels.items()}


def _region(loop: Loop, loops: Loops) -> Region:
    if loop.depth == LOOP_FRAMES:
        return Region([block.serial for block in loop.blocks], [])
    members = [block.serial for block in loop.blocks if loops.of(block) is loop]
    return Region(members, [_region(child, loops) for child in loop.children])


def flow_diagram(function: Function, title: str, *, instructions: bool) -> Diagram:
    """Blocks and labelled edges. It asks for no analysis, so the function may be invalid."""
    nodes = {
        block.serial: Node(block.serial, block.ref, block_rows(block, {}) if instructions else [])
        for block in function.blocks
    }
    edges = [
        Edge(block.serial, target.serial, _clip(label, LABEL_CHARACTERS))
        for block in function.blocks
        for target, label in branches(block).items()
    ]
    return Diagram(title, nodes, edges)


def mark_loops(diagram: Diagram, tree: DominatorTree) -> Loops:
    """Add loops, their headers and back edges, and say which blocks cannot be reached."""
    loops = Loops(tree)
    back = {(latch.serial, loop.header.serial) for loop in loops.all for latch in loop.latches}
    for edge in diagram.edges:
        edge.back = (edge.source, edge.target) in back
    for loop in loops.all:
        diagram.nodes[loop.header.serial].note = "loop header"
    for block in tree.function.blocks:
        if not tree.is_reachable(block):
            diagram.mark(block.serial, "unreachable")
    diagram.regions = [_region(loop, loops) for loop in loops.all if loop.parent is None]
    return loops
