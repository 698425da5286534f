"""Queries whose answers LLVM 22 gives, where an assume counts, and how an answer is drawn."""

import re
from pathlib import Path

import pytest

import irlab
from irlab.views.display import to_html
from irlab.views.stepper.payload import payload

CASES = Path(__file__).resolve().parents[2] / "data" / "cases"
PROBES = sorted((CASES / "scalable").glob("probe_*.ll"))


def function(arguments, *lines, rest=""):
    return irlab.parse("\n".join([f"define void @f({arguments}) {{", *lines, "ret void", "}", rest]))["f"]


def bits(value, **options):
    return str(irlab.known_bits(value, **options).bits)


@pytest.mark.parametrize("path", PROBES, ids=lambda path: path.stem)
def test_scalable_probes_give_the_bits_of_llvm_22(path):
    (expected,) = re.findall(r"computeKnownBits\(%r\) = (\S+)", path.read_text())
    value = irlab.load(path)["f"]["r"]
    assert bits(value) == expected
    assert set(bits(value, encoding="none")) == {"?"}


@pytest.mark.parametrize("name", ["insertelement", "extractelement", "extractelement_variable", "shuffle_poison_rhs"])
def test_the_prefix_encoding_sees_through_lane_moves(name):
    assert bits(irlab.load(CASES / "scalable" / f"probe_{name}.ll")["f"]["r"], encoding="prefix") == "0000????"


@pytest.mark.parametrize(
    ("name", "folded"),
    [("add_becomes_or", "or disjoint"), ("cttz_compare", "ret <vscale x 4 x i1> zeroinitializer")],
)
def test_the_reviews_folds_need_the_patch(name, folded):
    module = irlab.load(CASES / "scalable" / f"{name}.ll")
    assert folded in str(irlab.optimize(module, "instcombine").result)
    assert folded not in str(irlab.optimize(module, "instcombine<no-scalable-bits>").result)


# In call_between_loads the assume counts; the vectorizer leaves those loads alone for another reason.
COUNTS = """after_call after_loads after_loads_pad13 between_loads between_loads_pad20 in_load_block same_block sext"""
EVEN = {*(f"ctx_assume_{name}" for name in COUNTS.split()), "ctx_call_between_loads"}
EVEN |= {"ctx_branch_condition"}  # as InstCombine knows it; the vectorizer does not read branches


@pytest.mark.parametrize("path", sorted((CASES / "lsv").glob("ctx_*.ll")), ids=lambda path: path.stem)
def test_an_assume_counts_at_the_later_load_as_in_llvm_22(path):
    f = irlab.load(path)["f"]
    later = [i for i in f.instructions() if i.opcode == "load"][-1]
    expected = "0" * 23 + "?" * 9 if path.stem == "ctx_assume_ult" else "?" * 31 + "?0"[path.stem in EVEN]
    assert bits(f["k"], at=later) == expected


@pytest.mark.parametrize(
    ("name", "context"),
    [("in_load_block", "p1"), ("after_call", "p1"), ("between_loads_pad20", "x"), ("same_block", "even")],
)
def test_the_same_assume_does_not_count_earlier(name, context):
    f = irlab.load(CASES / "lsv" / f"ctx_assume_{name}.ll")["f"]
    assert bits(f["k"], at=f[context]) == "?" * 32


def test_a_mask_survives_five_operations_and_not_six():
    f = function("i4 %x", "%v0 = and i4 %x, 3", *(f"%v{n + 1} = xor i4 %v{n}, 1" for n in range(6)))
    assert (bits(f["v5"]), bits(f["v6"])) == ("00??", "????")


@pytest.mark.parametrize(("lane", "expected"), [("poison", "00??"), ("undef", "????")])
def test_a_poison_lane_fits_any_claim_and_an_undef_lane_none(lane, expected):
    assert bits(function("<2 x i4> %v", f"%r = and <2 x i4> %v, <i4 3, i4 {lane}>")["r"]) == expected


@pytest.mark.parametrize(("attribute", "expected"), [("noundef", "00??"), ("", "????")])
def test_freezing_what_may_be_poison_forgets_its_bits(attribute, expected):
    assert bits(function(f"i4 {attribute} %x", "%low = and i4 %x, 3", "%r = freeze i4 %low")["r"]) == expected


@pytest.mark.parametrize(
    ("element", "low"), [("i32, ptr %p, i64 %i", "?00"), ("{i8, i16}, ptr %p, i64 2, i32 1", "?1010")]
)
def test_addresses_keep_some_of_their_alignment(element, low):
    assert bits(function("ptr align 16 %p, i64 %i", f"%r = getelementptr {element}")["r"]) == low.rjust(64, "?")


def test_the_last_step_of_an_answer_marks_its_context():
    f = irlab.parse("define i8 @f(i8 %x) {\n%low = and i8 %x, 3\n%use = add i8 %low, 1\nret i8 %use\n}")["f"]
    assert irlab.known_bits(f["low"], at=f["use"]).steps[-1].about == (f["low"].serial, f["use"].serial)
    assert irlab.known_bits(f["low"]).steps[-1].about == (f["low"].serial,)


def test_an_answer_shows_its_whole_grid_at_once():
    f = function("<2 x i4> %v", '%"<b>" = and <2 x i4> %v, <i4 1, i4 7>', '%r = extractelement <2 x i4> %"<b>", i32 0')
    answer = irlab.known_bits(f["r"])
    data = payload(answer)
    (panel,) = data["steps"][-1]["panels"]
    assert data["isAnswer"]
    for html in (to_html(answer), data["panels"][panel]["html"]):
        assert 'title="000?"' in html
        assert "lane 0" in html
        assert "&lt;b&gt;" in html
    assert 'title="000?"' in to_html(answer.bits)


@pytest.mark.parametrize(("attribute", "expected"), [("noundef", "???0"), ("", "????")])
def test_two_uses_of_what_may_be_undef_are_not_related(attribute, expected):
    assert bits(function(f"i4 {attribute} %x", "%next = add i4 %x, 1", "%r = and i4 %x, %next")["r"]) == expected


def test_among_many_assumes_the_near_ones_count():
    body = "".join(
        f"%v{n} = load i8, ptr %p\n%c{n} = icmp ult i8 %v{n}, 16\ncall void @llvm.assume(i1 %c{n})\n"
        f"store i8 %v{n}, ptr %q\n%use{n} = add i8 %v{n}, 0\n"
        for n in range(300)
    )
    function = irlab.parse(f"declare void @llvm.assume(i1)\ndefine void @f(ptr %p, ptr %q) {{\n{body}ret void\n}}")["f"]
    assert {str(irlab.known_bits(function[f"use{n}"]).bits) for n in (0, 150, 299)} == {"0000????"}
