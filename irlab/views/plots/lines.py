"""A dict of dicts as lines, for lessons that measure how one number grows with another."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from numbers import Real
from typing import TYPE_CHECKING, Any

from irlab.errors import IRLabError
from irlab.views.plots.figures import figure_html
from irlab.views.table import table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A line differs from the others in its marker and dashes too, not in colour alone.
_STYLES = (("#3d8bd4", "o-"), ("#e0524a", "s--"), ("#4a9f58", "^:"), ("#a468c8", "D-."))


@dataclass(frozen=True, repr=False)
class LinePlot:
    lines: dict[Any, dict[float, float]]
    x: str
    y: str

    def __repr__(self) -> str:
        return f"{self.y} against {self.x}\n{table(self.lines)}"

    def _repr_html_(self) -> str:
        return figure_html(self._draw, (6, 3.2), repr(self)) + table(self.lines)._repr_html_()

    def _draw(self, figure: Figure) -> None:
        axes = figure.add_subplot(xlabel=self.x, ylabel=self.y)
        drawn = []
        for points, (colour, style) in zip(self.lines.values(), cycle(_STYLES)):
            drawn += axes.plot(sorted(points), [points[x] for x in sorted(points)], style, color=colour, markersize=4)
        axes.legend(drawn, map(str, self.lines))
        axes.spines[["top", "right"]].set_visible(False)


def line_plot(lines: Mapping[Any, Mapping[float, float]], x: str = "x", y: str = "y") -> LinePlot:
    """`lines[name][x]` is the y of a point. The arguments `x` and `y` label the axes."""
    if not (isinstance(lines, Mapping) and lines and all(map(_is_line, lines.values()))):
        raise IRLabError('a plot is made from a dict of dicts of numbers, such as {"squares": {2: 4, 3: 9}}')
    return LinePlot({name: dict(points) for name, points in lines.items()}, x, y)


def _is_line(points: object) -> bool:
    return isinstance(points, Mapping) and all(isinstance(n, Real) for point in points.items() for n in point)
