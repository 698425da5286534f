"""What runs inside the kernel before a notebook's first cell."""

import json
import os
import sys

from irlab.course.exercise import Exercise, Feedback


def grade(path: str, course: str) -> None:
    """Append each verdict of the course's judges to a file, which outlives the kernel. Printing plays no part."""
    os.environ["IRLAB_COURSE"] = course
    check = Exercise.check

    def logged_check(self: Exercise, answer: object) -> Feedback:
        feedback = check(self, answer)
        with open(path, "a", encoding="utf-8") as log:
            print(json.dumps([feedback.name, feedback.status, feedback.reason]), file=log)
        return feedback

    Exercise.check = logged_check  # type: ignore[method-assign]
    # Make `exit()` fail its own cell. Otherwise the kernel ends a moment later, and the next cell gets the blame.
    sys.modules["IPython"].get_ipython().ask_exit = lambda: sys.exit("the cell called exit()")
