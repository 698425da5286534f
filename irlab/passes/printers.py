"""`print<...>` passes: an analysis as text, in the format of `opt`."""

from irlab.analysis.known_bits.query import KnownBitsAnalysis
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.ir import DominatorTree, Function
from irlab.trace import Recorder


def print_domtree(function: Function) -> str:
    """LLVM: `DominatorTreePrinterPass`."""
    tree = DominatorTree(function)
    lines = [f"DominatorTree for function: {function.name}", "Inorder Dominator Tree:"]
    for block in tree.preorder():
        level = tree.depth[block] + 1
        lines.append(f"{'  ' * level}[{level}] {block.ref}")
    return "\n".join([*lines, f"Roots: {function.entry.ref}", ""])


def print_known_bits(function: Function) -> str:
    """Each integer instruction that can run, at its own position."""
    tree = DominatorTree(function)
    analysis = KnownBitsAnalysis(tree, Recorder(), reads_branches=True)
    shown = (i for i in function.instructions() if i.type.is_int and tree.is_reachable(i.parent))
    return "".join([f"Known bits for function: {function.name}\n", *(f"  {i.ref}: {analysis.of(i)}\n" for i in shown)])


def print_scalar_evolution(function: Function) -> str:
    """Without opt's exit values and loop dispositions. LLVM: `ScalarEvolution::print`."""
    se = ScalarEvolution(DominatorTree(function), Recorder())
    lines = [f"Classifying expressions for: {function.ref}"]
    for instruction in function.instructions():
        if se.can_describe(instruction.type) and instruction.opcode not in ("icmp", "fcmp"):
            bounds = se.bounds(expression := se.of(instruction))
            ranges = f"U: {bounds.as_range(False)} S: {bounds.as_range(True)}"
            lines += [f"  {' '.join(str(instruction).split())}", f"  -->  {expression} {ranges}"]
    lines.append(f"Determining loop execution counts for: {function.ref}")
    name, bound = "backedge-taken count", "constant max backedge-taken count"
    for loop in reversed(se.loops.all):
        (exact, most), head = se.trip_count(loop), f"Loop {loop.header.ref}: "
        exits = "" if len(loop.exiting) == 1 else "<multiple exits> "
        count = f"{exact.type} {exact}" if exact and exact.kind == "constant" else exact
        lines.append(head + exits + (f"{name} is {count}" if exact else f"Unpredictable {name}."))
        lines.append(head + (f"Unpredictable {bound}." if most is None else f"{bound} is {most}"))
    return "\n".join([*lines, ""])
