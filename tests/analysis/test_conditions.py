"""What a condition is said to imply is true on every input."""

from itertools import product

import pytest

import irlab
from irlab.analysis.conditions import implied, parts_of

FORMS = {
    "and i1 %a, %b": lambda a, b: a and b,
    "or i1 %a, %b": lambda a, b: a or b,
    "select i1 %a, i1 %b, i1 false": lambda a, b: a and b,
    "select i1 %a, i1 true, i1 %b": lambda a, b: a or b,
    "xor i1 %a, true": lambda a, b: not a,
}


def condition(*lines):
    return irlab.parse("define i1 @f(i1 %a, i1 %b) {\n" + "\n".join(lines) + "\nret i1 %c\n}")["f"]["c"]


@pytest.mark.parametrize("holds", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_the_parts_say_just_what_the_condition_does(form, holds):
    parts = parts_of(condition(f"%c = {form}"), holds)
    for a, b in product([True, False], repeat=2):
        agree = [{"%a": a, "%b": b}[operand.ref] == parts.holds for operand in parts.operands]
        assert (all(agree) if parts.each else any(agree)) == (FORMS[form](a, b) == holds)


def test_only_certain_parts_are_implied():
    neither = condition("%either = or i1 %a, %b", "%c = xor i1 %either, true")
    found = {holds: {part.ref: value for part, value in implied(neither, holds)} for holds in (True, False)}
    assert found[True] == {"%c": True, "%either": False, "%a": False, "%b": False}
    assert found[False] == {"%c": False, "%either": True}
