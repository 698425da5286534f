"""A branch tells of a value's bits in the blocks that only its edge leads to."""

import pytest

import irlab

DIAMOND = """
define i8 @f(i8 %x, i1 %other) {
  %low = and i8 %x, 3
  %aligned = icmp eq i8 %low, 0
  %small = icmp ult i8 %x, 16
  %both = and i1 %aligned, %small
  br i1 %both, label %yes, label %no
yes:
  br i1 %other, label %deeper, label %join
deeper:
  %in_deeper = and i8 %x, 12
  ret i8 %in_deeper
no:
  %in_no = add i8 %x, 1
  br label %join
join:
  %in_join = and i8 %x, 12
  ret i8 %in_join
}"""


@pytest.mark.parametrize(
    ("place", "bits"), [("in_deeper", "0000??00"), ("in_no", "????????"), ("in_join", "????????"), ("low", "????????")]
)
def test_a_fact_holds_only_below_its_edge(place, bits):
    f = irlab.parse(DIAMOND)["f"]
    assert str(irlab.known_bits(f["x"], at=f[place]).bits) == bits


def test_instcombine_uses_it_as_llvm_does(opt):
    trace = irlab.optimize(irlab.parse(DIAMOND), "instcombine")
    assert trace.check()
    for output in (str(trace.result), opt(DIAMOND, "-S", "-passes=instcombine").stdout):
        assert "ret i8 %x" in output and "%in_join = and" in output
