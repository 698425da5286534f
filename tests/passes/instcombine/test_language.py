import subprocess
from random import Random

import pytest

import irlab

SUBTRACT = "%t = add nsw %x, C1\n%r = icmp slt %t, C2\n=>\n%r = icmp slt %x, C2 - C1"
SHIFT = "%r = mul %x, C\n=>\n%r = shl %x, log2(C)"


def function(body, type="i8", result=None):
    return irlab.parse(f"define {result or type} @f({type} %a, {type} %b) {{\n{body}\nret {result or type} %r\n}}")


def test_a_missing_guard_is_refuted_and_the_guard_proves_it():
    proof = irlab.rule("take", SUBTRACT).prove()
    assert proof.verdict == "counterexample" and set(proof.counterexample.inputs) == {"%x", "%C1", "%C2"}
    proof = irlab.rule("take", SUBTRACT, when="fits_signed(C2 - C1)").prove(widths=[4, 8, 16])
    assert proof and proof.bounds == ["the type is i4, i8, i16"]


def test_a_rule_that_is_right_at_one_width_only_is_refuted_at_another():
    proof = irlab.rule("sign", "%s = lshr %x, 7\n%r = icmp ne %s, 0\n=>\n%r = icmp slt %x, 0").prove(widths=[8, 16])
    assert proof.verdict == "counterexample" and "at i16 (it holds at i8)" in proof.reason


@pytest.mark.parametrize(
    ("guards", "message"),
    [(["ult(C, 0)"], "the guard `ult(C, 0)` never holds"), (["C == 2", "C == 4"], "never hold together")],
)
def test_a_guard_that_never_holds_is_no_proof(guards, message):
    proof = irlab.rule("never", SHIFT, when=guards).prove(widths=[8])
    assert not proof and message in proof.reason


@pytest.mark.parametrize(
    ("type", "eight", "three"), [("i8", "8", "3"), ("i33", "8", "3"), ("<2 x i8>", "splat (i8 8)", "splat (i8 3)")]
)
def test_a_rule_runs_as_a_pass_on_any_width_and_operand_order(type, eight, three):
    irlab.rule("to-shift", SHIFT, when="is_power_of_two(C)")
    trace = irlab.optimize(function(f"%r = mul {type} {eight}, %a", type), "to-shift")
    assert f"%r = shl {type} %a, {three}" in str(trace.result) and trace.check()


def test_why_not_names_the_guard_or_flag_that_failed():
    irlab.rule("to-shift", SHIFT, when="is_power_of_two(C)")
    trace = irlab.optimize(function("%r = mul i8 %a, 6"), "instcombine<to-shift>")
    assert trace.why_not("%r").guard.text == "`is_power_of_two(C)` holds"
    irlab.rule("take", SUBTRACT, when="fits_signed(C2 - C1)")
    trace = irlab.optimize(function("%s = add i8 %a, 1\n%r = icmp slt i8 %s, 9", result="i1"), "take")
    assert trace.why_not("%r").guard.text == "%s has nsw"


def test_why_not_takes_another_shape_for_no_refusal():
    irlab.rule("take", SUBTRACT)
    trace = irlab.optimize(function("%s = add nsw i8 %a, 1\n%r = icmp slt i8 %s, 9", result="i1"), "take")
    fired = trace.why_not("%r")
    assert fired.outcome == "done" and fired.steps == fired.edits and "refused" not in fired.headline
    unfit = irlab.optimize(function("%r = icmp slt i8 %a, 9", result="i1"), "take").why_not("%r")
    assert unfit.outcome == "refused" and "has the shape" in unfit.guard.text


@pytest.mark.parametrize(
    ("text", "body", "result", "expected"),
    [
        ("%t = xor %x, %y\n%r = xor %t, %y\n=>\n%r = %x", "%t = xor i8 %b, %a\n%r = xor i8 %b, %t", "i8", "ret i8 %a"),
        ("%r = icmp ule %x, UMAX\n=>\n%r = true", "%r = icmp ule i8 %a, -1", "i1", "ret i1 true"),
        (
            "%c = icmp slt %x, 0\n%r = select %c, -1, 0\n=>\n%r = ashr %x, WIDTH - 1",
            "%c = icmp slt i8 %a, 0\n%r = select i1 %c, i8 -1, i8 0",
            "i8",
            "%r = ashr i8 %a, 7",
        ),
        (
            "%c = icmp eq %x, %y\n%r = select %c, 1, 0\n=>\n%d = icmp eq %y, %x\n%r = zext %d",
            "%c = icmp eq i8 %a, %b\n%r = select i1 %c, i8 1, i8 0",
            "i8",
            "%r = zext i1 %d to i8",
        ),
    ],
)
def test_forms_of_rule(text, body, result, expected):
    assert irlab.rule("form", text).prove(widths=[4, 8])
    trace = irlab.optimize(function(body, result=result), "form")
    assert expected in str(trace.result) and trace.check()


def test_a_reused_instruction_loses_the_flags_that_the_proof_did_not_see():
    text = "%c = icmp eq %x, SMAX\n%t = add %x, 1\n%r = select %c, SMIN, %t\n=>\n%r = %t"
    assert irlab.rule("same-arms", text).prove(widths=[8])
    body = "%c = icmp eq i8 %a, 127\n%t = add nsw i8 %a, 1\n%r = select i1 %c, i8 -128, i8 %t"
    trace = irlab.optimize(function(body), "same-arms")
    assert "select" not in str(trace.result) and trace.check()


def test_a_literal_must_match():
    irlab.rule("zero", "%r = add %x, 0\n=>\n%r = %x")
    assert "add i8 %a, 1" in str(irlab.optimize(function("%r = add i8 %a, 1"), "zero").result)


def test_one_use_is_a_guard_on_cost():
    irlab.rule("lonely", "%t = add %x, C\n%r = sub %t, C\n=>\n%r = %x", when="one_use(%t)")
    trace = irlab.optimize(function("%t = add i8 %a, 1\n%s = sub i8 %t, 1\n%r = mul i8 %s, %t"), "lonely")
    assert trace.why_not("%s").guard.text == "%t has one use"


def test_rules_that_undo_each_other_are_named():
    irlab.rule("double-by-add", "%r = shl %x, 1\n=>\n%r = add %x, %x")
    irlab.rule("double-by-shift", "%r = add %x, %x\n=>\n%r = shl %x, 1")
    trace = irlab.optimize(function("%r = shl i8 %a, 1"), "instcombine<double-by-add;double-by-shift>")
    assert "double-by-add" in trace.error and "double-by-shift" in trace.error and trace.steps[-1].kind == "stop"


@pytest.mark.parametrize(
    ("name", "text", "when", "message"),
    [
        ("bad", "%r = add %x, 1", (), "=>"),
        ("bad", "%r = addd %x, 1\n=>\n%r = %x", (), "did you mean 'add'"),
        ("bad", "%r = add i8 %x, 1\n=>\n%r = %x", (), "leave the type out"),
        ("bad", "%r = add %x, 0\n=>\n%r = %y", (), "uses %y"),
        ("bad", "%r = add %x, C\n=>\n%r = add %x, C2", (), "'C2'"),
        ("bad", SHIFT, "C > 0", "signed or unsigned"),
        ("bad", SHIFT, "%y == 0", "can speak of %x, not of %y"),
        ("bad", SHIFT, "is_signed(P)", "'P'"),
        ("bad", "%r = add %x, 0 => %r = add nsw? %x, 0", (), "left side, which has none"),
        ("bad", "%r = abs %x, C => %r = %x", (), "true or false"),
        ("bad", "%t = zext %x\n%r = zext %t => %r = zext %x", (), "name the types"),
        ("bad", "%r = add iN %x, 0\n=>\n%w = zext %x\n%r = trunc %w", (), "nothing on the left gives the types"),
        ("bad", "%t = add %x, C\n%r = trunc %t\n=>\n%n = trunc %x\n%r = add %n, C + 1", (), "another type"),
        ("bad", SHIFT, "C != 0 && C != 1", "write `and`"),
        ("bad", SHIFT, "C != 0 or one_use(%r)", "guard of its own"),
        ("bad", SHIFT, lambda c: c > 0, "`when` takes str"),
        ("dce", SHIFT, (), "irlab's own"),
    ],
)
def test_a_mistake_in_a_rule_is_named(name, text, when, message):
    with pytest.raises(irlab.IRLabError, match=message):
        irlab.rule(name, text, when=when)


def test_calls_in_a_constant_expression_nest():
    rule = irlab.rule("nested", "%r = and %x, C\n=>\n%r = and %x, udiv(C, lshr(2, 1))")
    assert rule.prove(widths=[8])


def test_a_rule_fires_at_i1_so_it_can_be_proved_there():
    rule = irlab.rule("double", "%r = add %x, %x\n=>\n%r = shl %x, 1")
    assert rule.prove(widths=[2, 8]) and rule.prove(widths=[1]).verdict == "counterexample"


def test_a_rule_that_extends_leaves_i1_alone():
    rule = irlab.rule("extend", "%r = select %c, 1, 0\n=>\n%r = zext %c")
    trace = irlab.optimize(function("%r = select i1 %a, i1 true, i1 false", "i1"), "extend")
    assert not trace.error and "select" in str(trace.result)
    for widths in ([1], 8, [], ["i8"]):
        with pytest.raises(irlab.IRLabError, match=r"must fit the rule|`widths` takes"):
            rule.prove(widths=widths)


def test_a_pass_without_its_trace_argument_is_refused():
    with pytest.raises(irlab.IRLabError, match="two arguments"):
        irlab.function_pass("short")(lambda function: None)


def test_a_python_pass_gets_steps_why_not_and_proofs():
    @irlab.function_pass("halve")
    def halve(function, trace):
        for instruction in function.instructions():
            divides = instruction.opcode in ("udiv", "sdiv")
            if divides and trace.check(instruction.operands[1].ref == "2", "it divides by 2", instruction):
                shift = irlab.build.binary("lshr", instruction.operands[0], 1).insert_before(instruction)
                instruction.replace_all_uses_with(shift)
                instruction.erase()
                trace.edit("shift instead")

    trace = irlab.optimize(function("%u = udiv i8 %a, 2\n%t = udiv i8 %u, 3\n%r = sdiv i8 %b, 2"), "halve,verify")
    assert trace.why_not("%t").guard.text == "it divides by 2"
    assert [verdict.status for verdict in (trace.check(), trace.verdicts)[1].values()] == ["holds", "wrong"]


def test_a_pass_that_records_nothing_still_shows_its_changes():
    irlab.function_pass("reckless")(lambda function, trace: function["r"].set_flags(["nsw"]))
    assert irlab.optimize(function("%r = add i8 %a, %b"), "reckless").check().first_bad is not None


def test_filecheck_accepts_the_saved_test_and_rejects_a_missed_fold(tmp_path, llvm_tool, opt):
    irlab.rule("to-shift", SHIFT, when="is_power_of_two(C)")
    module = irlab.parse("""
        define i8 @folds(i8 %a) { %r = mul i8 %a, 8
          ret i8 %r }
        define i8 @stays(i8, i1 %"c[[") { %r = mul i8 %0, 6
          br i1 %"c[[", label %yes, label %no
        yes: ret i8 %r
        no: ret i8 %0 }""")
    trace, path = irlab.optimize(module, "to-shift"), tmp_path / "test.ll"
    text = trace.save_test(path)
    assert text.startswith("; RUN: opt -S -passes='instcombine' %s") and str(irlab.load(path)) == str(module)

    def accepts(output):
        return (
            subprocess.run([llvm_tool("FileCheck"), path], input=output, text=True, capture_output=True).returncode == 0
        )

    assert accepts(opt(str(trace.result), "-S").stdout) and not accepts(opt(text, "-S").stdout)


@pytest.mark.parametrize(("operands", "fires"), [("1, 0", False), ("3, 2", False), ("2, 3", True), ("-1, 0", True)])
def test_constants_that_meet_only_a_compare_have_its_operands_type(operands, fires):
    assert irlab.rule("fold", "%r = icmp slt C1, C2 => %r = true", when="slt(C1, C2)").prove(widths=[8])
    trace = irlab.optimize(function(f"%r = icmp slt i8 {operands}", result="i1"), "fold")
    assert not trace.error and ("ret i1 true" in str(trace.result)) == fires


def test_a_guard_short_circuits_in_the_proof_and_in_the_matcher():
    rule = irlab.rule("lazy", "%r = mul %x, C => %r = %x", when="C == 0 or udiv(1, C) == 1")
    assert rule.prove(widths=[8]).counterexample.inputs["%C"] == 0
    assert "mul" not in str(irlab.optimize(function("%r = mul i8 %a, 0"), "lazy").result)


def test_a_proved_rule_fires_at_another_width_only_where_it_is_right():
    proof = irlab.rule("double", "%r = add %x, %x => %r = shl %x, 1").prove(widths=[8])
    assert proof and "wrong at i1" in proof.warnings[-1]
    assert "shl" in str(irlab.optimize(function("%r = add i33 %a, %a", "i33"), "double").result)
    trace = irlab.optimize(function("%r = add i1 %a, %a", "i1"), "double")
    assert "shl" not in str(trace.result) and "proved at i1" in str(trace.why_not("%r"))


def test_an_instruction_that_matches_two_lines_keeps_only_the_flags_of_both():
    text = "%s = add nsw %x, 1\n%t = add %x, 1\n%r = select %c, %t, %s\n=>\n%z = and %s, 0\n%r = %t"
    rule = irlab.rule("twice", text)
    assert rule.prove(widths=[8])
    trace = irlab.optimize(function("%s = add nsw i8 %a, 1\n%r = select i1 true, i8 %s, i8 %s"), "twice")
    assert "select" not in str(trace.result) and "nsw" not in str(trace.result)


NUMBERS = [
    "C",
    "0",
    "1",
    "9",
    "-C",
    "WIDTH - 1",
    "SMIN",
    "log2(C)",
    "1 << C",
    "udiv(1, C)",
    "sdiv(SMIN, C)",
    "srem(2, C)",
]


def random_guard(random, depth=2):
    if not depth or random.random() < 0.3:
        form = random.choice(["{} == {}", "{} == {}", "ult({}, {})", "is_power_of_two({})", "fits_signed(({}) + ({}))"])
        return form.format(random.choice(NUMBERS), random.choice(NUMBERS))
    form = random.choice(["({} or {})", "({} and {})", "(not {})"])
    return form.format(random_guard(random, depth - 1), random_guard(random, depth - 1))


def miscompiles(opcode, width):
    """Apply the rule named "random" for every constant, and run every input."""
    type = f"i{width}"
    for constant in range(1 << width):
        before = function(f"%r = {opcode} {type} %a, {constant}", type)
        trace = irlab.optimize(before, "random")
        assert not trace.error
        for a in range(1 << width) if str(trace.result) != str(before) else ():
            old, new = (irlab.run(module["f"], a, 0) for module in (before, trace.result))
            if old.outcome == "returned" and (new.outcome != "returned" or old.value not in (irlab.POISON, new.value)):
                return True
    return False


@pytest.mark.parametrize("seed", range(40))
def test_holds_agrees_with_applying_the_rule_and_running_every_input(seed):
    random = Random(seed)
    opcode = random.choice(["mul", "add nsw", "and", "shl", "udiv", "lshr exact"])
    result = random.choice(["%x", "%x", "0", f"or %x, {random.choice(NUMBERS[:9])}", "ashr %x, log2(C)"])
    rule = irlab.rule("random", f"%r = {opcode} %x, C => %r = {result}", when=random_guard(random))
    is_wrong = miscompiles(opcode, 2)
    proof = rule.prove(widths=[2])
    assert (proof.verdict == "counterexample") == is_wrong, rule
    assert not (proof and (miscompiles(opcode, 1) or miscompiles(opcode, 3))), rule
