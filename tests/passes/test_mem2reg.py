from collections import Counter
from pathlib import Path

import irlab

CLANG = Path(__file__).parent.parent / "data" / "clang"


def diamond(first, join):
    return irlab.parse(f"""
        declare void @inspect(ptr)
        define i32 @f(i1 %c, i32 %a, i32 noundef %b) {{
        entry:
          %x = alloca i32
          {first}
          br i1 %c, label %then, label %join
        then:
          store i32 %a, ptr %x
          br label %join
        join:
          {join}
          %v = load i32, ptr %x
          ret i32 %v
        }}""")


def promoted(*parts):
    return str(irlab.optimize(diamond(*parts), "mem2reg").result["f"])


def memory_and_phis(function):
    return Counter(i.opcode for i in function.instructions() if i.opcode in ("alloca", "load", "store", "phi"))


def test_places_a_phi_at_the_join():
    assert "%x.0 = phi i32 [ 1, %entry ], [ %a, %then ]" in promoted("store i32 1, ptr %x", "")


def test_places_none_where_the_slot_is_dead():
    text = promoted("store i32 1, ptr %x", "store i32 3, ptr %x")
    assert "phi" not in text and "ret i32 3" in text


def test_undef_does_not_become_a_value_that_may_be_poison():
    assert "[ undef, %entry ], [ %a, %then ]" in promoted("", "")


def test_names_the_use_that_keeps_a_slot_in_memory():
    trace = irlab.optimize(diamond("", "call void @inspect(ptr %x)"), "mem2reg")
    guard = trace.why_not("%x").guard
    assert guard.name == "promotable"
    assert "call void @inspect(ptr %x)" in guard.detail


def test_optnone_is_skipped_aloud_unless_the_function_is_named():
    module = irlab.load(CLANG / "c.O0.ll")
    whole = irlab.optimize(module, "mem2reg")
    assert str(whole.result) == str(module) and "optnone" in repr(whole)
    named = irlab.optimize(module["hash_text"], "mem2reg")
    assert memory_and_phis(named.result["hash_text"])["alloca"] == 0 and "optnone" in repr(named)


def test_every_step_is_valid_ir_and_the_last_is_the_result():
    trace = irlab.optimize(irlab.load(CLANG / "c.O0.ll")["table_add"], "mem2reg,instcombine")
    assert all(irlab.verify(trace.function_at(n)) for n, step in enumerate(trace.steps) if step.changes)
    assert str(trace.function_at(-1)) == str(trace.result["table_add"])


def test_a_declared_variable_is_tracked_through_its_values():
    module = diamond("#dbg_declare(ptr %x, !{}, !DIExpression(), !{})\n store i32 1, ptr %x", "")
    text = str(irlab.optimize(module, "mem2reg").result)
    assert "#dbg_declare" not in text
    assert all(f"#dbg_value(i32 {value}," in text for value in ("1", "%a", "%x.0"))


def test_agrees_with_llvm_on_clang_output(opt):
    text = (CLANG / "c.O0.ll").read_text().replace(" optnone", "")
    ours = irlab.parse(opt(str(irlab.optimize(irlab.parse(text), "mem2reg").result), "-S").stdout)
    theirs = irlab.parse(opt(text, "-S", "-passes=mem2reg").stdout)
    assert theirs.definitions
    assert list(map(memory_and_phis, ours.definitions)) == list(map(memory_and_phis, theirs.definitions))


def test_a_wide_phi_is_filled_in_one_step():
    exits = "".join(
        f"b{n}:\nstore i8 {n}, ptr %x\n%c{n} = icmp eq i8 %a, {n}\nbr i1 %c{n}, label %end, label %b{n + 1}\n"
        for n in range(40)
    )
    end = "b40:\nbr label %end\nend:\n%v = load i8, ptr %x\nret i8 %v"
    module = irlab.parse(f"define i8 @f(i8 %a) {{\nentry:\n%x = alloca i8\nbr label %b0\n{exits}{end}\n}}")
    trace = irlab.optimize(module, "mem2reg")
    assert sum(step.kind == "edit" for step in trace.steps) == 4
    assert [irlab.run(trace.result["f"], a).value for a in (0, 17, 99)] == [0, 17, 39]


def test_a_new_lifetime_does_not_inherit_what_may_be_poison():
    module = irlab.parse("""
        declare void @llvm.lifetime.start.p0(ptr)
        declare void @llvm.lifetime.end.p0(ptr)
        define i8 @f(i1 %c, i8 %a) {
        entry:
          %x = alloca i8
          call void @llvm.lifetime.start.p0(ptr %x)
          store i8 %a, ptr %x
          br i1 %c, label %afresh, label %join
        afresh:
          call void @llvm.lifetime.end.p0(ptr %x)
          call void @llvm.lifetime.start.p0(ptr %x)
          br label %join
        join:
          %v = load i8, ptr %x
          ret i8 %v
        }""")
    result = irlab.optimize(module, "mem2reg").result
    assert "[ undef, %afresh ]" in str(result)
