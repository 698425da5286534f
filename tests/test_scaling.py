"""Shapes in which many instructions each ask about something large. The work is counted in calls."""

import pytest

import irlab

LSV = "load-store-vectorizer"


def each(count, text):
    return "".join(text.format(n=n, next=n + 1, even=2 * n) + "\n" for n in range(count))


def function(body):
    return irlab.parse(
        "declare void @g() nounwind willreturn\n"
        f"define void @f(i32 %x, ptr %p, <64 x i1> %bits) {{\nentry:\n{body}\nret void\n}}"
    )


def phi(count, value="{even}"):
    incoming = ",".join(each(count, f"[{value}, %b{{n}}]").splitlines())
    return (
        f"switch i32 %x, label %b0 [{each(count - 1, 'i32 {next}, label %b{next}')}]\n"
        + each(count, "b{n}:\n%s{n} = shl i32 %x, 1\nbr label %join")
        + f"join:\n%v = phi i32 {incoming}\n"
        + each(count, "%c{n} = icmp ult i32 %v, {next}\nstore i1 %c{n}, ptr %p")
    )


def phi_of_instructions(count):
    return phi(count, "%s{n}")


def far_stores(count):
    first = each(count, "%a{n} = alloca [2 x i32], align 8\nstore i32 %x, ptr %a{n}, align 8")
    return first + each(count, "%b{n} = getelementptr i32, ptr %a{n}, i64 1\nstore i32 %x, ptr %b{n}")


def far_loads(count):
    first = each(count, "%a{n} = alloca [2 x i32], align 8\n%v{n} = load i32, ptr %a{n}, align 8")
    return first + each(count, "%b{n} = getelementptr i32, ptr %a{n}, i64 1\n%w{n} = load i32, ptr %b{n}")


def one_slot_between_calls(count):
    store = "%b{n} = getelementptr i32, ptr %a, i64 {n}\nstore i32 %x, ptr %b{n}\ncall void @g()"
    return f"%a = alloca [{count} x i32]\n" + each(count, store)


@pytest.mark.parametrize(
    ("shape", "passes", "size"),
    [
        (phi, "instcombine", 70),
        (phi_of_instructions, "instcombine", 70),
        (far_stores, LSV, 260),
        (far_loads, LSV, 260),
        (one_slot_between_calls, LSV, 110),
    ],
)
def test_work_grows_linearly(shape, passes, size, calls):
    small, large = function(shape(size)), function(shape(2 * size))
    irlab.optimize(function(shape(2)), passes)  # imports are not the pass's work
    assert calls(lambda: irlab.optimize(large, passes)) < 2.2 * calls(lambda: irlab.optimize(small, passes))


def limits(trace):
    return {step.name for step in trace.steps if step.role == "limit"}


def test_a_long_phi_is_read_only_for_its_own_sake():
    f = function(phi(65))["f"]
    assert str(irlab.known_bits(f["v"]).bits) == "0" * 24 + "???????0"
    at_a_user = irlab.known_bits(f["v"], at=f["c0"])
    assert at_a_user.bits.says_nothing and limits(at_a_user) == {"phi-limit"}
    assert "skips the long phi %v" in str(irlab.optimize(f, "instcombine").why_not("%c3"))
    f = function(phi(64))["f"]
    assert str(irlab.known_bits(f["v"], at=f["c0"]).bits) == "0" * 25 + "??????0"


@pytest.mark.parametrize(("between", "merged"), [(512, True), (513, False)])
def test_the_vectorizer_says_when_accesses_are_too_far_apart(between, merged):
    filler = each(between - 1, "%v{n} = add i32 %x, {n}")
    body = f"store i32 0, ptr %p, align 8\n{filler}%q = getelementptr i32, ptr %p, i64 1\nstore i32 1, ptr %q"
    trace = irlab.optimize(function(body), LSV)
    assert ("<2 x i32>" in str(trace.result)) == merged
    assert ("distance-limit" in limits(trace)) != merged


def test_bitcasts_back_and_forth_are_cheap_and_lose_nothing(calls):
    there_and_back = "%v{n} = bitcast i64 %w{n} to <64 x i1>\n%w{next} = bitcast <64 x i1> %v{n} to i64"
    start = f"%m = and <64 x i1> %bits, <{', '.join(['i1 0, i1 1'] * 32)}>\n%w0 = bitcast <64 x i1> %m to i64\n"
    f = function(start + each(2, there_and_back))["f"]
    assert str(irlab.known_bits(f["w2"]).bits) == "?0" * 32
    assert calls(lambda: irlab.known_bits(f["w2"])) < 10 * calls(lambda: irlab.known_bits(f["w0"]))


def test_a_query_that_fans_out_stops_and_says_so():
    doublings = each(5, "%v{next} = xor <64 x i1> %v{n}, %v{n}")
    f = function(f"%v0 = freeze <64 x i1> %bits\n{doublings}%w = bitcast <64 x i1> %v5 to i64")["f"]
    assert limits(irlab.known_bits(f["w"])) == {"visit-limit"}
