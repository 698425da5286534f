"""`irlab check`: which exercises does a learner's notebook solve when it is run from the top?"""

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from irlab.course.exercise import by_lesson, catalogue
from irlab.course.notebooks import Notebook, read_course, read_notebook, started_kernel
from irlab.errors import IRLabError

_EXERCISE = re.compile(r"""\bexercise\(\s*["']([^"']+)["']""")


@dataclass
class Mark:
    name: str
    solved: bool = False
    status: str = "not checked"
    reason: str = "No cell finished checking an answer."


@dataclass
class Report:
    notebook: str
    lesson: str = ""
    error: str = ""  # why the notebook could not be checked at all
    exercises: list[Mark] = field(default_factory=list)
    failed_cells: dict[int, str] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        if not self.exercises:
            return f"not checked: {self.error}" if self.error else "no exercises"
        return f"{sum(mark.solved for mark in self.exercises)} of {len(self.exercises)} solved"


def check_notebooks(
    paths: list[Path], lessons: Path, timeout: float, progress: Callable[[str], None]
) -> Iterator[Report]:
    course = read_course(lessons)
    for number, path in enumerate(paths, 1):
        progress(_harmless(f"[{number}/{len(paths)}] {path}"))
        try:
            yield _check(read_notebook(path), course, timeout)
        except IRLabError as error:
            yield Report(str(path), error=str(error))


def _check(notebook: Notebook, course: list[Notebook], timeout: float) -> Report:
    lesson = _lesson_of(notebook, course)
    marks = {name: Mark(name) for name in exercises_of(lesson)}
    report = Report(str(notebook.path), lesson.path.stem)
    if marks:
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder) / "feedback"
            log.touch()
            report.failed_cells = _run(notebook, log, timeout)
            for name, status, reason in map(json.loads, log.read_text(encoding="utf-8").splitlines()):
                # Trying a wrong answer after a right one takes nothing away.
                if name in marks and not marks[name].solved:
                    marks[name] = Mark(name, status == "solved", status, reason)
    unknown = sorted(_named_in(notebook) - set(catalogue()))
    reason = "This version of irlab has no exercise of that name."
    report.exercises = [*marks.values(), *(Mark(name, False, "unknown exercise", reason) for name in unknown)]
    return report


def _named_in(notebook: Notebook) -> set[str]:
    code = re.sub(r"(?m)^\s*#.*", "", "\n".join(notebook.code.values()))
    return set(_EXERCISE.findall(code))


def exercises_of(notebook: Notebook) -> list[str]:
    """Every exercise of each lesson that the notebook names one of, so that deleting a cell hides none."""
    named = _named_in(notebook)
    lessons = ([exercise.name for exercise in exercises] for exercises in by_lesson())
    return [name for names in lessons if named.intersection(names) for name in names]


def _lesson_of(notebook: Notebook, course: list[Notebook]) -> Notebook:
    """Files get renamed when they are handed in, so the content counts first."""
    exercises = set(exercises_of(notebook))

    def likeness(lesson: Notebook) -> tuple[bool, bool, int]:
        shared = exercises.intersection(exercises_of(lesson))
        return lesson.title == notebook.title, lesson.path.stem in notebook.path.stem, len(shared)

    best = max(course, key=likeness)
    if not any(likeness(best)):
        raise IRLabError(f"{notebook.path} has the title, the name and the exercises of no lesson")
    return best


def _run(notebook: Notebook, log: Path, timeout: float) -> dict[int, str]:
    """Run every cell, and return the errors. If a cell takes the kernel with it, start again without that cell."""
    hooks = "__import__('irlab.course.hooks').course.hooks"
    setup = f"{hooks}.log_feedback({str(log)!r}); {hooks}.survive_exit(get_ipython())"
    cells = notebook.code
    errors = {}
    while True:
        with started_kernel(notebook.path.resolve().parent, setup) as kernel:
            for number, source in list(cells.items()):
                execution = kernel.run(source, timeout)
                if execution.timed_out or execution.lost_kernel:
                    del cells[number]
                if execution.error and not notebook.cells[number - 1].may_raise:
                    errors[number] = execution.error
                if execution.lost_kernel:
                    break
            else:
                return errors


def as_json(reports: list[Report]) -> str:
    return json.dumps([asdict(report) for report in reports], indent=2) + "\n"


def as_table(reports: list[Report]) -> str:
    width = max((len(mark.name) for report in reports for mark in report.exercises), default=0)
    lines = []
    for report in reports:
        lesson = f" ({report.lesson})" if report.lesson not in report.notebook else ""
        lines.append(f"{report.notebook}{lesson}: {report.summary}")
        for mark in report.exercises:
            lines.append(f"  {mark.name:{width}}  " + ("solved" if mark.solved else f"not solved  ({mark.status})"))
        lines += [f"  cell {number} failed: {_headline(error)}" for number, error in report.failed_cells.items()]
    return "\n".join(map(_harmless, lines)) + "\n"


def _harmless(line: str) -> str:
    """With newlines and escape codes spelt out, so that a learner's text can neither add a row nor hide one."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def _headline(error: str) -> str:
    """One short line, so that a learner's exception cannot pass for a row of the table."""
    return "".join(filter(str.isprintable, error.partition("\n")[0]))[:100]
