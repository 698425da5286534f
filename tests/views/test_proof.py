import pytest

import irlab
from irlab.views.display import to_html
from irlab.views.proof import check_html


def function(*lines, arguments="i8 %x"):
    return irlab.parse("\n".join([f"define i8 @f({arguments}) {{", *lines, "ret i8 %r", "}"]))["f"]


@pytest.mark.parametrize(
    ("source", "target", "line"),
    [
        ("add nsw i8 %x, 2", "add i8 %x, 2", "✓ source is poison: any value will do (2: %x = 126 to 127)"),
        ("add i8 %x, 2", "add nsw i8 %x, 2", "✗ only the target is poison (2: %x = 126 to 127)"),
        ("udiv i8 0, %x", "and i8 %x, 0", "✓ source has undefined behaviour: anything will do (1: %x = 0)"),
        ("add i8 poison, 0", "udiv i8 0, %x", "✗ only the target has undefined behaviour (1: %x = 0)"),
        ("sdiv i8 %x, 2", "ashr i8 %x, 1", "✗ different results (64)"),
        ("freeze i8 poison", "add i8 %x, 0", "? a run chose a value, as freeze does (255)"),
        ("and i8 %x, 0", "freeze i8 poison", "? a run chose a value, as freeze does (256: %x = -128 to 127)"),
    ],
)
def test_agreement_counts_each_kind(source, target, line):
    assert line in repr(irlab.agreement(function(f"%r = {source}"), function(f"%r = {target}")))


def test_a_plot_is_the_same_every_time():
    pair = function("%r = add i8 %x, 2"), function("%r = add nsw i8 %x, 2")
    assert irlab.agreement(*pair)._repr_html_() == irlab.agreement(*pair)._repr_html_()


def test_a_plot_needs_i8_arguments():
    wide = function("%r = trunc i32 %x to i8", arguments="i32 %x")
    with pytest.raises(irlab.IRLabError, match="one or two i8s"):
        irlab.agreement(wide, wide)


def test_a_verdict_has_a_symbol_and_a_counterexample_both_runs():
    plain, flagged = function("%r = add i8 %x, 2"), function("%r = add nsw i8 %x, 2")
    assert "✓" in to_html(irlab.prove(flagged, plain))
    assert "✓" in check_html(irlab.optimize(plain, "dce").check())
    html = to_html(irlab.prove(plain, flagged))
    assert all(words in html for words in ("✗", "%x = 126", "Source", "Target", "poison"))
