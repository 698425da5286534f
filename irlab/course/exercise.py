"""An exercise, what it says to an answer, and how to find it by its name."""

import importlib
import json
import os
import re
import runpy
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import chdir
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from traceback import extract_tb
from typing import Any, Literal

from irlab.course.launch import EXERCISE_FILES, original_lessons
from irlab.errors import IRLabError, UnknownName
from irlab.ir import parse
from irlab.passes.pipeline import Trace
from irlab.views.display import cell_html, to_html
from irlab.views.listing import python_html
from irlab.views.page import fragment, prose_html
from irlab.views.proof import verdict_html

Status = Literal["solved", "not yet", "wrong"]
# A judge says why an answer is right, or raises `Wrong` or `NotYet`.
Judge = Callable[[Any], str]

_LIBRARY = f"{Path(__file__).parents[1]}{os.sep}"
_TONES = {"solved": "holds", "not yet": "unknown", "wrong": "wrong"}


class Wrong(Exception):
    """Why an answer fails. The evidence is shown below that: anything that a notebook shows as HTML, or plain text."""

    status: Status = "wrong"

    def __init__(self, reason: str, *evidence: object) -> None:
        super().__init__(reason)
        self.evidence = evidence


class NotYet(Wrong):
    """The answer is unfinished, or could be neither proved nor refuted."""

    status = "not yet"


@dataclass(frozen=True, repr=False)
class Code:
    """An answer that is a Python function, kept as the text that a learner would type. Its helpers stand before it."""

    text: str

    def __call__(self, *arguments: object) -> Any:
        scope: dict[str, Any] = {"irlab": importlib.import_module("irlab")}
        exec(repr(self), scope)
        *_, function = scope.values()
        return function(*arguments)

    def __repr__(self) -> str:
        return textwrap.dedent(self.text).strip("\n")

    def _repr_html_(self) -> str:
        return python_html(repr(self))


@dataclass(frozen=True, repr=False)
class Note:
    """A task, a hint or a solution."""

    title: str
    text: str
    evidence: Sequence[object] = ()

    def __repr__(self) -> str:
        return "\n".join([f"{self.title} {self.text}".strip(), *map(str, self.evidence)])

    def _repr_html_(self) -> str:
        text = fragment(f"<p><b>{prose_html(self.title)}</b> {prose_html(self.text)}</p>")
        return text + _evidence_html(self.evidence)


@dataclass(frozen=True, repr=False)
class Feedback:
    """True if the exercise is solved."""

    name: str
    status: Status
    reason: str
    evidence: Sequence[object] = ()

    def __bool__(self) -> bool:
        return self.status == "solved"

    def __repr__(self) -> str:
        return repr(Note(f"Exercise {self.name}: {self.status}.", self.reason, self._shown()))

    def _shown(self) -> list[object]:
        offer = f'For a hint, open one under the task, or run `irlab.exercise("{self.name}").hint()` in a new cell.'
        return [*self.evidence] if self else [*self.evidence, Note("", offer)]

    def _repr_html_(self) -> str:
        verdict = verdict_html(_TONES[self.status], f"{self.status.capitalize()}.", [self.reason])
        return verdict + _evidence_html(self._shown())


@dataclass(repr=False, kw_only=True)
class Exercise:
    name: str
    task: str
    given: str = ""  # IR that is shown with the task
    judge: Judge
    hints: Sequence[str] = ()
    right: object = ...  # one correct answer. It is shown on request and tested, and never used to judge
    wrong: Sequence[object] = ()  # plausible mistakes, which the tests try
    _hints_given: int = field(default=0, init=False)

    def check(self, answer: object) -> Feedback:
        """Judge an answer. `...` stands for one that is not written yet."""
        try:
            if _is_blank(answer):
                raise NotYet("Put your answer in place of `...`.")
            verdict: object = self.judge(answer)
            if verdict is False:  # a teacher's judge may be a plain test
                raise Wrong("That is not the answer.")
            return Feedback(self.name, "solved", verdict if isinstance(verdict, str) else "")
        except Wrong as fault:
            return Feedback(self.name, fault.status, str(fault), fault.evidence)
        except ModuleNotFoundError as error:  # such as Z3, in a browser that has lost its connection
            return Feedback(self.name, "not yet", f"The answer could not be checked: {error}")
        except Exception as error:  # an answer can be any object, or code that does anything
            headline, _, rest = describe(error).partition("\n")
            return Feedback(self.name, "wrong", headline, [rest] if rest else [])

    def hint(self) -> Note:
        """One more hint than the last call gave, and below it the earlier ones."""
        self._hints_given = min(self._hints_given + 1, len(self.hints))
        *earlier, newest = self._hint_notes()[: self._hints_given] or [Note("", "This exercise has no hints.")]
        return replace(newest, evidence=earlier)

    def _hint_notes(self) -> list[Note]:
        return [Note(f"Hint {number} of {len(self.hints)}.", hint) for number, hint in enumerate(self.hints, 1)]

    def solution(self) -> Note:
        if (shown := self.right) is ...:
            return Note("", "This copy of the course has no solution for this exercise.")
        if isinstance(shown, str) and "\n" in shown:
            shown = textwrap.dedent(shown).strip("\n")
        elif isinstance(shown, set):  # whose order changes from run to run
            shown = "{" + ", ".join(sorted(map(repr, shown))) + "}"
        elif not isinstance(shown, Code):
            shown = re.sub(r"(?<!')\bpoison\b", "irlab.POISON", repr(shown))
        return Note("One solution:", "", [shown])

    def _statement(self) -> Note:
        return Note(f"Exercise {self.name}.", self.task, [parse(self.given)] if self.given else [])

    def __repr__(self) -> str:
        return repr(self._statement())

    def _repr_html_(self) -> str:
        hints = (f"<details><summary>{h.title}</summary>{prose_html(h.text)}</details>" for h in self._hint_notes())
        return self._statement()._repr_html_() + fragment("".join(hints))


def exercises_in(path: Path) -> list[Exercise]:
    """Beside a lesson `NAME.ipynb` stands `NAME-exercises.py`, with a list called `EXERCISES`."""
    return _load(path.resolve(), path.stat().st_mtime_ns) if path.is_file() else []


@cache  # a file that has changed is read again, so its author need not restart the kernel
def _load(path: Path, changed: int) -> list[Exercise]:
    if str(path.parent) not in sys.path:  # as in the lesson's kernel, it can import and read the files beside it
        sys.path.append(str(path.parent))
    try:
        with chdir(path.parent):
            found = runpy.run_path(str(path)).get("EXERCISES")
    except Exception as error:
        raise IRLabError(f"{path} raised {type(error).__name__}: {error}") from error
    if not (isinstance(found, list) and all(isinstance(each, Exercise) for each in found)):
        raise IRLabError(f"{path} needs `EXERCISES = [Exercise(...), ...]`")
    return found


def catalogue(course: Path | None = None) -> dict[str, Exercise]:
    """irlab's exercises and, before them, a teacher's. Those are in the working folder, unless `irlab check` runs."""
    found: dict[str, Exercise] = {}
    for folder in (original_lessons(), course or Path(os.environ.get("IRLAB_COURSE", "."))):
        listed = [each for path in sorted(folder.glob(EXERCISE_FILES)) for each in exercises_in(path)]
        for name, count in Counter(each.name for each in listed).items():
            if count > 1:
                raise IRLabError(f"{count} exercises in {folder.resolve()} are named {name}")
        found |= {each.name: each for each in listed}
    return found


def exercise(name: str) -> Exercise:
    """The exercise of that name. As a cell's last value it shows its task."""
    if name not in catalogue():
        raise UnknownName("exercise", name, catalogue())
    return catalogue()[name]


def describe(error: Exception) -> str:
    if isinstance(error, IRLabError):
        return f"irlab cannot use this answer: {error}"
    frames = (each for each in reversed(extract_tb(error.__traceback__)) if not each.filename.startswith(_LIBRARY))
    place = next((f", at `{frame.line}` in `{frame.name}`," for frame in frames if frame.line), "")
    return f"The answer{place} raised {type(error).__name__}: {error}"


def _evidence_html(evidence: Sequence[object]) -> str:
    def html(item: object) -> str:
        if hasattr(item, "_repr_html_"):
            return str(item._repr_html_())
        return cell_html(item) if isinstance(item, Trace) else to_html(item)

    return "".join(map(html, evidence))


def _is_blank(answer: object) -> bool:
    if isinstance(answer, str):
        return not answer.strip() or "..." in map(str.strip, answer.splitlines())
    if isinstance(answer, dict):
        answer = list(answer.values())
    return answer is ... or (isinstance(answer, list | tuple | set) and any(map(_is_blank, answer)))


def log_verdicts(path: str, course: str) -> None:
    """Run in a kernel before the first cell: append each verdict to a file, which outlives the kernel."""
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
