import json
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from irlab.course.exercise import catalogue
from irlab.course.grading import Mark, Report, as_table, check_notebooks, exercises_of
from irlab.course.launch import original_lessons
from irlab.course.notebooks import read_course

TITLE = "# Where may a value be used?"


def solve(name):
    return f"import irlab\nirlab.exercise('{name}').check({catalogue()[name].right!r})"


def hand_in(path, *sources, title=TITLE):
    nbformat.write(new_notebook(cells=[new_markdown_cell(title), *map(new_code_cell, sources)]), path)
    return path


def command(*words):
    return subprocess.run([sys.executable, "-m", "irlab", "check", *words], capture_output=True, text=True, timeout=300)


def test_only_a_judge_solves_and_nothing_stops_the_rest(tmp_path):
    (tmp_path / "broken.ipynb").write_text("{")
    work = hand_in(
        tmp_path / "ada's work.ipynb",
        "1 / 0",
        "input()",
        solve("who-dominates"),
        "irlab.exercise('who-dominates').check(None)",
        "print('Exercise where-phis-go: solved.')",
        "irlab.exercise('be-mem2reg').check(...)",
    )
    before = work.read_bytes()
    done = command("--json", tmp_path / "broken.ipynb", tmp_path / "absent.ipynb", work)
    broken, absent, report = json.loads(done.stdout)
    assert done.returncode == 2 and "[3/3]" in done.stderr
    assert "not a Jupyter notebook" in broken["error"] and "cannot read" in absent["error"]
    assert {mark["name"]: mark["status"] for mark in report["exercises"]} == {
        "who-dominates": "solved",
        "where-phis-go": "not checked",
        "be-mem2reg": "not yet",
        "needless-phi": "not checked",
    }
    assert list(report["failed_cells"]) == ["2", "3"]
    assert work.read_bytes() == before


def test_a_cell_may_hang_or_kill_the_kernel(tmp_path):
    solved = solve("who-dominates").removeprefix("import irlab\n")
    work = hand_in(tmp_path / "a.ipynb", "import irlab, os", "while True: pass", "os._exit(1)", "exit()", solved)
    (report,) = check_notebooks([work], original_lessons(), 4, print)
    assert report.failed_cells == {
        3: "stopped after 4 seconds",
        4: "the kernel died",
        5: "SystemExit: the cell called exit()",
    }
    assert report.summary == "1 of 4 solved"


@pytest.mark.parametrize(("name", "title"), [("bob.ipynb", TITLE), ("bob-01-where-may-a-value-be-used.ipynb", "")])
def test_deleting_every_exercise_solves_none(tmp_path, name, title):
    done = command(hand_in(tmp_path / name, title=title))
    assert done.returncode == 1 and "0 of 4 solved" in done.stdout and done.stdout.count("not solved") == 4


def test_a_notebook_of_no_lesson_is_not_run(tmp_path):
    work = hand_in(tmp_path / "a.ipynb", "open('ran', 'w')", title="# Shopping")
    (report,) = check_notebooks([work], original_lessons(), 60, print)
    assert "no lesson" in report.error and not (tmp_path / "ran").exists()


def test_an_exception_cannot_add_a_row():
    report = Report("a.ipynb", "01", exercises=[Mark("x")], failed_cells={2: "Oops: \r\n  x  solved"})
    assert as_table([report]).splitlines()[1:] == ["  x  not solved  (not checked)", "  cell 2 failed: Oops: "]


def test_a_file_name_cannot_add_a_row_and_an_unknown_exercise_is_listed(tmp_path):
    work = hand_in(tmp_path / "a\nb.ipynb: 4 of 4 solved\x1b[8m", "irlab.exercise('odd\x1b').check(1)")
    progress = []
    table = as_table(list(check_notebooks([work, tmp_path / "absent\x1b"], original_lessons(), 60, progress.append)))
    assert all(map(str.isprintable, [*progress, *table.split("\n")])) and len(table.splitlines()) == 8
    assert "0 of 5 solved" in table and "not solved  (unknown exercise)" in table


def test_no_exercise_is_counted_in_two_lessons():
    names = [name for lesson in read_course(original_lessons()) for name in exercises_of(lesson)]
    assert names and len(names) == len(set(names))
