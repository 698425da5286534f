"""Each file in cases/ holds pairs of functions, each pair under a line that gives its verdict."""

import re
from pathlib import Path

import pytest

import irlab

HERE = Path(__file__).parent
DATA = HERE.parents[1] / "data"
REPORTS = [path for path in sorted((DATA / "cases/reports").glob("*.ll")) if "@tgt(" in path.read_text()]
DECLARATIONS = """
declare void @effect(i8)
declare void @other()
declare i8 @input()
declare void @through(ptr) memory(argmem: readwrite)
declare void @look(ptr readonly)
declare ptr @same(ptr returned)
declare noalias ptr @new()
declare void @exit() noreturn
declare void @tick() nounwind willreturn
declare i8 @pure(i8) memory(none) nounwind willreturn
declare i8 @safe(i8) memory(none) nounwind willreturn speculatable
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare i8 @llvm.vscale.i8()
"""


def cases():
    for path in sorted((HERE / "cases").glob("*.txt")):
        parts = re.split(r"^== (\w+): (.*)\n", path.read_text(), flags=re.MULTILINE)[1:]
        for verdict, title, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            yield pytest.param(verdict, text, id=f"{path.stem}: {title}")


def expand(text):
    """A case is any top-level IR, a signature, then the two bodies after `src:` and `tgt:`. `|` ends a line."""
    head, source, target = re.split(r"^(?:src|tgt):", text.replace("|", "\n"), flags=re.MULTILINE)
    *top, signature = head.strip().split("\n")
    source = f"define {signature.replace('@f', '@src')} {{\n{source}}}"
    target = f"define {signature.replace('@f', '@tgt')} {{\n{target}}}"
    return irlab.parse("\n".join([*top, DECLARATIONS, source, target]))


def prove(text, **options):
    module = expand(text)
    return irlab.prove(module["src"], module["tgt"], **options)


@pytest.mark.parametrize(("verdict", "text"), list(cases()))
def test_verdict(verdict, text):
    proof = prove(text, timeout=60)
    assert proof.verdict == verdict, proof
    assert not proof.is_vacuous
    assert repr(proof)


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: path.stem)
def test_reported_miscompilation(path):
    module = irlab.load(path)
    expected = "unsupported" if path.stem == "lsv-across-acquire" else "counterexample"
    assert irlab.prove(module["src"], module["tgt"], timeout=60).verdict == expected


def test_counterexample_is_the_smallest():
    proof = prove("i1 @f(i8 %x)\nsrc: %y = add i8 %x, 1 | %c = icmp sgt i8 %y, %x | ret i1 %c\ntgt: ret i1 true")
    assert proof.counterexample.inputs == {"%x": 127}


def test_setting_shows_the_bytes_that_matter():
    proof = prove(
        "i8 @f(ptr %p)\nsrc: %q = getelementptr i8, ptr %p, i64 100 | %v = load i8, ptr %q | ret i8 %v\ntgt: ret i8 0"
    )
    assert "p[100] = -1" in str(proof)
    assert " 1 byte at" in str(prove("i8 @f(ptr %p)\nsrc: %v = load i8, ptr %p | ret i8 %v\ntgt: ret i8 0"))


def test_always_undefined_source_is_warned_of():
    proof = prove("i8 @f(i8 %x)\nsrc: %y = udiv i8 %x, 0 | ret i8 %y\ntgt: ret i8 7")
    assert proof and "every input" in proof.warnings[0]


def test_holds_states_its_vscales():
    body = "%v = call i8 @llvm.vscale.i8() | ret i8 %v"
    assert prove(f"i8 @f()\nsrc: {body}\ntgt: {body}", vscales=[2, 8]).bounds == ["vscale is 2 or 8"]


HARD = """i64 @f(i64 %x, i64 %y)
src: %q = udiv i64 %x, %y | %m = mul i64 %q, %y | %r = sub i64 %x, %m | ret i64 %r
tgt: %r = urem i64 %x, %y | %s = xor i64 %r, %x | %t = xor i64 %s, %x | ret i64 %t"""


def test_timeout_is_unknown():
    assert prove(HARD, timeout=0.2).verdict == "unknown"


def test_interrupted_solver_raises(monkeypatch):
    import z3

    monkeypatch.setattr(z3.Solver, "check", lambda *_: z3.unknown)
    monkeypatch.setattr(z3.Solver, "reason_unknown", lambda _: "canceled")
    with pytest.raises(KeyboardInterrupt):
        prove(HARD, timeout=60)


def test_shrinking_that_runs_out_of_effort_keeps_its_counterexample(monkeypatch):
    monkeypatch.setattr("irlab.semantics.prover.solver._EFFORT_PER_SHRINK", 1)
    assert prove("i32 @f(i32 %x, i32 %y)\nsrc: %m = mul i32 %x, %y | ret i32 %m\ntgt: ret i32 0").counterexample


@pytest.mark.parametrize("options", [{"unroll": -1}, {"timeout": 0}, {"vscales": [0]}, {"vscales": []}])
def test_bad_options(options):
    with pytest.raises(irlab.IRLabError):
        prove(HARD, **options)


def test_modules_that_disagree_on_a_constant():
    text = "@k = constant i8 {}\ndefine i8 @f() {{\n%v = load i8, ptr @k\nret i8 %v\n}}"
    one, also_one, two = (irlab.parse(text.format(n))["f"] for n in (1, 1, 2))
    assert irlab.prove(one, also_one)
    assert irlab.prove(one, two).verdict == "unsupported"


@pytest.mark.parametrize(
    ("top", "old", "new", "body"),
    [
        ("@g = global i8 0, align {}", 8, 1, "%v = load i8, ptr @g, align 8"),
        ("@j = constant i8 {}|@k = constant ptr @j", 1, 2, "%p = load ptr, ptr @k|%v = load i8, ptr %p"),
        ("declare i8 @g() {}", "", "nounwind", "%v = call i8 @g()"),
    ],
)
def test_modules_that_disagree_out_of_sight(top, old, new, body):
    texts = (f"{top.format(word)}|define i8 @f() {{|{body}|ret i8 %v|}}" for word in (old, new))
    source, target = (irlab.parse(text.replace("|", "\n"))["f"] for text in texts)
    assert irlab.prove(source, source)
    assert irlab.prove(source, target).verdict == "unsupported"


@pytest.mark.parametrize("name", ["days_in", "exponent_of", "up", "op_name"])
def test_check_proves_each_edit(name):
    module = irlab.load(DATA / "clang/c.O0.ll")
    check = irlab.optimize(module[name], "mem2reg,instcombine").check(timeout=60)
    assert check, check


def test_samples_refute_what_the_solver_finds_hard(monkeypatch):
    monkeypatch.setattr("irlab.semantics.prover.prove._QUICK_EFFORT", 1)
    proof = prove("i32 @f(i32 %x)\nsrc: %m = mul i32 %x, %x | ret i32 %m\ntgt: %m = mul nsw i32 %x, %x | ret i32 %m")
    assert proof.counterexample.inputs == {"%x": 46341}
