"""`irlab.addrec_plot`: an addrec's straight line, the values that a run really gives, and where the two part."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from irlab.analysis.loops import Loop
from irlab.analysis.ranges import limits
from irlab.analysis.scev.answer import scev
from irlab.analysis.scev.expressions import Expr, wrap_flag
from irlab.errors import IRLabError
from irlab.ir import Block, Function, Instruction, IntType, Value, to_signed
from irlab.semantics.interpreter.machine import Program, Watcher
from irlab.semantics.interpreter.run import evaluate, require_definition
from irlab.semantics.interpreter.state import Cells
from irlab.views.plots.figures import INK, figure_html

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDTH = 8
_MAX_ITERATIONS = 260  # an i8 addrec repeats itself after 256
_MAX_STEPS = 50_000
_MARGIN = 60  # shown beyond each wrap line
_LINE, _WRAP = "#3d8bd4", "#e0524a"
Externals = Mapping[str, Callable[..., object]]


class _Sampler(Watcher):
    """Notes in the plot the value in each iteration, for the first run of its loop that computes it."""

    def __init__(self, value: Instruction, formula: Expr, loop: Loop, plot: AddrecPlot) -> None:
        self._value, self._formula, self._loop, self._plot = value, formula, loop, plot
        self._loops = {part.loop.header: part.loop for part in formula.parts() if part.loop} | {loop.header: loop}
        self._taken: dict[Loop, int] = {}
        self._numbers: dict[Value, int | None] = {}  # None is poison
        self._depth = 0  # of calls; only the outermost is watched

    def entered(self, function: Function, arguments: list[Cells]) -> None:
        self._depth += 1
        if self._depth == 1:
            self._numbers |= {a: _bits(cells) for a, cells in zip(function.arguments, arguments, strict=True) if cells}

    def jumped(self, terminator: Instruction, target: Block) -> None:
        if self._depth == 1 and (loop := self._loops.get(target)):
            self._taken[loop] = self._taken[loop] + 1 if terminator in loop else 0
            if loop is self._loop and self._plot.samples and self._taken[loop] not in range(1, _MAX_ITERATIONS):
                self.active, self._plot.is_cut_short = False, self._taken[loop] > 0

    def computed(self, instruction: Instruction, cells: Cells) -> None:
        if instruction.opcode == "ret":
            self._depth -= 1
        elif self._depth == 1 and cells:
            self._numbers[instruction] = _bits(cells)
            if instruction is self._value:
                self._plot.samples[self._taken[self._loop]] = _bits(cells)
                if self._formula.loop is self._loop:
                    self._plot.start, self._plot.step = map(self._number, self._formula.operands)
                else:
                    self._plot.start = self._number(self._formula)

    def _number(self, expr: Expr) -> int:
        numbers = {value: bits for value, bits in self._numbers.items() if bits is not None}
        for part in expr.parts():
            if part.value and part.value not in numbers:
                reason = f"{part} is poison" if part.value in self._numbers else f"the run gives no number for {part}"
                raise IRLabError(f"cannot plot {self._formula}: {reason}")
        return expr.evaluate(numbers, self._taken)


def _bits(cells: Cells) -> int | None:
    bits, is_poison = cells[0]
    return None if is_poison else bits


def _read(bits: int, signed: bool) -> int:
    return to_signed(bits, _WIDTH) if signed else bits


@dataclass(repr=False)
class AddrecPlot:
    title: str
    ending: str = ""
    start: int = 0  # these three hold bits, which each panel reads in its own way
    step: int = 0
    samples: dict[int, int | None] = field(default_factory=dict)  # by back edges taken. None is poison
    is_cut_short: bool = False  # whether the loop went on after the last sample

    def line(self, n: int, signed: bool) -> int:
        """The formula in integers that never wrap."""
        return _read(self.start, signed) + n * _read(self.step, signed)

    def first_wrap(self, signed: bool) -> int | None:
        """After how many back edges the line is first out of range, in this run."""
        least, most = limits(_WIDTH, signed)
        return next((n for n in range(max(self.samples) + 1) if not least <= self.line(n, signed) <= most), None)

    def _verdict(self, signed: bool) -> str:
        n = self.first_wrap(signed)
        seen = "so far" if self.is_cut_short else "in this run"
        outcome = f"no wrap {seen}" if n is None else f"wraps at n = {n}"
        return f"As {'signed' if signed else 'unsigned'} ({wrap_flag(signed)}): {outcome}"

    def _remarks(self) -> list[str]:
        """What the picture leaves out, and how the run ended."""
        if self.is_cut_short:
            return [f"Only the first {_MAX_ITERATIONS} iterations are shown.", self.ending]
        once = "It is computed only once, before any back edge is taken, so there is no line to draw."
        return [self.ending] if max(self.samples) else [once, self.ending]

    def __repr__(self) -> str:
        shown = ["poison" if bits is None else str(_read(bits, True)) for bits in self.samples.values()]
        values = ", ".join(shown if len(shown) <= 8 else [*shown[:6], "…", shown[-1]])
        first, last = min(self.samples), max(self.samples)
        seen = f"Values for n = {first} to {last}: {values}" if first < last else f"Value for n = {first}: {values}"
        return "\n  ".join([self.title, seen, self._verdict(True), self._verdict(False), *self._remarks()])

    def _repr_html_(self) -> str:
        caption = " ".join([f"{self.title}.", *self._remarks()]).replace("`", "")  # a caption is plain text
        return figure_html(self._draw, (9, 3.4), repr(self), caption)

    def _draw(self, figure: Figure) -> None:
        left, right = figure.subplots(1, 2)
        self._draw_reading(left, signed=True)
        self._draw_reading(right, signed=False)
        left.legend(loc="upper left", bbox_to_anchor=(0, -0.2), ncols=4, borderaxespad=0)

    def _draw_reading(self, axes: Axes, signed: bool) -> None:
        from matplotlib.ticker import MaxNLocator

        (least, most), last = limits(_WIDTH, signed), max(self.samples)
        axes.axhline(least, color=_WRAP, linestyle="--", linewidth=1, label="wrap lines")
        axes.axhline(most, color=_WRAP, linestyle="--", linewidth=1)
        if last:
            axes.plot([0, last], [self.line(0, signed), self.line(last, signed)], color=_LINE, label="start + n × step")
        else:
            axes.set_xlim(-0.5, 0.5)
        values = {n: _read(bits, signed) for n, bits in self.samples.items() if bits is not None}
        size = 5 if last < 40 else 2.5
        axes.plot(list(values), list(values.values()), "o", color=INK, markersize=size, label="the run's values")
        if poisoned := [n for n in self.samples if n not in values]:
            axes.plot(poisoned, [least - _MARGIN / 2] * len(poisoned), "x", color=INK, label="poison")
        axes.set(ylim=(least - _MARGIN, most + _MARGIN), yticks=[*range(least, most, 64), most])
        axes.set_xlabel(f"n, the back edges taken (the step reads as {_read(self.step, signed)})")
        axes.set_title(self._verdict(signed), fontsize=10)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))


def addrec_plot(value: Instruction, *arguments: object, externals: Externals | None = None) -> AddrecPlot:
    """Run the function of an i8 value on the arguments, and plot the value against its addrec."""
    if not isinstance(value, Instruction) or value.type != IntType(_WIDTH):
        raise IRLabError('a plot needs an i8 instruction of a loop, such as module["f"]["i"]')
    answer, function = scev(value), value.parent.function
    formula, analysis = answer.expression, answer.analysis
    innermost = analysis.loops.of(value.parent)
    if formula.is_affine and formula.loop and value in formula.loop:
        loop, title = formula.loop, f"{value.ref} is {formula}"
    elif innermost and analysis.exprs.is_available(formula, innermost):  # a step of 0 makes no addrec
        loop, title = innermost, f"{value.ref} is {formula} in every iteration"
    else:
        found = "not an addrec" if formula.value is value else formula
        raise IRLabError(f"{value.ref} is {found}; a plot needs an addrec with a fixed step, inside its loop")
    require_definition(function)
    sampler = _Sampler(value, formula, loop, plot := AddrecPlot(title))
    run = evaluate(Program(function.module), function, arguments, externals, _MAX_STEPS, watcher=sampler)
    plot.ending = f"{run.title} {run.ending}."
    if not plot.samples:
        raise IRLabError(f"the run never computes {value.ref}: {plot.ending}")
    return plot
