import base64
import random
import re
from xml.etree import ElementTree

import networkx as nx
import pygraphviz
import pytest

import irlab
from irlab.errors import IRLabError
from irlab.ir.dominators import DominatorTree, PostDominatorTree
from irlab.ir.parser import parse
from irlab.views.graphs import control_flow as graphs
from irlab.views.graphs.graph import render

PICTURES = [graphs.cfg, graphs.dominator_tree, graphs.post_dominator_tree, graphs.dominance_frontiers]


def function(**successors):
    """A function whose blocks jump to the listed blocks, or else return."""
    body = ""
    for name, targets in successors.items():
        labels = [f"label %{target}" for target in targets.split()]
        jump = "br " + "i1 %c, " * (len(labels) == 2) + ", ".join(labels) if labels else "ret void"
        body += f"{name}:\n  {jump}\n"
    return parse(f"define void @f(i1 %c) {{\n{body}}}")["f"]


def tangle(seed, size):
    pick = random.Random(seed)
    targets = [f"b{n}" for n in range(1, size)]
    return function(**{f"b{n}": " ".join(pick.choices(targets, k=pick.randrange(3))) for n in range(size)})


def elements(svg, kind):
    return [each for each in ElementTree.fromstring(svg).iter() if kind in each.get("class", "").split()]


@pytest.fixture
def loop():
    return function(entry="head", head="body done", body="odd latch", odd="latch", latch="head", done="")


def test_the_cfg_states_its_edges_and_loops(loop):
    assert repr(graphs.cfg(loop)).split("\n  ") == [
        "CFG of @f",
        "%entry → %head",
        "%head → %body (true), %done (false)",
        "%body → %odd (true), %latch (false)",
        "%odd → %latch",
        "%latch → %head",
        "%done → nothing",
        "loop %head: %head, %body, %odd, %latch; back from %latch",
    ]


def test_loops_and_back_edges_are_marked_in_words(loop):
    svg = graphs.cfg(loop).svg()
    assert ["".join(edge.itertext()) for edge in elements(svg, "irlab-back")] == ["back"]
    assert [note.text for note in elements(svg, "irlab-note")] == ["loop header"]
    assert len(elements(svg, "irlab-loop")) == 1


def test_switch_and_invoke_edges_are_labelled():
    module = parse("""
        declare void @g()
        define void @f(i8 %x) personality ptr @g {
        entry:
          switch i8 %x, label %done [ i8 1, label %call  i8 -2, label %call ]
        call:
          invoke void @g() to label %done unwind label %pad
        pad:
          %e = landingpad i8 cleanup
          ret void
        done:
          ret void
        }""")
    assert nx.get_edge_attributes(graphs.cfg(module).to_networkx(), "label") == {
        ("entry", "done"): "default",
        ("entry", "call"): "1, -2",
        ("call", "done"): "normal",
        ("call", "pad"): "unwind",
    }


@pytest.mark.parametrize(
    ("name", "lost"), [("%body", "%odd, %latch"), ("odd", "none"), ("head", "%body, %odd, %latch, %done")]
)
def test_removing_a_block_names_those_it_cuts_off(loop, name, lost):
    graph = graphs.cfg(loop, without=name)
    assert repr(graph).endswith(f"becomes unreachable: {lost}")
    assert len(elements(graph.svg(), "irlab-unreachable")) == lost.count("%")
    assert name.removeprefix("%") not in graph.to_networkx()


@pytest.mark.parametrize("instructions", [True, False])
def test_blocks_stay_put_whichever_is_removed(loop, instructions):
    drawn = [graphs.cfg(loop, instructions=instructions, without=block).svg() for block in loop.blocks]
    assert len({str([box.attrib for box in elements(svg, "irlab-box")]) for svg in drawn}) == 1


def test_dominator_tree(loop):
    graph = graphs.dominator_tree(loop)
    assert set(graph.to_networkx()["body"]) == {"odd", "latch"}
    assert "idom(%latch) = %body" in repr(graph)


def test_frontiers(loop):
    assert "DF(%odd) = {%latch}" in repr(graphs.dominance_frontiers(loop))
    graph = graphs.dominance_frontiers(loop, "body")
    assert repr(graph).endswith("%body dominates %body, %odd, %latch\n  DF(%body) = {%head}")
    assert [node[2].text for node in elements(graph.svg(), "irlab-frontier")] == ["%head"]
    assert "<td>%odd</td><td>%latch</td>" in graph._repr_html_()


def test_a_way_into_an_endless_loop_is_a_way_around_the_return():
    graph = graphs.post_dominator_tree(function(entry="spin done", spin="again", again="spin", done=""))
    assert set(graph.to_networkx()["<exit>"]) == {"entry", "again", "done"}
    assert "ipdom(%again) = <exit> (endless loop)" in repr(graph)


@pytest.mark.parametrize("seed", range(20))
def test_no_path_out_avoids_a_post_dominator(seed):
    f = tangle(seed, 8)
    tree, graph = PostDominatorTree(f), DominatorTree(f).graph
    graph.add_edges_from((root, "exit") for root in tree.roots)
    for a in f.blocks:
        escaping = nx.ancestors(nx.restricted_view(graph, [a], []), "exit")
        below = nx.descendants(nx.DiGraph((parent or "exit", b) for b, parent in tree.parent.items()), a)
        assert set(f.blocks) - below - {a} == escaping


@pytest.mark.parametrize("picture", PICTURES)
def test_inline_svg_has_what_the_stepper_needs_and_layout_is_silent(picture, capfd):
    for f in (function(only=""), *(tangle(seed, 12) for seed in range(5))):
        diagram = picture(f).diagram
        for node in diagram.nodes.values():
            node.rows = []  # the stepper's boxes hold no instructions
        svg = render(diagram, inline=True)
        serials = [node.get("data-block") for node in elements(svg, "irlab-node")]
        assert set(serials) >= {str(block.serial) for block in f.blocks}
        assert [tag.text for tag in elements(svg, "irlab-tag")] == [None] * len(serials)
        assert all({e.get("data-from"), e.get("data-to")} <= set(serials) for e in elements(svg, "irlab-edge"))
        assert svg == render(diagram, inline=True)
    assert capfd.readouterr() == ("", "")


def test_an_output_is_an_image_and_a_file_is_the_same_svg(loop, tmp_path):
    graph = graphs.cfg(loop)
    graph.save(tmp_path / "f.svg")
    assert "<svg" not in graph._repr_html_()
    assert base64.b64decode(re.search('base64,(.*?)"', graph._repr_html_())[1]) == (tmp_path / "f.svg").read_bytes()


@pytest.mark.parametrize("picture", PICTURES)
@pytest.mark.parametrize("name", ["</script><b>", r"a\22 \5C", "&amp; ]]>", r"\00\FF"])
def test_names_stay_text(picture, name):
    f = parse(f'define void @"{name}"() {{\n br label %"{name}"\n"{name}":\n ret void\n}}').definitions[0]
    graph, ref = picture(f), f.blocks[1].ref
    assert ref in [title.text for title in elements(graph.svg(), "irlab-name")]
    assert "<b>" not in graph._repr_html_() + render(graph.diagram, inline=True)
    read_back = pygraphviz.AGraph(string=graph.to_graphviz().source)
    label = read_back.get_node(f"b{f.blocks[1].serial}").attr["label"]
    assert label.startswith(ref.replace("\\", "\\\\").replace("&", "&amp;") + "\\l")


def test_too_large_a_graph_states_the_limit_and_keeps_its_other_forms():
    graph = graphs.cfg(function(**{f"b{n}": f"b{n + 1}" for n in range(500)}, b500=""))
    with pytest.raises(IRLabError, match="limit is 400 blocks"):
        graph.svg()
    assert len(graph.to_networkx()) == 501
    assert "limit is 400 blocks" in graph._repr_html_()


def test_long_edges_count_towards_the_limit():
    def early_exits(count):
        return graphs.cfg(function(**{f"b{n}": f"b{n + 1} b{count}" for n in range(count)}, **{f"b{count}": ""}))

    assert len(elements(early_exits(50).svg(), "irlab-edge")) == 99
    with pytest.raises(IRLabError, match="rows of blocks in all, and the limit is"):
        early_exits(200).svg()


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        (lambda f: graphs.cfg(f, without="bodi"), "did you mean 'body'"),
        (lambda f: graphs.cfg(f, without="c"), "%c is not a block"),
        (lambda f: graphs.cfg(f, without=function(entry="").entry), "another function"),
        (lambda f: irlab.cfg(str(f)), "not str"),
        (lambda f: graphs.cfg(parse("declare void @f()")["f"]), "no body"),
        (lambda f: graphs.cfg(f).save("f.png"), "saved as .svg"),
        (lambda f: graphs.dominance_frontiers(function(entry="", dead=""), "dead"), "unreachable"),
    ],
)
def test_bad_arguments_are_explained(loop, attempt, complaint):
    with pytest.raises(IRLabError, match=complaint):
        attempt(loop)
