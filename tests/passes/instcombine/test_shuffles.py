import re
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import pytest

import irlab

CASES = Path(__file__).parents[2] / "data" / "cases" / "shuffle"
NAMES = sorted(path.stem for path in CASES.glob("*.ll"))
PHIS = "PHI nodes not grouped at top of basic block!"
DOMINANCE = "Instruction does not dominate all uses!"

VARIANTS = ("shuffle-after-def", "shuffle-at-block-start", "shuffle-as-reviewed")


def load(name):
    return irlab.load(CASES / f"{name}.ll")


def combined(name):
    return irlab.optimize(load(name), "instcombine").result["f"]


@pytest.mark.parametrize("name", ["source_invoke", "source_other_block"])
def test_it_gives_up_where_llvm_does(name):
    assert str(combined(name)) == str(load(name)["f"])


@pytest.mark.parametrize("name", NAMES)
def test_each_edit_is_proved(name):
    assert irlab.optimize(load(name), "instcombine").check()


@pytest.mark.parametrize("name", NAMES)
def test_the_result_is_that_of_opt(name, opt):
    # LLVM also respells each constant lane number as i64, for which irlab has no rule.
    module = irlab.parse(re.sub(r"(?m)(element .*), i32 (\d+)$", r"\1, i64 \2", str(load(name))))
    theirs = irlab.parse(opt(module, "-S", "-passes=instcombine").stdout)
    assert str(irlab.optimize(module, "instcombine").result["f"]) == str(theirs["f"])


@pytest.mark.parametrize("name", NAMES)
def test_an_earlier_placement_that_fails_ends_its_trace_with_a_stop(name):
    for variant in VARIANTS:
        trace = irlab.optimize(load(name), f"instcombine<{variant}>")
        assert (trace.steps[-1].kind == "stop") == bool(trace.error), variant


@pytest.mark.parametrize(
    ("name", "variant", "message"),
    [("source_phi_not_last", VARIANTS[0], PHIS), ("source_same_block", VARIANTS[1], DOMINANCE)],
)
def test_the_command_exits_with_the_message_of_the_verifier(name, variant, message):
    words = ["opt", "-S", f"-passes=instcombine<{variant}>", str(CASES / f"{name}.ll")]
    done = subprocess.run([sys.executable, "-m", "irlab", *words], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr and "Traceback" not in done.stderr


def test_the_wiring_is_the_same_before_and_after():
    before, after = irlab.lanes(load("source_argument")["f"]["out"]), irlab.lanes(combined("source_argument")["out"])
    assert repr(before) == repr(after) == "%out = <%wide[0], %wide[1], %wide[2], %u[1]>"


def test_lanes_shows_scalars_and_poison_and_stops_at_a_variable_index():
    function = irlab.parse("""define void @f(<2 x i8> %v, i8 %"<x>", i32 %i) {
        %any = insertelement <2 x i8> %v, i8 0, i32 %i
        %one = insertelement <2 x i8> %any, i8 %"<x>", i32 1
        %mix = shufflevector <2 x i8> %one, <2 x i8> poison, <4 x i32> <i32 1, i32 0, i32 2, i32 poison>
        %past = extractelement <2 x i8> %v, i32 2
        ret void }""")["f"]
    picture = irlab.lanes(function["mix"])
    assert repr(picture) == '%mix = <%"<x>", %any[0], poison, poison>'
    html = picture._repr_html_()
    drawing = b64decode(html.partition("base64,")[2].partition('"')[0]).decode()
    assert "&lt;x&gt;" in drawing and "<x>" not in html + drawing
    assert repr(irlab.lanes(function["past"])) == "%past = <poison>"
    for unfit in (function["any"], function["v"], "%mix"):
        with pytest.raises(irlab.IRLabError, match=r"constant index|takes Instruction"):
            irlab.lanes(unfit)


def test_placement_gives_the_answer_of_the_verifier():
    function = load("source_same_block")["f"]
    wide = irlab.build.shuffle(function["prod"], None, [0, 1, None, None])
    with pytest.raises(irlab.IRLabError, match="insert it first"):
        irlab.placement(wide)
    for anchor, verdict in [("wide", PHIS), ("prod", DOMINANCE), ("lane", "The IR is valid.")]:
        picture = irlab.placement(wide.insert_before(function[anchor]))
        assert verdict in repr(picture) and verdict in picture._repr_html_()
        assert "placed here" in picture.svg()


def test_table_aligns_fills_gaps_and_escapes():
    table = irlab.table({"<a>": {"x": 10}, "b": {"y": "<i>"}})
    assert repr(table).splitlines() == ["    | x  | y", "<a> | 10 |", "b   |    | <i>"]
    assert "<i>" not in table._repr_html_() and "<a>" not in table._repr_html_()
    with pytest.raises(irlab.IRLabError, match="`rows` takes Mapping"):
        irlab.table({"row": 1})
