"""The plot shows the iterations that ran and no others, for any start, step and bound."""

import itertools

import pytest
from matplotlib.figure import Figure

import irlab


def plot(start, step, bound, a=0):
    function = irlab.parse(f"""
        define void @f(i8 %a) {{
        entry:
          br label %head
        head:
          %i = phi i8 [ {start}, %entry ], [ %i.next, %body ]
          %more = icmp slt i8 %i, {bound}
          br i1 %more, label %body, label %done
        body:
          %i.next = add i8 %i, {step}
          br label %head
        done:
          ret void
        }}""")["f"]
    return irlab.addrec_plot(function["i"], a)


def drawn(picture):
    """For each half of the figure, the points of each thing in the legend."""
    picture._draw(figure := Figure())
    return [{line.get_label(): line.get_xydata().tolist() for line in axes.lines} for axes in figure.axes]


@pytest.mark.parametrize(("start", "step", "bound"), list(itertools.product([-128, 127], [-20, 0, 20], [-128, 127])))
def test_the_dots_and_the_line_cover_the_iterations_that_ran(start, step, bound):
    values = [start]
    while values[-1] < bound and len(values) <= 260:
        values.append((values[-1] + step + 128) % 256 - 128)
    picture, shown = plot(start, step, bound), values[:260]
    signed, unsigned = drawn(picture)
    assert signed["the run's values"] == [[n, value] for n, value in enumerate(shown)]
    assert unsigned["the run's values"] == [[n, value % 256] for n, value in enumerate(shown)]
    last = len(shown) - 1
    assert signed.get("start + n × step") == ([[0, start], [last, start + last * step]] if last else None)
    assert ("start + n × step" in unsigned) == (last > 0)
    assert ("no line to draw" in repr(picture)) == (last == 0)
    assert ("Only the first 260" in repr(picture)) == (len(values) > 260)


def test_a_step_of_zero_is_a_level_line():
    picture = plot("%a", 0, 9, a=5)
    assert picture.title == "%i is %a in every iteration"
    assert drawn(picture)[0]["start + n × step"] == [[0, 5], [259, 5]]
    assert "no wrap so far" in repr(picture)


def test_the_caption_says_why_there_is_no_line():
    assert "no line to draw" in plot(100, 10, 50)._repr_html_().rpartition("<img")[2].partition(">")[2]


@pytest.mark.parametrize(("start", "step"), [("%a", 1), (0, "%a"), ("%a", 0)])
def test_no_line_is_made_up_for_poison(start, step):
    with pytest.raises(irlab.IRLabError, match="%a is poison"):
        plot(start, step, 9, a=irlab.POISON)
