"""Post-dominance. Block A post-dominates block B when every path from B to the exit goes through A.

It is dominance on the reversed CFG, which needs one root. So a virtual exit follows every block
that leaves the function, and one block of every loop that never ends, as in LLVM.
"""

from irlab.ir import Block, Function, flow_graph


class PostDominatorTree:
    """The tree over all blocks, unreachable ones included. None stands for the virtual exit."""

    def __init__(self, function: Function) -> None:
        import networkx as nx

        graph = flow_graph(function)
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
