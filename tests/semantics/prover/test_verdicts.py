"""What a verdict rests on, and what it says besides."""

import random
import re

import pytest

import irlab

from .test_prove import cases, expand, prove

DEAD_CODE = [
    "%dead = fadd float 0.0, 0x7FF8000000000000",
    "%dead = fadd fast half 1.0, 1.0",
    "%dead.a = alloca ptr | %dead = load ptr, ptr %dead.a",
    "%dead.a = alloca i8 | %dead.i = ptrtoint ptr %dead.a to i64 | %dead = udiv i64 %dead.i, 3",
    "%dead = freeze i8 poison",
    "%dead = add i8 undef, 1",
    "%dead = inttoptr i64 1 to ptr",
    "%dead = bitcast i32 1 to float",
    "%dead = call i8 @llvm.vscale.i8()",
]
STRAIGHT = [case for case in cases() if not case.id.startswith("loops") and " phi " not in case.values[1]]


@pytest.mark.parametrize(("verdict", "text"), random.Random(0).sample(STRAIGHT, 30))
def test_dead_code_changes_no_verdict(verdict, text):
    rng = random.Random(text)
    for side in ("src", "tgt"):
        dead = " | ".join(code.replace("%dead", f"%dead{n}") for n, code in enumerate(rng.sample(DEAD_CODE, 4)))
        changed = re.sub(rf"^{side}:( \w+: \|)?", rf"\g<0> {dead} |", text, flags=re.MULTILINE)
        assert prove(changed, timeout=60).verdict == verdict, changed


@pytest.mark.parametrize(
    ("argument", "target", "warns"),
    [
        ("i8", "%r = add i8 %x, %x", True),
        ("i8", "%r = shl i8 %x, 1", False),
        ("i8 noundef", "%r = add i8 %x, %x", False),
        ("i8", "%f = freeze i8 %x | %r = add i8 %f, %f", False),
        ("i8", "%dead = add i8 %x, %x | %r = shl i8 %x, 1", False),
        ("i8", "%a = alloca i8 | store i8 %x, ptr %a | %v = load i8, ptr %a | %r = add i8 %v, %v", True),
    ],
)
def test_warning_of_a_repeated_read(argument, target, warns):
    proof = prove(f"i8 @f({argument} %x)\nsrc: %r = mul i8 %x, 2 | ret i8 %r\ntgt: {target} | ret i8 %r")
    assert proof and ("if no input is undef" in proof.headline) == ("noundef" not in argument)
    assert ["reads %x more often" in warning for warning in proof.warnings] == [True] * warns


def test_the_condition_that_the_source_branches_on_is_not_a_further_read():
    test, add = "%go = icmp ne i8 %y, 0", "%v = add i8 %y, 1"
    source = f"{test} | br i1 %go, label %a, label %b | a: | {add} | ret i8 %v | b: | ret i8 0"
    proof = prove(f"i8 @f(i8 %y)\nsrc: {source}\ntgt: {test} | {add} | %r = select i1 %go, i8 %v, i8 0 | ret i8 %r")
    assert proof and not proof.warnings


def test_a_function_with_an_invoke_gets_a_verdict():
    function = irlab.parse("""
        declare i8 @g()
        define i8 @f() personality ptr @g {
          %v = invoke i8 @g() to label %a unwind label %b
        a:
          ret i8 %v
        b:
          %l = landingpad i8 cleanup
          ret i8 0
        }""")["f"]
    assert irlab.prove(function, function).verdict == "holds"


def test_memory_may_be_undef_though_each_argument_is_noundef():
    body = "%r = load i8, ptr %p | ret i8 %r"
    assert "if no input is undef" in prove(f"i8 @f(ptr noundef %p)\nsrc: {body}\ntgt: {body}").headline


def test_widening_a_vector_reads_it_no_more_often():
    module = irlab.parse("""
        define <4 x i8> @f(<2 x i8> %narrow, <4 x i8> %base) {
          %lane = extractelement <2 x i8> %narrow, i32 1
          %out = insertelement <4 x i8> %base, i8 %lane, i32 3
          ret <4 x i8> %out
        }""")
    trace = irlab.optimize(module, "instcombine")
    assert "insertelement" not in str(trace.result)
    assert (check := trace.check()) and "Warning" not in str(check)


def test_warning_reaches_rules_and_checks():
    rule = irlab.rule("double", "%r = mul %x, 2 => %r = add %x, %x")
    assert "reads %x more often" in str(rule.prove(widths=[8]))
    function = irlab.parse("define i8 @f(i8 %x) {\n%r = mul i8 %x, 2\nret i8 %r\n}")
    check = irlab.optimize(function, "double").check()
    assert check and "reads %x more often" in str(check) and "no input is undef" in str(check)


def test_vscale_range_rules_out_three():
    body = "%v = call i8 @llvm.vscale.i8() | ret i8 %v"
    text = f"i8 @f() vscale_range(1,4)\nsrc: {body}\ntgt: {body}"
    assert prove(text, vscales=[2, 3]).bounds == ["vscale is 2"]
    with pytest.raises(irlab.IRLabError, match="power of two"):
        irlab.run(expand(text)["src"], vscale=3)


ENDLESS = "br label %l | l: | br label %l"
COUNTS = """e: | br label %l | l: | %i = phi i8 [0, %e], [%j, %l] | %j = add i8 %i, 1 | %c = icmp eq i8 %j, 20
br i1 %c, label %x, label %l | x: | ret void"""


@pytest.mark.parametrize(
    ("source", "target", "advice"),
    [
        ("ret void", ENDLESS, "the target may never end"),
        (COUNTS, ENDLESS, "the target may never end"),
        (ENDLESS, ENDLESS, "@src() may never end"),
        (COUNTS, COUNTS, "raise `unroll`"),
    ],
)
def test_advice_on_loops(source, target, advice, monkeypatch):
    monkeypatch.setattr("irlab.semantics.prover.samples.SAMPLES", 1)
    reason = prove(f"void @f()\nsrc: {source}\ntgt: {target}", induction=False).reason
    assert advice in reason and ("unroll" in reason) == ("unroll" in advice)


def test_advice_on_a_wide_product():
    reason = prove(
        "i1024 @f(i1024 %x, i1024 %y)\nsrc: %r = mul i1024 %x, %y | ret i1024 %r\n"
        "tgt: %r = mul i1024 %y, %x | ret i1024 %r"
    ).reason
    assert "the limit is 512" in reason and "timeout" not in reason


@pytest.mark.parametrize("options", [{"vscales": 2}, {"timeout": None}, {"unroll": "8"}])
def test_options_of_the_wrong_type(options):
    with pytest.raises(irlab.IRLabError):
        prove("void @f()\nsrc: ret void\ntgt: ret void", **options)
