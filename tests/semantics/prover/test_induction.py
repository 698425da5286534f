"""Proofs for every iteration: verdicts, invariants that a learner supplies, and flags."""

import pytest

import irlab
from irlab.cli import main

LOOP = """define {result} @{name}(i32 noundef %n, ptr %p) {{
entry:
  %limit = {limit}
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  %go = icmp {test} i32 %i, %limit
  br i1 %go, label %latch, label %done
latch:
  %i.next = add {flags} i32 %i, {step}
  br label %head
done:
  ret i32 {returns}
}}
"""
PLAIN = {"result": "i32", "limit": "add i32 %n, 0", "test": "slt", "flags": "", "step": 1, "returns": "%i"}


def loop(name="f", **choices):
    return LOOP.format(name=name, **PLAIN | choices)


def gains_nsw(step, test="slt"):
    return loop("src", step=step, test=test) + loop("tgt", step=step, test=test, flags="nsw")


def prove(text, **options):
    module = irlab.parse(text)
    return irlab.prove(module["src"], module["tgt"], timeout=120, **options)


def prove_flag(flag, **choices):
    return irlab.prove_flag(irlab.parse(loop(**choices))["f"]["i"], flag, timeout=120)


@pytest.fixture(autouse=True)
def no_samples(monkeypatch):
    monkeypatch.setattr("irlab.semantics.prover.samples.SAMPLES", 0)


def test_a_true_flag_is_proved_with_its_argument():
    proof = prove(gains_nsw(1))
    assert proof.every_trip and proof.by_induction
    assert all(part in str(proof) for part in ("Invariant at %head", "Base case", "Step"))


def test_the_bounded_proof_passes_what_goes_wrong_late():
    bounded, proof = prove(gains_nsw(3, "ne"), induction=False), prove(gains_nsw(3, "ne"))
    assert bounded and not bounded.every_trip
    assert f"%n = {-(2**31) + 1}" in proof.counterexample.setting
    assert f"after {2**31 // 3:,} iterations" in proof.reason and "Confirmed" in str(proof)


def test_without_a_counterexample_the_unproved_instruction_is_named():
    proof = prove(gains_nsw(3))  # the source runs on long after the wrap
    assert not proof.every_trip and not proof.headline.startswith("Holds")
    assert "`%i.next = add nsw i32 %i, 3`" in proof.headline


@pytest.mark.parametrize(("invariant", "reason"), [("%i > 0", "the base case fails"), ("%i < 5", "the step fails")])
def test_a_false_invariant_is_shown_its_state(invariant, reason):
    proof = prove(gains_nsw(1), invariant=invariant)
    assert proof.verdict == "unknown" and proof.reason.startswith(reason)
    assert f"%i = {invariant[-1]}" in str(proof)


@pytest.mark.parametrize("invariant", [f"%i <= {2**31}", f"{2**32} > %i", f"ult(%i, {2**32})", f"%i != {2**32}"])
def test_a_number_that_would_wrap_is_refused(invariant):
    with pytest.raises(irlab.IRLabError, match=r"does not fit (a signed|an) i32"):
        prove(gains_nsw(1), invariant=invariant)


@pytest.mark.parametrize("invariant", ["%j > 0", "%i >", "%i / 2 == 0", "address(%i) == 0", "%i == %go"])
def test_a_bad_invariant_is_refused(invariant):
    with pytest.raises(irlab.IRLabError, match=r"invariant|no loop has"):
        prove(gains_nsw(1), invariant=invariant)


@pytest.mark.parametrize(
    ("flags", "code"),
    [("--every-trip", 0), ("--bounded", 0), ("--bounded --every-trip", 3), ("--invariant %i<5", 3)],
)
def test_exit_codes(tmp_path, flags, code):
    (path := tmp_path / "pair.ll").write_text(gains_nsw(1))
    assert main(["prove", *flags.split(), str(path)]) == code


def test_a_flag_is_proved_or_refuted():
    assert prove_flag("nsw").every_trip
    assert prove_flag("nuw", step=3, test="ult", limit="and i32 %n, 65535").every_trip
    assert f"after {2**31 // 3:,} iterations" in prove_flag("nsw", step=3, test="ne").reason


def test_the_flag_of_a_short_loop_in_a_long_one_is_proved_by_unrolling():
    function = irlab.parse("""
        define void @f(ptr %p) {
        entry:
          br label %outer
        outer:
          %have = load volatile i32, ptr %p
          %few = icmp ult i32 %have, 16
          br i1 %few, label %fill, label %outer
        fill:
          %bits = phi i32 [ %have, %outer ], [ %more, %fill ]
          %more = add i32 %bits, 8
          %again = icmp ult i32 %bits, 8
          br i1 %again, label %fill, label %outer
        }""")["f"]
    assert irlab.prove_flag(function["more"], "nuw", timeout=120).every_trip


def test_cutting_the_loop_out_does_not_make_a_false_flag_true():
    assert not prove_flag("nsw", test="ne", result="noundef i32", returns="0").every_trip
    assert not prove_flag("nuw", test="ult", step=2, limit="load i32, ptr %p").every_trip


def test_only_an_addrec_has_a_flag_to_prove():
    with pytest.raises(irlab.IRLabError, match="only the flags of an addrec"):
        irlab.prove_flag(irlab.parse(loop())["f"]["limit"], "nsw")


def test_a_late_counterexample_is_run_on_the_function_as_it_was_at_that_edit():
    module = irlab.parse("""
        define void @f(ptr %p, i32 %n) {
        entry:
          br label %loop
        loop:
          %i = phi i32 [ 1, %entry ], [ %next, %loop ]
          %dead = add i32 %i, 7
          %next = add i32 %i, 1
          %more = icmp ne i32 %next, %n
          br i1 %more, label %loop, label %done
        done:
          ret void
        }""")

    @irlab.function_pass("flag-then-erase")
    def flag_then_erase(function, trace):
        function["next"].set_flags({"nsw"})
        trace.edit("add nsw")
        function["dead"].erase()
        trace.edit("erase the dead add")

    assert "iterations the target goes wrong" in str(irlab.optimize(module, "flag-then-erase").check(timeout=60))


def test_a_poison_twin_of_the_start_does_not_excuse_a_wrap():
    function = irlab.parse("""
        define i8 @f(ptr noundef %p) {
        entry:
          br label %outer
        outer:
          %j = phi i8 [ 0, %entry ], [ %b, %latch ]
          %b = add i8 %j, 1
          %a = add nsw i8 %j, 1      ; poison when %j = 127, but only stored
          store i8 %a, ptr %p
          br label %inner
        inner:
          %i = phi i8 [ %b, %outer ], [ %i1, %inner ]
          %k = phi i1 [ true, %outer ], [ false, %inner ]
          store i8 %i, ptr %p
          %i1 = add i8 %i, -1
          br i1 %k, label %inner, label %latch
        latch:
          %c = icmp ne i8 %j, 127
          br i1 %c, label %outer, label %x
        x:
          ret i8 %i
        }""")["f"]
    assert irlab.prove_flag(function["i"], "nsw", timeout=120).counterexample


def test_a_negative_number_in_an_invariant_must_fit():
    with pytest.raises(irlab.IRLabError, match="does not fit a signed i32"):
        prove(gains_nsw(1), invariant=f"%i >= {-(2**31) - 1}")
