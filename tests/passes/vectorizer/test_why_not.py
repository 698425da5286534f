"""`trace.why_not(a, b)` names the stage at which two accesses part, and the true reason."""

import pytest

import irlab


def access(kind, name, index, type="i32", align=16, base="%p", flag="", order="", tail=""):
    address = f"%at.{name} = getelementptr inbounds {type}, ptr {base}, i64 {index}\n"
    operands = f"%{name} = load {flag} {type}" if kind == "load" else f"store {flag} {type} 1"
    return f"{address}{operands}, ptr %at.{name} {order}, align {align}{tail}\n"


def optimize(body, attributes=""):
    text = (
        f"declare void @g()\ndefine void @f(ptr %p, ptr %q, i64 %i, i8 %k) {attributes} {{\nentry:\n{body}ret void\n}}"
    )
    return irlab.optimize(irlab.parse(text + "\n!0 = !{i32 1}"), "load-store-vectorizer")


def ask(kind, body, attributes=""):
    trace, names = optimize(body, attributes), ["%a", "%b"] if kind == "load" else ["store %at.a", "store %at.b"]
    answer = trace.why_not(*names)
    assert trace.why_not(*reversed(names)).guard == answer.guard
    return answer


def row(kind, names, align=16):
    return "".join(access(kind, name, n, align=align) for n, name in enumerate(names))


def situations(kind):
    """The body, the stage, the guard (unnamed where only the groups differ), and a fact that the answer must give."""
    a, b = access(kind, "a", 0), access(kind, "b", 1)
    narrow = "%k1 = add i8 %k, 1\n%w = zext i8 %k to i64\n%w1 = zext i8 %k1 to i64\n"
    others = "".join(f"%i{n} = mul i64 %i, {n + 1}\n" + access(kind, f"o{n}", f"%i{n}") for n in range(64))
    clobber = "store i8 0, ptr %q\n"
    return {
        "blocks": (a + "br label %next\nnext:\n" + b, "stretches", "", "before its end. %next has"),
        "call": (a + "call void @g()\n" + b, "stretches", "", "`call void @g()`, which may not return"),
        "volatile": (a + access(kind, "b", 1, flag="volatile"), "classes", "vectorizable", "volatile"),
        "atomic": (access(kind, "a", 0, flag="atomic", order="monotonic") + b, "classes", "vectorizable", "atomic"),
        "width": (a + access(kind, "b", 2, "i16"), "classes", "", "16-bit elements"),
        "object": (a + access(kind, "b", 1, base="%q"), "classes", "", "from %q"),
        "unknown offset": (a + access(kind, "b", "%i"), "chains", "geps-or-selects", ": no"),
        "may wrap": (
            narrow + access(kind, "a", "%w") + access(kind, "b", "%w1"),
            "chains",
            "no-wrap-by-known-bits",
            "",
        ),
        "limit": (a + others + b, "chains", "leader-limit", "64"),
        "limit, for a follower": (a + others + access(kind, "c", 2) + b, "chains", "leader-limit", "64"),
        "aliasing": (a + clobber + b, "aliasing", "safe-to-move", "%p and %q"),
        "aliasing twice": (
            a + clobber + access(kind, "c", 2) + clobber + b,
            "aliasing",
            "safe-to-move",
            "store i8 0, ptr %q",
        ),
        "gap": (a + access(kind, "b", 2), "gaps", "contiguous", "+8"),
        "two gaps": (a + access(kind, "c", 2) + access(kind, "b", 4), "gaps", "contiguous", "+16"),
        "size": (row(kind, "acdeb"), "size and alignment", "within-size", "16 bytes"),
        "far": (row(kind, "acdefghjb"), "size and alignment", "within-size", "16 bytes"),
        "alignment": (row(kind, "ab", 4), "size and alignment", "allowed-alignment", "8 bytes aligned to 4"),
        "alignment of four": (
            row(kind, "acdb", 8),
            "size and alignment",
            "allowed-alignment",
            "16 bytes aligned to 8",
        ),
    }


@pytest.mark.parametrize("kind", ["load", "store"])
@pytest.mark.parametrize("situation", situations("load"))
def test_the_reason_is_the_true_one(kind, situation):
    body, stage, guard, fact = situations(kind)[situation]
    answer = ask(kind, body)
    assert f"part at the stage of {stage}." in answer.headline
    assert answer.guard.name == guard
    assert fact in answer.headline
    assert answer.guard in answer.steps
    assert ("chains. No constant distance between them was found." in answer.headline) == (stage == "chains")


@pytest.mark.parametrize("kind", ["load", "store"])
def test_merged_accesses_have_no_guard(kind):
    answer = ask(kind, access(kind, "a", 0, tail=", !nontemporal !0") + access(kind, "b", 1))
    assert "were merged" in answer.headline
    assert answer.guard is None


def test_a_load_and_a_store_are_in_different_classes():
    headline = optimize(access("load", "a", 0) + access("store", "b", 1)).why_not("%a", "store %at.b").headline
    assert "The loads of" in headline
    assert "The stores of" in headline


def test_a_skipped_function_says_so():
    assert "noimplicitfloat" in ask("load", row("load", "ab"), "noimplicitfloat").headline


def test_only_two_different_accesses_are_weighed():
    trace = optimize(row("load", "ab"))
    assert "never weighed" in trace.why_not("%a", "%at.b").headline
    with pytest.raises(irlab.IRLabError, match="two different"):
        trace.why_not("%a", "%a")
