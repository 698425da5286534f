"""What nbval cannot see about the lessons, and that it does see a changed result."""

import json
import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from irlab.course.launch import START_PAGE
from irlab.course.notebooks import read_course

from .paths import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
LESSONS = [path for path in NOTEBOOKS if path.name != START_PAGE]

every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def lesson(number):
    (path,) = (path for path in LESSONS if path.name.startswith(number))
    return path


def code_cells(path):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


def outputs(path):
    return [output for cell in code_cells(path) for output in cell.outputs]


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    environment = os.environ | environment
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=300)


def nbval(path, **environment):
    options = ["--numprocesses=0", "--exitfirst", "-p", "no:cacheprovider", "-c", "pyproject.toml"]
    return python("-m", "pytest", *options, path, **environment)


@every_notebook
def test_every_cell_was_saved_executed(path):
    # nbval compares nothing for a cell that was not.
    counts = [cell.execution_count for cell in code_cells(path)]
    assert counts == list(range(1, len(counts) + 1)), "run tools/refresh_notebooks.py"


@every_notebook
def test_no_warning_is_stored(path):
    assert [output.text for output in outputs(path) if output.get("name") == "stderr"] == []


@every_notebook
def test_stored_outputs_need_no_kernel(path):
    assert "application/vnd.jupyter.widget" not in path.read_text(encoding="utf-8")


@every_notebook
def test_notebook_is_small(path):
    assert path.stat().st_size <= 500_000


def test_the_start_page_links_every_lesson():
    cells = nbformat.read(ROOT / "notebooks" / START_PAGE, as_version=4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert LESSONS
    assert [path.name for path in LESSONS if f"{path.name})" not in prose] == []


def test_the_readme_links_every_lesson():
    linked = re.findall(r"^\|.*\(notebooks/(.+?)\)", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert linked == [lesson.path.name for lesson in read_course(ROOT / "notebooks")[1:]]


def test_each_lesson_leads_to_the_next_on_the_start_page():
    for this, following in pairwise(read_course(ROOT / "notebooks")[1:]):
        links = re.findall(r"\]\((.+?\.ipynb)\)", this.cells[-1].source.rpartition("Next:")[2])
        assert links[:1] == [following.path.name], this.path.name


def test_a_lesson_needs_only_those_above_it():
    seen = set()
    for row in re.findall(r"^\|.*\.ipynb.*", read_course(ROOT / "notebooks")[0].cells[0].source, re.MULTILINE):
        number, *_, needs = row.strip("|").split("|")
        assert set(re.findall(r"\d+", needs)) <= seen, row
        seen.add(number.strip())
    assert len(seen) == len(LESSONS)


@pytest.mark.parametrize(
    ("contents", "order"), [("[b](2.ipynb) [a](1.ipynb)", "021"), ("[a](1.ipynb)", "012"), ("", "012")]
)
def test_the_start_page_gives_the_order(tmp_path, contents, order):
    for name in "012":
        nbformat.write(new_notebook(cells=[new_markdown_cell(contents)]), tmp_path / f"{name}.ipynb")
    assert "".join(each.path.stem for each in read_course(tmp_path)) == order


def test_every_way_of_sorting_puts_the_start_page_first():
    def as_ls_does(name):  # most locales pass over punctuation
        return re.sub(r"\W", "", name)

    def as_jupyterlab_does(name):  # a run of digits counts as a number
        return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", name)]

    names = [path.name for path in NOTEBOOKS]
    assert names[:2] == [START_PAGE, "00-your-first-ir.ipynb"]
    assert names == sorted(names, key=as_ls_does) == sorted(names, key=as_jupyterlab_does)


def test_binder_opens_the_start_page():
    workspace = json.loads((ROOT / "binder" / "workspace.json").read_text())["data"]
    current = workspace["layout-restorer:data"]["main"]["current"]
    assert ROOT / workspace[current]["data"]["path"] == ROOT / "notebooks" / START_PAGE


def test_changing_a_pass_makes_nbval_fail(tmp_path):
    startup = tmp_path / "profile_default" / "startup"
    startup.mkdir(parents=True)
    sabotage = "from irlab.passes.registry import PASSES\nPASSES['mem2reg'] = PASSES['dce']\n"
    (startup / "sabotage.py").write_text(sabotage)
    result = nbval(lesson("01"), IPYTHONDIR=str(tmp_path))
    assert result.returncode == 1, result.stdout + result.stderr
    assert "Cell outputs differ" in result.stdout
    assert "mismatch 'text/plain'" in result.stdout or "mismatch 'stdout'" in result.stdout


CONTROL = """
import ipywidgets
output = ipywidgets.Output()
with output:
    output.clear_output(wait=True)
    display({shown})
print("outside")
"""


def test_a_refreshed_control_passes_nbval(tmp_path):
    path = tmp_path / "control.ipynb"
    expected_error = new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]})
    cells = [new_code_cell(CONTROL.format(shown=7)), new_code_cell("ipywidgets.IntSlider()"), expected_error]
    nbformat.write(new_notebook(cells=cells), path)
    assert python("tools/refresh_notebooks.py", path).returncode == 0
    test_stored_outputs_need_no_kernel(path)
    shutil.copy(ROOT / "conftest.py", tmp_path)
    result = python("-m", "pytest", "--nbval", "--nbval-current-env", path)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("source", ["1 / 0", CONTROL.format(shown="1 / 0")], ids=["cell", "control"])
def test_refreshing_stops_at_an_exception(tmp_path, source):
    path = tmp_path / "broken.ipynb"
    nbformat.write(new_notebook(cells=[new_code_cell(source)]), path)
    before = path.read_bytes()
    result = python("tools/refresh_notebooks.py", path)
    assert result.returncode == 1
    assert "ZeroDivisionError" in result.stderr
    assert path.read_bytes() == before
