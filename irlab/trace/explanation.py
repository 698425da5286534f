"""Answers about traces: that of `why_not`, with the instruction that it is about, and where two traces part."""

from dataclasses import dataclass, field
from typing import Literal

from irlab.errors import IRLabError, UnknownName
from irlab.ir import Local
from irlab.trace.steps import Recording, Step

_CONTEXT = 3  # steps shown before and after the point of divergence


@dataclass(repr=False)
class Explanation:
    answer: str
    steps: list[Step]  # the edits, then the attempt that got furthest, up to the step that ended it
    guard: Step | None = None  # the condition that refused; None if nothing stopped the transform
    outcome: Literal["done", "refused", "not modelled"] | None = None  # None where no transform was asked about
    edits: list[Step] = field(default_factory=list)  # what was done to the instruction
    caveats: list[str] = field(default_factory=list)  # what irlab leaves out that may change the answer

    @property
    def headline(self) -> str:
        return "\n".join([self.answer, *self.caveats])

    def __repr__(self) -> str:
        return "\n".join([self.headline, *(f"  {step}" for step in self.steps)])


def locate(recording: Recording, value: Local | str) -> tuple[str, int, str]:
    """The function, serial and name of an instruction given itself, as "%x" or "store %p", or as "@f %x"."""
    if isinstance(value, Local):
        if value.function is None or value.function.name not in recording.listings:
            raise IRLabError(f"{value.ref} is not in a function that this trace ran on")
        # The result numbers unnamed values anew, but the steps keep the input's numbers.
        if (names := recording.names[value.function.name].get(value.serial)) is None:
            raise IRLabError(f"{value.ref} is not an instruction of this trace")
        return value.function.name, value.serial, f"`{value}`" if value.type.text == "void" else names[0]
    owner, _, name = value.partition(" ") if value.startswith("@") else ("", "", value)
    name = name.strip() if name.startswith("store ") else "%" + name.strip().removeprefix("%")
    known: dict[str, dict[str, list[int]]] = {}
    for function, instructions in recording.names.items():
        if owner in ("", f"@{function}"):
            # An instruction's first name counts before one that another took on later.
            pairs = [(age, each, serial) for serial, names in instructions.items() for age, each in enumerate(names)]
            for _, each, serial in sorted(pairs, key=lambda pair: pair[0]):
                known.setdefault(each, {}).setdefault(function, []).append(serial)
    if name not in known:
        raise UnknownName("instruction", name, known)
    (function, serials), *others = known[name].items()
    if others:
        raise IRLabError(f'several functions have a {name}; say which, as in "@{function} {name}"')
    original = {line.serial for line in recording.listings[function].lines}
    is_shared = len(original.intersection(serials)) > 1
    return function, serials[0], f"the first {name}" if is_shared else name


def caveats(recording: Recording, function: str, serial: int, runs: dict[int, Step | None]) -> list[str]:
    """The declared gaps that bear on an instruction. `runs` has the guard, if any, of each run of a pass."""
    gaps = (remark for remark in recording.remarks if remark.is_gap and remark.covers(function, serial))
    guards = {run: guard.name if guard else None for run, guard in runs.items()}
    bearing = (gap for gap in gaps if gap.run in runs and (not gap.checks or guards[gap.run] in gap.checks))
    return list(dict.fromkeys(f"{gap.text}." for gap in bearing))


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
