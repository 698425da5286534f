"""What became of one instruction: it was transformed, a condition refused that, or irlab does not model it.

Every answer is read from recorded facts: the lines that an edit changed, the role of a check, a pass's remarks.
"""

from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise, takewhile
from typing import NamedTuple

from irlab.errors import IRLabError
from irlab.ir import Local
from irlab.trace.explanation import Explanation, caveats, locate
from irlab.trace.steps import Recording, Step

_CHECKS_SHOWN = 8  # the last ones, of the question that parted two instructions
# At these stages a failed check ends only one of several attempts, so the answer first sums them up.
_STAGE_SUMMARIES = {"chains": "No constant distance between them was found. The search ended here: "}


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
            who = f"{steps[0].name} probably" if serial in step.unsure else steps[0].name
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
    # The debug records above an instruction are on its line, but no part of it.
    if change and (len({(line.text, line.metadata) for line in change[:2] if line}) > 1 or serial in step.bystanders):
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
        parting = _last_parting(steps, serial)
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


def why_apart(recording: Recording, first: Local | str, second: Local | str) -> Explanation:
    """For a pass that sorts instructions into ever finer groups: the stage at which two part, and why."""
    (function, a, a_name), (other_function, b, b_name) = locate(recording, first), locate(recording, second)
    if function != other_function or a == b:
        raise IRLabError("why_not takes two different instructions of one function")
    runs = recording.runs(function)
    for run, steps in reversed(runs.items()):
        paths = [_path(steps, serial) for serial in (a, b)]
        if not all(paths):
            continue
        if merges := [step for step in steps if step.kind == "edit" and {a, b} <= set(step.about)]:
            return Explanation(f"Nothing stopped it: {a_name} and {b_name} were merged.", merges, None, "done", merges)
        together = 0  # the last step that put both in one group
        for at, other_at in zip(*paths, strict=False):
            if at == other_at:
                together = at
                continue
            groups = [steps[n] for n in sorted((at, other_at))]
            reasons = _refusals(steps[together : max(at, other_at)], {a, b}, groups) if together else []
            guard = _last_refusal(reasons)
            # Where no question was asked, the groups' own descriptions say how they differ.
            reason = f"{_STAGE_SUMMARIES.get(groups[0].stage, '')}{guard}" if guard else f"{groups[0]} {groups[1]}"
            answer = f"{a_name} and {b_name} part at the stage of {groups[0].stage}. {reason}"
            gaps = dict.fromkeys(gap for x in (a, b) for gap in caveats(recording, function, x, {run: guard}))
            if guard and guard.role == "limit":
                answer = f"irlab does not model this: {answer}"
                return Explanation(answer, [*reasons, *groups], guard, "not modelled", [], list(gaps))
            return Explanation(answer, [*reasons, *groups], guard or groups[0], "refused", [], list(gaps))
    stops = [step for steps in runs.values() for step in steps if step.kind == "stop" and not step.about][:1]
    answer = " ".join([f"{recording.title} never weighed {a_name} against {b_name}.", *map(str, stops)])
    return Explanation(answer, stops, stops[0] if stops else None, "refused" if stops else "not modelled")


def _last_parting(steps: list[Step], serial: int) -> tuple[list[Step], Step, str] | None:
    """The steps, guard and words for the last time that the instruction's group lost members."""
    path = _path(steps, serial)
    if not path:
        return None
    splits = [(old, new) for old, new in pairwise(path) if len(steps[new].about) < len(steps[old].about)]
    old, new = splits[-1] if splits else (path[0], path[0])
    group, members = steps[new], set(steps[old].about)
    # A question that only names it as an obstacle to others is not about it.
    asked = [n for n in range(old, new) if serial in steps[n].about and members.issuperset(steps[n].about[:2])]
    questions = (_question(steps[n:new]) for n in asked[::-1] if steps[n].kind == "scope" or steps[n].answer is False)
    reasons = next(filter(_last_refusal, questions), [])
    guard, is_alone = _last_refusal(reasons), len(group.about) == 1
    if not is_alone and (not guard or group.stage in _STAGE_SUMMARIES):
        return None
    fate = "is left with no partner" if is_alone else "parts from others"
    reason = f"{_STAGE_SUMMARIES.get(group.stage, '')}{guard}" if guard else str(group)
    return [*reasons, group], guard or group, f"It {fate} at the stage of {group.stage}. {reason}"


def _path(steps: list[Step], serial: int) -> list[int]:
    """The steps that put the instruction in a group, one for each stage that it reached."""
    return [n for n, step in enumerate(steps) if step.stage and serial in step.about]


def _last_refusal(steps: list[Step]) -> Step | None:
    return next((step for step in reversed(steps) if step.answer is False and step.role != "fact"), None)


def _question(steps: list[Step]) -> list[Step]:
    """The first step, and the last checks inside it."""
    inside = takewhile(lambda step: step.depth > steps[0].depth, steps[1:])
    return [steps[0], *[step for step in inside if step.kind == "check"][-_CHECKS_SHOWN:]]


def _refusals(steps: list[Step], pair: set[int], groups: list[Step]) -> list[Step]:
    """The last question that set the pair against each other, or else their groups, or else that refused a member."""
    left, right = (set(group.about) for group in groups)
    questions = [(n, set(step.about)) for n, step in enumerate(steps) if step.kind == "scope" or step.answer is False]
    direct = [n for n, about in questions if pair <= about]
    if found := direct or [n for n, about in questions if about & left and about & right]:
        return _question(steps[found[-1] :])
    members = left | right
    return [step for step in steps if step.answer is False and members.intersection(step.about[:1])][-1:]
