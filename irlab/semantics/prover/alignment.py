"""Lining up two runs that differ, and finding the first difference and what feeds it."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cache
from typing import Any

from irlab.analysis.control_flow import ControlFlow
from irlab.ir import Block, Instruction, reach
from irlab.semantics.interpreter.history import Executed, History
from irlab.semantics.interpreter.python_values import POISON, Address, spell
from irlab.semantics.interpreter.run import Run
from irlab.semantics.interpreter.state import FIRST_LOCAL
from irlab.semantics.opcodes.globals import reachable_instructions
from irlab.semantics.prover.comparison import Difference, is_pure
from irlab.semantics.prover.proof import Moment, Role, Row

_Pair = tuple[Executed | None, Executed | None]
_ROWS_SHOWN = 12  # of those that feed the first difference, and again of the others that matter


def align(source: Run, target: Run, difference: Difference) -> list[Row]:
    """Both runs, up to the side effect at which they differ, or else to their ends."""
    old, new = _steps(source, difference.event), _steps(target, difference.event)
    partners = _counterparts(source, target)
    culprits = _culprits(difference, target, old, new)
    pairs = _pair_up(old, new, partners, culprits)
    matters = _slice([old[-1], new[-1], *culprits])

    def rows_of(steps: Iterable[Executed]) -> list[int]:
        wanted = set(steps)
        return [n for n, pair in enumerate(pairs) if wanted.intersection(pair)]

    differing = [n for n in rows_of(matters) if _differs(*pairs[n])]
    first = min([*rows_of(culprits), *differing])
    feeds = {n for n in rows_of(_slice(filter(None, pairs[first]))) if n < first}
    alike = {i for a, b in partners.items() if _shape(a) == _shape(b) for i in (a, b)}
    changed = {step for step in (*old, *new) if step.instruction not in alike}
    others = {*rows_of(changed | _slice(changed & matters)), *differing} - feeds
    shown = {first, *rows_of([old[-1], new[-1], *culprits])}
    for group in (feeds, others):
        shown.update(sorted(group, key=lambda n: (abs(n - first), n))[:_ROWS_SHOWN])
    text = cache(str)

    def moment(step: Executed | None, run: Run) -> Moment | None:
        return Moment(text(step.instruction or "on entry"), _outcome(step, run)) if step else None

    roles: dict[int, Role] = {**dict.fromkeys(feeds, "feeds"), first: "first"}
    moments = ((moment(a, source), moment(b, target)) for a, b in pairs)
    return [Row(a, b, roles.get(n, "other"), n in shown) for n, (a, b) in enumerate(moments)]


def _steps(run: Run, event: int | None) -> list[Executed]:
    history = run.machine.watcher
    assert isinstance(history, History)
    if run.outcome == "undefined":
        history.add(run.guilty).failure = f"undefined behaviour: {run.reason}"
    elif run.outcome == "halted":
        history.add(run.machine.events[-1].instruction).failure = "does not return"
    counts = [count for count, seen in enumerate(run.machine.events, 1) if not is_pure(seen.instruction)]
    if event is None or event >= len(counts):
        return history.steps
    return history.steps[: 1 + bisect_left(history.steps, counts[event], key=lambda step: step.events)]


def _culprits(difference: Difference, target: Run, old: list[Executed], new: list[Executed]) -> list[Executed]:
    """The steps at which the difference can be seen: a call too many, the last writes of a byte, or the runs' ends."""
    if difference.event is None and new[-1].failure:
        return [new[-1]]
    if difference.speculated:
        earlier = target.machine.events.index(difference.speculated)
        return [next(step for step in new if step.events > earlier)]
    if difference.byte:
        writers = [[step for step in steps if difference.byte in step.written()] for steps in (old, new)]
        return [steps[-1] for steps in writers if steps]
    ends = [old[-1], new[-1]]
    return [step for step in ends if step.instruction and step.instruction.opcode != "ret"] or ends


def _slice(roots: Iterable[Executed]) -> set[Executed]:
    """The backward slice: operands, the stores that loads read, and the branch that led to a root or to a phi."""

    def causes(step: Executed) -> list[Executed]:
        is_phi = step.instruction and step.instruction.opcode == "phi"
        return [*step.feeds, step.branch] if is_phi and step.branch else step.feeds

    return set(reach((step for root in roots for step in (root, root.branch) if step), causes))


def _shape(instruction: Instruction) -> str:
    return re.sub(r'%(?:[-\w$.]+|"[^"]*")', "%", str(instruction))


def _counterparts(source: Run, target: Run) -> dict[Instruction, Instruction]:
    """Pair instructions by name; then, in order, those that read alike but for names; then those of one opcode."""
    old, new = (list(reachable_instructions(run.function)) for run in (source, target))

    def name(i: Instruction) -> object:
        is_outermost = i.parent.function in (source.function, target.function)
        return i.name, i.type, is_outermost or i.parent.function.name

    named = {name(i): i for i in new if i.name and not i.name.isdigit()}
    partners = {i: named[name(i)] for i in old if name(i) in named}
    flow = cache(ControlFlow)  # an instruction in a loop and one outside any are alike only by chance
    looping = {i for i in old + new if flow(i.parent.function).loop_of(i.parent)}
    for text in (str, _shape, lambda i: f"{i.opcode} {i.access_type if i.opcode == 'store' else i.type}"):
        taken = set(partners.values())
        old, new = [i for i in old if i not in partners], [i for i in new if i not in taken]
        old_keys, new_keys = ([(text(i), i in looping) for i in side] for side in (old, new))
        for a, b, count in SequenceMatcher(None, old_keys, new_keys).get_matching_blocks():
            partners.update(zip(old[a : a + count], new[b : b + count], strict=True))
    return partners


def _numbered(steps: list[Executed]) -> Iterator[tuple[Any, int]]:
    counts = Counter[Instruction | None]()
    for step in steps:
        counts[step.instruction] += 1
        yield step.instruction, counts[step.instruction]


def _pair_up(
    old: list[Executed], new: list[Executed], partners: dict[Instruction, Instruction], culprits: list[Executed]
) -> list[_Pair]:
    """An instruction's nth execution goes beside its counterpart's nth, as far as both runs' orders allow."""
    positions = {key: n for n, key in enumerate(_numbered(new))}
    wanted = ((n, positions.get((partners.get(i), count))) for n, (i, count) in enumerate(_numbered(old)))
    matches = [(n, m) for n, m in wanted if m is not None]
    a, b = old[-1].instruction, new[-1].instruction
    anchors = [(len(old) - 1, len(new) - 1)] if a and b and a.opcode == b.opcode else []
    if len(culprits) == 2:
        anchors.append((old.index(culprits[0]), new.index(culprits[1])))
    for i, j in anchors:  # these share a row, whatever else that pulls apart
        matches = sorted([(i, j), *((n, m) for n, m in matches if (n - i) * (m - j) > 0)])
    pairs: list[_Pair] = []
    i = j = 0
    for n, m in [*_longest_increasing(matches), (len(old), len(new))]:
        left: list[_Pair] = [(step, None) for step in old[i:n]]
        right: list[_Pair] = [(None, step) for step in new[j:m]]
        pairs += right + left if n == len(old) and new[-1].failure else left + right  # the source runs on after it
        pairs += zip(old[n : n + 1], new[m : m + 1], strict=True)
        i, j = n + 1, m + 1
    return pairs


def _longest_increasing(matches: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """By patience sorting; difflib would take quadratic time on a long loop."""
    tails: list[tuple[int, int]] = []
    before = {}
    for match in matches:
        length = bisect_left(tails, match[1], key=lambda tail: tail[1])
        before[match] = tails[length - 1] if length else None
        tails[length : length + 1] = [match]
    chain = tails[-1:]
    while chain and (previous := before[chain[-1]]):
        chain.append(previous)
    return chain[::-1]


def _differs(old: Executed | None, new: Executed | None) -> bool:
    if not (old and new and old.instruction and new.instruction) or old.failure or new.failure:
        return False
    if isinstance(old.value, Block) and isinstance(new.value, Block):
        ways, others = ([block.ref for block in i.successors] for i in (old.instruction, new.instruction))
        if set(ways) == set(others):
            return old.value.ref != new.value.ref
        return len(ways) == len(others) and ways.index(old.value.ref) != others.index(new.value.ref)
    return not _allows(old.value, new.value)


def _allows(old: Any, new: Any) -> bool:
    """Poison allows any value, and the two runs may name their allocas differently."""
    if isinstance(old, list) and isinstance(new, list):
        return all(map(_allows, old, new))
    if isinstance(old, Address) and isinstance(new, Address) and min(old.object, new.object) >= FIRST_LOCAL:
        return old.offset == new.offset
    if isinstance(old, str) != isinstance(new, str) and not isinstance(old, int) and not isinstance(new, int):
        return True  # a stored constant is known by its text, and only an integer has just one
    return old is POISON or spell(old) == spell(new)


def _outcome(step: Executed, run: Run) -> str:
    if step.failure:
        return step.failure
    if isinstance(step.value, Block):
        return f"to {step.value.ref}"
    value = "" if step.value is None else spell(step.value)
    if step.instruction and step.instruction.opcode == "store" and step.accesses:
        object, offsets, _ = step.accesses[0]
        return f"writes {value} at {Address(run.machine.memory, object, offsets.start)}"
    if places := step.written():
        count = "1 byte" if len(places) == 1 else f"{len(places)} bytes"
        writes = f"writes {count}, the first at {Address(run.machine.memory, *min(places))}"
        return f"{value}, and {writes}" if value else writes
    return value
