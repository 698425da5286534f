"""Matplotlib figures as images that follow the notebook's theme, and the simplest one, `irlab.line_plot`."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from html import escape
from itertools import cycle
from numbers import Real
from typing import TYPE_CHECKING, Any

from irlab.errors import IRLabError
from irlab.views.page import View, fragment, svg_figure, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK = "#212121"  # whatever is drawn in this colour turns light in a dark theme

# An image cannot see the page's variables, but browsers tell it the page's colour scheme.
_THEME = f"<style>svg{{color:{INK}}}@media(prefers-color-scheme:dark){{svg{{color:#e8e8e8}}}}</style>"
_SETTINGS: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "font.size": 10,
    "text.parse_math": False,  # names may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "irlab",  # the same ids on every run
}

# A line differs from the others in its marker and dashes too, not in colour alone.
_STYLES = (("#3d8bd4", "o-"), ("#e0524a", "s--"), ("#4a9f58", "^:"), ("#a468c8", "D-."))


def figure_html(draw: Callable[[Figure], None], size: tuple[float, float], alt: str, caption: str = "") -> str:
    """A cell's output: what `draw` puts on a figure of `size` inches. `alt` says the same in words."""
    try:
        import matplotlib.style  # slow to import
        from matplotlib.figure import Figure
    except ImportError:  # a browser may not reach it
        words = f"<pre>{escape(alt)}</pre>"
        return fragment(f"{words}<p>This plot is given as text, because matplotlib could not be loaded.</p>")
    text = io.StringIO()
    with matplotlib.style.context(["default", _SETTINGS]):
        figure = Figure(figsize=size)
        draw(figure)
        figure.savefig(text, format="svg", transparent=True, bbox_inches="tight", metadata={"Date": None})
    svg = text.getvalue().replace(INK, "currentColor").replace("</svg>", f"{_THEME}</svg>")
    return fragment(svg_figure(svg, alt, caption))


def line_plot(lines: Mapping[Any, Mapping[Any, float]], x: str = "x", y: str = "y") -> View:
    """`lines[name][x]` is the y of a point. The arguments `x` and `y` label the axes."""
    are_dicts = lines and all(isinstance(line, Mapping) for line in lines.values())
    if not (are_dicts and all(isinstance(n, Real) for line in lines.values() for n in (*line, *line.values()))):
        raise IRLabError('a plot is made from a dict of dicts of numbers, such as {"squares": {2: 4, 3: 9}}')
    numbers, curves = table(lines), {name: dict(sorted(points.items())) for name, points in lines.items()}
    text = f"{y} against {x}\n{numbers}"

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlabel=x, ylabel=y)
        for points, (colour, style) in zip(curves.values(), cycle(_STYLES)):
            axes.plot(list(points), list(points.values()), style, color=colour, markersize=4)
        axes.legend(axes.lines, map(str, curves))

    return View(text, lambda: figure_html(draw, (6, 3.2), f"{y} against {x}") + numbers._repr_html_())
