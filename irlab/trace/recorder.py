"""What a pass writes its trace with. A check records a condition and returns it:

    if not trace.check(add.nsw, "Does the add have nsw?", about=add):
        return

The pass acts on the same answer that the trace shows, so the two always agree.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import md5
from itertools import chain, islice
from pathlib import Path
from typing import Any

from irlab.arguments import checks
from irlab.ir import Block, Function, Instruction, Local, Metadata, Value, unquote
from irlab.ir.printer import Line, body_lines, header_text, line_of
from irlab.trace.panels import FACTS_SHOWN, Marks, Panel, Table
from irlab.trace.steps import Change, Kind, Listing, Recording, Remark, Role, Step

About = Value | Iterable[Value | None] | None


@checks("check note edit leaves_out skips show_facts")
class Recorder:
    """Writes steps to a recording. Without one it only passes the answers through."""

    def __init__(self, recording: Recording | None = None) -> None:
        self.recording = recording
        self._function: Function | None = None
        self.warnings: dict[str, None] = {}
        self._scopes: list[int] = []
        self._panels: tuple[Panel, ...] = ()
        self._lines: dict[str, dict[int, Line]] = {}  # each function's lines as last recorded
        self._headers: dict[str, str] = {}  # and its header
        self._edges: dict[Value, object] = {}  # each terminator's edges as last recorded
        self._operands: dict[Value, tuple[object, list[tuple[Value, str]]]] = {}  # and each instruction's `_parts`
        self._holders: dict[Value, Instruction] = {}  # for metadata that mentions a value, the line that it is on

    def check(
        self, condition: object, statement: str, about: About = None, detail: object = "", name: str = "",
        role: Role = "guard",
    ) -> bool:  # fmt: skip
        """Record the answer to a question, or whether a statement is true, and return it.

        `name` identifies the condition, whatever its words.
        """
        answer = bool(condition)
        self._add("check", statement, about, detail, answer=answer, name=name, role=role)
        return answer

    def note(self, text: str, about: About = None, detail: object = "") -> None:
        self._add("note", text, about, detail)

    def group(self, stage: str, text: str, members: About, detail: object = "") -> None:
        """Note that these values stay together at a stage, so that `why_not(a, b)` can tell where two part."""
        self._add("note", text, members, detail, stage=stage)

    def warn(self, text: str) -> None:
        """A note that is shown even when no steps are kept."""
        self.warnings[text] = None
        self.note(text.removesuffix("."))

    def leaves_out(self, text: str, about: About = None, checks: Sequence[str] = ()) -> None:
        """Declare a part of LLVM's pass that this one lacks. `why_not` says it beside its answers for `about`."""
        self._remark(text, True, about, tuple(checks))

    def skips(self, reason: str, about: About = None) -> None:
        """Give `why_not` the reason why the pass asks nothing about an instruction. The first that fits counts."""
        self._remark(reason, False, about)

    def _remark(self, text: str, is_gap: bool, about: About, checks: tuple[str, ...] = ()) -> None:
        if self.recording and self._function and self._scopes:
            serials = None if about is None else _serials(about)
            self.recording.remarks.append(Remark(self._function.name, self._scopes[0], text, is_gap, serials, checks))

    def stop(self, text: str, about: About = None, detail: object = "", role: Role = "guard") -> None:
        self._add("stop", text, about, detail, role=role)

    def edit(self, text: str, about: About = None, detail: object = "") -> None:
        """Make one step of every change to the function since the last edit step."""
        if self.recording and self._function:
            values = [about] if isinstance(about, Value) else [value for value in about or () if value]
            if listing := self._notice_header(self._function):
                self._headers[self._function.name] = listing.header
            replaced, bystanders = self._replacements(self._function, values)
            changes, reshapes = self._take_changes(self._function)
            facts = {"changes": changes, "reshapes": reshapes, "replaced": replaced, "bystanders": bystanders}
            self._add("edit", text, values, detail, listing=listing, **facts)
        elif self._function and self._function.touched:
            self._function.touched = {}

    def notice_assignments(self, function: Function) -> None:
        """Mark as touched what was changed without a verb, as by `add.opcode = "sub"`."""
        if self.recording:
            stale = {line.serial for line in set(listing_of(function).lines) - set(self._lines[function.name].values())}
            function.touch(*(instruction for instruction in function.instructions() if instruction.serial in stale))
            self._notice_header(function)

    def _notice_header(self, function: Function) -> Listing | None:
        """If the header has changed, a new listing. The first line stands for the change."""
        if header_text(function) == self._headers[function.name]:
            return None
        function.touch(function.entry)
        return listing_of(function)

    @contextmanager
    def scope(self, text: str, about: About = None, name: str = "") -> Iterator[None]:
        """Group the steps inside. Panels first shown inside go away at its end."""
        titles = {panel.title for panel in self._panels}
        self._add("scope", text, about, name=name)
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

    def show_facts(self, title: str, facts: dict[Any, Any]) -> None:
        """Show a fact for each value in a table, from the next step on. A block's goes on the graphs too."""
        if self.recording:
            shown = {key: spell_fact(facts[key]) for key in reversed(list(islice(reversed(facts), FACTS_SHOWN)))}
            rows = tuple((spell_fact(key), fact) for key, fact in shown.items())
            self.show(Table(title, ("Of", "Fact"), rows, len(facts) - len(rows)))
            tags = tuple((key.serial, fact) for key, fact in shown.items() if isinstance(key, Block))
            self.show(Marks(f"{title}, on the graph", tags))

    def focus(self, function: Function) -> None:
        """Say which function the next steps are about."""
        self._function = function
        if self.recording and function.name not in self._lines:
            listing = listing_of(function)
            self.recording.listings.setdefault(function.name, listing)
            self._headers[function.name] = listing.header
            self._lines[function.name] = {line.serial: line for line in listing.lines}
            self.recording.names.setdefault(function.name, {})
            for instruction in function.instructions():
                self._remember(instruction)

    def _add(self, kind: Kind, text: str, about: About, detail: object = "", **fields: Any) -> None:
        if self.recording and self._function:
            place = self._function.name, self._scopes[-1] if self._scopes else None, len(self._scopes)
            step = Step(kind, text, *place, _serials(about), detail=str(detail or ""), panels=self._panels, **fields)
            self.recording.steps.append(step)

    def _replacements(self, function: Function, about: list[Value]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The values that have lost all their uses to others, and the users to which nothing else happened."""
        replaced, bystanders = dict[Value, None](), []
        for user in function.touched or ():
            if isinstance(user, Instruction) and user.block and user in self._operands:
                (old_rest, old), (rest, new) = self._operands[user], _parts(user)
                differing = [(a[0], b[0]) for a, b in zip(old, new, strict=False) if a != b]
                lost = [a for a, _ in differing if isinstance(a, Local) and not a.use_count]
                replaced |= dict.fromkeys(lost)
                is_otherwise_same = rest == old_rest and all(a is b or a in lost for a, b in differing)
                if differing and is_otherwise_same and user not in about:
                    bystanders.append(user)
        return _serials(replaced), _serials(bystanders)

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
                line = _with_source(line_of(member), function)
                changes.append(Change(lines.get(member.serial), line, above.serial if above else 0))
                lines[member.serial], above = line, member
                if isinstance(member, Instruction):
                    self._remember(member)
        new_edges = {self._edges[value] for value in changed if value in self._edges}
        return tuple(changes), old_edges != new_edges or any(isinstance(value, Block) for value in changed)

    def _remember(self, instruction: Instruction) -> None:
        assert self.recording
        self._operands[instruction] = _parts(instruction)
        names = self.recording.names[instruction.parent.function.name].setdefault(instruction.serial, [])
        is_store = instruction.opcode == "store"  # a store has no name, so it goes by its address
        name = f"store {instruction.pointer.ref}" if is_store else instruction.ref
        if name not in names and (is_store or instruction.type.text != "void"):
            names.append(name)
        if instruction.is_terminator:
            cases = (case for case, _ in instruction.cases)
            self._edges[instruction] = (instruction.block, instruction.opcode, *instruction.successors, *cases)
        for operand in chain(instruction.operands, *(record.operands for record in instruction.records)):
            if isinstance(operand, Metadata):
                self._holders[operand] = instruction


def spell_fact(fact: object) -> str:
    """Values by their names, also inside a set or a dict. A set is sorted, so that its text is always the same."""
    if isinstance(fact, dict):
        return "{" + ", ".join(sorted(f"{spell_fact(key)}: {spell_fact(item)}" for key, item in fact.items())) + "}"
    if isinstance(fact, set | frozenset):
        return "{" + ", ".join(sorted(map(spell_fact, fact))) + "}"
    if isinstance(fact, list | tuple):
        return "(" + ", ".join(map(spell_fact, fact)) + ")"
    return fact.ref if isinstance(fact, Value) else str(fact)


def listing_of(function: Function) -> Listing:
    lines = tuple(_with_source(line, function) for line in body_lines(function))
    return Listing(header_text(function), lines, function.module)


def _with_source(line: Line, function: Function) -> Line:
    """The line with the place in the source that its debug information names, such as "sum.c:4  sum += i;"."""

    def field(node: str, key: str) -> str:
        return unquote("".join(re.findall(rf'[( ]{key}: ("[^"]*"|!?\d+)', function.module.node(node))[:1]))

    location = line.metadata.partition("!dbg ")[2].partition(",")[0]
    if not (location and (number := int(field(location, "line") or 0))):
        return line
    file = field(field(location, "scope"), "file")
    path, text = Path(field(file, "directory"), field(file, "filename")), field(file, "source")
    with suppress(OSError, ValueError):  # only the very file that was compiled: the IR may be old, or a stranger's
        if not text and path.is_file() and md5(data := path.read_bytes()).hexdigest() == field(file, "checksum"):
            text = data.decode("utf-8", "replace")
    return line._replace(source=f"{path.name}:{number}  " + "".join(text.split("\n")[number - 1 : number]).strip())


def _serials(about: About) -> tuple[int, ...]:
    values = [about] if isinstance(about, Value) else about or ()
    return tuple(value.serial for value in values if isinstance(value, Local) and value.serial)


def _parts(instruction: Instruction) -> tuple[object, list[tuple[Value, str]]]:
    """What the instruction is but for its operands, and those with their names."""
    operands = instruction.operands
    rest = instruction.block, instruction.opcode, instruction.predicate, instruction.flags, len(operands)
    return rest, [(operand, operand.ref if isinstance(operand, Local) else "") for operand in operands]


def _line_above(value: Block | Instruction) -> Block | Instruction | None:
    if isinstance(value, Instruction):
        return value.previous or value.parent
    blocks = value.function.blocks
    at = blocks.index(value)
    return (blocks[at - 1].last or blocks[at - 1]) if at else None
