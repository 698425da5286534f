"""The answer of `why_not`, and the instruction that it was asked about."""

from dataclasses import dataclass, field
from typing import Literal

from irlab.errors import IRLabError, UnknownName
from irlab.ir import Local
from irlab.trace.steps import Recording, Step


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
