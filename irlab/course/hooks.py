"""What runs inside the kernel before a notebook's first cell."""

import json
import sys
from typing import Any

from irlab.course.exercise import Exercise, Feedback


def log_feedback(path: str) -> None:
    """Append each verdict of a judge to a file, which outlives the kernel. What a cell prints plays no part."""
    check = Exercise.check

    def logged_check(self: Exercise, answer: object) -> Feedback:
        feedback = check(self, answer)
        with open(path, "a", encoding="utf-8") as log:
            print(json.dumps([feedback.name, feedback.status, feedback.reason]), file=log)
        return feedback

    Exercise.check = logged_check  # type: ignore[method-assign]


def survive_exit(shell: Any) -> None:
    """Make `exit()` fail its own cell. Otherwise the kernel ends a moment later, and the next cell gets the blame."""
    shell.ask_exit = lambda: sys.exit("the cell called exit()")
