import pytest

import irlab
from irlab.llvm import tools as llvm
from irlab.views.proof import comparison_html

PAIR = "int pair(int *row, unsigned i) { return row[i] + row[i + 1]; }"


def fake_tool(folder, name, script="exit 0"):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def test_the_reference_version_is_preferred_and_then_the_newest(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(llvm, "_HOMEBREW", [tmp_path])
    (tmp_path / "opt/llvm/bin").mkdir(parents=True)
    brewed = str(tmp_path / "opt/llvm/bin/clang")
    tools = [("clang", 16), ("clang-14", 14), (brewed, 21), ("clang-23", 23), ("clang-22", 22)]
    for (name, version), expected in zip(tools, ["clang", "clang", brewed, "clang-23", "clang-22"], strict=True):
        fake_tool(tmp_path, name, f"echo clang version {version}.0.1")
        assert llvm.find_tool("clang") == expected


def test_a_missing_tool_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(irlab.IRLabError, match="apt install clang"):
        irlab.compile_c(PAIR)


def test_a_tool_that_hangs_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    fake_tool(tmp_path, "opt", "while :; do :; done")
    with pytest.raises(irlab.IRLabError, match="gave no answer"):
        irlab.compare_with_llvm(irlab.parse("define void @f() { ret void }"), "dce", timeout=0.2)


def test_from_c_to_the_reason_why_two_loads_stay_apart(llvm_tool):
    llvm_tool("clang")
    flags = ["--target=x86_64-linux-gnu"]
    trace = irlab.optimize(irlab.compile_c(PAIR, flags), "mem2reg,load-store-vectorizer")
    first, second = (i for i in trace.result["pair"].instructions() if i.opcode == "load")
    assert "leave room to add 1" in trace.why_not(first, second).guard.text
    signed = irlab.compile_c(PAIR.replace("unsigned", "int"), flags)
    assert "load <2 x i32>" in str(irlab.optimize(signed, "mem2reg,load-store-vectorizer").result)
    with pytest.raises(irlab.IRLabError, match="expected ';'"):
        irlab.compile_c("int f(void) { return 1 }")


def test_a_load_from_c_has_one_name_before_and_after_the_passes(llvm_tool):
    llvm_tool("clang")
    trace = irlab.optimize(irlab.compile_c(PAIR), "mem2reg,load-store-vectorizer")
    loads = [i.ref for i in trace.result["pair"].instructions() if i.opcode == "load"]
    assert trace.why_not(*loads).headline.startswith("%arrayidx.val and %arrayidx2.val part")
    unnamed_address = irlab.compile_c("int g[2]; int f(long p) { return g[1] + *(int *)p; }")
    assert irlab.verify(irlab.parse(str(unnamed_address)))


def test_a_function_that_clang_leaves_out_is_explained(llvm_tool):
    llvm_tool("clang")
    with pytest.raises(irlab.IRLabError, match="`static`"):
        irlab.compile_c("static int f(int x) { return x; }")


def test_llvm_beside_irlab_with_a_verdict_on_its_output(llvm_tool):
    llvm_tool("opt")
    module = irlab.parse("define i8 @f(i8 %a) { %r = mul i8 %a, 8\n ret i8 %r }")
    comparison = irlab.compare_with_llvm(module, "instcombine<skip-phi>")
    assert "shl i8 %a, 3" in str(comparison.llvm) and comparison.proofs["f"]
    assert "LLVM version 22" in comparison_html(comparison) and comparison.command.startswith("opt-22 -S")


def test_the_verdict_catches_a_miscompile(llvm_tool):
    llvm_tool("opt")
    module = irlab.parse("""
        target triple = "x86_64-unknown-linux-gnu"
        define i32 @f(ptr %row, i8 %k) {
          %i = add i8 %k, 4
          %j = add nuw i8 %k, 3
          %i.wide = zext i8 %i to i64
          %j.wide = zext i8 %j to i64
          %p = getelementptr i32, ptr %row, i64 %i.wide
          %q = getelementptr i32, ptr %row, i64 %j.wide
          %x = load i32, ptr %p, align 4
          %y = load i32, ptr %q, align 4
          %d = sub i32 %x, %y
          ret i32 %d
        }""")
    assert irlab.compare_with_llvm(module, "load-store-vectorizer").proofs["f"].verdict == "counterexample"
