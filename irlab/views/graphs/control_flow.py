"""Graphs of a function's control flow: its CFG, dominator and post-dominator trees, and dominance frontiers."""

from collections.abc import Iterable
from html import escape

from irlab.analysis.loops import Loops
from irlab.errors import IRLabError, UnknownName
from irlab.ir import Block, DominatorTree, Function, Module, PostDominatorTree
from irlab.views.graphs.diagram import EXIT, Diagram, Edge, Node, branches, flow_diagram, mark_loops, with_note
from irlab.views.graphs.graph import Graph
from irlab.views.page import table_html

_EXIT_TITLE = "<exit>"  # no block is spelled so: its name would be in quotes


def _definition(ir: Function | Module) -> Function:
    """The function to draw: the one given, or the only one that the module defines."""
    if isinstance(ir, Module):
        if len(ir.definitions) != 1:
            example = ir.definitions[0].name if ir.definitions else "f"
            raise IRLabError(f"the module defines {len(ir.definitions)} functions; draw one: module[{example!r}]")
        return ir.definitions[0]
    return ir.entry.function  # a declaration has no entry, and says so


def _block(function: Function, wanted: Block | str | int) -> Block:
    if isinstance(wanted, Block):
        if wanted.function is not function:
            raise IRLabError(f"{wanted.ref} is a block of another function, or of another copy of this one")
        return wanted
    try:
        found = function[wanted]
    except UnknownName:
        names = (block.ref[1:] for block in function.blocks)
        raise UnknownName(f"block of {function.ref}", str(wanted).removeprefix("%"), names) from None
    if not isinstance(found, Block):
        raise IRLabError(f"{found.ref} is not a block; the blocks are {_listed(function.blocks)}")
    return found


def _listed(blocks: Iterable[Block], empty: str = "none") -> str:
    return ", ".join(block.ref for block in blocks) or empty


def cfg(function: Function | Module, *, instructions: bool = True, without: Block | str | int | None = None) -> Graph:
    """The control-flow graph. `without` removes a block, to show which others then cannot be reached."""
    function = _definition(function)
    tree = DominatorTree(function)
    diagram = flow_diagram(function, f"CFG of {function.ref}", instructions=instructions)
    mark_loops(diagram, loops := Loops(tree))
    unreachable = _mark_unreachable(diagram, tree)
    if without is not None:
        return _remove(diagram, tree, _block(function, without))
    facts = []
    for block in function.blocks:
        targets = (with_note(target.ref, label) for target, label in branches(block).items())
        facts.append(f"{block.ref} → {', '.join(targets) or 'nothing'}")
    facts += (f"loop {one.header.ref}: {_listed(one.blocks)}; back from {_listed(one.latches)}" for one in loops.all)
    return Graph(diagram, facts + unreachable)


def _mark_unreachable(diagram: Diagram, tree: DominatorTree) -> list[str]:
    """Mark the blocks that no path reaches, and give the line that says so."""
    blocks = [block for block in tree.function.blocks if not tree.is_reachable(block)]
    diagram.mark(blocks, "unreachable")
    return [f"unreachable: {_listed(blocks)}"] if blocks else []


def _dominated(tree: DominatorTree, block: Block) -> list[Block]:
    """The other reachable blocks that `block` dominates, in the order of the text."""
    others = (other for other in tree.function.blocks if other is not block and tree.is_reachable(other))
    return [other for other in others if tree.dominates(block, other)]


def _remove(diagram: Diagram, tree: DominatorTree, removed: Block) -> Graph:
    # The block is still drawn, dotted, so that the others stay put while a learner tries each in turn.
    lost = _dominated(tree, removed)
    diagram.title += f" without {removed.ref}"
    diagram.mark([removed], "removed")
    diagram.mark(lost, "unreachable")
    for edge in diagram.edges:
        if removed.serial in (edge.source, edge.target):
            edge.mark = "cut"
    outcome = f"no path reaches {_listed(lost)}" if lost else "no other block becomes unreachable"
    return Graph(diagram, [f"becomes unreachable: {_listed(lost)}"], caption=f"Without {removed.ref}, {outcome}.")


def dominator_tree(function: Function | Module) -> Graph:
    """Each reachable block hangs from its immediate dominator."""
    function = _definition(function)
    tree = DominatorTree(function)
    # Unreachable blocks are in no tree, but the stepper may want to point at one.
    nodes = {block.serial: Node(block.serial, block.ref) for block in function.blocks}
    below = [block for block in function.blocks if block in tree.parent]
    edges = [Edge(tree.parent[block].serial, block.serial) for block in below]
    diagram = Diagram(f"Dominator tree of {function.ref}", nodes, edges)
    facts = [f"idom({block.ref}) = {tree.parent[block].ref}" for block in below]
    return Graph(diagram, [f"root: {function.entry.ref}", *facts, *_mark_unreachable(diagram, tree)])


def post_dominator_tree(function: Function | Module) -> Graph:
    """Each block hangs from the first one that all its paths out share. The root is a virtual exit."""
    function = _definition(function)
    tree = PostDominatorTree(function)
    nodes = {EXIT: Node(EXIT, _EXIT_TITLE, mark="virtual")}
    edges, facts = [], []
    for block, parent in tree.parent.items():
        endless = "endless loop" if block.successors and block in tree.roots else ""
        nodes[block.serial] = Node(block.serial, block.ref, note=endless)
        edges.append(Edge(parent.serial, block.serial) if parent else Edge(EXIT, block.serial, mark="virtual"))
        facts.append(with_note(f"ipdom({block.ref}) = {parent.ref if parent else _EXIT_TITLE}", endless))
    return Graph(Diagram(f"Post-dominator tree of {function.ref}", nodes, edges), facts)


def dominance_frontiers(function: Function | Module, block: Block | str | int | None = None) -> Graph:
    """The CFG beside each block's frontier. Given a block, it marks what that dominates, and its frontier."""
    function = _definition(function)
    tree = DominatorTree(function)
    diagram = flow_diagram(function, f"Dominance frontiers of {function.ref}", instructions=False)
    mark_loops(diagram, Loops(tree))
    unreachable = _mark_unreachable(diagram, tree)
    if block is None:
        facts = [f"DF({each.ref}) = {{{_listed(found, '')}}}" for each, found in tree.frontiers.items()]
        return Graph(diagram, facts + unreachable, aside=_frontier_table(tree, None))
    chosen = _block(function, block)
    if not tree.is_reachable(chosen):
        raise IRLabError(f"{chosen.ref} is unreachable, so it has no dominance frontier")
    region, frontier = _dominated(tree, chosen), tree.frontiers[chosen]
    diagram.title = f"Dominance frontier of {chosen.ref} in {function.ref}"
    diagram.mark(region, "dominated")
    diagram.mark(frontier, "frontier")
    diagram.mark([chosen], "chosen", "own frontier" if chosen in frontier else "chosen")
    dominates = f"{chosen.ref} dominates {_listed([chosen, *region])}"
    facts = [dominates, f"DF({chosen.ref}) = {{{_listed(frontier, '')}}}"]
    caption = f"{dominates}. Its frontier is {_listed(frontier, 'empty')}."
    return Graph(diagram, facts, caption=caption, aside=_frontier_table(tree, chosen))


def _frontier_table(tree: DominatorTree, chosen: Block | None) -> str:
    rows = []
    for block, frontier in tree.frontiers.items():
        cells = [escape(block.ref), escape(_listed(frontier, "–"))]
        rows.append([f"<b>{cell}</b>" for cell in cells] if block is chosen else cells)
    return table_html(["Block", "Frontier"], rows)
