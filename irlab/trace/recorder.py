"""What a pass writes its trace with. The condition is the log entry:

    if not trace.check(add.nsw, "the add cannot wrap", about=add):
        return

One expression decides and explains, so the two cannot drift apart.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from irlab.ir.function import Block, Function
from irlab.ir.instruction import Instruction
from irlab.ir.printer import Line, body_lines, header_text, line_of
from irlab.ir.values import Local, Value
from irlab.trace.panels import Panel
from irlab.trace.steps import Change, Kind, Listing, Recording, Step

About = Value | Iterable[Value] | None


class Recorder:
    """Writes steps to a recording. Without one it only passes the answers through."""

    def __init__(self, recording: Recording | None = None) -> None:
        self.recording = recording
        self._function: Function | None = None
        self.warnings: dict[str, None] = {}
        self._scopes: list[int] = []
        self._panels: tuple[Panel, ...] = ()
        self._lines: dict[str, dict[int, Line]] = {}  # each function's lines as last recorded
        self._edges: dict[str, dict[int, list[int]]] = {}

    def check(self, condition: object, statement: str, about: About = None, detail: str = "", name: str = "") -> bool:
        """Record whether `statement` is true, and return that. `name` identifies the condition, whatever its words."""
        answer = bool(condition)
        self._add("check", statement, about, detail, answer, name=name)
        return answer

    def note(self, text: str, about: About = None, detail: str = "") -> None:
        self._add("note", text, about, detail)

    def group(self, stage: str, text: str, members: About, detail: str = "") -> None:
        """Note that these values stay together at a stage, so that `why_not(a, b)` can tell where two part."""
        self.note(text, members, detail)
        if self.recording:
            self.recording.steps[-1] = replace(self.recording.steps[-1], stage=stage)

    def warn(self, text: str) -> None:
        """A note that is shown even when no steps are kept."""
        self.warnings[text] = None
        self.note(text.removesuffix("."))

    def stop(self, text: str, about: About = None, detail: str = "") -> None:
        self._add("stop", text, about, detail)

    def edit(self, text: str, about: About = None, detail: str = "") -> None:
        """Make one step of every change to the function since the last edit step."""
        if self.recording and self._function:
            self._add("edit", text, about, detail, None, *self._take_changes(self._function))
        elif self._function and self._function.touched:
            self._function.touched = {}

    @contextmanager
    def scope(self, text: str, about: About = None) -> Iterator[None]:
        """Group the steps inside. Panels first shown inside go away at its end."""
        titles = {panel.title for panel in self._panels}
        self._add("scope", text, about)
        self._scopes.append(len(self.recording.steps) - 1 if self.recording else 0)
        try:
            yield
        finally:
            self._scopes.pop()
            if len(titles) != len(self._panels):
                self._panels = tuple(panel for panel in self._panels if panel.title in titles)

    def count(self, what: str) -> None:
        if self.recording:
            self.recording.counts[what] += 1

    def show(self, panel: Panel) -> None:
        """Show `panel` from the next step on, in place of the one with its title."""
        if self.recording:
            self._panels = tuple(({old.title: old for old in self._panels} | {panel.title: panel}).values())

    def focus(self, function: Function) -> None:
        """Say which function the next steps are about."""
        self._function = function
        if self.recording and function.name not in self._lines:
            lines = body_lines(function)
            self.recording.listings[function.name] = Listing(header_text(function), tuple(lines))
            self._lines[function.name] = {line.serial: line for line in lines}
            self._edges[function.name] = {block.serial: _targets(block) for block in function.blocks}

    def _add(
        self, kind: Kind, text: str, about: About, detail: str = "", answer: bool | None = None,
        changes: tuple[Change, ...] = (), reshapes: bool = False, name: str = "",
    ) -> None:  # fmt: skip
        if not (self.recording and self._function):
            return
        values = [about] if isinstance(about, Value) else about or ()
        serials = tuple(value.serial for value in values if isinstance(value, Local) and value.serial)
        parent = self._scopes[-1] if self._scopes else None
        place = self._function.name, parent, len(self._scopes)
        step = Step(kind, text, *place, serials, answer, detail, changes, reshapes, self._panels, name=name)
        self.recording.steps.append(step)

    def _take_changes(self, function: Function) -> tuple[tuple[Change, ...], bool]:
        """The changed lines, each after the changed line above it, and whether the CFG changed."""
        lines, edges = self._lines[function.name], self._edges[function.name]
        pending, function.touched = function.touched or {}, {}
        changes, reshapes = [], False
        for value in list(pending):
            if isinstance(value, Instruction) and value.block is None:
                if value.serial in lines:
                    changes.append(Change(lines.pop(value.serial), None))
                continue
            run: list[Block | Instruction] = []
            above: Local | None = value
            while above in pending and isinstance(above, Block | Instruction):
                del pending[above]
                run.append(above)
                above = _line_above(above)
            for member in reversed(run):
                line = line_of(member)
                changes.append(Change(lines.get(member.serial), line, above.serial if above else 0))
                lines[member.serial], above = line, member
                block = member if isinstance(member, Block) else member.parent
                if member in (block, block.last) and edges.get(block.serial) != _targets(block):
                    edges[block.serial], reshapes = _targets(block), True
        return tuple(changes), reshapes


def _targets(block: Block) -> list[int]:
    return [successor.serial for successor in block.successors]


def _line_above(value: Block | Instruction) -> Block | Instruction | None:
    if isinstance(value, Instruction):
        return value.previous or value.parent
    blocks = value.function.blocks
    at = blocks.index(value)
    return (blocks[at - 1].last or blocks[at - 1]) if at else None
