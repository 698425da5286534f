"""`print<...>` passes: an analysis as text, in the format of `opt`."""

from irlab.analysis.known_bits.query import KnownBitsAnalysis
from irlab.ir.dominators import DominatorTree
from irlab.ir.function import Function
from irlab.trace.recorder import Recorder


def print_domtree(function: Function) -> str:
    tree = DominatorTree(function)
    lines = [f"DominatorTree for function: {function.name}", "Inorder Dominator Tree:"]
    for block in tree.preorder():
        level = tree.depth[block] + 1
        lines.append(f"{'  ' * level}[{level}] {block.ref}")
    return "\n".join([*lines, f"Roots: {function.entry.ref}", ""])


def print_known_bits(function: Function) -> str:
    """Each integer instruction that can run, at its own position."""
    tree = DominatorTree(function)
    analysis = KnownBitsAnalysis(tree, Recorder())
    shown = (i for i in function.instructions() if i.type.is_int and tree.is_reachable(i.parent))
    return "".join([f"Known bits for function: {function.name}\n", *(f"  {i.ref}: {analysis.of(i)}\n" for i in shown)])
