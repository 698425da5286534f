"""Dominance. Block A dominates block B when every path from the entry to B goes through A.

It lives beside the verifier because valid IR is defined by it: a definition dominates its uses.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from irlab.ir.function import Block, Function
from irlab.ir.instruction import Instruction
from irlab.ir.values import Value

if TYPE_CHECKING:
    import networkx as nx


class DominatorTree:
    """The tree over the reachable blocks. It describes the CFG as it was when the tree was made."""

    def __init__(self, function: Function) -> None:
        self.function = function
        entry = function.entry
        self.parent: dict[Block, Block] = {}  # the immediate dominator; the entry has none
        self.reverse_postorder = [entry]  # a block comes after its predecessors, back edges aside
        if entry.successors:  # a lone block is common, and not worth importing networkx for
            import networkx as nx

            self.reverse_postorder = list(nx.dfs_postorder_nodes(self.graph, entry))[::-1]
            found = nx.immediate_dominators(self.graph, entry)
            self.parent = {block: found[block] for block in self.reverse_postorder[1:]}
        self.children: dict[Block, list[Block]] = {block: [] for block in self.reverse_postorder}
        self.depth = {entry: 0}
        for block, parent in self.parent.items():
            self.children[parent].append(block)
            self.depth[block] = self.depth[parent] + 1
        # A subtree is an interval of the preorder, which answers `dominates` in constant time.
        self._first = {block: number for number, block in enumerate(self.preorder())}
        self._last = dict(self._first)
        for block in reversed(self.parent):
            self._last[self.parent[block]] = max(self._last[self.parent[block]], self._last[block])

    @cached_property
    def graph(self) -> nx.DiGraph[Block]:
        """The control-flow graph, with the blocks themselves as nodes."""
        import networkx as nx

        blocks = self.function.blocks
        graph: nx.DiGraph[Block] = nx.DiGraph()
        graph.add_nodes_from(blocks)
        # networkx meets a join's predecessors by climbing the tree from each. Deepest first, it climbs once in all.
        graph.add_edges_from((block, target) for block in reversed(blocks) for target in block.successors)
        return graph

    def preorder(self) -> Iterator[Block]:
        stack = [self.function.entry]
        while stack:
            block = stack.pop()
            yield block
            stack.extend(reversed(self.children[block]))

    def is_reachable(self, block: Block) -> bool:
        return block in self._first

    def dominators(self, block: Block) -> Iterator[Block]:
        """The block itself, then each dominator up to the entry."""
        yield block
        while block in self.parent:
            block = self.parent[block]
            yield block

    def dominates(self, a: Block, b: Block) -> bool:
        """No path reaches an unreachable block, so every block dominates it."""
        if b not in self._first:
            return True
        return a in self._first and self._first[a] <= self._first[b] <= self._last[a]

    def edge_dominates(self, source: Block, target: Block, block: Block) -> bool:
        """Whether every path to `block` takes the edge from `source` to `target`."""
        if not self.dominates(target, block):
            return False
        others = target.predecessors
        others.remove(source)
        return source not in others and all(self.dominates(target, other) for other in others)

    def is_available(self, value: Value, at: Instruction) -> bool:
        """Whether `value` has been computed on every path to just before `at`."""
        if not isinstance(value, Instruction) or not self.is_reachable(at.parent):
            return True
        if value.opcode == "invoke":  # it has a result only if it returns
            return self.edge_dominates(value.parent, value.successors[0], at.parent)
        if value.parent is at.parent:
            return value.comes_before(at)
        return self.dominates(value.parent, at.parent)

    def dominates_use(self, value: Value, user: Instruction, index: int) -> bool:
        """A phi reads each operand at the end of the block that it comes from."""
        if user.opcode != "phi":
            return self.is_available(value, user)
        source = user.incoming[index]
        if value is source.last:
            return source.terminator.opcode != "invoke" or source.successors[0] is user.block
        return self.is_available(value, source.terminator)

    @cached_property
    def frontiers(self) -> dict[Block, list[Block]]:
        """For each block, the joins where its dominance ends, in the order of the text."""
        # Unlike networkx's, this climb ends where an earlier one passed, so a join of many exits takes linear time.
        found: dict[Block, list[Block]] = {block: [] for block in self.function.blocks if self.is_reachable(block)}
        for join in found:
            for source in filter(self.is_reachable, join.predecessors):
                for block in self.dominators(source):
                    if block is self.parent.get(join) or found[block][-1:] == [join]:
                        break
                    found[block].append(join)
        return found


class PostDominatorTree:
    """Block A post-dominates block B when every path from B to the exit goes through A.

    It is dominance on the reversed CFG, which needs one root. So a virtual exit, None, follows every block that
    leaves the function, and one block of every loop that never ends, as in LLVM. Unreachable blocks are included.
    """

    def __init__(self, function: Function) -> None:
        import networkx as nx

        graph = DominatorTree(function).graph
        visited = nx.dfs_preorder_nodes(graph, function.entry)
        order = {block: n for n, block in enumerate(dict.fromkeys([*visited, *function.blocks]))}
        # Control ends up in a part that no edge leaves: a block that returns, or an endless loop.
        # A loop is left at the block found last, so that its body follows its header.
        ends = {max(part, key=order.__getitem__) for part in nx.attracting_components(graph)}
        self.roots = [block for block in function.blocks if block in ends]
        backwards: nx.DiGraph[object] = nx.DiGraph((target, source) for source, target in graph.edges)
        backwards.add_edges_from(("exit", root) for root in self.roots)
        found = nx.immediate_dominators(backwards, "exit")
        self.parent = {block: above if isinstance(above := found[block], Block) else None for block in function.blocks}
