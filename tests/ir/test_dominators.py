"""The tree against the definition: remove a block or an edge, and see what becomes unreachable."""

import random

import pytest

from irlab.ir.dominators import DominatorTree
from irlab.ir.parser import parse


@pytest.fixture(params=range(40))
def function(request):
    """A random CFG. Some have unreachable blocks, doubled edges and loops with two entries."""
    generator = random.Random(request.param)
    count = generator.randint(2, 12)
    lines = []
    for number in range(count):
        first, second = (f"label %b{generator.randrange(1, count)}" for _ in range(2))
        endings = ["ret void", f"br {first}", f"br i1 %c, {first}, {second}"]
        lines.append(f"b{number}: {generator.choices(endings, weights=[1, 2, 8])[0]}")
    return parse("\n".join(["define void @f(i1 %c) {", *lines, "}"]))["f"]


def reachable(function, without_block=None, without_edge=None):
    seen, stack = set(), [function.entry]
    while stack:
        block = stack.pop()
        if block not in seen and block is not without_block:
            seen.add(block)
            stack += [target for index, target in enumerate(block.successors) if (block, index) != without_edge]
    return seen


def test_dominance(function):
    tree = DominatorTree(function)
    for a in function.blocks:
        assert tree.is_reachable(a) == (a in reachable(function))
        cut_off = set(function.blocks) - reachable(function, without_block=a)
        assert {b for b in function.blocks if tree.dominates(a, b)} == cut_off


def test_edge_dominance(function):
    tree, live = DominatorTree(function), reachable(function)
    for source in live:
        for index, target in enumerate(source.successors):
            cut_off = live - reachable(function, without_edge=(source, index))
            assert {block for block in live if tree.edge_dominates(source, target, block)} == cut_off


def test_frontiers(function):
    tree, live = DominatorTree(function), reachable(function)
    for a in live:
        dominated = live - reachable(function, without_block=a)
        next_to_them = {target for block in dominated for target in block.successors}
        assert set(tree.frontiers[a]) == next_to_them - (dominated - {a})
