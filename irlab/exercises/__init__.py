"""Checked exercises. Each lesson has a module `lesson_*.py` here, with a list called `EXERCISES`."""

import importlib
import pkgutil
from functools import cache

from irlab.errors import UnknownName
from irlab.exercises.model import Exercise


def by_lesson() -> list[list[Exercise]]:
    names = (module.name for module in pkgutil.iter_modules(__path__) if module.name.startswith("lesson_"))
    return [importlib.import_module(f"{__name__}.{name}").EXERCISES for name in names]


@cache
def catalogue() -> dict[str, Exercise]:
    found: dict[str, Exercise] = {}
    for exercises in by_lesson():
        for each in exercises:
            assert each.name not in found, f"two exercises are named {each.name}"
            found[each.name] = each
    return found


def exercise(name: str) -> Exercise:
    """The exercise of that name. As a cell's last value it shows its task."""
    if name not in catalogue():
        raise UnknownName("exercise", name, catalogue())
    return catalogue()[name]
