"""What runs inside the kernel before a notebook's first cell."""

import json
import sys
from typing import Any

from irlab.course.exercise import Exercise, Feedback
from irlab.trace.steps import Recording
from irlab.views.display import to_html
from irlab.views.stepper.export import stepper_html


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


def embed_steppers(shell: Any) -> None:
    """Make a recording's HTML a whole stepper, in place of the summary that stands in for the widget."""
    shell.display_formatter.mimebundle_formatter.pop(Recording, None)
    for kind in to_html.registry:
        if issubclass(kind, Recording):
            shell.display_formatter.formatters["text/html"].for_type(kind, stepper_html)
