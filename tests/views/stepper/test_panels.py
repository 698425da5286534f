import re

import pytest

import irlab
from irlab.trace.panels import Strips
from irlab.views.stepper.payload import panel_html


def cells(kind, *chain):
    html = panel_html(Strips("Chains", (chain,)))
    found = re.findall(rf'class="is-{kind}" style="grid-area:(\d+)/(\d+)/auto/(\d+)">([^<]*)', html)
    return {text: tuple(map(int, place)) for *place, text in found}


def test_accesses_lie_in_order_of_offset_above_a_ruler():
    chain = ("%y", 0, 4), ("%x", -4, 4)
    assert cells("access", *chain) == {"%x": (1, 1, 2), "%y": (1, 2, 3)}
    assert list(cells("offset", *chain)) == ["-4", "0", "+4"]
    assert cells("gap", *chain) == {}


def test_a_gap_is_one_column_however_long():
    assert cells("gap", ("%x", 0, 4), ("%y", 2**40 + 4, 4)) == {f"gap of {2**40}": (1, 2, 3)}


def test_overlapping_accesses_are_stacked():
    found = cells("access", ("%x", 0, 8), ("%y", 4, 4), ("%z", 8, 4))
    assert found == {"%x": (1, 1, 3), "%y": (2, 2, 3), "%z": (1, 3, 4)}


def test_names_stay_text_and_cuts_are_counted():
    html = panel_html(Strips("Chains", ((('%"<b>"', 0, 4),),), 3))
    assert "<b>" not in html
    assert "and 3 more" in html
    assert "none" in panel_html(Strips("Chains", ()))


def test_a_line_plot_states_its_numbers():
    plot = irlab.line_plot({"<squares>": {2: 4, 3: 9}}, x="n", y="area")
    assert repr(plot).splitlines() == ["area against n", "          | 2 | 3", "<squares> | 4 | 9"]
    assert "<img" in plot._repr_html_()
    assert "<squares>" not in plot._repr_html_()


@pytest.mark.parametrize("lines", [{}, [1], {"a": [1]}, {"a": {1: "b"}}])
def test_a_line_plot_needs_numbers(lines):
    with pytest.raises(irlab.IRLabError, match=r"dict of dicts|`lines` takes Mapping"):
        irlab.line_plot(lines)
