import itertools

import pytest

from irlab.analysis.ranges import Range
from irlab.ir.constants import to_signed

WIDTH, VALUES = 3, range(8)
RANGES = [Range.between(WIDTH, low, low + size - 1) for low in VALUES for size in range(9)]
ORDERS = {"lt": int.__lt__, "le": int.__le__, "gt": int.__gt__, "ge": int.__ge__}


def members(range_):
    return {value for value in VALUES if value in range_}


def test_complement_and_shift():
    for range_ in RANGES:
        assert members(range_.complement()) == set(VALUES) - members(range_)
        assert members(range_.shifted(-3)) == {(value - 3) % 8 for value in members(range_)}


def test_clip_gives_the_first_and_last_member():
    for range_, (least, most) in itertools.product(RANGES, itertools.combinations_with_replacement(range(-4, 8), 2)):
        inside = [value for value in range(least, most + 1) if value in range_]
        assert range_.clip(least, most) == ((inside[0], inside[-1]) if inside else None)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("sign", "su")
def test_satisfying_is_exact(sign, order):
    read = [to_signed(value, WIDTH) if sign == "s" else value for value in VALUES]
    for bound in VALUES:
        expected = {value for value in VALUES if ORDERS[order](read[value], read[bound])}
        assert members(Range.satisfying(sign + order, bound, WIDTH)) == expected
