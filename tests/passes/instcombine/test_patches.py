"""Intrinsics, casts, predicate variables, carried flags and guards on values; and from a rule to a patch."""

import subprocess

import pytest

import irlab

# Missed optimizations that were reported to LLVM, by their number there, written for all constants and widths.
REPORTS = {
    215103: ("%s = uadd.sat %x, C1\n%r = add %s, C2 => %r = umin %x, ~C1", "C2 == -C1 and one_use(%s)"),
    213832: ("%s = usub.sat %x, %y\n%r = icmp P %s, %x => %r = icmp P %x, 0", "is_equality(P) and %y != 0"),
    172888: ("%a = and %x, 1\n%r = icmp ne %a, 0 => %r = trunc %x to i1", ()),
    167055: (
        "%m = umin %x, C1\n%s = sub nsw %x, %m\n%r = icmp slt %s, C2 => %r = icmp slt %x, C1 + C2",
        "sge(C1, 0) and sgt(C2, 0) and fits_signed(C1 + C2)",
    ),
    115466: (
        "%t = trunc iK %y to iM\n%a = and %t, C\n%z = zext iN %x to iM\n%r = icmp P %a, %z\n=>\n"
        "%n = trunc %y to iN\n%r = icmp P %n, %x",
        "not is_signed(P) and C == (1 << width(%x)) - 1",
    ),
}
DIVIDE = "%r = sdiv exact? %x, %y => %r = udiv exact? %x, %y"


def result(rule, arguments, body, type="i8"):
    trace = irlab.optimize(irlab.parse(f"define {type} @f({arguments}) {{\n{body}\nret {type} %r\n}}"), rule.name)
    assert not trace.error and trace.check()
    return str(trace.result)


@pytest.mark.parametrize("report", REPORTS)
def test_a_report_becomes_a_proof_and_tests_that_filecheck_accepts(report, tmp_path, llvm_tool, opt):
    rule, path = irlab.rule("report", *REPORTS[report]), tmp_path / "test.ll"
    assert rule.prove(widths=[4, 8, 16]).warnings == []
    text = rule.save_tests(path)
    trace = irlab.optimize(irlab.parse(text), "instcombine<report>")
    fired = {step.function for step in irlab.optimize(irlab.parse(text), "report").steps if step.kind == "edit"}
    negative = {function.name for function in trace.result.definitions if function.name.startswith(("neg", "no_"))}
    assert {"basic", "splat"} <= fired and not fired & negative and "Missing" not in text
    assert len(negative) == len([guard for guard in rule.guards if "one_use" not in guard]) + (report == 167055)

    def accepts(output):
        command = [llvm_tool("FileCheck"), path]
        return subprocess.run(command, input=opt(output, "-S").stdout, text=True, capture_output=True).returncode == 0

    assert accepts(str(trace.result)) and not accepts(text)
    exported = irlab.parse(opt(rule.alive2(), "-S").stdout)
    assert irlab.prove(exported["src"], exported["tgt"])


@pytest.mark.parametrize(
    ("arguments", "before", "fires"),
    [
        ("i8 %a", "", False),
        ("i8 range(i8 0, 10) %a", "", True),
        ("i8 range(i8 0, 11) %a", "", False),
        ("i8 %b", "%a = lshr i8 %b, 5", True),
        ("i8 %a", "%c = icmp ult i8 %a, 10\ncall void @llvm.assume(i1 %c)", True),
        ("i8 %a", "%c = icmp ugt i8 %a, 9\nbr i1 %c, label %out, label %in\nout: ret i8 0\nin:", True),
        ("i8 %a", "%c = icmp ugt i8 %a, 9\nbr i1 %c, label %in, label %out\nout: ret i8 0\nin:", False),
        ("i8 %a", "%c = icmp ugt i8 %a, 9\nbr i1 %c, label %out, label %in\nout: br label %in\nin:", False),
    ],
)
def test_a_guard_on_a_value_must_be_known(arguments, before, fires):
    rule = irlab.rule("small", "%r = urem %x, C => %r = %x", when="ult(%x, C)")
    assert ("urem" not in result(rule, arguments, f"{before}\n%r = urem i8 %a, 10")) == fires


def test_a_value_of_which_a_fact_is_known_may_still_be_poison():
    text = "%r = select %c, %x, 0\n=>\n%m = sext %c\n%r = and %m, %x"
    proof = irlab.rule("mask", text, when="sge(%x, 0)").prove(widths=[8])
    assert proof.counterexample and "%x may be poison" in proof.reason


@pytest.mark.parametrize("flag", ["exact ", ""])
def test_a_flag_is_carried_over_if_it_was_there(flag):
    rule = irlab.rule("unsigned", DIVIDE, when="sge(%x, 0) and sge(%y, 0)")
    arguments = "i8 range(i8 0, 99) %a, i8 range(i8 0, 9) %b"
    assert f"udiv {flag}i8 %a, %b" in result(rule, arguments, f"%r = sdiv {flag}i8 %a, %b")


def test_each_predicate_and_each_carried_flag_is_proved():
    text = "%a = xor %x, -1\n%b = xor %y, -1\n%r = icmp P %a, %b => %r = icmp {} %x, %y"
    assert irlab.rule("nots", text.format("swapped(P)")).prove(widths=[8])
    assert "icmp ugt" in irlab.rule("nots", text.format("P")).prove(widths=[8]).reason
    assert irlab.rule("negate", "%r = sub nsw? %x, C => %r = add nsw? %x, -C").prove(widths=[8]).counterexample


def test_constants_change_width_with_a_cast():
    rule = irlab.rule("narrow", "%t = add %x, C\n%r = trunc %t\n=>\n%n = trunc %x\n%r = add %n, trunc(C)")
    assert rule.prove(widths=[4, 8, 16]).bounds == ["the types are i4/i8, i4/i16, i8/i16"]
    assert "add i5 %n, 4" in result(rule, "i9 %a", "%t = add i9 %a, 36\n%r = trunc i9 %t to i5", "i5")


def test_a_cast_without_types_extends_an_i1_and_says_so():
    rule = irlab.rule("negated", "%t = zext %c\n%r = sub 0, %t => %r = sext %c")
    assert "is an i1" in rule.prove(widths=[8]).bounds[-1]
    assert "sext" not in result(rule, "i4 %a", "%t = zext i4 %a to i8\n%r = sub i8 0, %t")
    assert irlab.rule("negated", "%t = zext iN %c\n%r = sub 0, %t => %r = sext %c").prove().counterexample


def test_an_intrinsic_is_built_for_scalable_vectors_too():
    rule = irlab.rule("to-abs", "%n = sub nsw 0, %x\n%r = smax %x, %n => %r = abs %x, true")
    type = "<vscale x 2 x i8>"
    body = f"%n = sub nsw {type} zeroinitializer, %a\n%r = call {type} @llvm.smax.nxv2i8({type} %n, {type} %a)"
    assert f"@llvm.abs.nxv2i8({type} %a, i1 true)" in result(rule, f"{type} %a", body, type)


def test_a_reused_call_loses_its_range_behind_a_select():
    rule = irlab.rule("count", "%c = icmp eq %x, 0\n%n = ctpop %x\n%r = select %c, 0, %n => %r = %n")
    body = "%c = icmp eq i8 %a, 0\n%n = call range(i8 1, 9) i8 @llvm.ctpop.i8(i8 %a)\n%r = select i1 %c, i8 0, i8 %n"
    assert "range" not in result(rule, "i8 %a", body)


def test_a_left_side_that_is_not_canonical_is_reported(tmp_path):
    rule = irlab.rule("unequal", "%c = icmp ne %x, C\n%r = select %c, %y, %x => %r = select %c, %y, C")
    assert "icmp eq i8 %x, 3; %r = select i1 %c.not, i8 %x, i8 %y" in rule.prove(widths=[8]).warnings[0]
    tests = rule.save_tests(tmp_path / "test.ll")
    assert "WARNING: it is not canonical" in tests
    with pytest.warns(UserWarning, match="unequal never fired"):
        irlab.optimize(irlab.parse(tests)["basic"], "instcombine<unequal>").save_test(tmp_path / "test.ll")


def test_a_review_names_what_the_proof_did_not_need_and_what_the_result_could_keep():
    text = "%t = add nuw nsw %x, C1\n%r = add nuw %t, C2 => %r = add %x, C1 + C2"
    findings = irlab.rule("sum", text, when="C1 != 0").review(widths=[8]).split("At these widths, ")[1:]
    assert [finding.strip(".\n").removeprefix("the proof does not need ") for finding in findings] == [
        "`C1 != 0`", "nuw on %t", "nsw on %t", "nuw on %r", "the new %r could have nuw",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("%m = mul nuw %x, C1\n%r = icmp eq %m, C2 => %r = icmp eq %x, udiv(C2, C1)", "C1 != 0", "urem(C2, C1) == 0"),
        ("%r = mul %x, C1\n=> %r = shl %x, cttz(C1)", "ult(cttz(C1), width(C1))", "shl(1, cttz(C1)) == C1"),
    ],
)
def test_a_guard_that_keeps_another_defined_is_needed(text, first, second):
    review = irlab.rule("guarded", text, when=[first, second]).review(widths=[4])
    assert review.startswith("Holds") and f"need `{first}`" not in review and "can be undefined" not in review
    for guards in ([second], [second, first]):
        assert f"`{second}` can be undefined" in str(irlab.rule("guarded", text, when=guards).prove(widths=[4]))


@pytest.mark.parametrize(("report", "answer"), [(215103, "does not do"), (115466, "already turns"), (167055, "else")])
def test_a_review_says_whether_opt_does_the_fold(report, answer, opt):
    assert answer in irlab.rule("report", *REPORTS[report]).review([4, 8, 16], llvm=True).splitlines()[-1]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("%c = icmp sge %x, 0\n%s = zext %c\n%r = add %y, %s => %t = sext %c\n%r = sub %y, %t", "into one form"),
        ("%c = icmp uge %x, C\n%s = select %c, %a, %b\n%t = select %c, %b, %a\n%r = add %s, %t => %r = add %a, %b",
         "already does"),
        ("%s = lshr %x, C\n%r = icmp eq %s, 0 => %r = icmp ult %x, 1 << C when ugt(C, 8)", "was not asked"),
    ],
)  # fmt: skip
def test_opt_is_judged_by_the_rules_own_sides_even_if_the_left_is_not_canonical(text, answer, opt):
    assert answer in irlab.rule("sides", text).review([8], llvm=True).splitlines()[-1]


def test_examples_are_at_a_width_at_which_the_rule_was_proved():
    rule = irlab.rule(
        "wide", "%s = select %a, 256, 0\n%z = zext %b\n%o = or %s, %z\n%r = icmp eq %o, 257 => %r = and %a, %b"
    )
    assert rule.prove((16, 32)) and "i16 256" in rule.alive2()
    assert irlab.prove(*irlab.parse(rule.alive2()).definitions)


def test_a_rule_that_adds_a_flag_fires_once(tmp_path):
    rule = irlab.rule("infer", "%1 = mul nsw %x, %0 => %1 = mul nsw nuw %x, %0", when="sge(%x, 0) and sge(%0, 0)")
    assert "CHECK-NEXT" in (text := rule.save_tests(tmp_path / "infer.ll")) and "mul nuw nsw" in text


def test_the_canonical_warning_names_the_range_that_it_rests_on():
    (warning,) = irlab.rule("mask", "%r = and %x, C => %r = %x", when="%x & ~C == 0").prove([8]).warnings
    assert "%x has range(" in warning and "match that form" not in warning


def test_a_value_and_a_constant_need_different_names():
    with pytest.raises(irlab.IRLabError, match="different names"):
        irlab.rule("clash", "%r = add %C, C => %r = add C, %C")


def test_source_shows_a_learners_rule():
    rule = irlab.rule("mine", DIVIDE, when="sge(%x, 0)")
    assert irlab.source("mine").text == repr(rule)
