"""The stepper's payload and the static views of steps."""

import json
import zlib
from base64 import b64decode

import pytest

import irlab
from irlab.trace.panels import Items, Marks, Panel, Table
from irlab.trace.recorder import Recorder
from irlab.trace.steps import Recording, Verdict
from irlab.views.display import to_html
from irlab.views.graphs import layout as graph_layout
from irlab.views.stepper import payload as stepper
from irlab.views.stepper.payload import minor_steps, panel_html, payload, payload_json

LOOP = """
define i1 @f(i32 %"</script><b>") {
entry:
  br label %loop
loop:
  %i = phi i32 [ %"</script><b>", %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 10
  br i1 %more, label %loop, label %exit
exit:
  ret i1 %more
}
"""


@pytest.fixture
def trace():
    return irlab.optimize(irlab.parse(LOOP), "instcombine")


@pytest.fixture
def recorder():
    module = irlab.parse(LOOP)
    recorder = Recorder(Recording("a <b>run", module))
    recorder.focus(module["f"])
    module["f"].touched = {}
    return recorder


def test_pictures_are_not_repeated_for_each_step(recorder):
    for _ in range(100):
        recorder.show(Table("Values", ("name",), (("%i",),)))
        recorder.note("a step")
    data = payload(recorder.recording)
    assert [len(data[table]) for table in ("steps", "panels", "graphs", "lines")] == [100, 1, 1, 9]


def test_a_new_shape_gets_new_graphs(recorder):
    function = recorder.recording.module["f"]
    recorder.note("before")
    function.entry.terminator.set_operand(0, function["exit"])
    recorder.edit("skip the loop")
    recorder.note("after")
    assert [step["graphs"] for step in payload(recorder.recording)["steps"]] == [0, 1, 1]


def test_a_graph_too_large_to_draw_says_so(trace, monkeypatch):
    monkeypatch.setattr(graph_layout, "MAX_BLOCKS", 2)
    assert "cannot draw" in payload(trace)["graphs"][0]["cfg"]


def test_marks_go_to_the_graph(recorder):
    recorder.show(Marks("Blocks", ((2, "phi"),)))
    recorder.note("a step")
    assert payload(recorder.recording)["panels"] == [{"html": "", "tags": [(2, "phi")]}]


def test_the_payload_can_go_in_a_script_element(trace):
    text = payload_json(trace)
    assert "<" not in text
    assert json.loads(zlib.decompress(b64decode(json.loads(text))))["title"] == trace.title


@pytest.mark.parametrize("panel", [Items("<b>", ('%"<b>"',), 3), Table("<b>", ("<b>",), (("<b>",),), 3)])
def test_panels_escape_text_and_count_what_was_cut(panel):
    assert "<b>" not in panel_html(panel)
    assert "and 3 more" in panel_html(panel)


def test_a_panel_without_a_picture_is_an_error():
    with pytest.raises(TypeError, match="has no picture"):
        panel_html(Panel("new"))


def test_the_static_view_has_the_diff_the_steps_and_wrong_verdicts(trace):
    trace.verdicts[1] = Verdict("wrong", "it differs")
    html = to_html(trace)
    assert all(text in html for text in ('"is-removed">−', '"is-added">+', "<details>", "it differs"))
    assert "</script>" not in html


def test_the_static_view_is_capped(recorder):
    for _ in range(10_000):
        recorder.note("a step")
    assert len(to_html(recorder.recording)) < 20_000


def test_a_recording_without_steps_can_be_shown(recorder):
    assert payload(recorder.recording)["steps"] == []
    assert "a &lt;b&gt;run" in to_html(recorder.recording)


def test_questions_show_the_deciding_step(trace):
    guarded = irlab.optimize(irlab.parse(LOOP), "instcombine<skip-phi>")
    assert "✗" in to_html(guarded.why_not("%more"))
    html = to_html(irlab.diverge(trace, guarded))
    assert "instcombine&lt;skip-phi&gt;" in html
    assert html.count(' is-marked"') == 2
    assert ' is-marked"' not in to_html(irlab.diverge(trace, trace))


def test_a_trace_that_keeps_reshaping_stops_drawing(recorder, monkeypatch):
    monkeypatch.setattr(stepper, "MOST_BLOCKS_DRAWN", 5)
    function = recorder.recording.module["f"]
    for _ in range(10):
        function.add_block("spare").append(irlab.build.br(function["exit"]))
        recorder.edit("add a block")
    graphs = payload(recorder.recording)["graphs"]
    assert ["<svg" in graph["cfg"] for graph in graphs] == [True, True, False]
    assert "too many graphs" in graphs[-1]["cfg"]


def test_a_large_function_leaves_the_others_their_graphs(monkeypatch):
    monkeypatch.setattr(stepper, "MOST_BLOCKS_DRAWN", 5)
    monkeypatch.setattr(graph_layout, "MAX_BLOCKS", 5)
    blocks = "".join(f"b{n}:\nbr label %b{n + 1}\n" for n in range(9))
    data = payload(irlab.optimize(irlab.parse(f"define void @large() {{\n{blocks}b9:\nret void\n}}{LOOP}"), "dce"))
    assert ["<svg" in graph["cfg"] for graph in data["graphs"]] == [False, True]


@pytest.mark.parametrize("passes", ["instcombine", "instcombine<skip-phi>"])
def test_most_steps_of_one_fold_are_minor(passes):
    steps = irlab.optimize(irlab.parse(LOOP), passes).steps
    assert len(minor_steps(steps)) > len(steps) / 2


def test_no_edit_refusal_or_scope_of_a_kept_step_is_minor(request):
    module = irlab.parse((request.config.rootpath / "tests/data/clang/c.O0.ll").read_text())
    steps = irlab.optimize(module["next_token"], "mem2reg,instcombine,indvars,load-store-vectorizer,dce").steps
    minor = set(minor_steps(steps))
    assert minor
    assert not minor & {0, len(steps) - 1}
    for index, step in enumerate(steps):
        if index in minor:
            assert step.kind != "edit"
            assert step.kind not in ("check", "stop") or step.role in ("match", "fact")
        else:
            assert step.parent not in minor
