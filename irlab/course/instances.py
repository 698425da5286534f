"""The functions that a rule is tried on, made from all that its task leaves open."""

from collections.abc import Callable, Sequence
from itertools import product


def instances(
    write: Callable[..., str], asked: Callable[..., bool], differing: int | None = None, **choices: Sequence[object]
) -> tuple[list[str], list[str]]:
    """The IR that `write` gives for each combination of choices: where the rule is `asked` to fire, and the others.

    The first of each choice makes the task's example, and instances nearer to it come first. `differing` thins a
    large space to the near misses, which differ from the example in at most that many choices.
    """

    def distance(values: Sequence[object]) -> int:
        return sum(value != options[0] for value, options in zip(values, choices.values(), strict=True))

    fires, others = list[str](), list[str]()
    for values in sorted(product(*choices.values()), key=distance):
        if differing is not None and distance(values) > differing:
            break
        chosen = dict(zip(choices, values, strict=True))
        (fires if asked(**chosen) else others).append(write(**chosen))
    return fires, others
