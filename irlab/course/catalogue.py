"""Finding exercises. Beside a lesson `NAME.ipynb` stands `NAME-exercises.py`, with a list called `EXERCISES`."""

import runpy
from functools import cache

from irlab.course.exercise import Exercise
from irlab.course.launch import EXERCISE_FILES, original_lessons
from irlab.errors import UnknownName


@cache
def by_lesson() -> list[list[Exercise]]:
    return [runpy.run_path(str(path))["EXERCISES"] for path in sorted(original_lessons().glob(EXERCISE_FILES))]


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
