import random
from pathlib import Path

import pytest

import irlab
from irlab.analysis.scev.casts import resize
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.ir.dominators import DominatorTree
from irlab.passes.pipeline import run_passes
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.prover.comparison import difference
from irlab.trace.recorder import Recorder

from .scev_claims import Claims, execute

REPORTS = Path(__file__).parent.parent / "data" / "cases" / "reports"
COUNT = """
define void @f(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %head ]
  %next = add i8 %i, 2
  %go = icmp ult i8 %next, 10
  br i1 %go, label %head, label %out
out:
  ret void
}"""


def printed(text):
    return irlab.optimize(irlab.parse(text), "print<scalar-evolution>").printed


def refuted(text, inputs):
    module = irlab.parse(text)
    claims, program = Claims(module["f"], random.Random(0)), Program(module)
    return [failure for arguments in inputs if (failure := claims.refute(program, arguments)[0])]


def test_the_printer_gives_expressions_ranges_and_counts():
    lines = printed(COUNT).splitlines()
    assert "  -->  {0,+,2}<nuw><nsw><%head> U: [0,9) S: [0,9)" in lines
    assert "Loop %head: backedge-taken count is i8 4" in lines
    assert "Loop %head: constant max backedge-taken count is 4" in lines


def test_a_loop_that_may_step_over_its_bound_has_no_count():
    assert "Unpredictable backedge-taken count" in printed(COUNT.replace("%next, 10", "%next, %n"))


def test_a_phi_that_each_iteration_adds_nothing_to_is_its_start():
    function = irlab.parse(COUNT.replace("[ 0,", "[ 100,").replace("%i, 2", "%i, 0"))["f"]
    assert str(irlab.scev(function["i"]).expression) == "100"


@pytest.mark.parametrize(("name", "formula", "bits"), [("smul", "(4 * %a)", "??????00"), ("sdiv", "%v", "????????")])
def test_only_checked_arithmetic_that_exists_is_understood(name, formula, bits):
    value = irlab.parse(f"""
        declare {{ i8, i1 }} @llvm.{name}.with.overflow.i8(i8, i8)
        define i8 @f(i8 %a) {{
          %pair = call {{ i8, i1 }} @llvm.{name}.with.overflow.i8(i8 %a, i8 4)
          %v = extractvalue {{ i8, i1 }} %pair, 0
          ret i8 %v
        }}""")["f"]["v"]
    assert (str(irlab.scev(value).expression), str(irlab.known_bits(value).bits)) == (formula, bits)


def test_the_audit_notices_a_false_flag():
    module = irlab.parse(COUNT.replace("%next, 10", "%next, 200"))
    claims = Claims(module["f"], random.Random(0))
    counter = next(iter(claims.forms.values()))[0]
    counter.flags["nsw"] = counter.flags["nuw"]
    assert "yet has nsw" in claims.refute(Program(module), [0])[0]


def test_terms_that_wrap_are_not_divided_one_by_one():
    text = """define i8 @f(i8 %a, i8 %b) {
      %x = mul i8 %a, 3
      %y = mul i8 %b, 3
      %sum = add nuw i8 %x, %y
      %q = udiv i8 %sum, 3
      %r = udiv i8 1, %q
      ret i8 %r
    }"""
    assert not refuted(text, [[86, 86], [90, 87]])


@pytest.mark.parametrize("cast", ["zext", "sext"])
@pytest.mark.parametrize("predicate", ["ult", "ugt", "slt", "sgt"])
@pytest.mark.parametrize("step", [3, -3])
@pytest.mark.parametrize("start", [-100, 10, 100])
def test_counts_through_an_extension_even_if_the_first_test_fails(cast, predicate, step, start):
    text = COUNT.replace("[ 0,", f"[ {start},").replace("%i, 2", f"%i, {step}")
    test = f"%wide = {cast} i8 %i to i16\n %go = icmp {predicate} i16 %wide, 50"
    assert not refuted(text.replace("%go = icmp ult i8 %next, 10", test), [[0]])


def test_a_loop_that_may_hang_inside_need_not_reach_its_bound():
    text = """define void @f(i8 %n) {
    entry:
      %limit = or i8 %n, -2
      br label %head
    head:
      %i = phi i8 [ 0, %entry ], [ %next, %latch ]
      %go = icmp ult i8 %i, %limit
      br i1 %go, label %inner, label %out
    inner:
      %stuck = icmp eq i8 %i, %n
      br i1 %stuck, label %inner, label %latch
    latch:
      %next = add nuw i8 %i, 4
      br label %head
    out:
      ret void
    }"""
    assert not refuted(text, [[8]])


@pytest.mark.parametrize("path", sorted(REPORTS.glob("*.ll")), ids=lambda path: path.stem)
@pytest.mark.parametrize("passes", ["indvars", "indvars<strengthen-first>", "indvars<infer-flags>"])
def test_no_reported_function_gains_a_false_flag(path, passes):
    module = irlab.load(path)
    result = irlab.optimize(module, passes).result
    for function in module.definitions:
        if str(result[function.name]) != str(function):
            assert irlab.prove(function, result[function.name]).verdict != "incorrect"


def test_flags_do_not_pass_through_a_trunc():
    module = irlab.load(REPORTS / "scev-flags-through-trunc.ll")
    result, claims = irlab.optimize(module, "indvars").result, Claims(module["src"], random.Random(0))
    for stop in (0, 25, 26, 40, 200):
        assert claims.refute(Program(module), [stop])[0] is None
        assert not difference(*(execute(Program(m), m["src"], [stop]) for m in (module, result)))


def chain(length, line):
    """A loop in which `line` makes each `{new}` from the `{old}` before it."""
    body = "\n".join(line.format(new=f"%v{n + 1}", old=f"%v{n}", n=n) for n in range(length))
    return f"""define i32 @f(i32 %a) {{
    entry:
      br label %head
    head:
      %v0 = phi i32 [ %a, %entry ], [ %next, %head ]
      {body}
      %next = add i32 %v0, 1
      %go = icmp ult i32 %v{length}, 1000
      br i1 %go, label %head, label %out
    out:
      ret i32 %v{length}
    }}"""


def loops_in_a_row(count):
    loops = "".join(
        f"""head{n}:
          %i{n} = phi i32 [ %next{n - 1}, %head{n - 1} ], [ %next{n}, %head{n} ]
          %next{n} = add i32 %i{n}, 1
          %go{n} = icmp slt i32 %next{n}, %limit
          br i1 %go{n}, label %head{n}, label %head{n + 1}
        """
        for n in range(1, count + 1)
    )
    ending = f"head{count + 1}:\n ret i32 %next{count}\n}}"
    return f"define i32 @f(i32 %next0, i32 %limit) {{\nhead0:\n br label %head1\n{loops}{ending}"


@pytest.fixture
def work(calls):
    def count(text, passes="print<scalar-evolution>,indvars"):
        module = irlab.parse(text)
        assert not run_passes(module, passes, record=False).error
        return calls(lambda: run_passes(module, passes, record=False))

    return count


def test_sixty_squarings_stay_quick_and_short(work):
    text = chain(60, "{new} = mul i32 {old}, {old}")
    assert work(text) < 14 * work(chain(6, "{new} = mul i32 {old}, {old}"))
    assert max(map(len, printed(text).splitlines())) < 5000


@pytest.mark.parametrize(
    "line",
    [
        "{new} = add i32 {old}, 3",
        "{new} = udiv i32 {old}, %a",
        "{new}.x = xor i32 %a, {n}1\n {new} = add i32 {old}, {new}.x",
    ],
)
def test_long_chains_take_linear_work(line, work):
    assert work(chain(1000, line)) < 14 * work(chain(100, line))


def test_many_loops_in_a_row_take_linear_work(work):
    assert work(loops_in_a_row(100), "indvars") < 5.6 * work(loops_in_a_row(25), "indvars")


def test_asking_about_the_last_of_many_loops_first_hits_no_recursion_limit():
    function = irlab.parse(loops_in_a_row(500))["f"]
    se = ScalarEvolution(DominatorTree(function), Recorder())
    assert se.trip_count(se.loops.all[-1]).exact
    assert resize(se, se.of(function.blocks[-1].terminator.operands[0]), 64, signed=True).width == 64
