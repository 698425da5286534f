"""`print<...>` passes: an analysis as text, in the format of `opt`."""

from irlab.ir.dominators import DominatorTree
from irlab.ir.function import Function


def print_domtree(function: Function) -> str:
    tree = DominatorTree(function)
    lines = [f"DominatorTree for function: {function.name}", "Inorder Dominator Tree:"]
    for block in tree.preorder():
        level = tree.depth[block] + 1
        lines.append(f"{'  ' * level}[{level}] {block.ref}")
    return "\n".join([*lines, f"Roots: {function.entry.ref}", ""])
