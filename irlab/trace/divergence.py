"""Where two traces part: the first decision on which they differ."""

from dataclasses import dataclass

from irlab.trace.steps import Recording, Step

_CONTEXT = 3  # steps shown before and after the point of divergence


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
        for title, steps in zip(self.titles, self.branches, strict=True) if self else ():
            lines += [f"{title}:", *(f"  {step}" for step in steps)]
        return "\n".join(lines)


def _outcome(step: Step) -> tuple[str, list[str]]:
    """A real pass has no decisions to compare, so its result, without attribute groups, stands for them."""
    return step.sentence, [x.text.split(" #")[0] for x in step.listing.lines] if step.given and step.listing else []


def diverge(a: Recording, b: Recording) -> Divergence:
    """The first decision on which two traces differ."""
    # The outermost steps only name the pass, and two variants differ in that from the start.
    places = [[n for n, step in enumerate(trace.steps) if step.depth or step.kind != "scope"] for trace in (a, b)]
    left, right = ([trace.steps[n] for n in own] for trace, own in zip((a, b), places, strict=True))
    pairs = enumerate(zip(left, right, strict=False))
    at = next((n for n, (x, y) in pairs if _outcome(x) != _outcome(y)), min(len(left), len(right)))
    branches = left[at : at + _CONTEXT], right[at : at + _CONTEXT]
    if not any(branches):
        return Divergence("The two traces make the same decisions.", [], (a.title, b.title), branches)
    agreed = places[0][at - 1] + 1 if at else 0  # as the stepper counts
    is_same_pass = all(branches) and branches[0][0].sentence == branches[1][0].sentence
    headline = f"The traces agree for {agreed} steps, then {'one pass gives two results' if is_same_pass else 'part'}."
    return Divergence(headline, left[max(at - _CONTEXT, 0) : at], (a.title, b.title), branches)
