"""The reasoning about narrow indices, checked against every value at four bits."""

from itertools import product

import pytest

import irlab
from irlab.ir.dominators import DominatorTree
from irlab.passes.vectorizer.offsets import Decisions, Offsets
from irlab.passes.vectorizer.variants import in_narrow_bytes, trust_second_flag
from irlab.trace.recorder import Recorder

VALUES = range(16)


def signed(value):
    return (value + 8) % 16 - 8


def steps(name, values, forms, constants):
    """Instructions on one value, each with its result for every k; None is poison."""
    for form, c in product(forms, constants):
        sign = -1 if form.startswith("sub") else 1

        def result(x, form=form, c=c, sign=sign):
            wraps = {
                "nuw": not 0 <= x + sign * c < 16,
                "nsw": not -8 <= signed(x) + sign * signed(c) < 8,
                "disjoint": x & c,
            }
            return None if any(wraps[flag] for flag in form.split()[1:]) else (x + sign * c) % 16

        yield f"{form} i4 {name}, {c}", [x if x is None else result(x) for x in values]


def claims(indices, extension, decisions, prelude="", allowed=VALUES):
    """For each pair of indices that is given a distance, whether that is right for every allowed k."""
    lines = [
        f"%i{n} = {text}\n%w{n} = {extension} i4 %i{n} to i64\n%p{n} = getelementptr i32, ptr %p, i64 %w{n}"
        for n, (text, _) in enumerate(indices)
    ]
    body = "\n".join([prelude, *lines, "%x = load i32, ptr %p"])
    function = irlab.parse(f"declare void @llvm.assume(i1)\ndefine void @f(ptr %p, i4 %k) {{\n{body}\nret void\n}}")[
        "f"
    ]
    named = {instruction.name: instruction for instruction in function.instructions()}
    offsets, extend = Offsets(DominatorTree(function), Recorder(), decisions), signed if extension == "sext" else int
    for (m, (_, left)), (n, (_, right)) in product(enumerate(indices), repeat=2):
        if m != n and (claim := offsets.between(named[f"p{m}"], named[f"p{n}"], named["x"])) is not None:
            pairs = [(left[k], right[k]) for k in allowed if None not in (left[k], right[k])]
            yield all(4 * (extend(j) - extend(i)) == claim for i, j in pairs)


SINGLE = list(steps("%k", VALUES, ["add", "add nuw", "add nsw", "or disjoint", "sub nuw", "sub nsw"], VALUES))


@pytest.mark.parametrize("extension", ["zext", "sext"])
def test_distances_from_flags(extension):
    found = list(claims(SINGLE, extension, Decisions()))
    assert all(found)
    assert len(found) > 1000


@pytest.mark.parametrize("extension", ["zext", "sext"])
def test_distances_through_two_adds(extension):
    forms = ["add", "add nuw" if extension == "zext" else "add nsw"]
    first = list(steps("%k", VALUES, forms, [1, 7, 8, 15]))
    second = [step for n, (_, values) in enumerate(first) for step in steps(f"%i{n}", values, forms, [1, 7, 15])]
    found = list(claims(first + second, extension, Decisions()))
    assert found
    assert all(found)


@pytest.mark.parametrize("extension", ["zext", "sext"])
def test_distances_from_every_set_of_known_zeros(extension):
    indices, found = list(steps("%k", VALUES, ["add"], VALUES)), []
    for mask in VALUES:
        prelude = f"%bits = and i4 %k, {mask}\n%clear = icmp eq i4 %bits, 0\ncall void @llvm.assume(i1 %clear)"
        found += claims(indices, extension, Decisions(), prelude, [k for k in VALUES if not k & mask])
    assert all(found)
    assert len(found) > 500


@pytest.mark.parametrize("fault", [{"distance_by_flags": trust_second_flag}, {"in_bytes": in_narrow_bytes}])
@pytest.mark.parametrize("extension", ["zext", "sext"])
def test_each_fault_of_llvm_22_is_caught(extension, fault):
    assert not all(claims(SINGLE, extension, Decisions(**fault)))
