"""A teacher's way through docs/course.md, with that page's own examples."""

import csv
import io
import re
import runpy
from pathlib import Path

import nbformat
import pytest
from irlab.exercises.assignments import write_analysis
from irlab.exercises.model import Exercise

import irlab
from irlab.cli import main
from irlab.course.exercise import catalogue
from irlab.course.grading import Mark, Report, as_csv

EXERCISE, ASSIGNMENT, _, SELF_TEST = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/course.md").read_text(), re.S
)
TITLE = "# Adding zero"
CHECK = 'irlab.exercise("drop-zero").check(drop_zero)'


def write_notebook(path, *sources, solution=None):
    cells = [nbformat.v4.new_markdown_cell(TITLE), *map(nbformat.v4.new_code_cell, ["import irlab", *sources])]
    cells += [nbformat.v4.new_code_cell(solution, metadata={"tags": ["solution"]})] if solution else []
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    return str(path)


@pytest.fixture
def course(tmp_path):
    (folder := tmp_path / "mine").mkdir()
    write_notebook(folder / "01-zero.ipynb", "def drop_zero(function, trace): ...", CHECK, solution="secret = 1")
    (folder / "01-zero-exercises.py").write_text(ASSIGNMENT)
    (folder / "_notes.txt").write_text("secret")
    return folder


def solution(course):
    return repr(runpy.run_path(str(course / "01-zero-exercises.py"))["SOLUTION"])


def check(source):
    exec(source, scope := {"irlab": irlab})
    return irlab.exercise("drop-zero").check(scope["drop_zero"])


def too_eager(course):
    return solution(course).replace("== 0", "is not None")


def test_the_students_copy_works_and_holds_nothing_that_is_kept_back(course, tmp_path, monkeypatch, capsys):
    assert main(["handout", "--course", str(course), str(tmp_path / "students")]) == 0
    assert not capsys.readouterr().err
    text = "".join(file.read_text() for file in (tmp_path / "students").iterdir())
    assert "@zero" in text and not re.search("secret|@one|replace_instruction", text)
    monkeypatch.chdir(tmp_path / "students")
    assert "no solution" in repr(irlab.exercise("drop-zero").solution())
    assert "no hints" in repr(irlab.exercise("drop-zero").hint())
    assert check(too_eager(course))  # the trap is not in this copy


@pytest.mark.parametrize(
    "text",
    [
        "def answer(x): ...\nEXERCISES = [Exercise(judge=write_analysis([], answer), right=answer)]",
        "def make(answer): return Exercise(judge=len, right=answer)\nEXERCISES = [make(1)]",
    ],
)
def test_a_solution_that_must_stay_is_named(course, tmp_path, capsys, text):
    (course / "01-zero-exercises.py").write_text(text)
    main(["handout", "--course", str(course), str(tmp_path / "students")])
    assert "students can read `answer`" in capsys.readouterr().err


def test_a_teacher_learns_that_the_reference_does_more_than_the_task(course, monkeypatch):
    monkeypatch.chdir(course)
    exec(SELF_TEST, {"irlab": irlab})
    (course / "01-zero-exercises.py").write_text(ASSIGNMENT.replace("add i8 %x, 1", "sub i8 %x, 0"))
    with pytest.raises(AssertionError, match="yours saves 0, and `instcombine` 1"):
        exec(SELF_TEST, {"irlab": irlab})


def test_a_pass_is_told_what_is_wrong(course, monkeypatch):
    monkeypatch.chdir(course)
    assert "saves 1 instruction, and `instcombine` saves" in check(solution(course)).reason
    wrong = check(too_eager(course))
    assert wrong.status == "wrong" and "@one" in wrong.reason and wrong.evidence[0].counterexample
    assert "<script" in wrong._repr_html_()  # the stepper
    assert check("def drop_zero(function, trace): ...").status == "not yet"
    assert "ZeroDivisionError" in check("def drop_zero(function, trace): 1 / 0").reason
    broken = check("def drop_zero(function, trace): function.entry.terminator.erase()")
    assert "Step 2 is the first wrong edit" in broken.reason and "The IR is not valid" in broken.reason
    busy = check("def drop_zero(f, trace): irlab.build.freeze(f['x']).insert_before(f['r'])")
    assert busy.status == "not yet" and "saves 0 instructions" in busy.reason


def test_a_right_a_wrong_and_a_hanging_answer_are_graded_with_the_kept_back_programs(course, tmp_path, capsys):
    answers = {"right": solution(course), "wrong": too_eager(course), "hangs": "def drop_zero(f, t):\n while 1: pass"}
    main(["handout", "--course", str(course), str(tmp_path / "in")])
    files = {name: write_notebook(tmp_path / "in" / f"{name}.ipynb", answers[name], CHECK) for name in answers}
    capsys.readouterr()
    assert main(["check", "--course", str(course), "--csv", "--jobs=3", "--timeout=10", *files.values()]) == 1
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [(row["notebook"], row["drop-zero"]) for row in rows] == list(zip(files.values(), "100", strict=True))
    assert [row["problem"] for row in rows] == ["", "", "cell 4: stopped after 10 seconds"]


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", " =a", "007"])
def test_a_name_stays_text_in_a_spreadsheet(name):
    _, row = csv.reader(io.StringIO(as_csv([Report(name, "01", exercises=[Mark("a", True)])])))
    assert row == [f"'{name}", "'01", "1", "1", "", "1"]


def test_an_edited_or_broken_exercise_file_is_noticed_at_once(course, monkeypatch):
    monkeypatch.chdir(course)
    assert irlab.exercise("drop-zero") and irlab.exercise("cancel-x")
    (file := course / "01-zero-exercises.py").write_text(EXERCISE)
    assert irlab.exercise("make-poison").check(127) and not irlab.exercise("make-poison").check(0)
    for text, message in [("1 +", "SyntaxError"), ("", "needs `EXERCISES"), (f"{EXERCISE}EXERCISES *= 2", "are named")]:
        file.write_text(text)
        with pytest.raises(irlab.IRLabError, match=message):
            irlab.exercise("make-poison")


def test_a_bad_course_folder_is_named(course, tmp_path, capsys):
    assert main(["site", "--course", str(tmp_path / "absent"), str(tmp_path / "pages")]) == 1
    assert main(["lab", "--course", str(course), str(course / "copy")]) == 1
    assert re.search("holds no lesson.*outside the course", capsys.readouterr().err, re.S)


def test_an_analysis_is_compared_fact_by_fact():
    def successors(function):
        return {block: set(block.successors) for block in function.blocks}

    program = "define void @f(i1 %c) {\na:\n br i1 %c, label %a2, label %b\na2:\n br label %b\nb:\n ret void\n}"
    exercise = Exercise(name="next", task="", judge=write_analysis([], successors, kept_back=[program]))
    assert exercise.check(lambda f: {block: block.successors[::-1] for block in f.blocks})
    first = exercise.check(lambda f: {block: block.successors[:1] for block in f.blocks})
    assert first.reason == "For `%a` in `@f` your analysis gives `{%a2}`, not `{%a2, %b}`."
    assert "gives nothing" in exercise.check(lambda f: {}).reason
    assert "must return a dict" in exercise.check(lambda f: None).reason


def hand_out(course):
    return main(["handout", "--course", str(course), str(course.parent / "students")])


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        ("01-zero-exercises.py", "01-zero-exercises.py~"),
        ("01-zero-exercises.py", "01-zero-exercises-Copy1.py"),
        ("01-zero.ipynb", "01-zero.ipynb.orig"),
    ],
)
def test_a_stray_copy_with_solutions_is_not_handed_out(course, capsys, original, copy):
    (course / copy).write_bytes((course / original).read_bytes())
    assert hand_out(course) == 1 and copy in capsys.readouterr().err
    assert not (course.parent / "students" / copy).exists()


def test_the_students_copy_keeps_a_reference_pass_and_drops_a_private_import(course, monkeypatch):
    right = solution(course)
    registered = f'import irlab\nfrom _answers import SECRET\n@irlab.function_pass("teachers-own")\n{right}\n'
    text = ASSIGNMENT.replace('"instcombine"', '"dce,teachers-own"').replace("right=SOLUTION", "right=SECRET")
    (course / "_answers.py").write_text("SECRET = 1")
    (course / "01-zero-exercises.py").write_text(registered + text)
    assert hand_out(course) == 0
    monkeypatch.chdir(course.parent / "students")
    assert check(right) and "_answers" not in Path("01-zero-exercises.py").read_text()


def test_an_exercise_file_reads_and_imports_the_files_beside_it(course):
    (course / "zero_task.py").write_text("NAME = 'beside'")
    (course / "task.txt").write_text("Say 1.")
    imports = "from pathlib import Path\nfrom zero_task import NAME\nfrom irlab.exercises.model import Exercise\n"
    listed = "EXERCISES = [Exercise(name=NAME, task=Path('task.txt').read_text(), judge=lambda n: n == 1)]"
    (course / "01-zero-exercises.py").write_text(imports + listed)
    task = catalogue(course)["beside"]
    assert task.task == "Say 1." and task.check(1)._repr_html_() and task.check(2).status == "wrong"


@pytest.mark.parametrize(("old", "new"), [("add i8 %x, 1", "ad i8 %x, 1"), ('"instcombine"', '"instcombin"')])
def test_a_teachers_slip_is_not_a_students_wrong_answer(course, old, new):
    (course / "01-zero-exercises.py").write_text(ASSIGNMENT.replace(old, new))
    with pytest.raises(irlab.IRLabError, match=r"01-zero-exercises\.py raised"):
        catalogue(course)


def test_a_file_that_has_left_the_course_is_named_once_and_kept(course, capsys):
    (course / "answers.txt").write_text("1")
    hand_out(course)
    (course / "answers.txt").unlink()
    hand_out(course)
    hand_out(course)
    assert capsys.readouterr().err.count("answers.txt is no longer") == 1
    assert (course.parent / "students/answers.txt").exists()


def test_static_pages_get_the_files_that_they_link_to(course, tmp_path):
    (course / "figure.svg").write_text("<svg/>")
    assert main(["site", "--course", str(course), str(pages := tmp_path / "pages")]) == 0
    assert (pages / "figure.svg").exists() and not (pages / "_notes.txt").exists()
    assert pages.stat().st_mode == course.stat().st_mode  # or a web server could not read it
    assert "SOLUTION" not in (pages / "01-zero-exercises.py").read_text()


def test_a_site_is_not_built_over_the_teachers_own_files(course, capsys):
    assert main(["site", "--course", str(course), str(course)]) == 1
    assert "outside the course" in capsys.readouterr().err
    assert (course / "01-zero-exercises.py").read_text() == ASSIGNMENT
