"""What a pass writes its trace with. A check records a condition and returns it:

    if not trace.check(add.nsw, "the add cannot wrap", about=add):
        return

The pass acts on the same answer that the trace shows, so the two always agree.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from irlab.ir.function import Block, Function
from irlab.ir.instruction import Instruction
from irlab.ir.printer import Line, body_lines, header_text, line_of
from irlab.ir.values import Local, Metadata, Value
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
        self._edges: dict[Value, object] = {}  # each terminator's edges as last recorded
        self._holders: dict[Value, Instruction] = {}  # for metadata that mentions a value, the line that it is on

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
            for instruction in function.instructions():
                self._remember(instruction)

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
        lines, touched, function.touched = self._lines[function.name], function.touched or {}, {}
        pending = dict.fromkeys(self._holders.get(value, value) for value in touched)
        changed = [value for value in pending if isinstance(value, Block | Instruction)]
        old_edges = {self._edges.pop(value) for value in changed if value in self._edges}
        changes = []
        for value in changed:
            if value.erased or value.function is None:
                if value.serial in lines:
                    changes.append(Change(lines.pop(value.serial), None))
                continue
            # A line is placed below the one above it, so changed lines above it must be placed first.
            run: list[Block | Instruction] = []
            above: Block | Instruction | None = value
            while above is not None and above in pending:
                del pending[above]
                run.append(above)
                above = _line_above(above)
            for member in reversed(run):
                line = line_of(member)
                changes.append(Change(lines.get(member.serial), line, above.serial if above else 0))
                lines[member.serial], above = line, member
                if isinstance(member, Instruction):
                    self._remember(member)
        new_edges = {self._edges[value] for value in changed if value in self._edges}
        return tuple(changes), old_edges != new_edges or any(isinstance(value, Block) for value in changed)

    def _remember(self, instruction: Instruction) -> None:
        if instruction.is_terminator:
            cases = (case for case, _ in instruction.cases)
            self._edges[instruction] = (instruction.block, instruction.opcode, *instruction.successors, *cases)
        for operands in (instruction.operands, *(record.operands for record in instruction.records)):
            for operand in operands:
                if isinstance(operand, Metadata):
                    self._holders[operand] = instruction


def _line_above(value: Block | Instruction) -> Block | Instruction | None:
    if isinstance(value, Instruction):
        return value.previous or value.parent
    blocks = value.function.blocks
    at = blocks.index(value)
    return (blocks[at - 1].last or blocks[at - 1]) if at else None
