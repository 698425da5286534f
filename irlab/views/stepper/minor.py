"""Which steps the stepper skips at first. Only the kinds, roles and answers of steps count, never their words."""

from collections.abc import Callable, Sequence

from irlab.trace.steps import Step


def minor_steps(steps: Sequence[Step]) -> list[int]:
    """Tries that fail a match before any guard is asked, and the notes on a query whose asker is refused at once."""
    mismatched = _with_scopes(steps, lambda step: step.role == "match" and not step.answer)
    deciding = _with_scopes(steps, lambda step: step.kind not in ("scope", "note") and step.role in ("guard", "limit"))
    asking = _with_scopes(steps, lambda step: step.kind not in ("scope", "note"))
    refused = {step.parent for step in steps if step.answer is False and step.role == "guard"}
    refused -= {step.parent for step in steps if step.answer or step.kind == "edit"}
    minor = set[int]()
    for index, step in enumerate(steps[:-1]):  # the last step shows the result
        ends_a_try = step.kind != "scope" and steps[index - 1].answer  # it says why the checks before came to nothing
        is_mismatch = step.depth > 0 and index in mismatched and index not in deciding and not ends_a_try
        is_query = step.depth > 1 and step.kind == "scope" and index not in asking and step.parent in refused
        if is_mismatch or is_query or step.parent in minor:
            minor.add(index)
    return sorted(minor)


def _with_scopes(steps: Sequence[Step], test: Callable[[Step], bool]) -> set[int | None]:
    """The steps that pass `test`, and the scopes around them."""
    found = set[int | None]()
    for index in reversed(range(len(steps))):
        if index in found or test(steps[index]):
            found |= {index, steps[index].parent}
    return found
