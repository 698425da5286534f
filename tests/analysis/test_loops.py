import irlab
from irlab.analysis.loops import Loops
from irlab.ir.dominators import DominatorTree


def loops_of(**jumps):
    branches = (
        f"{block}: br {'i1 %c, ' * (' ' in targets)}{', '.join(f'label %{name}' for name in targets.split())}"
        for block, targets in jumps.items()
    )
    body = "\n".join(branches)
    return Loops(DominatorTree(irlab.parse(f"define void @f(i1 %c) {{\n{body}\nout: ret void\n}}")["f"])).all


def names(blocks):
    return sorted(block.name for block in blocks)


def test_nested_loops():
    outer, inner = loops_of(entry="a", a="b out", b="b c2", c2="a out")
    assert (names(outer.blocks), names(inner.blocks)) == (["a", "b", "c2"], ["b"])
    assert (inner.parent, outer.children, inner.depth) == (outer, [inner], 2)
    assert (names(outer.entries), names(outer.latches), names(outer.exiting)) == (["entry"], ["c2"], ["a", "c2"])


def test_back_edges_to_one_header_make_one_loop():
    (loop,) = loops_of(entry="a", a="a b", b="a out")
    assert names(loop.latches) == ["a", "b"]


def test_a_cycle_with_two_ways_in_or_none_is_no_loop():
    assert not loops_of(entry="a b", a="b", b="a out")
    assert not loops_of(entry="out", a="a")
