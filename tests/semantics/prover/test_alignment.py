from pathlib import Path

import pytest

import irlab
from irlab.views.proof import proof_html

CASES = Path(__file__).parents[2] / "data/cases/reports"
DECLARED = "declare void @put(i8)\ndeclare i8 @pure(i8) memory(none) nounwind willreturn\n"
INNER = "define i8 @inner(i8 %v) { %w = mul i8 %v, 3 | ret i8 %w }\n"


def refute(signature, source, target):
    functions = (
        f"define {signature.replace('@f', n)} {{\n{body}\n}}\n" for n, body in [("@a", source), ("@b", target)]
    )
    module = irlab.parse((DECLARED + INNER + "".join(functions)).replace("|", "\n"))
    return irlab.prove(module["a"], module["b"])


def marked(proof, role):
    rows = [row for row in proof.counterexample.rows if row.role == role]
    return [(row.target or row.source).instruction.split(" = ")[0] for row in rows]


def test_the_slice_goes_through_memory_and_calls_and_leaves_out_the_rest():
    body = """%m = alloca i8 | %idle = add i8 %x, 9 | %c = call i8 @inner(i8 %x) | store i8 %c, ptr %m
        %l = load i8, ptr %m | %r = add FLAG i8 %l, 100 | %s = xor i8 %r, %idle | ret i8 %s"""
    proof = refute("i8 @f(i8 %x)", body.replace("FLAG", ""), body.replace("FLAG", "nsw"))
    assert marked(proof, "first") == ["%r"]
    assert marked(proof, "feeds") == ["%m", "%w", "ret i8 %w", "%c", "store i8 %c, ptr %m", "%l"]


def test_a_call_is_followed_when_dead_code_comes_just_before_it():
    proof = refute("i8 @f(i8 %x)", "%dead = add i8 %x, 1 | %c = call i8 @inner(i8 %x) | ret i8 %c", "ret i8 0")
    assert marked(proof, "feeds") == ["%w", "ret i8 %w", "%c"]


def test_renamed_values_share_rows_and_a_harmless_difference_is_not_marked():
    source = "%dead = add i8 %x, 1 | %t = xor i8 %x, 5 | %u = add i8 %t, 1 | ret i8 %u"
    proof = refute("i8 @f(i8 %x)", source, "%dead = add i8 %x, 2 | %1 = xor i8 %x, 5 | %2 = add i8 %1, 2 | ret i8 %2")
    assert all(row.source and row.target for row in proof.counterexample.rows) and marked(proof, "first") == ["%2"]


def test_a_formula_is_not_compared_with_a_loop_counter_that_looks_like_it():
    loop = """e: | %n = and i8 %x, 3 | br label %l | l: | %i = phi i8 [0, %e], [%next, %l] | %next = add i8 %i, 1
        %more = icmp ule i8 %next, %n | br i1 %more, label %l, label %d | d: | ret i8 %next"""
    proof = refute("i8 @f(i8 %x)", loop, "%n = and i8 %x, 3 | %m = add i8 %n, 1 | %r = or i8 %m, %n | ret i8 %r")
    assert marked(proof, "first") == ["ret i8 %r"]


def test_the_stores_of_the_byte_that_differs_share_the_marked_row():
    source = "%q = getelementptr i16, ptr %p, i64 1 | store i16 1, ptr %p | store i16 2, ptr %q | ret void"
    proof = refute("void @f(ptr %p)", source, "store <2 x i16> <i16 1, i16 3>, ptr %p, align 2 | ret void")
    (row,) = [row for row in proof.counterexample.rows if row.role == "first"]
    assert row.source.outcome == "writes 2 at &p[1]" and row.target.instruction.startswith("store <2 x i16>")


@pytest.mark.parametrize(
    ("source", "target", "first"),
    [
        ("ret void", "call void @put(i8 1) | ret void", "call void @put(i8 1)"),
        ("call void @put(i8 1) | ret void", "ret void", "call void @put(i8 1)"),
        ("call void @put(i8 1) | ret void", "call void @put(i8 2) | ret void", "call void @put(i8 2)"),
        ("ret void", "%c = call i8 @pure(i8 1) | ret void", "%c"),
        ("br i1 %x, label %a, label %b | a: ret void | b: unreachable", None, "br i1 %x, label %b, label %a"),
    ],
)
def test_calls_and_branches(source, target, first):
    target = target or source.replace("%a, label %b", "%b, label %a")
    assert marked(refute("void @f(i1 %x)", source, target), "first") == [first]


def test_a_long_loop_is_folded():
    body = """e: br label %l | l: %i = phi i16 [0, %e], [%n, %l] | %n = add i16 %i, 1
        %c = icmp ult i16 %n, LAST | br i1 %c, label %l, label %x | x: ret i16 %n"""
    proof = refute("i16 @f()", body.replace("LAST", "3000"), body.replace("LAST", "3001"))
    assert marked(proof, "first") == ["%c"] and len(proof.counterexample.source) == 12002
    assert len(str(proof).splitlines()) < 50 and "<details>" in proof_html(proof) and len(proof_html(proof)) < 200_000


def test_memory_is_written_as_in_c():
    module = irlab.load(CASES / "lsv-nuw-minus-one.ll")
    proof = irlab.prove(module["src"], module["tgt"])
    assert "%row = &row[0]" in proof.counterexample.setting and "*%" not in str(proof)
    assert "indexed as i32: row[0] = 0, row[255] = 0" in str(proof) and marked(proof, "first") == ["%both"]


def test_elements_are_shown_at_the_type_that_was_loaded():
    source = "%v = load i32, ptr %p | %c = icmp eq i32 %v, -70000 | ret i1 %c"
    assert "indexed as i32: p[0] = -70000" in str(refute("i1 @f(ptr %p)", source, "ret i1 false"))
    proof = refute("ptr @f(ptr %p)", "%q = load ptr, ptr %p | %v = load ptr, ptr %q | ret ptr %q", "ret ptr null")
    assert f"indexed as ptr: p[0] = {proof.counterexample.source[0].outcome}" in str(proof)
