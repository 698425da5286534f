"""Real passes, block by block: what both functions leave alone is shared, and no damage to it is proved."""

import io
import time

import pytest

import irlab
from irlab.cli import main
from irlab.semantics.prover.counterexamples import FunctionPair

from .test_prove import prove

# As clang -O0 writes it: slots, an alloca that escapes, a call through a pointer, and a call that only reads.
WALK = """
declare i64 @length(ptr) memory(argmem: read) nounwind willreturn
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
define void @f(ptr %text, ptr %visit) {
entry:
  %i = alloca i64
  %cell = alloca i8
  store i64 0, ptr %i
  br label %head
head:
  %at = load i64, ptr %i
  %n = call i64 @length(ptr %text)
  %more = icmp ult i64 %at, %n
  br i1 %more, label %body, label %end
body:
  %p = getelementptr i8, ptr %text, i64 %at
  %c = load i8, ptr %p
  call void @llvm.lifetime.start.p0(ptr %cell)
  store i8 %c, ptr %cell
  call void %visit(ptr %cell)
  call void @llvm.lifetime.end.p0(ptr %cell)
  %next = add i64 %at, 1
  store i64 %next, ptr %i
  br label %head
end:
  ret void
}
"""
PROMOTED = str(irlab.optimize(irlab.parse(WALK), "mem2reg").module)
TRIANGLE = """
i8 @f(i8 noundef %n) {progress}
src: e: | %go = icmp sgt i8 %n, 0 | br i1 %go, label %loop, label %none | none: | ret i8 0
  loop: | %i = phi i8 [0, %e], [%next, %loop] | %sum = phi i8 [0, %e], [%add, %loop] | %add = add i8 %sum, 3
  %next = add nsw i8 %i, 1 | %c = icmp slt i8 %next, %n | br i1 %c, label %loop, label %end | end: | ret i8 %add
tgt: e: | %go = icmp sgt i8 %n, 0 | br i1 %go, label %loop, label %none | none: | ret i8 0
  loop: | br i1 false, label %loop, label %end | end: | %r = mul i8 %n, {factor} | ret i8 %r
"""


def across(before, after, **options):
    return irlab.prove(irlab.parse(before)["f"], irlab.parse(after)["f"], **options)


def test_slots_and_unknown_calls_are_proved_for_every_iteration():
    assert "alloca i64" not in PROMOTED and across(WALK, PROMOTED, timeout=60).every_trip


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("store i8 %c, ptr %cell", "store i8 0, ptr %cell"),
        ("call void %visit(", "call void %text("),
        ("store i8 %c, ptr %cell", "store i8 %c, ptr %cell, align 2"),
        ("%next =", "store i8 0, ptr %cell\n %next ="),
        ("ptr %text, ptr %visit", "ptr readonly %text, ptr %visit"),
    ],
)
def test_damage_is_not_proved(old, new):
    assert old in PROMOTED and not across(WALK, PROMOTED.replace(old, new), timeout=60)


@pytest.mark.parametrize(
    ("on_argument", "on_function", "body", "is_kept"),
    [
        ("readonly captures(none)", "memory(argmem: read) willreturn nofree", "%v = load i8, ptr %p", True),
        ("readonly captures(none)", "", "%q = load ptr, ptr %p\n store i8 0, ptr %q", True),
        ("captures(address_is_null)", "", "%c = icmp eq ptr %p, null\n store i1 %c, ptr @g", True),
        ("captures(none)", "", "%c = icmp eq ptr %p, null\n store i1 %c, ptr @g", False),
        ("captures(address_is_null)", "", "%c = icmp eq ptr %p, @g\n store i1 %c, ptr @g", False),
        ("readonly", "", "%q = getelementptr i8, ptr %p, i64 1\n store i8 0, ptr %q", False),
        ("readonly", "", "store ptr %p, ptr @g\n %q = load ptr, ptr @g\n store i8 0, ptr %q", False),
        ("writeonly", "", "%v = load i8, ptr %p", False),
        ("", "memory(argmem: readwrite)", "%q = load ptr, ptr %p\n store i8 0, ptr %q", False),
        ("", "memory(readwrite, argmem: none)", "store i8 0, ptr %p", False),
        ("", "memory(read)", "call void @other()", False),
        ("", "nounwind", "call void @other()", False),
        ("", "willreturn", "br label %l\n l:\n %c = load i1, ptr %p\n br i1 %c, label %l, label %e\n e:", False),
        ("", "nosync", "store volatile i8 0, ptr %p", False),
    ],
)
def test_an_inferred_attribute_is_proved_only_if_it_is_kept(on_argument, on_function, body, is_kept):
    text = "@g = global ptr null\ndeclare void @other()\ndefine void @f(ptr {} %p) {} {{\n {}\n ret void\n}}"
    proof = across(text.format("", "", body), text.format(on_argument, on_function, body), timeout=60)
    assert proof.verdict == ("holds" if is_kept else "unsupported")


def test_a_loop_is_proved_equal_to_its_closed_form():
    assert prove(TRIANGLE.format(progress="mustprogress", factor=3), timeout=60).every_trip
    assert prove(TRIANGLE.format(progress="mustprogress", factor=4), timeout=60).counterexample


def test_a_callee_with_a_loop_is_shared_only_if_it_is_unchanged():
    callee = WALK.replace("@f", "@walk")
    caller = "define void @f(ptr %p) {\n call void @walk(ptr %p, ptr %p)\n ret void\n}"
    assert across(callee + caller, callee + caller, timeout=60).every_trip
    assert not across(callee + caller, callee.replace("%at, 1", "%at, 2") + caller, timeout=60)


def test_sampling_stops_at_the_timeout(monkeypatch):
    def slow_runs(pair, *arguments, **options):
        monkeypatch.setattr(time, "monotonic", lambda: float("inf"))
        return runs(pair, *arguments, **options)

    runs, text = FunctionPair.runs, TRIANGLE.format(progress="", factor=3)
    monkeypatch.setattr(FunctionPair, "runs", slow_runs)
    assert prove(text, timeout=60).bounds[0].endswith("beyond that, 1 concrete inputs were tried")


def test_the_command_takes_two_files_or_numbered_pairs(tmp_path, monkeypatch, capfd):
    define = "define i8 @{}(i8 %x) {{\n %r = add {} i8 %x, 1\n ret i8 %r\n}}\n".format
    (path := tmp_path / "before.ll").write_text(define("a", "nsw") + define("b", ""))
    for words, code in ((["--function", "a"], 0), (["--function", "b"], 1), ([], 1), (["--function", "c"], 2)):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO((define("a", "") + define("b", "nsw")).encode())))
        assert main(["prove", *words, str(path), "-"]) == code
    assert main(["prove", "-", "-"]) == 2
    path.write_text(define("src1", "nsw") + define("tgt1", "") + define("src2", "") + define("tgt2", "nsw"))
    capfd.readouterr()
    assert main(["prove", str(path)]) == 1
    output = capfd.readouterr().out
    assert "@src1: Holds" in output and "@src2: Counterexample" in output


def change_call(old, new):
    function = "declare void @use(ptr)\ndefine void @f(ptr %p) {{ %a = alloca i8\n{}(ptr %a)\nret void }}"
    return irlab.prove(*(irlab.parse(function.format(call))["f"] for call in (old, new)))


@pytest.mark.parametrize("callee", ["%p", "@use"])
def test_a_call_may_not_change_its_convention(callee):
    assert change_call(f"call fastcc void {callee}", f"call fastcc void {callee}")
    assert "fastcc" in change_call(f"call void {callee}", f"call fastcc void {callee}").reason


def test_a_tail_call_beside_an_alloca_is_named_as_assumed():
    assert "no `tail` call touches its caller's allocas" in change_call("call void @use", "tail call void @use").bounds


CALLER = "define i32 @f(ptr %p) {\n%v = call i32 @g(ptr %p)\nret i32 %v\n}\n"
CALLEE = "define i32 @g(ptr %p) {{\n%a = alloca i32\n%v = {}\nret i32 %v\n}}\n"


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (CALLEE.format("load i32, ptr %p, !range !0") + "!0 = !{i32 0, i32 100}", "100", "2"),
        (CALLEE.format("call i32 @h(ptr %p)") + "declare i32 @h(ptr)", "declare i32", "declare range(i32 0, 2) i32"),
        (CALLEE.format("call i32 @h(ptr %p) #0") + "declare i32 @h(ptr)\nattributes #0 = { cold }", "cold", "noreturn"),
        (
            "%S = type { i32, i32 }\n" + CALLEE.format("ptrtoint ptr getelementptr (%S, ptr null, i32 1) to i32"),
            "{ i32",
            "{ i64",
        ),
    ],
)
def test_a_change_outside_the_text_of_the_functions_is_not_overlooked(text, old, new):
    source, same, target = (irlab.parse(each + "\n" + CALLER)["f"] for each in (text, text, text.replace(old, new)))
    assert irlab.prove(source, same) and not irlab.prove(source, target)
