"""Two questions about finished traces: what stopped a transform, and where two runs part."""

import re
from dataclasses import dataclass

from irlab.errors import IRLabError, UnknownName
from irlab.ir.values import Local
from irlab.trace.steps import Recording, Step

_CONTEXT = 3  # steps shown before and after the point of divergence


@dataclass(repr=False)
class Explanation:
    headline: str
    steps: list[Step]  # the attempt that got furthest, up to the step that ended it
    guard: Step | None = None  # the check that failed; None if nothing stopped the transform

    def __repr__(self) -> str:
        return "\n".join([self.headline, *(f"  {step}" for step in self.steps)])


@dataclass(repr=False)
class Divergence:
    headline: str
    shared: list[Step]
    titles: tuple[str, str]
    branches: tuple[list[Step], list[Step]]  # both are empty if the traces are alike

    def __bool__(self) -> bool:
        return any(self.branches)

    def __repr__(self) -> str:
        lines = [self.headline, *(f"  {step}" for step in self.shared)]
        for title, steps in zip(self.titles, self.branches, strict=True):
            lines += [f"{title}:", *(f"  {step}" for step in steps)] if self else []
        return "\n".join(lines)


def locate(recording: Recording, value: Local | str) -> tuple[str, int, str]:
    """The function, serial and name of an instruction given itself, as "%x", or as "@f %x"."""
    if isinstance(value, Local):
        if value.function is None or value.function.name not in recording.listings:
            raise IRLabError(f"{value.ref} is not in a function that this trace ran on")
        return value.function.name, value.serial, value.ref if value.type.text != "void" else f"`{value}`"
    owner, _, name = value.partition(" ") if value.startswith("@") else ("", "", value)
    name = name.strip() if name.startswith("store ") else "%" + name.strip().removeprefix("%")
    lines = [(function, line) for function, listing in recording.listings.items() for line in listing.lines]
    lines += [(step.function, c.new) for step in recording.steps for c in step.changes if c.new]
    known: dict[str, dict[str, int]] = {}
    for function, line in lines:
        # A store has no name, so it goes by its address: "store %p".
        store = re.fullmatch(r"store .* ([%@]\S+?)(?:, align \d+)?", line.text)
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


def diverge(a: Recording, b: Recording) -> Divergence:
    """The first decision on which two traces differ."""
    if not (isinstance(a, Recording) and isinstance(b, Recording)):
        raise IRLabError("diverge compares two traces, as irlab.optimize returns them")
    # The outermost steps only name the pass, and two variants differ in that from the start.
    left, right = ([step for step in trace.steps if step.depth or step.kind != "scope"] for trace in (a, b))
    pairs = enumerate(zip(left, right, strict=False))
    at = next((n for n, (x, y) in pairs if x.sentence != y.sentence), min(len(left), len(right)))
    branches = left[at : at + _CONTEXT], right[at : at + _CONTEXT]
    if not any(branches):
        return Divergence("The two traces make the same decisions.", [], (a.title, b.title), branches)
    headline = f"The traces agree for {at} steps, then part."
    return Divergence(headline, left[max(at - _CONTEXT, 0) : at], (a.title, b.title), branches)


def why_apart(recording: Recording, first: Local | str, second: Local | str) -> Explanation:
    """For a pass that sorts instructions into ever finer groups: the stage at which two of them part."""
    (function, a, a_name), (other_function, b, b_name) = locate(recording, first), locate(recording, second)
    if function != other_function or a == b:
        raise IRLabError("why_not takes two different instructions of one function")
    steps = list(enumerate(recording.steps))
    paths = [[n for n, step in steps if step.stage and step.function == function and x in step.about] for x in (a, b)]
    for at, other_at in zip(*paths, strict=False):
        if at != other_at:
            groups = recording.steps[at], recording.steps[other_at]
            reasons = _refusals(recording, max(at, other_at), set(groups[0].about), set(groups[1].about))
            guard = next((step for step in reversed(reasons) if step.answer is False), None)
            headline = f"{a_name} and {b_name} part at the stage of {groups[0].stage}."
            return Explanation(f"{headline} {guard}" if guard else headline, [*reasons, *groups], guard)
    for _, step in steps:
        if step.kind == "edit" and step.function == function and {a, b} <= set(step.about):
            return Explanation(f"Nothing stopped it: {a_name} and {b_name} were merged.", [step])
    stops = [step for _, step in steps if step.kind == "stop" and step.function == function]
    return Explanation(f"{recording.title} never weighed {a_name} against {b_name}.", stops)


def _refusals(recording: Recording, end: int, left: set[int], right: set[int]) -> list[Step]:
    """The last question before step `end` that set one group against the other, or else that refused a member."""
    group = recording.steps[end]
    earlier = [(n, step) for n, step in enumerate(recording.steps[:end]) if step.function == group.function]
    earlier = [(n, step) for n, step in reversed(earlier) if n > (group.parent or 0)]
    if group.stage == "stretches":
        return []
    for n, step in earlier:
        if left & set(step.about) and right & set(step.about) and (step.kind == "scope" or step.answer is False):
            after = next(m for m in range(n + 1, end + 1) if recording.steps[m].depth <= step.depth)
            return [step, *[inner for inner in recording.steps[n + 1 : after] if inner.kind == "check"][-8:]]
    return [step for _, step in earlier if step.answer is False and step.about and step.about[0] in left | right][:1]
