"""`irlab check`: which exercises does a learner's notebook solve when it is run from the top?"""

import csv
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path

from irlab.course.exercise import catalogue, exercises_in
from irlab.course.notebooks import Notebook, copy_data, read_course, read_notebook, started_kernel
from irlab.errors import IRLabError

_EXERCISE = re.compile(r"""\bexercise\(\s*["']([^"']+)["']""")
_LOG_VERDICTS = "__import__('irlab.course.exercise').course.exercise.log_verdicts"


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
    paths: list[Path], lessons: Path, timeout: float, progress: Callable[[str], None], jobs: int = 1
) -> Iterator[Report]:
    """A report for each path, in their order. `jobs` notebooks run at a time."""
    course, known = read_course(lessons), set(catalogue(lessons))

    def check(number: int, path: Path) -> Report:
        progress(_harmless(f"[{number}/{len(paths)}] {path}"))
        try:
            notebook = read_notebook(path)
            return _check(notebook, _lesson_of(notebook, course), known, timeout)
        except IRLabError as error:
            return Report(str(path), error=str(error))

    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(check, count(1), paths)


def _check(notebook: Notebook, lesson: Notebook, known: set[str], timeout: float) -> Report:
    marks = {name: Mark(name) for name in exercises_of(lesson) if name in known}
    report = Report(str(notebook.path), lesson.path.stem)
    if marks:
        with tempfile.TemporaryDirectory() as scratch:
            log, folder = Path(scratch) / ".feedback", notebook.path.resolve().parent
            log.touch()
            code = "".join(lesson.code.values())
            if any(file.name in code and not (folder / file.name).exists() for file in lesson.path.parent.iterdir()):
                folder = copy_data(lesson, scratch)  # it was handed in without the lesson's files
            setup = f"{_LOG_VERDICTS}({str(log)!r}, {str(lesson.path.parent)!r})"
            report.failed_cells = _run(notebook, folder, setup, timeout)
            for name, status, reason in map(json.loads, log.read_text(encoding="utf-8").splitlines()):
                # Trying a wrong answer after a right one takes nothing away.
                if name in marks and not marks[name].solved:
                    marks[name] = Mark(name, status == "solved", status, reason)
    unknown = sorted(set(_named_in(notebook)) - known)
    reason = "This version of irlab has no exercise of that name."
    report.exercises = [*marks.values(), *(Mark(name, False, "unknown exercise", reason) for name in unknown)]
    return report


def _named_in(notebook: Notebook) -> list[str]:
    return _EXERCISE.findall(re.sub(r"(?m)^\s*#.*", "", "\n".join(notebook.code.values())))


def exercises_of(lesson: Notebook) -> list[str]:
    """Those that stand beside the lesson, so that deleting a cell hides none, and any others that it names."""
    beside = exercises_in(lesson.path.with_name(f"{lesson.path.stem}-exercises.py"))
    return list(dict.fromkeys([*(exercise.name for exercise in beside), *_named_in(lesson)]))


def _lesson_of(notebook: Notebook, course: list[Notebook]) -> Notebook:
    """Files get renamed when they are handed in, so the content counts first."""

    def likeness(lesson: Notebook) -> tuple[bool, bool, int]:
        shared = set(_named_in(notebook)).intersection(exercises_of(lesson))
        return lesson.title == notebook.title, lesson.path.stem in notebook.path.stem, len(shared)

    best = max(course, key=likeness)
    if not any(likeness(best)):
        raise IRLabError(f"{notebook.path} matches no lesson by title, name or exercises; see --course")
    return best


def _run(notebook: Notebook, folder: Path, setup: str, timeout: float) -> dict[int, str]:
    """Run every cell, and return the errors. If a cell takes the kernel with it, start again without that cell."""
    cells = notebook.code
    errors = {}
    while True:
        with started_kernel(folder, setup) as kernel:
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


def as_csv(reports: list[Report]) -> str:
    """A row for each notebook, and a column for each exercise: 1, 0, or empty if it is of another lesson."""
    names = list(dict.fromkeys(mark.name for report in reports for mark in report.exercises))
    rows: list[list[object]] = [["notebook", "lesson", "solved", "out of", "problem", *names]]
    for report in reports:
        marks = {mark.name: int(mark.solved) for mark in report.exercises}
        problem = report.error or "; ".join(f"cell {n}: {_headline(e)}" for n, e in report.failed_cells.items())
        rows.append([report.notebook, report.lesson, sum(marks.values()), len(marks), problem, *map(marks.get, names)])
    csv.writer(text := io.StringIO()).writerows(map(_spreadsheet_cell, row) for row in rows)
    return text.getvalue()


def _spreadsheet_cell(cell: object) -> object:
    """A leading quote keeps a spreadsheet from taking text for a formula or a number."""
    return re.sub(r"^(?=\s*[-=+@]|[\d.\s]+$)", "'", _harmless(cell)) if isinstance(cell, str) else cell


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
