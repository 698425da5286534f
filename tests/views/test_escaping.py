"""Names, strings and comments stay text in every view."""

import json
import re
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pygraphviz
import pytest

import irlab
from irlab.trace.steps import Recording
from irlab.views.display import to_html
from irlab.views.graphs.graph import render
from irlab.views.proof import check_html, comparison_html

from ..paths import CASES

# Markup for an element, for an attribute in either quote, for a script, for an entity, and for a DOT label.
MARKUP = r"</script><!--<evil>' evil='\22 evil=\22&evil;]]>\5CN{|}$x$"


def hostile(text):
    """The module with markup in each name, and in a string, an attribute, metadata and a comment."""
    text = re.sub(r";.*", "", text)
    text = re.sub(r"([%@])(?!llvm\.)([a-z][\w.]*)", lambda match: f'{match[1]}"{match[2]}{MARKUP}"', text)
    text = re.sub(r"^([a-z][\w.]*):", lambda match: f'"{match[1]}{MARKUP}":', text, flags=re.MULTILINE)
    # Outside names, a string is kept as it was written: control characters and bytes that are not UTF-8 too.
    call = f'call void asm "\x01\udce9{MARKUP}", ""() "key"="{MARKUP}", !note !{{!"{MARKUP}"}}'
    kept = f'define void @kept() {{\n{call}\nret void\n}}\n!99 = !DIFile(filename: "{MARKUP}", directory: "")'
    return irlab.parse(f'source_filename = "{MARKUP}" ; {MARKUP}\n{text}\n{kept}')


def case(name):
    return hostile((CASES / name).read_text())


def first(module, opcode):
    return next(i for i in module.definitions[0].instructions() if i.opcode == opcode)


def results():
    """Something of each kind that a cell can show."""
    pair = hostile("""
define i8 @src(i8 %x) {\nentry:\n %s = alloca i8\n store i8 %x, ptr %s\n %r = load i8, ptr %s\n ret i8 %r\n}
define i8 @tgt(i8 %x) {\nentry:\n %r = add nsw i8 %x, 1\n ret i8 %r\n}""")
    loop = hostile("""define i8 @f(i8 %n) {\nentry:\n br label %loop\nloop:\n %i = phi i8 [0, %entry], [%next, %loop]
 %next = add i8 %i, 1\n %c = icmp slt i8 %next, %n\n br i1 %c, label %loop, label %exit\nexit:\n ret i8 %i\n}""")
    invalid = hostile("define i8 @f() {\nentry:\n %a = add i8 %b, 1\n %b = add i8 1, 1\n ret i8 %a\n}")
    vector = hostile("define void @f(<2 x i8> %v, i8 %x) {\n %w = insertelement <2 x i8> %v, i8 %x, i8 0\n ret void\n}")
    (source, target, kept), function, phi = pair.definitions, loop.definitions[0], first(loop, "phi")
    fold = case("icmp/loop_phi_zero_start.ll")
    plain, variant = (irlab.optimize(fold, passes) for passes in ("instcombine", "instcombine<skip-phi>"))
    graphs = irlab.cfg, irlab.dominator_tree, irlab.post_dominator_tree, irlab.dominance_frontiers
    return {
        "module": pair,
        "function": kept,
        "strings in a graph": irlab.cfg(kept),
        **{graph.__name__: graph(function) for graph in graphs},
        "placement": irlab.placement(phi),
        "verify": irlab.verify(invalid),
        "dce": irlab.optimize(pair, "dce"),
        "mem2reg": irlab.optimize(pair, "mem2reg"),
        "instcombine": plain,
        "indvars": irlab.optimize(loop, "indvars"),
        "vectorizer": irlab.optimize(case("lsv/ctx_assume_after_loads.ll"), "load-store-vectorizer"),
        "printers": irlab.optimize(loop, "print<domtree>,print<known-bits>,print<scalar-evolution>"),
        "why_not": variant.why_not(first(fold, "icmp")),
        "diverge": irlab.diverge(plain, variant),
        "known_bits": irlab.known_bits(phi),
        "scev": irlab.scev(phi),
        "trip_count": irlab.trip_count(phi.block),
        "run": irlab.run(source, irlab.POISON),
        "prove": irlab.prove(source, target),
        "addrec_plot": irlab.addrec_plot(phi, 5),
        "agreement": irlab.agreement(source, target),
        "lanes": irlab.lanes(first(vector, "insertelement")),
        "table": irlab.table({MARKUP: {MARKUP: MARKUP}}),
        "line_plot": irlab.line_plot({MARKUP: {1: 1, 2: 2}}, MARKUP, MARKUP),
    }


class Reader(HTMLParser):
    """Reads as a browser would, and goes on into images and into the stepper's data."""

    def __init__(self, html):
        super().__init__()
        self.faults, self.text, self._is_payload = [], "", False
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.faults += [self.get_starttag_text()] * any("evil" in name for name in (tag, *found))
        self.text += found.get("alt", "")
        self._is_payload = found.get("class") == "irlab-payload"
        if tag == "img":
            svg = b64decode(found["src"].partition(",")[2])
            self.text += "".join(ElementTree.fromstring(svg).itertext())
            self.faults += [element.tag for element in ElementTree.fromstring(svg).iter() if "evil" in element.tag]

    def handle_comment(self, text):
        self.faults.append(text)

    def handle_data(self, text):
        self.text += text
        if self._is_payload:
            self._is_payload = False
            self.faults += ["< in a script"] * ("<" in text)
            for html in markup_in(json.loads(text)):
                self.faults += Reader(html).faults


def markup_in(data):
    """The strings of a payload that hold irlab's own tags. The stepper sets all others as text."""
    if isinstance(data, str):
        return [data] * ('class="irlab-' in data)
    parts = data.values() if isinstance(data, dict) else data if isinstance(data, list) else []
    return [html for part in parts for html in markup_in(part)]


def assert_only_text(name, html):
    reader = Reader(html)
    assert reader.faults == [], name
    assert "<evil>" in reader.text, name


def test_every_view(tmp_path):
    for name, result in results().items():
        assert_only_text(name, result._repr_html_() if hasattr(result, "_repr_html_") else to_html(result))
        if isinstance(result, Recording):
            result.save(tmp_path / "page.html")
            page = (tmp_path / "page.html").read_text(encoding="utf-8")
            assert Reader(page).faults == [] and page.count("</script>") == 2, name
        if hasattr(result, "to_graphviz"):
            assert_only_text(name, render(result.diagram, inline=True))
            graph = pygraphviz.AGraph(string=result.to_graphviz().source)
            assert len(graph) == len(result.diagram.nodes), name
            assert any("<evil>" in node.attr["label"] for node in graph), name


def test_the_verdict_on_a_wrong_edit():
    @irlab.function_pass("add-nsw-anywhere")
    def add_nsw_anywhere(function, trace):
        next(function.instructions()).set_flags({"nsw"})

    module = hostile("define i8 @f(i8 %x) {\n %r = add i8 %x, 1\n ret i8 %r\n}")
    assert_only_text("check", check_html(irlab.optimize(module.definitions[0], "add-nsw-anywhere").check()))


@pytest.mark.usefixtures("opt")
def test_the_comparison_with_llvm():
    module = hostile("define i8 @f(i8 %x) {\n %r = add i8 %x, 1\n ret i8 %r\n}")
    assert_only_text("comparison", comparison_html(irlab.compare_with_llvm(module.definitions[0], "dce")))
