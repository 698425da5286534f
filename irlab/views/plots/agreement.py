"""`irlab.agreement`: run two functions on every i8 input, and plot where they part."""

from __future__ import annotations

import itertools
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from irlab.errors import IRLabError
from irlab.ir import Function, IntType
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.interpreter.python_values import POISON
from irlab.semantics.interpreter.run import Run, evaluate, require_definition
from irlab.semantics.prover.comparison import difference
from irlab.views.page import View
from irlab.views.plots.figures import figure_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VALUES = range(-128, 128)
_MAX_STEPS = 10_000
_FEW = 4  # so few inputs of one kind are each given a marker, or the eye would miss them
_STRIP_HEIGHT = 16
_ZOOM = 3  # pixels an input, which leaves room for stripes


class Kind(NamedTuple):
    """What can happen on one input. Its stripes tell it apart without colour."""

    symbol: str
    label: str
    colour: str
    hatch: str


SAME = Kind("✓", "same result", "#cfe3f3", "")
SOURCE_POISON = Kind("✓", "source is poison: any value will do", "#5b9bd5", "/")
SOURCE_UNDEFINED = Kind("✓", "source has undefined behaviour: anything will do", "#a9adb3", "\\")
DIFFERENT = Kind("✗", "different results", "#c62f28", "")
TARGET_POISON = Kind("✗", "only the target is poison", "#f0a030", "|")
TARGET_UNDEFINED = Kind("✗", "only the target has undefined behaviour", "#9350b8", "-")
CHOSEN = Kind("?", "a run chose a value, as freeze does", "#e6dc8c", "+")
KINDS = (SAME, SOURCE_POISON, SOURCE_UNDEFINED, DIFFERENT, TARGET_POISON, TARGET_UNDEFINED, CHOSEN)
_Kinds = dict[tuple[int, ...], Kind]  # by input


def _label(kind: Kind, kinds: _Kinds, arguments: list[str]) -> str:
    """The kind with its count, and which inputs it has, if they are one unbroken stretch of a strip."""
    found, span = [point[0] for point, each in kinds.items() if each is kind], ""
    if len(arguments) == 1 and found[-1] - found[0] < len(found):
        span = f": {arguments[0]} = {found[0]}" + (f" to {found[-1]}" if len(found) > 1 else "")
    return f"{kind.symbol} {kind.label} ({len(found):,}{span})"


def _draw(kinds: _Kinds, arguments: list[str], legend: dict[Kind, str], figure: Figure) -> None:
    from matplotlib.patches import Patch

    axes, is_strip = figure.add_subplot(), len(arguments) == 1
    edges, ticks = (_VALUES[0] - 0.5, _VALUES[-1] + 0.5), [-128, -64, 0, 64, 127]
    axes.imshow(_pixels(kinds), extent=(*edges, *edges), origin="lower", aspect="auto", interpolation="none")
    axes.set(xlabel=arguments[0], xticks=ticks, yticks=[] if is_strip else ticks)
    axes.set_ylabel("" if is_strip else arguments[1])
    axes.spines[:].set_visible(False)
    counts = Counter(kinds.values())
    for point, kind in (item for item in kinds.items() if counts[item[1]] <= _FEW):
        x, y, marker = (point[0], 165, "v") if is_strip else (point[0], point[1], "x")
        axes.plot(x, y, marker, color=kind.colour, clip_on=False, scaley=False)
    swatch = partial(Patch, edgecolor="#0006", linewidth=0)
    patches = [swatch(facecolor=kind.colour, hatch=kind.hatch * 3, label=label) for kind, label in legend.items()]
    corner = (0, -0.75) if is_strip else (1.02, 1)
    axes.legend(handles=patches, loc="upper left", bbox_to_anchor=corner, handleheight=1.4, borderaxespad=0)


def _pixels(kinds: _Kinds) -> Any:
    import numpy as np
    from matplotlib.colors import to_rgb

    grid = np.array([KINDS.index(kind) for kind in kinds.values()]).reshape(len(_VALUES), -1).T
    grid = grid.repeat(_ZOOM * (_STRIP_HEIGHT if len(grid) == 1 else 1), axis=0).repeat(_ZOOM, axis=1)
    pixels = np.array([to_rgb(kind.colour) for kind in KINDS])[grid]
    y, x = np.indices(grid.shape)
    across = {"/": [x - y], "\\": [x + y], "|": [x], "-": [y], "+": [x, y], "": []}
    for index, kind in enumerate(KINDS):
        for distance in across[kind.hatch]:
            pixels[(grid == index) & (distance % (4 * _ZOOM) < 2)] *= 0.7
    return pixels


def agreement(source: Function, target: Function) -> View:
    """Where `target` agrees with `source`, over all values of their one or two i8 arguments."""
    for function in (source, target):
        require_definition(function)
        types = [argument.type for argument in function.arguments]
        if types not in ([IntType(8)], [IntType(8)] * 2) or not isinstance(function.result, IntType):
            raise IRLabError(f"{function.ref} is {function.type}; a plot needs one or two i8s in and an integer out")
    if source.type != target.type:
        raise IRLabError(f"{source.ref} is {source.type} but {target.ref} is {target.type}; they must have one type")
    runs = [partial(evaluate, Program(each.module), each, max_steps=_MAX_STEPS) for each in (source, target)]
    points = itertools.product(_VALUES, repeat=len(source.arguments))
    kinds = {point: _classify(*(run(point) for run in runs)) for point in points}
    title = f"{target.ref} against {source.ref}, on all {len(kinds):,} inputs."
    arguments = [argument.ref for argument in source.arguments]
    legend = {kind: _label(kind, kinds, arguments) for kind in KINDS if kind in kinds.values()}
    text, caption = "\n  ".join([title, *legend.values()]), f"{title} Poison as an argument is not tried."
    draw, size = partial(_draw, kinds, arguments, legend), (8, 0.8) if len(arguments) == 1 else (4.4, 4.4)
    return View(text, lambda: figure_html(draw, size, text, caption))


def _classify(source: Run, target: Run) -> Kind:
    if source.outcome == "undefined":
        return SOURCE_UNDEFINED
    for run in (source, target):
        if run.outcome not in ("returned", "undefined"):
            raise IRLabError(f"cannot plot this: {run.title} {run.ending}")
    if not difference(source, target):
        # One choice that agrees says nothing of the others that the target could make.
        return SOURCE_POISON if source.value is POISON else CHOSEN if target.machine.nondeterminism else SAME
    if source.machine.nondeterminism:
        return CHOSEN
    if target.outcome == "undefined":
        return TARGET_UNDEFINED
    return TARGET_POISON if target.value is POISON and source.value is not POISON else DIFFERENT
