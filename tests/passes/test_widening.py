"""Widening and exit values in indvars."""

import random
from itertools import product

import pytest

import irlab
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.prover.comparison import difference

from ..analysis.scev_claims import execute

FORCED = "indvars<widen-without-flag>"


def counter(flag="nsw", cast="sext", test="slt", step="3", index="%i", layout="n32:64"):
    return irlab.parse(f"""
        target datalayout = "{layout}"
        declare void @see(i64)
        define void @f(i32 %n, i32 %k) {{
        entry:
          br label %head
        head:
          %i = phi i32 [ 0, %entry ], [ %next, %body ]
          %more = icmp {test} i32 %i, %n
          br i1 %more, label %body, label %done
        body:
          %far = add i32 %i, %k
          %wide = {cast} i32 {index} to i64
          call void @see(i64 %wide)
          %next = add {flag} i32 %i, {step}
          br label %head
        done:
          ret void
        }}""")


def summing(term="%k", step="1", effect=""):
    return irlab.parse(f"""
        declare void @see(i8)
        define i8 @f(i8 %n, i8 %k) {{
        entry:
          br label %head
        head:
          %i = phi i8 [ 0, %entry ], [ %next, %body ]
          %sum = phi i8 [ 0, %entry ], [ %more, %body ]
          %go = icmp ult i8 %i, %n
          br i1 %go, label %body, label %done
        body:
          %square = mul i8 %i, %i
          %mixed = xor i8 %i, %k
          %more = add i8 %sum, {term}
          {effect and f"call void @see(i8 {effect})"}
          %next = add i8 %i, {step}
          br label %head
        done:
          ret i8 %sum
        }}""")


def phi_types(module, passes="indvars"):
    return [str(phi.type) for phi in irlab.optimize(module, passes).result["f"]["head"].phis]


@pytest.mark.parametrize("shape", [{}, {"flag": "", "cast": "zext", "test": "ult", "step": "1"}], ids=["nsw", "nuw"])
def test_each_edit_of_a_widening_is_proved_for_every_iteration(shape):
    trace = irlab.optimize(counter(**shape), "indvars")
    assert [str(phi.type) for phi in trace.result["f"]["head"].phis] == ["i64"]
    assert trace.why_not("%wide").outcome == "done"
    assert f"{sum(step.kind == 'edit' for step in trace.steps)} proved for every iteration" in str(trace.check())


@pytest.mark.parametrize(
    ("shape", "guard"),
    [
        ({"flag": ""}, "counter-has-flag"),
        ({"flag": "", "cast": "zext", "test": "ult"}, "counter-has-flag"),
        ({"layout": "n32"}, "is-legal"),
        ({"step": "%i"}, "is-counter"),
        ({"index": "%far"}, "operations-have-flag"),
    ],
)
def test_an_extension_that_stays_says_why(shape, guard):
    answer = irlab.optimize(counter(**shape), "indvars").why_not("%wide")
    assert (answer.outcome, answer.guard.name) == ("refused", guard)


def test_the_variant_widens_without_the_flag_and_says_so():
    trace = irlab.optimize(counter(flag="", cast="zext", test="ne"), FORCED)
    assert [str(phi.type) for phi in trace.result["f"]["head"].phis] == ["i64"]
    assert "as if it had the flag" in trace.explain()


def test_users_only_neither_widens_nor_rewrites_exit_values():
    assert phi_types(counter(), "indvars<users-only>") == ["i32"]
    assert (phi_types(summing(), "indvars<users-only>"), phi_types(summing())) == (["i8", "i8"], ["i8"])
    assert "users-only" in irlab.optimize(counter(), "indvars<users-only>").why_not("%wide").headline


@pytest.mark.parametrize("term", ["%k", "%i", "%square"])
def test_a_closed_form_gives_the_sum(term):
    module = summing(term)
    result = irlab.optimize(module, "indvars").result["f"]
    assert result["done"].terminator.operands[0].block is result.entry
    for n, k in [(0, irlab.POISON), (1, 5), (2, 5), (77, -3), (128, 9), (255, 127)]:
        assert irlab.run(result, n, k).value == irlab.run(module["f"], n, k).value


@pytest.mark.parametrize(
    ("shape", "guard"),
    [
        ({"term": "%mixed"}, "has-formula"),
        ({"step": "2"}, "has-count"),
        ({"effect": "%sum"}, "spare"),
        ({"term": "%square", "effect": "%i"}, "is-cheap"),
    ],
)
def test_an_exit_value_that_stays_says_why(shape, guard):
    trace = irlab.optimize(summing(**shape), "indvars")
    assert trace.result["f"]["done"].terminator.operands[0].name == "sum"
    assert trace.why_not("%sum").guard.name == guard


def small_loop(rng):
    """A loop at i3, so that every input can be run."""

    def flags():
        return rng.choice(("", "nsw", "nsw", "nuw", "nuw nsw"))

    def fixed():
        return rng.choice(("%a", "%b", "0", "1", "1", "2", "-1"))

    def cast():
        return f"{rng.choice(('sext', 'zext', 'zext nneg'))} i3 {rng.choice(('%i', '%next', '%far'))}"

    test = f"{rng.choice(('slt', 'ult', 'ne', 'sgt', 'ule'))} i3 {rng.choice(('%i', '%next'))}, {fixed()}"
    return f"""
        target datalayout = "n6:8"
        declare void @see(i8, i6) willreturn nounwind
        define i3 @f(i3 %a, i3 %b) {{
        entry:
          br label %head
        head:
          %i = phi i3 [ {fixed()}, %entry ], [ %next, %head ]
          %k = phi i3 [ 0, %entry ], [ %k.next, %head ]
          %sum = phi i3 [ {fixed()}, %entry ], [ %more, %head ]
          %next = {rng.choice(("add", "add", "sub"))} {flags()} i3 %i, {fixed()}
          %far = {rng.choice(("add", "sub", "mul", "shl"))} {flags()} i3 %i, {fixed()}
          %more = add {flags()} i3 %sum, {rng.choice(("%i", "%far", fixed()))}
          %x = {cast()} to i8
          %y = {cast()} to i6
          call void @see(i8 %x, i6 %y)
          %k.next = add i3 %k, 1
          %go = icmp {rng.choice(("ult i3 %k, %b", "ne i3 %k, %b", test))}
          br i1 %go, label %head, label %done
        done:
          ret i3 {rng.choice(("%sum", "%more", "%far"))}
        }}"""


def check_small_loop(seed, passes="indvars"):
    """The first wrong input, or None; and the trace."""
    module = irlab.parse(small_loop(random.Random(seed)))
    trace = irlab.optimize(module, passes)
    assert not trace.error
    programs = Program(module), Program(trace.result)
    for arguments in product([*range(8), None], repeat=2):
        source, target = (execute(program, program.module["f"], arguments, steps=200) for program in programs)
        if source.outcome == "limit":  # it never ends, so compare the calls that both have made
            calls = min(len(source.machine.events), len(target.machine.events))
            del source.machine.events[calls:], target.machine.events[calls:]
            source.outcome = "halted"
        if difference(source, target) or (target.outcome == "limit" and source.outcome == "returned"):
            return arguments, trace
    return None, trace


def test_random_loops_behave_the_same_on_every_input():
    results = [check_small_loop(seed) for seed in range(20)]
    assert [wrong for wrong, _ in results if wrong] == []
    assert sum("indvars.iv" in str(trace.result) for _, trace in results) >= 5
    assert any(check_small_loop(seed, FORCED)[0] for seed in range(20))
