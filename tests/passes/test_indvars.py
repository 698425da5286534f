import itertools
from pathlib import Path

import pytest

import irlab

CASES = Path(__file__).parent.parent / "data" / "cases" / "indvars"
INVARIANT = "icmp ult i32 %from, %size"


def after(passes, name):
    return str(irlab.optimize(irlab.load(CASES / f"{name}.ll"), passes).result)


def invariant_by_use_order(passes):
    text = (CASES / "any_start.ll").read_text()
    for order in list(itertools.permutations("0123"))[1:]:  # the first is the order that it has anyway
        module = irlab.parse(text.replace("%pos\n}", f"%pos\n  uselistorder i32 %pos, {{ {', '.join(order)} }}\n}}"))
        yield INVARIANT in str(irlab.optimize(module, passes).result)
    yield INVARIANT in after(passes, "any_start")


def test_the_plain_pass_depends_on_the_use_list_and_infer_flags_does_not():
    assert set(invariant_by_use_order("indvars")) == {False, True}
    assert set(invariant_by_use_order("indvars<infer-flags>")) == {True}


def test_a_phi_that_trails_another_may_start_as_poison_and_recover():
    module = irlab.parse("""
        declare void @see(i1)
        define void @f(i8 %a, i8 %n) {
        entry:
          %before = add nuw i8 %a, -1
          br label %head
        head:
          %trailing = phi i8 [ %before, %entry ], [ %i, %latch ]
          %i = phi i8 [ %a, %entry ], [ %next, %latch ]
          %same = add nsw i8 %i, -1
          %test = icmp sgt i8 %trailing, %n
          call void @see(i1 %test)
          %go = icmp sgt i8 %same, %n
          br i1 %go, label %body, label %out
        body:
          %more = icmp slt i8 %same, 20
          br i1 %more, label %latch, label %out
        latch:
          %next = add nsw i8 %i, 1
          br label %head
        out:
          ret void
        }""")
    seen = []
    irlab.run(irlab.optimize(module, "indvars").result["f"], 19, 0, externals={"see": seen.append})
    assert seen[1:] == [True, True]


def test_an_erased_compare_leaves_no_trace_in_later_expressions():
    module = irlab.parse("""
        define i8 @f(i8 %n, i8 %k) {
        entry:
          br label %head
        head:
          %j = phi i8 [ 0, %entry ], [ %j.next, %head ]
          %i = phi i8 [ 0, %entry ], [ %i.next, %head ]
          %m = phi i8 [ 0, %entry ], [ %m.next, %head ]
          %small = icmp ult i8 %i, 100
          %one = zext i1 %small to i8
          %j.next = add i8 %j, %one
          %m.next = add i8 %m, 1
          %sum = add nsw i8 %one, %k
          %both = add nsw i8 %sum, %m
          %q = udiv i8 %n, %both
          %i.next = add i8 %i, 1
          %go = icmp ult i8 %i.next, 9
          br i1 %go, label %head, label %out
        out:
          %r = add i8 %q, %j
          ret i8 %r
        }""")
    result = irlab.optimize(module, "indvars").result
    assert "%small" not in str(result)
    assert irlab.run(result["f"], 100, 1).value == irlab.run(module["f"], 100, 1).value


def test_two_counters_that_start_as_undef_are_not_equal():
    module = irlab.parse("""
        define i8 @f(i1 %go) {
        entry:
          br label %head
        head:
          %i = phi i8 [ undef, %entry ], [ %i.next, %head ]
          %j = phi i8 [ undef, %entry ], [ %j.next, %head ]
          %gap = sub i8 %i, %j
          %i.next = add i8 %i, 1
          %j.next = add i8 %j, 1
          br i1 %go, label %head, label %out
        out:
          ret i8 %gap
        }""")
    assert "%gap = sub i8" in str(irlab.optimize(module, "indvars").result)


def test_an_erased_exit_test_leaves_no_trace_in_later_expressions():
    module = irlab.parse("""
        define i8 @f(i8 %x) {
        entry:
          br label %outer
        outer:
          %o = phi i8 [ 0, %entry ], [ %o.next, %join ]
          %m = phi i8 [ 1, %entry ], [ %m.next, %join ]
          br label %head
        head:
          %i = phi i8 [ %o, %outer ], [ %i.next, %latch ]
          %low = and i8 %x, 3
          %small = icmp ult i8 %low, 9
          br i1 %small, label %latch, label %join
        latch:
          %i.next = add i8 %i, 1
          %go = icmp ult i8 %i.next, 3
          br i1 %go, label %head, label %join
        join:
          %same = phi i1 [ false, %head ], [ true, %latch ]
          %one = zext i1 %same to i8
          %o.next = add i8 %o, %one
          %sum = add nsw i8 %one, %x
          %both = add nsw i8 %sum, %m
          %q = udiv i8 100, %both
          %m.next = add i8 %m, 1
          %again = icmp ult i8 %m.next, 4
          br i1 %again, label %outer, label %out
        out:
          ret i8 %q
        }""")
    trace = irlab.optimize(module, "indvars")
    assert not trace.error
    assert "%small" not in str(trace.result)
    assert irlab.run(trace.result["f"], 5).value == irlab.run(module["f"], 5).value


@pytest.mark.parametrize(
    ("name", "passes", "guard"),
    [("any_start", "indvars", "is-monotonic"), ("any_start_step2", "indvars<strengthen-first>", "has-nsw")],
)
def test_why_not_names_the_guard_that_kept_the_check(name, passes, guard):
    trace = irlab.optimize(irlab.load(CASES / f"{name}.ll"), passes)
    assert trace.why_not("%u.ok").steps[-1].name == guard


@pytest.mark.parametrize(
    ("test", "guard"),
    [
        ("trunc i8 %x to i1", "exit-is-compare"),
        ("icmp ult i8 %x, 9", "exit-has-count"),
        ("icmp ult i8 %x, 9", "exit-has-zext"),
        ("icmp ne i16 %wide, %n", "exit-is-ordering"),
        ("icmp ult i16 %wide, %n", "bound-fits"),
    ],
)
def test_an_exit_that_is_left_alone_says_why(test, guard):
    module = irlab.parse(f"""
        define void @f(ptr %p, i16 %n) {{
        entry:
          br label %head
        head:
          %x = load volatile i8, ptr %p
          %wide = zext i8 %x to i16
          %go = {test}
          br i1 %go, label %head, label %out
        out:
          ret void
        }}""")
    trace = irlab.optimize(module, "indvars")
    assert str(trace.result) == str(module)
    assert guard in {step.name for step in trace.steps if step.answer is False}
    assert all(step.name for step in trace.steps if step.kind == "check")


@pytest.mark.parametrize(("passes", "queries"), [("indvars", 2), ("indvars<strengthen-first>", 3)])
def test_each_query_about_wrapping_is_a_named_step(passes, queries):
    trace = irlab.optimize(irlab.load(CASES / "any_start_step2.ll"), passes)
    assert sum(step.name == "can-wrap" for step in trace.steps) == queries


def test_a_counter_below_a_small_bound_on_entry_and_on_the_backedge_cannot_wrap():
    module = irlab.parse("""
        define void @f(i16 %start, i4 %x, i1 %c) {
        entry:
          %small = zext i4 %x to i16
          br i1 %c, label %side, label %join
        side:
          %copy = phi i16 [ %small, %entry ]
          br label %join
        join:
          %bound = phi i16 [ %copy, %side ], [ 100, %entry ]
          %enter = icmp ult i16 %start, %bound
          br i1 %enter, label %head, label %out
        head:
          %i = phi i16 [ %start, %join ], [ %next, %head ]
          %next = add i16 %i, 8
          %go = icmp ult i16 %next, %bound
          br i1 %go, label %head, label %out
        out:
          ret void
        }""")
    result = irlab.optimize(module, "indvars").result
    assert result["f"]["next"].flags == {"nuw", "nsw"}
    assert irlab.prove(module["f"], result["f"], invariant="ult(%i, %bound) and ule(%bound, 100)").every_trip
