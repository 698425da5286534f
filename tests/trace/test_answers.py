"""`trace.why_not(instruction)` agrees with what the passes did."""

import re
from functools import cache

import pytest

import irlab

from ..paths import CASES

LSV = "load-store-vectorizer"
NEGATION = re.compile(r"(?<![-%.\w])(no|not|never|cannot|neither|nothing|none)(?![-.\w])")
PIPELINES = ["dce", "mem2reg", "instcombine", "indvars", LSV, "indvars,indvars", f"mem2reg,instcombine,{LSV},dce"]


def form(instruction):
    return instruction.opcode, instruction.predicate, instruction.flags, instruction.parent.serial


def operands(instruction):
    return [getattr(operand, "serial", 0) or operand.ref for operand in instruction.operands]


def disagreements(module, passes):
    trace = irlab.optimize(module, passes)
    # A "no" to a negated statement reads as its opposite.
    assert not {step.text for step in trace.steps if step.kind == "check" and NEGATION.search(step.text)}
    for function in module.definitions:
        if function.name not in trace.listings:
            continue
        after = {instruction.serial: instruction for instruction in trace.result[function.name].instructions()}
        for old in function.instructions():
            answer, new = trace.why_not(old), after.get(old.serial)
            if new is None or form(new) != form(old):
                agrees = answer.outcome == "done" and (new is not None or answer.guard is None)
            elif operands(new) != operands(old) or str(new) != str(old):
                renumbered = operands(new) == operands(old)
                agrees = answer.outcome == "done" or "Only an operand" in answer.answer or renumbered
            else:
                # It may have been moved, or changed and changed back. Then an edit must hold its line.
                lines = [change.old.serial for edit in answer.edits for change in edit.changes if change.old]
                agrees = answer.outcome != "done" or old.serial in lines
            if answer.outcome == "refused":
                agrees &= answer.guard in answer.steps and answer.guard.answer is not True
            if not agrees or bool(answer.edits) != (answer.outcome == "done"):
                yield old, answer


@cache
def cases():
    modules = [(path, irlab.load(path)) for path in sorted(CASES.rglob("*.ll"))]
    return [(path, module) for path, module in modules if irlab.verify(module)]


@pytest.mark.parametrize("passes", PIPELINES)
def test_the_answer_agrees_with_the_result(passes):
    for path, module in cases():
        # The long blocks that test the vectorizer's limits are costly, and no more telling in a pipeline.
        if "," not in passes or sum(1 for f in module.definitions for _ in f.instructions()) < 100:
            assert not list(disagreements(module, passes)), path


def run(body, passes, head="", attributes=""):
    text = f"{head}\ndefine i32 @f(i32 %x, ptr %p, ptr %q) {attributes} {{\nentry:\n{body}\n}}"
    return irlab.optimize(irlab.parse(text), passes)


@pytest.mark.parametrize("passes", ["instcombine", "mem2reg,instcombine,dce"])
def test_a_missing_rule_is_irlabs_gap(passes):
    answer = run("%t = mul i32 %x, 3\n%r = sub i32 %t, %x\nret i32 %r", passes).why_not("%r")
    assert (answer.outcome, answer.guard) == ("not modelled", None)
    assert "rules for `sub`" in answer.headline


def test_one_thing_done_and_a_further_one_refused():
    body = "%t = add i32 %x, 7\n%c = icmp sle i32 %t, 40\n%r = zext i1 %c to i32\nret i32 %r"
    answer = run(body, "instcombine").why_not("%c")
    assert (answer.outcome, answer.guard.name) == ("done", "no-wrap-flag")
    assert "slt" in answer.edits[0].text and answer.caveats


def test_replaced_erased_and_bystanders():
    trace = run("%a = add i32 1, 2\n%dead = mul i32 %x, %x\n%r = xor i32 %x, %a\nret i32 %r", "instcombine")
    assert "replaced %a" in trace.why_not("%a").answer
    assert "erased %dead" in trace.why_not("%dead").answer
    assert trace.why_not("%r").outcome == "not modelled"
    assert "Only an operand" in trace.why_not("%r").answer


def test_code_that_no_pass_visits():
    body = "ret i32 0\nnever:\n%r = add i32 1, 2\nret i32 %r"
    assert "unreachable" in run(body, "instcombine").why_not("%r").headline
    answer = run(body, "instcombine", attributes="noinline optnone").why_not("%r")
    assert answer.outcome == "refused" and "optnone" in answer.answer


def test_a_pass_that_only_checks_and_edits():
    @irlab.function_pass("sink-and-flag")
    def sink_and_flag(function, trace):
        a, b, c = (function[name] for name in "abc")
        if not trace.check(a.nsw, "Does it have nsw?", a):
            a.set_flags(["nsw"])
            trace.edit("add the flag")
        trace.check(c.nsw, "it has nsw", c)
        b.insert_after(c)
        trace.edit("sink it")

    trace = run(
        "%a = add i32 %x, 1\n%b = add i32 %a, 1\n%c = add i32 %a, 2\n%d = add i32 %b, %c\nret i32 %d", "sink-and-flag"
    )
    a, b, c, d = (trace.why_not(name) for name in "abcd")
    assert [each.outcome for each in (a, b, c, d)] == ["done", "done", "refused", "not modelled"]
    assert a.guard is None and "refused" not in a.answer
    assert "moved %b" in b.answer
    assert c.guard.sentence == "Check that it has nsw: no."
    assert trace.steps[1].sentence == "Does it have nsw? No."


PAIR = "%a = load i32, ptr %p\n{}%n = getelementptr i32, ptr %p, i64 1\n%b = load i32, ptr %n\nret i32 %b"


@pytest.mark.parametrize("name", ["%a", "%b"])
def test_one_load_names_the_stage_that_left_it_alone(name):
    answer = run(PAIR.format("store i32 0, ptr %q\n"), LSV).why_not(name)
    assert (answer.outcome, answer.guard.name) == ("refused", "safe-to-move")


@pytest.mark.parametrize(
    ("triple", "features", "outcome"),
    [
        ("aarch64-linux-gnu", "+neon", "done"),
        ("arm64-apple-macosx15.0.0", "+neon", "done"),
        ("aarch64-none-elf", "+strict-align", "refused"),
        ("riscv64-linux-gnu", "+m", "not modelled"),
    ],
)
def test_the_target_decides_or_is_said_to_be_unknown(triple, features, outcome):
    trace = run(PAIR.format(""), LSV, f'target triple = "{triple}"', f'"target-features"="{features}"')
    for answer in (trace.why_not("%a"), trace.why_not("%a", "%b")):
        assert answer.outcome == outcome
        assert (f"no table for {triple}" in answer.headline) == (outcome == "not modelled")


def test_a_compare_made_invariant_is_done_however_often_the_pass_runs():
    function = irlab.load(CASES / "indvars" / "any_start_nuw_nsw.ll").definitions[0]
    for passes in ("indvars", "indvars,indvars", "indvars<strengthen-first>"):
        trace = irlab.optimize(function, passes)
        answer = trace.why_not("%u.ok")
        assert (answer.outcome, answer.guard, len(answer.edits)) == ("done", None, 1)
        assert "replaces exit tests" in trace.why_not("%s.ok").headline


def test_a_change_to_the_debug_records_above_an_instruction_is_no_change_to_it(llvm_tool):
    llvm_tool("clang")
    module = irlab.compile_c("int g(void); int f(int x) { return g() + x; }", "-g")
    assert not irlab.optimize(module, "mem2reg").why_not("%call").edits


def test_sccp_says_that_a_block_which_it_must_keep_never_runs():
    text = "@t = global ptr blockaddress(@f, %d)\ndefine i8 @f() {\nret i8 0\nd:\n%a = add i8 1, 2\nret i8 %a\n}"
    assert "can never run" in str(irlab.optimize(irlab.parse(text), "sccp").why_not("%a"))


def test_early_cse_says_when_only_the_attributes_of_two_calls_differ():
    body = "%a = call i8 @g()\n%b = tail call i8 @g()\n%r = add i8 %a, %b\nret i8 %r"
    module = irlab.parse(f"declare i8 @g() memory(none) nounwind willreturn\ndefine i8 @f() {{\n{body}\n}}")
    assert "other attributes" in str(irlab.optimize(module, "early-cse").why_not("%b"))
