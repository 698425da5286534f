import re
import subprocess

import pytest

import irlab
from irlab.cli import main
from irlab.llvm import tools
from irlab.views.stepper.payload import payload

SUM = "int sum(int n) {\n  int s = 0;\n  for (int i = 0; i < n; i++)\n    s += i;\n  return s;\n}\n"
LOOP = """define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %twice = mul i32 %n, 2
  %more = icmp slt i32 %next, %twice
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %twice
}"""


def function(*lines, name="f"):
    return "\n".join([f"define i8 @{name}(i8 %0, i8 %1) {{", *(f"  {line}" for line in lines), "}"])


def dump(banner, *functions):
    return f"*** IR Dump {banner} ***\n; ModuleID = 'x'\n\n" + "\n\n".join(functions) + "\n"


DEAD = function("%3 = add i8 %0, 1", "%4 = mul i8 %1, 2", "ret i8 %4")
LIVE = function("%3 = mul i8 %1, 2", "ret i8 %3")
SHIFT = function("%3 = shl i8 %1, 1", "ret i8 %3")
WRONG = function("%3 = shl i8 %1, 2", "ret i8 %3")
START = dump("At Start", DEAD)
LOG = START + dump("After DCEPass on f", LIVE) + dump("After InstCombinePass on f", SHIFT)


def names(trace):
    return [step.name for step in trace.steps if step.given]


def texts(listing):
    return [(line.serial, re.sub(r" [#!]\d+", "", line.text)) for line in listing.lines]


def assert_edits_lead_to_each_dump(trace):
    shown = dict(trace.listings)
    for index, step in enumerate(trace.steps):
        shown[step.function] = shown[step.function].edited(step.changes)
        assert texts(shown[step.function]) == texts(trace.listing_at(index))


def test_each_pass_that_changed_the_function_is_a_step():
    trace = irlab.replay(LOG + dump("After GVNPass on f", SHIFT))
    assert names(trace) == ["dce", "instcombine"] and trace.check() and not trace.warnings
    assert "peephole" in trace.steps[1].detail and str(trace.result["f"]) == SHIFT
    assert irlab.replay(START + dump("After MyPass on f", LIVE)).steps[0].detail == ""


def test_a_number_stays_with_its_instruction_when_llvm_gives_it_to_another():
    trace = irlab.replay(LOG)
    assert trace.why_not("%3").headline == "Done: dce erased %3 at step 1."
    assert trace.why_not("%4").headline == "Done: instcombine erased %4 at step 2."


def test_which_of_two_equal_instructions_went_is_a_guess():
    twins = function("%3 = mul i8 %1, 2", "%4 = mul i8 %1, 2", "ret i8 %4")
    trace = irlab.replay(dump("At Start", twins) + dump("After DCEPass on f", LIVE))
    assert all(trace.why_not(name).caveats for name in ("%3", "%4"))


def test_other_output_and_machine_code_are_passed_over():
    noise = "x.c:1:2: warning: unused\n    1 | int x = 0;\n      |     ^\n"
    machine = "# *** IR Dump After Greedy Register Allocator (greedy) ***:\n# Machine code for function f:\n  RET 0\n"
    log = (noise + START + noise + dump("After DCEPass on f", LIVE) + machine).replace("\n", "\r\n")
    assert names(irlab.replay(log)) == ["dce"]


def test_a_log_that_is_cut_anywhere_in_its_last_dump_keeps_the_steps_before():
    for cut in range(len(LOG) - len(SHIFT) + 20, len(LOG) - 1):
        trace = irlab.replay(LOG[:cut])
        assert names(trace) == ["dce"] and "cut off" in trace.warnings[0]


def test_a_log_that_is_cut_between_two_functions_deletes_neither():
    other = function("ret i8 %0", name="g")
    trace = irlab.replay(dump("At Start", DEAD, other) + dump("After DCEPass on f", LIVE))
    assert "cut off" in trace.warnings[0] and "g" in trace.result


@pytest.mark.parametrize("log", [f"{START}*** IR Dump After DCEPass on f ***\n{LIVE}\n", "no dump\nat all\n"])
def test_a_log_without_whole_modules_gets_the_flag(log):
    with pytest.raises(irlab.IRLabError, match="-print-module-scope"):
        irlab.replay(log)


def test_the_code_generators_dumps_of_one_function_end_the_log():
    trace = irlab.replay(f"{LOG}*** IR Dump After CodeGen Prepare (codegenprepare) on f ***\n{WRONG}\n")
    assert names(trace) == ["dce", "instcombine"] and not trace.warnings


@pytest.mark.parametrize("second", [LOG, dump("After GVNPass on f", 'source_filename = "b.c"', LIVE)])
def test_a_log_of_two_compilations_is_refused(second):
    with pytest.raises(irlab.IRLabError, match="more than one compilation"):
        irlab.replay(LOG + second)


def test_the_pass_that_dumps_next_is_not_blamed_for_erasing_the_inliners_stub():
    stub, helper = function("unreachable", name="g"), function("ret i8 %0", name="g")
    log = dump("At Start", LIVE, helper) + dump("After InlinerPass on (f)", LIVE, stub)
    last = irlab.replay(log + dump("After GlobalOptPass on [module]", SHIFT, "!0 = !{}"), "g").steps[-1]
    assert "has no body" in last.text and "globalopt" not in last.text


def test_a_function_that_the_log_filters_out_is_not_followed():
    log = dump("At Start", DEAD, function("ret i8 %0", name="g")) + "*** IR Dump After SROAPass on g filtered out ***\n"
    log += dump("After DCEPass on f", LIVE, function("unreachable", name="g"))
    assert {step.function for step in irlab.replay(log).steps} == {"f"}
    with pytest.raises(irlab.IRLabError, match="filters out @g"):
        irlab.replay(log, "g")


def test_a_log_gives_no_run_line(tmp_path):
    with pytest.raises(irlab.IRLabError, match="no pipeline"):
        irlab.replay(LOG).save_test(tmp_path / "test.ll")


def test_the_work_of_a_pass_that_left_no_dump_is_not_given_to_the_next():
    other = function("ret i8 %0", name="g")
    start = dump("At Start", DEAD, other) + "*** IR Dump After LCSSAPass on f omitted because no change ***\n"
    start += "*** IR Pass LoopDeletionPass invalidated ***\n"
    assert names(irlab.replay(start + dump("After GVNPass on f", LIVE, other))) == ["loop-deletion + gvn"]
    assert names(irlab.replay(start + dump("After GVNPass on g", LIVE, other))) == ["loop-deletion"]


def test_a_wrong_pass_is_found_but_one_on_the_module_may_know_more(tmp_path, capsys):
    (tmp_path / "log").write_text(LOG + dump("After GVNPass on f", WRONG))
    assert main(["replay", str(tmp_path / "log"), "--check"]) == 1
    assert "Step 3 is the first wrong edit" in capsys.readouterr().out
    assert irlab.replay(tmp_path / "log").check("instcombine")
    check = irlab.replay(LOG + dump("After IPSCCPPass on [module]", WRONG)).check()
    assert not check and check.first_bad is None


def test_a_pass_may_know_that_no_pointer_reaches_a_static_variable():
    body = "@g = internal global i8 0\ndefine i8 @f(ptr %p) {\n  store i8 1, ptr @g\n  store i8 2, ptr %p\n"
    log = dump("At Start", body + "  %v = load i8, ptr @g\n  ret i8 %v\n}")
    log += dump("After GVNPass on f", body + "  ret i8 1\n}")
    assert irlab.replay(log).check().first_bad is None
    assert irlab.replay(log.replace("internal ", "")).check().first_bad == 0


def test_inside_says_whether_irlab_agrees():
    assert "is the same" in irlab.replay(LOG).inside("dce").steps[-1].text
    inner = irlab.replay(START + dump("After DCEPass on f", SHIFT)).inside(1)
    assert "not the same" in inner.steps[-1].text and "shl i8 %1, 1" in inner.printed


def test_diverge_compares_results():
    other = irlab.replay(START + dump("After DCEPass on f", LIVE) + dump("After InstCombinePass on f", WRONG))
    assert irlab.diverge(irlab.replay(LOG), other).branches[0][0].name == "instcombine"
    assert not irlab.diverge(irlab.replay(LOG), irlab.replay(LOG))


def test_clangs_log_names_the_pass_that_removed_the_loop_and_shows_the_c(llvm_tool, tmp_path):
    (tmp_path / "sum.c").write_text(SUM)
    flags = ["-mllvm", "-print-after-all", "-mllvm", "-print-module-scope"]
    command = [llvm_tool("clang"), "-O2", "-g", "-c", "sum.c", *flags]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    trace = irlab.replay(log, "sum")
    assert [step.name for step in trace.steps if "0 loops" in step.text] == ["loop-deletion"]
    assert "sum.c:4  s += i;" in [line["source"] for line in payload(trace)["lines"]]
    assert_edits_lead_to_each_dump(trace)
    (tmp_path / "sum.c").write_text("secret\n" * 9)
    assert not any("secret" in line.source for line in irlab.replay(log).listings["sum"].lines)


def test_real_and_own_passes_share_a_trace(llvm_tool):
    llvm_tool("opt")
    trace = irlab.optimize(irlab.parse(LOOP), "dce,opt:loop-mssa(licm),instcombine,opt:licm,opt:default<O2>,dce")
    story = trace.why_not("%twice").headline
    assert story.startswith("Done: licm moved %twice at step") and story.count("Done") > 1
    assert "loop-deletion" in names(trace) and trace.check("licm") and irlab.verify(trace.result)
    assert_edits_lead_to_each_dump(trace)
    assert "no-such" in irlab.optimize(irlab.parse(LOOP), "opt:no-such").error


def test_why_not_asks_the_real_opt(llvm_tool):
    llvm_tool("opt")
    answer = irlab.optimize(irlab.parse(LOOP), "instcombine").why_not("%twice", llvm=True).headline
    assert "In the real opt: Done: instcombine" in answer
    answer = irlab.optimize(irlab.parse(LOOP), "opt:licm").why_not("%twice").headline
    assert "licm moved %twice" in answer and "remark:" in answer


def test_a_pipeline_may_start_with_a_loop_pass(llvm_tool, tmp_path):
    llvm_tool("opt")
    assert irlab.compare_with_llvm(LOOP, "indvars,dce", timeout=5).llvm["f"]
    assert "-passes='verify,indvars,dce'" in irlab.optimize(irlab.parse(LOOP), "indvars,dce").save_test(tmp_path / "t")


def test_a_saved_test_of_real_passes_with_debug_records_passes(llvm_tool, opt, tmp_path):
    llvm_tool("clang")
    irlab.optimize(irlab.compile_c(SUM, "-g"), "opt:sroa,opt:loop-rotate").save_test(tmp_path / "t.ll")
    result = opt((tmp_path / "t.ll").read_text(), "-S", "-passes=verify,sroa,loop-rotate").stdout
    assert "#dbg_value" in result
    assert not subprocess.run([llvm_tool("FileCheck"), tmp_path / "t.ll"], input=result, text=True).returncode


@pytest.mark.parametrize(
    ("major", "flags"),
    [
        (14, ["-passes=aggressive-instcombine,instcombine", "-opaque-pointers"]),
        (16, ["-passes=aggressive-instcombine,instcombine"]),
        (18, ["-passes=aggressive-instcombine,instcombine<no-verify-fixpoint>"]),
    ],
)
def test_each_opt_gets_the_flags_that_it_knows(major, flags, monkeypatch):
    monkeypatch.setattr(tools, "find_tool", lambda name: name)
    monkeypatch.setattr(tools, "_version", lambda *_: (major, ""))
    assert tools.opt_command("aggressive-instcombine,instcombine")[2:] == flags


def test_opt_check_fails_at_a_wrong_edit(tmp_path, capsys):
    @irlab.function_pass("add-nuw")
    def add_nuw(function, trace):
        function.entry.first.set_flags({"nuw"})

    (tmp_path / "f.ll").write_text(LIVE)
    assert main(["opt", "--check", "-passes=instcombine", str(tmp_path / "f.ll")]) == 0
    assert main(["opt", "--check", "-passes=add-nuw", str(tmp_path / "f.ll")]) == 1
    assert "first wrong edit" in capsys.readouterr().err
