"""For a pass that sorts instructions into ever finer groups: the stage at which they part, and why."""

from itertools import pairwise, takewhile

from irlab.errors import IRLabError
from irlab.ir import Local
from irlab.trace.explanation import Explanation, Outcome, caveats, locate
from irlab.trace.steps import Recording, Step

_CHECKS_SHOWN = 8  # the last ones, of the question that parted two instructions
# At these stages a failed check ends only one of several attempts, so the answer first sums them up.
_STAGE_SUMMARIES = {"chains": "No constant distance between them was found. The search ended here: "}


def why_apart(recording: Recording, first: Local | str, second: Local | str) -> Explanation:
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
    outcome: Outcome = "refused" if stops else "not modelled"
    return Explanation(answer, stops, stops[0] if stops else None, outcome)


def last_parting(steps: list[Step], serial: int) -> tuple[list[Step], Step, str] | None:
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
