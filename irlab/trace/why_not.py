"""What stopped a transform, read from a finished trace."""

import re
from dataclasses import dataclass
from itertools import takewhile

from irlab.errors import IRLabError, UnknownName
from irlab.ir.values import Local
from irlab.trace.steps import Recording, Step

_CHECKS_SHOWN = 8  # the last ones, of the question that parted two instructions
# At these stages a failed check ends only one of several attempts, so the headline first sums them up.
_STAGE_SUMMARIES = {"chains": "No constant distance between them was found. The search ended here:"}
_STORE_ADDRESS = re.compile(r'store .*, ptr(?: addrspace\(\d+\))? ([%@](?:"[^"]*"|[-\w.$]+))')


@dataclass(repr=False)
class Explanation:
    headline: str
    steps: list[Step]  # the attempt that got furthest, up to the step that ended it
    guard: Step | None = None  # the check that failed; None if nothing stopped the transform

    def __repr__(self) -> str:
        return "\n".join([self.headline, *(f"  {step}" for step in self.steps)])


def locate(recording: Recording, value: Local | str) -> tuple[str, int, str]:
    """The function, serial and name of an instruction given itself, as "%x", or as "@f %x"."""
    lines = [(function, line) for function, listing in recording.listings.items() for line in listing.lines]
    lines += [(step.function, c.new) for step in recording.steps for c in step.changes if c.new]
    if isinstance(value, Local):
        if value.function is None or value.function.name not in recording.listings:
            raise IRLabError(f"{value.ref} is not in a function that this trace ran on")
        place = value.function.name, value.serial
        if value.type.text == "void":
            return *place, f"`{value}`"
        # The result numbers unnamed values anew, but the steps keep the input's numbers.
        texts = [line.text for function, line in lines if (function, line.serial) == place and not line.is_label]
        return *place, texts[0].partition(" = ")[0] if texts and not value.name else value.ref
    owner, _, name = value.partition(" ") if value.startswith("@") else ("", "", value)
    name = name.strip() if name.startswith("store ") else "%" + name.strip().removeprefix("%")
    known: dict[str, dict[str, int]] = {}
    for function, line in lines:
        # A store has no name, so it goes by its address: "store %p".
        store = _STORE_ADDRESS.match(line.text)
        if (store or line.text.startswith("%")) and owner in ("", f"@{function}"):
            key = f"store {store[1]}" if store else line.text.partition(" = ")[0]
            known.setdefault(key, {}).setdefault(function, line.serial)
    if name not in known:
        raise UnknownName("instruction", name, known)
    (function, serial), *others = known[name].items()
    if others:
        raise IRLabError(f'several functions have a {name}; say which, as in "@{function} {name}"')
    return function, serial, name


def why_not(recording: Recording, value: Local | str) -> Explanation:
    function, serial, name = locate(recording, value)
    attempts: dict[int, list[Step]] = {}  # by the scope that tried something on the instruction
    last_edit = None
    for index, step in enumerate(recording.steps):
        if step.function != function:
            continue
        if step.kind == "stop" and not step.about:
            attempts[index] = [step]
        elif step.kind == "edit" and step.about and serial in step.about:
            if any(change.old and change.old.serial == serial and not change.new for change in step.changes):
                return Explanation(f"Nothing stopped it: {name} was transformed.", [step])
            last_edit = step
        elif step.kind == "scope" and step.about[:1] == (serial,):
            attempts[index] = [step]
        elif step.parent in attempts:
            attempts[step.parent].append(step)
        elif step.kind == "check" and step.about[:1] == (serial,):
            attempts[index] = [step]
    failed = [steps for steps in attempts.values() if _ended_in_refusal(steps)]
    if not failed:
        if last_edit:
            return Explanation(f"Nothing stopped it: {name} was rewritten.", [last_edit])
        return Explanation(f"No transform of {recording.title} looked at {name}.", [])
    # The attempt that passed the most checks is the one that nearly happened.
    furthest = max(reversed(failed), key=lambda steps: sum(step.answer is True for step in steps))
    if not any(step.answer for step in furthest) and len(failed) > 1:
        tried = {str(steps[0]): steps for steps in failed}
        everything = [step for steps in tried.values() for step in steps]
        return Explanation(f"No transform came close to {name}.", everything, furthest[-1])
    return Explanation(f"What stopped {name}: {furthest[-1]}", furthest, furthest[-1])


def _ended_in_refusal(steps: list[Step]) -> bool:
    decisions = [step for step in steps if step.kind != "note"]
    return decisions[-1].kind == "stop" or decisions[-1].answer is False


def why_apart(recording: Recording, first: Local | str, second: Local | str) -> Explanation:
    """For a pass that sorts instructions into ever finer groups: the stage at which two of them part."""
    (function, a, a_name), (other_function, b, b_name) = locate(recording, first), locate(recording, second)
    if function != other_function or a == b:
        raise IRLabError("why_not takes two different instructions of one function")
    steps = [step for step in recording.steps if step.function == function]
    # An instruction's path is the steps that put it in a group, one for each stage that it reached.
    paths = [[n for n, step in enumerate(steps) if step.stage and x in step.about] for x in (a, b)]
    merges = [step for step in steps if step.kind == "edit" and {a, b} <= set(step.about)]
    if merges and all(paths):
        return Explanation(f"Nothing stopped it: {a_name} and {b_name} were merged.", merges[:1])
    together = 0  # the last step that put both in one group
    for at, other_at in zip(*paths, strict=False):
        if at == other_at:
            together = at
            continue
        groups = [steps[n] for n in sorted((at, other_at))]
        headline = f"{a_name} and {b_name} part at the stage of {groups[0].stage}."
        reasons = _refusals(steps[together : max(at, other_at)], {a, b}, groups) if together else []
        if guard := next((step for step in reversed(reasons) if step.answer is False), None):
            if summary := _STAGE_SUMMARIES.get(groups[0].stage):
                headline += f" {summary}"
            return Explanation(f"{headline} {guard}", [*reasons, *groups], guard)
        # No question was asked: the groups' own descriptions say how they differ.
        return Explanation(f"{headline} {groups[0]} {groups[1]}", groups, groups[0])
    stops = [step for step in steps if step.kind == "stop"]
    headline = f"{recording.title} never weighed {a_name} against {b_name}."
    return Explanation(f"{headline} {stops[0]}", stops, stops[0]) if stops else Explanation(headline, [])


def _refusals(steps: list[Step], pair: set[int], groups: list[Step]) -> list[Step]:
    """The last question that set the pair against each other, or else their groups, or else that refused a member."""
    left, right = (set(group.about) for group in groups)
    questions = [(n, set(step.about)) for n, step in enumerate(steps) if step.kind == "scope" or step.answer is False]
    direct = [n for n, about in questions if pair <= about]
    if found := direct or [n for n, about in questions if about & left and about & right]:
        question, *later = steps[found[-1] :]
        inside = takewhile(lambda step: step.depth > question.depth, later)
        return [question, *[step for step in inside if step.kind == "check"][-_CHECKS_SHOWN:]]
    members = left | right
    return [step for step in steps if step.answer is False and members.intersection(step.about[:1])][-1:]
