import pytest

import irlab
from irlab import build


@pytest.fixture
def function():
    return irlab.parse("define void @f(i8 %x, i1 %c, ptr %p, <2 x i8> %v) { ret void }")["f"]


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda f: build.icmp("slt", 0, f["x"]), "icmp slt i8 0, %x"),
        (lambda f: build.binary("sub", 0, f["x"], "nsw"), "sub nsw i8 0, %x"),
        (lambda f: build.binary("sub", 1, f["v"]), "sub <2 x i8> splat (i8 1), %v"),
        (lambda f: build.cast("zext", f["x"], "i32"), "zext i8 %x to i32"),
        (lambda f: build.select(f["c"], build.constant("i8", 255), 0), "select i1 %c, i8 -1, i8 0"),
    ],
)
def test_python_numbers_and_names_stand_for_constants_and_types(function, make, text):
    made = make(function).insert_before(function.entry.terminator)
    assert str(made).endswith(text) and irlab.verify(function)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda f: build.icmp("eq", 1, 2), "neither 1 nor 2 has a type"),
        (lambda f: build.icmp("==", f["x"], 2), "no predicate is named '=='"),
        (lambda f: build.icmp("eq", f["p"], 0), "constant of type ptr"),
        (lambda f: build.binary("add", f["x"], "%x"), "not str '%x'"),
        (lambda f: build.cast("zxt", f["x"], "i32"), "did you mean 'zext'"),
        (lambda f: build.cast("zext", f["x"], 32), "not int 32"),
    ],
)
def test_a_mistake_is_named(function, make, message):
    with pytest.raises(irlab.IRLabError, match=message):
        make(function)
