"""Nothing recurses along a chain. With little room on the stack, a short chain shows that as a long one would."""

import inspect
import json
import sys

import pytest

import irlab
from irlab.passes.registry import PASSES, PRINTERS
from irlab.views.display import to_html
from irlab.views.stepper.payload import payload

LENGTH, ROOM = 250, 240  # links of a chain; frames of the stack


def links(template, backwards=False):
    """The template for each link, in which {n} is its number and {m} the next."""
    return "\n".join(template.format(n=n, m=n + 1) for n in range(LENGTH)[:: -1 if backwards else 1])


def define(*lines, start="add i32 %x, 1", end=f"%r = add i32 %v{LENGTH}, 1", before=""):
    body = "\n".join([f"%v0 = {start}", "br label %b0", "b0:", *lines, end])
    return f"{before}\ndefine i32 @f(i32 %x, ptr %p, i1 %c) {{\n{body}\nret i32 %r\n}}"


POINTERS = {
    "start": "getelementptr i8, ptr %p, i32 0",
    "end": f"%a = load i8, ptr %v{LENGTH}\nstore i8 1, ptr %p\n%b = load i8, ptr %v{LENGTH}\n%r = zext i8 %b to i32",
}
CHAINS = {
    "values": define(links("%v{m} = udiv i32 %v{n}, %x")),
    "selects": define(links("%v{m} = select i1 %c, i32 %v{n}, i32 {n}")),
    "addresses": define(links("%v{m} = getelementptr i8, ptr %v{n}, i1 false"), **POINTERS),
    "selects of addresses": define(links("%v{m} = select i1 %c, ptr %v{n}, ptr %p"), **POINTERS),
    "lanes": define(
        links("%v{m} = insertelement <2 x i32> %v{n}, i32 %x, i32 1"),
        start="load <2 x i32>, ptr %p",
        end=f"%r = extractelement <2 x i32> %v{LENGTH}, i32 0",
    ),
    "blocks and phis": define(
        "%slot = alloca i32\nstore i32 %x, ptr %slot",
        links("br label %b{m}\nb{m}:\n%v{m} = phi i32 [%v{n}, %b{n}]"),
        "load i32, ptr %slot",
    ),
    "nested loops": define(
        links("br label %b{m}\nb{m}:\n%v{m} = phi i32 [%v{n}, %b{n}], [%next{m}, %latch{m}]"),
        f"br label %latch{LENGTH}",
        links("latch{m}:\n%next{m} = add i32 %v{m}, 1\nbr i1 %c, label %latch{n}, label %b{m}", backwards=True),
        "latch0:",
    ),
    "calls": define(
        end="%r = call i32 @g0()",
        before=links("define i32 @g{n}() {{\n%r = call i32 @g{m}()\nret i32 %r\n}}")
        + f"define i32 @g{LENGTH}() {{ ret i32 0 }}",
    ),
}


@pytest.fixture
def little_room():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + ROOM)
    yield
    sys.setrecursionlimit(limit)


@pytest.mark.usefixtures("little_room")
@pytest.mark.parametrize("name", CHAINS)
def test_passes_analyses_and_views(name):
    module = irlab.parse(CHAINS[name])
    function = module["f"]
    for stage in [*PASSES, *(f"print<{analysis}>" for analysis in PRINTERS)]:
        assert irlab.optimize(function, stage).error == "", stage
    assert irlab.known_bits(function["r"]).bits.width == 32 and irlab.scev(function["r"]).expression
    for view in (irlab.cfg, irlab.dominator_tree, irlab.post_dominator_tree, irlab.dominance_frontiers):
        assert "%b0" in repr(graph := view(function)) and graph._repr_html_()
    assert "%r" in to_html(module) and "%r" in json.dumps(payload(irlab.optimize(function, "dce")))


@pytest.mark.parametrize("name", CHAINS)
def test_run_and_prove(name, request):
    function = irlab.parse(CHAINS[name])["f"]
    if name != "calls":  # the prover follows 50 of them
        request.getfixturevalue("little_room")
    assert irlab.run(function, 1, bytearray(8), True).outcome == "returned"
    if name in ("calls", "nested loops"):
        assert "more than 50 deep" in irlab.prove(function, function).reason
    else:
        assert irlab.prove(function, function, timeout=300)


def test_globals_that_point_to_each_other():
    chain = "".join(f"@g{n} = global ptr @g{n + 1}\n" for n in range(5000)) + "@g5000 = global i8 0"
    module = irlab.parse(chain + " define ptr @f() { %a = load ptr, ptr @g0 %b = load ptr, ptr %a ret ptr %b }")
    assert repr(irlab.run(module["f"]).value) == "@g2"
