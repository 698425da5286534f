"""`irlab.scev`, `irlab.trip_count` and `irlab.addrec_plot`, as a learner calls them."""

import itertools

import pytest

import irlab


def counter(start, step, bound, flag="", predicate="slt"):
    return irlab.parse(f"""
        define i8 @f(i8 %a, i8 %trips, ptr %p, float %real) {{
        entry:
          br label %head
        head:
          %i = phi i8 [ {start}, %entry ], [ %i.next, %body ]
          %sum = phi i8 [ 0, %entry ], [ %sum.next, %body ]
          %more = icmp {predicate} i8 %i, {bound}
          br i1 %more, label %body, label %done
        body:
          %sum.next = add i8 %sum, %i
          %i.next = add {flag} i8 %i, {step}
          br label %head
        done:
          ret i8 %sum
        }}""")["f"]


NEST = """
    define void @f() {
    entry:
      br label %outer
    outer:
      %i = phi i8 [ 3, %entry ], [ %i.next, %latch ]
      br label %inner
    inner:
      %j = phi i8 [ %i, %outer ], [ %j.next, %inner ]
      %j.next = add i8 %j, 1
      %again = icmp ne i8 %j, 9
      br i1 %again, label %inner, label %latch
    latch:
      %i.next = add i8 %i, 2
      %more = icmp ult i8 %i, 7
      br i1 %more, label %outer, label %done
    done:
      ret void
    }"""


def plot(function, name="i", a=0, trips=0):
    return irlab.addrec_plot(function[name], a, trips, None, 0.0)


def test_the_formula_at_the_trip_count_is_what_a_run_returns():
    f = counter("%a", 1, "%trips")
    total, count = irlab.scev(f["sum"]), irlab.trip_count(f["body"])
    for a, bound in itertools.product([-128, -3, 0, 50, 127], repeat=2):
        taken = count.evaluate(a=a, trips=bound)
        assert taken == max(bound - a, 0)
        assert total.evaluate(taken, a=a) == irlab.run(f, a, bound, None, 0.0).value


def test_a_count_is_unsigned_and_may_be_unknown():
    assert repr(irlab.trip_count(counter(0, 1, 200, predicate="ult")["head"])).endswith(": 200; at most 200")
    unknown = irlab.trip_count(counter(0, 2, "%a")["head"])
    assert (unknown.exact, unknown.most, unknown.evaluate(a=4)) == (None, None, None)


def test_nested_loops_are_told_apart_by_their_headers():
    f = irlab.parse(NEST)["f"]
    assert irlab.scev(f["j"]).evaluate({"outer": 2, "inner": 1}) == 8
    inner = irlab.trip_count(f["inner"])
    assert [inner.evaluate(n) for n in range(3)] == [6, 4, 2]
    with pytest.raises(irlab.IRLabError, match="loop 'outer'"):
        inner.evaluate()


def test_ranges_in_both_readings():
    assert irlab.scev(counter(-20, 10, 50)["i"]).range(signed=True) == (-20, 50)
    assert irlab.scev(counter(0, 3, 20)["i"]).range() == (0, 21)


@pytest.mark.parametrize(
    ("loop", "flag", "source"),
    [
        ((0, 3, 20), "nsw", "trip count"),
        ((0, 2, "%a", "nsw"), "nsw", "IR flag"),
        ((0, 2, "%a", "nsw"), "nuw", "other flags"),
    ],
)
def test_a_flag_names_its_source(loop, flag, source):
    answer = irlab.scev(counter(*loop)["i"])
    assert answer.flags[flag].source == source
    assert f"has {flag}" in repr(answer.why(flag))


def test_extending_leaves_a_flag_and_asking_why_does_not():
    f = counter("%a", 1, "%trips")
    answer = irlab.scev(f["i"])
    steps = list(answer.steps)
    assert [step.name for step in answer.why("nsw").steps if step.answer] == ["by-induction"]
    assert "no query has needed it" in repr(answer.why("nsw"))
    assert [step.answer for step in answer.why("nuw").steps] == [False, False, False]
    assert "each proof fails" in repr(answer.why("nuw"))
    assert "nsw" not in answer.flags
    wide = answer.extend(signed=True)
    answer.range()
    assert wide.evaluate(2, a=-5) == -3
    assert answer.flags["nsw"].source == "induction"
    assert "sign-extend" in answer.flags["nsw"].query
    assert answer.steps == steps
    assert wide.function_at(-1).name == "f"
    assert wide.counts["SCEV queries"] == answer.counts["SCEV queries"] == 1
    assert "nsw" not in irlab.scev(f["i"]).flags


@pytest.mark.parametrize(
    ("name", "flag", "words"),
    [
        ("a", "nsw", "only a sum"),
        ("a", "nw", "only an addrec"),
        ("sum", "nuw", "step is fixed"),
        ("i", "nw", "its start"),
    ],
)
def test_why_no_proof_was_tried(name, flag, words):
    assert words in repr(irlab.scev(counter(0, 2, "%a")[name]).why(flag))


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda f: irlab.scev("%i"), "`value` takes Local"),
        (lambda f: irlab.scev(f["real"]), "integers and pointers"),
        (lambda f: irlab.scev(f["head"]), "integers and pointers"),
        (lambda f: irlab.scev(f["p"]).extend(), "is a pointer"),
        (lambda f: irlab.scev(f["i"]).why("exact"), "flag"),
        (lambda f: irlab.scev(f["i"]).evaluate(1), "integer for 'a'"),
        (lambda f: irlab.scev(f["i"]).evaluate(-1, a=0), "0 or more"),
        (lambda f: irlab.trip_count(f["done"]), "not a block of a loop"),
        (lambda f: irlab.trip_count(f), "`block` takes Block"),
        (lambda f: plot(f, "more"), "needs an i8"),
        (lambda f: plot(f, "sum"), "fixed step"),
        (lambda f: plot(f, "i.next", a=100), "never computes"),
        (lambda f: irlab.addrec_plot(f["i"]), "was given 0"),
    ],
)
def test_bad_questions_get_a_reason(ask, words):
    with pytest.raises(irlab.IRLabError, match=words):
        ask(counter("%a", 1, 9))


@pytest.mark.parametrize("loop", list(itertools.product([-128, -20, 100], [-7, 1, 10], [50, 127])))
def test_the_dots_are_the_line_wrapped_and_a_flag_means_no_wrap(loop):
    f = counter(*loop)
    picture = plot(f)
    assert list(picture.samples) == list(range(len(picture.samples)))
    for signed, flag in ((True, "nsw"), (False, "nuw")):
        assert all(picture.line(n, signed) % 256 == bits for n, bits in picture.samples.items())
        assert flag not in irlab.scev(f["i"]).flags or picture.first_wrap(signed) is None


def test_a_plot_says_where_it_wraps_and_shows_poison():
    picture = plot(counter("%a", 10, 125, "nsw"), a=100)
    for words in ("100, 110, 120, poison", "(nsw): wraps at n = 3", "(nuw): no wrap", "undefined behaviour"):
        assert words in repr(picture)
    assert "<img" in picture._repr_html_()


def test_a_plot_of_an_inner_loop_shows_its_first_stay():
    assert list(irlab.addrec_plot(irlab.parse(NEST)["f"]["j"]).samples.values()) == [3, 4, 5, 6, 7, 8, 9]
