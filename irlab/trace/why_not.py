"""What became of one instruction: it was transformed, a condition refused that, or irlab does not model it.

Every answer is read from recorded facts: the lines that an edit changed, the role of a check, a pass's remarks.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from irlab.ir import Local
from irlab.trace.explanation import Explanation, caveats, locate
from irlab.trace.groups import last_parting
from irlab.trace.steps import Recording, Step


class Progress(IntEnum):
    """How far a run of a pass got with the instruction. The furthest gives the answer."""

    SKIPPED = 0  # the pass is for other instructions
    MISMATCHED = 1  # its transforms are for other shapes
    UNMODELLED = 2  # the same, or it met a limit of irlab's, but LLVM's pass can do more
    REFUSED = 3


class Refusal(NamedTuple):
    progress: Progress
    steps: list[Step]
    guard: Step | None
    reason: str

    @property
    def passed(self) -> int:
        return sum(step.answer is True and step.role != "fact" for step in self.steps)


def why_not(recording: Recording, value: Local | str) -> Explanation:
    function, first, name = locate(recording, value)
    runs = recording.runs(function)
    history = list(_history(recording, runs, first, name))
    done = [event for event in history if event.is_transform]
    serial, since = (done[-1].survivor, done[-1].run) if done else (first, -1)
    # Earlier passes saw another form of the instruction. A merged access is gone, but its own pass may say more.
    asked = {run: serial for run in runs if run >= since and serial}
    if done and any(step.stage for step in runs[since]):
        asked[since] = first
    refusals = {run: found for run, own in asked.items() if (found := _refusal(recording, run, runs[run], own))}
    guards = {run: refusals[run].guard if run in refusals else None for run in asked if serial}
    gaps = caveats(recording, function, serial, guards)
    for guess in [run for run, steps in runs.items() if first in steps[0].unsure][:1]:
        gaps.append(f"From step {guess + 1} on, irlab may take a similar instruction for {name}: dumps don't say.")
    # A pass that ran twice speaks once, for the later of its furthest runs.
    ranked = sorted(refusals, key=lambda run: (refusals[run].progress, refusals[run].passed, run))
    by_pass = {recording.steps[run].name: refusals[run] for run in ranked}
    refused = [(who, found) for who, found in by_pass.items() if found.progress == Progress.REFUSED]
    who, best = (recording.steps[ranked[-1]].name, refusals[ranked[-1]]) if ranked else (recording.title, None)

    if done:
        edits = [event.edit for event in done]
        lines = [event.sentence for event in done]
        lines += [f"{other} refused a further transform. {found.reason}" for other, found in refused]
        further = best if refused else None
        guard = further.guard if further and further.passed and serial == first else None
        steps = edits + (further.steps if further else [])
        return Explanation("\n".join(lines), steps, guard, "done", edits, gaps)

    side_effects = [event.sentence for event in history[-1:]]
    if best is None or best.progress == Progress.UNMODELLED:
        reason = best.reason if best else f"{who} recorded no question about {name}, and left it alone."
        lines = [f"irlab does not model this for {name}. {reason}" if best else reason, *side_effects]
        return Explanation("\n".join(lines), best.steps if best else [], None, "not modelled", [], gaps)
    place = f" in irlab's {who}" if gaps else f" in {who}" if who else ""
    lines = [f"What stopped {name}{place}: {best.reason}"]
    lines += [f"In {other}: {found.reason}" for other, found in refused if found.reason != best.reason]
    return Explanation("\n".join([*lines, *side_effects]), best.steps, best.guard, "refused", [], gaps)


class Event(NamedTuple):
    run: int
    edit: Step
    sentence: str
    survivor: int  # the instruction itself, or the new one that took its name, or 0
    is_transform: bool = True


def _history(recording: Recording, runs: dict[int, list[Step]], serial: int, name: str) -> Iterator[Event]:
    """The edits that reached the instruction, and then the one that took its name."""
    for run, steps in runs.items():
        for index, step in enumerate(steps, run):
            if step.kind != "edit" or not (verb := _effect(recording, index, serial)):
                continue
            who = steps[0].name + " probably" * (serial in step.unsure)
            sentence = f"{who} {verb} {name}" + (f" at step {index + 1}." if step.given else f". {step}")
            if verb in ("replaced", "erased"):
                names = recording.names[step.function]
                heirs = (new.serial for old, new, _ in step.changes if new and not old)
                serial = next((heir for heir in heirs if set(names.get(heir, ())) & set(names[serial])), 0)
            if serial in step.bystanders:
                yield Event(run, step, f"Only an operand of {name} was replaced. {step}", serial, False)
            else:
                yield Event(run, step, f"Done: {sentence}", serial)


def _effect(recording: Recording, index: int, serial: int) -> str:
    """What an edit did to the instruction, as a verb, or nothing."""
    step = recording.steps[index]
    change = next((c for c in step.changes if (line := c.old or c.new) and line.serial == serial), None)
    if change and not change.old:
        return "created"
    if change and not change.new:
        return "replaced" if serial in step.replaced else "erased"
    if change and step.given and change.old and change.new and change.old.text == change.new.text:
        return "moved" if _has_moved(recording, index, serial) else ""
    if change and (change.old != change.new or serial in step.bystanders):
        return "changed"
    if change and ((step.reshapes and serial in step.about) or _has_moved(recording, index, serial)):
        return "moved"
    return "replaced the uses of" if serial in step.replaced and serial in step.about else ""


def _has_moved(recording: Recording, index: int, serial: int) -> bool:
    listings = recording.steps[index].given or recording.listing_at(index - 1), recording.listing_at(index)
    before, after = ([line.serial for line in listing.lines] for listing in listings)
    return bool((set(before[: before.index(serial)]) ^ set(after[: after.index(serial)])) & set(before) & set(after))


def _refusal(recording: Recording, run: int, steps: list[Step], serial: int) -> Refusal | None:
    """Why one run of a pass went no further with the instruction."""
    function, who = steps[0].function, steps[0].name
    if stop := next((step for step in steps if step.kind == "stop" and not step.about), None):
        return Refusal(Progress.REFUSED, [stop], stop, str(stop))
    if any(step.stage for step in steps):
        parting = last_parting(steps, serial)
        found = [Refusal(_progress(parting[1]), *parting)] if parting else []
    else:
        ends = ((attempt, attempt[-1]) for attempt in _attempts(recording, run, steps, serial))
        found = [Refusal(_progress(end), attempt, end, str(end)) for attempt, end in ends]
    remarks = [remark for remark in recording.remarks if remark.run == run and remark.covers(function, serial)]
    # The attempt that passed the most checks is the one that nearly happened.
    best = max(reversed(found), key=lambda each: (each.progress, each.passed), default=None)
    if best and best.progress > Progress.MISMATCHED:
        return best
    if any(remark.is_gap and not remark.checks for remark in remarks):
        tried = [step for each in found for step in each.steps]
        return Refusal(Progress.UNMODELLED, tried, None, f"irlab's {who} has no transform that fits it.")
    if not best and (skip := next((remark for remark in remarks if not remark.is_gap), None)):
        stop = Step("stop", skip.text, function, run, 1, (serial,))
        return Refusal(Progress.SKIPPED, [stop], stop, str(stop))
    return best


def _progress(guard: Step) -> Progress:
    return {"match": Progress.MISMATCHED, "limit": Progress.UNMODELLED}.get(guard.role, Progress.REFUSED)


def _attempts(recording: Recording, run: int, steps: list[Step], serial: int) -> list[list[Step]]:
    """Each try at the instruction that ended in a refusal: a scope about it, or a row of checks outside any such."""
    instructions = recording.names[steps[0].function]
    attempts: dict[int, list[Step]] = {}
    row: list[Step] = []
    for index, step in enumerate(steps, run):
        if step.role == "fact" or step.kind == "note":
            continue
        scope = recording.steps[step.parent].about[:1] if step.parent is not None else ()
        if step.kind == "scope":
            if step.about[:1] == (serial,):
                attempts[index] = [step]
        elif step.parent in attempts:
            attempts[step.parent].append(step)
        elif step.kind == "edit":
            if serial in step.about or any(old and old.serial == serial for old, _, _ in step.changes):
                row.append(step)
        elif serial in step.about and not (scope and scope[0] in instructions):
            if not (row and row[-1].answer):
                row = attempts[index] = []
            row.append(step)
    # A try that was made again has the later result.
    latest = {attempt[0].name or attempt[0].text: attempt for attempt in attempts.values()}
    return [attempt for attempt in latest.values() if attempt[-1].kind == "stop" or attempt[-1].answer is False]
