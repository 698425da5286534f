"""`irlab site --live`, served as plain files under a sub-path, to a Chromium that can reach no other host."""

import gzip
import json
import re
import shutil
from hashlib import sha256
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from live_driver import PATIENCE, cells, differences, open_lesson, run_afresh, run_code, static_host, wait_for_notebook
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from irlab.cli import main
from irlab.course.live import build_live

EXERCISES = """
from irlab.exercises.judges import predict
from irlab.exercises.model import Exercise

EXERCISES = [Exercise(name="six", task="?", judge=predict(lambda: 6, lambda answer: "No."), right="secret")]
"""
# It stands in for Pyodide's matplotlib and for a package that that depends on, which no test can reach.
MATPLOTLIB = {
    "matplotlib/__init__.py": "import numpy",
    "matplotlib/style.py": "from contextlib import nullcontext as context",
    "matplotlib/figure.py": "from unittest.mock import MagicMock as Figure",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    pytest.importorskip("jupyterlite_pyodide_kernel", reason="needs the extra called live")
    if not shutil.which("npm"):
        pytest.skip("needs npm on PATH")
    return tmp_path_factory.mktemp("host")


@pytest.fixture(scope="module")
def lessons(browser, root):
    build_live(None, root / "irlab/live", print)
    return root / "irlab/live/files"


@pytest.fixture
def host(root):
    with static_host(root) as started:
        yield started


@pytest.fixture
def context(browser):
    with browser.new_context() as opened:
        opened.set_default_timeout(PATIENCE)
        yield opened


def shows(place, text):
    expect(place).to_contain_text(text, timeout=PATIENCE)


def cell_with(page, source):
    """Scrolled into sight, since JupyterLab draws no other."""
    index = next(index for index, cell in enumerate(cells(page)) if source in cell["source"])
    page.evaluate("index => { jupyterapp.shell.currentWidget.content.activeCellIndex = index }", index)
    page.evaluate("index => jupyterapp.shell.currentWidget.content.scrollToItem(index)", index)
    return page.locator(".jp-Cell.jp-mod-active")


def test_a_lesson_without_a_proof_is_a_small_download(context, host, lessons):
    page = open_lesson(context, f"{host.url}irlab/live/", name := "01-where-may-a-value-be-used.ipynb")
    shows(page.locator("#irlab-status"), "Loading Python")
    assert differences(lessons / name, run_afresh(page)) == []
    expect(page.locator("#irlab-status")).to_be_empty()
    assert not [file for file in host.sent if "z3" in file.name]
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in set(host.sent) if file.is_file()) < 20e6

    stepper = cell_with(page, "trace = irlab.optimize").locator(".irlab-stepper")
    first = stepper.locator(".irlab-st-count").inner_text()
    stepper.get_by_label("Last step").click()
    expect(stepper.locator(".irlab-st-count")).not_to_have_text(first)
    shows(stepper.locator("svg.irlab-graph").first, "while.cond")
    assert "clang cannot run in a browser" in run_code(page, "%%c\nint f() { return 0; }")

    # The playground keeps its draft in the browser's storage.
    type_in = "irlab.playground()._editor.value = 'typed'"
    assert run_code(page, f"{type_in}\nprint(open('.irlab-playground.json').read().count('typed'))") == "1\n"


def test_a_lesson_with_a_control_proofs_plots_and_exercises(context, host, lessons):
    page = open_lesson(context, f"{host.url}irlab/live/", name := "03-the-phi-fold.ipynb")
    assert differences(lessons / name, run_afresh(page)) == []
    plot = cell_with(page, "irlab.agreement(no_flag")
    shows(plot, "different results")
    shows(plot, "matplotlib could not be loaded")
    control = cell_with(page, "irlab.explore(").locator(".irlab-controls")
    control.get_by_label("predicate").select_option("ult")
    shows(control, "icmp ult")
    check = "e = irlab.exercise('fold-a-subtraction'); print(e.check(e.right).status, e.check(e.wrong[0]).status)"
    assert run_code(page, check) == "solved wrong\n"


def write_course(folder, title):
    folder.mkdir(exist_ok=True)
    sources = [
        "import irlab\nprint(open('data/n.ll').read())",
        "irlab.explore(lambda plot: irlab.line_plot({'a': {1: 2}}) if plot else 'no plot', plot=False)",
        "irlab.exercise('six').check(...)",
    ]
    solution = new_code_cell("secret = 6", metadata={"tags": ["solution"]})
    notebook = new_notebook(cells=[new_markdown_cell(title), *map(new_code_cell, sources), solution])
    nbformat.write(notebook, folder / "01 six & seven.ipynb")
    (folder / "01 six & seven-exercises.py").write_text(EXERCISES)
    (folder / "_notes.txt").write_text("secret")
    (folder / "data").mkdir(exist_ok=True)
    (folder / "data/n.ll").write_text("; from a file ✓", encoding="utf-8")


def move_matplotlib(site, folder, url):
    """Make the site look for matplotlib at `url`, which serves `folder`."""
    lock = json.loads((path := site / "live/static/python/pyodide-lock.json").read_bytes())
    for name, files, depends in (("matplotlib", MATPLOTLIB, ["numpy"]), ("numpy", {"numpy.py": ""}, [])):
        assert re.fullmatch(rf"https://.*/pyodide/.*/{name}-.*\.whl", lock["packages"][name]["file_name"])
        with ZipFile(wheel := folder / f"{name}-1.whl", "w") as archive:
            for member, text in files.items():
                archive.writestr(member, text)
        digest = sha256(wheel.read_bytes()).hexdigest()
        lock["packages"][name] |= {"file_name": url + wheel.name, "sha256": digest, "depends": depends}
    path.write_text(json.dumps(lock))


def test_a_teachers_course_from_the_link_to_the_mark(context, host, root, tmp_path, capsys):
    write_course(course := tmp_path / "mine", "# Six")
    build = ["site", "--live", "--course", str(course), str(site := root / "class/2027")]
    assert main(build) == 0
    published = [*site.glob("*.html"), *(file for file in site.glob("live/files/**/*") if file.is_file())]
    assert site / "live/files/data/n.ll" in published
    assert not [file for file in published if b"secret" in file.read_bytes()]

    with static_host(tmp_path) as elsewhere:
        move_matplotlib(site, tmp_path, elsewhere.url)
        (page := context.new_page()).goto(f"{host.url}class/2027/")
        page.get_by_role("link", name="run this page in your browser").first.click()
        wait_for_notebook(page, name := "01 six & seven.ipynb")
        shows(page.locator(".jp-Notebook"), "File ▸ Download")
        run_afresh(page)
        shows(cell_with(page, "open("), "; from a file ✓")
        assert elsewhere.sent == []
        cell_with(page, "explore").get_by_label("plot").check()
        expect(page.locator(".irlab-controls img")).to_have_attribute("alt", "y against x", timeout=PATIENCE)
        assert [file.name for file in elsewhere.sent] == ["numpy-1.whl", "matplotlib-1.whl"]

    cell_with(page, ".check(").get_by_role("textbox").fill(answer := "irlab.exercise('six').check(6)")
    page.keyboard.press("Control+Enter")
    shows(cell_with(page, answer), "Solved.")
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")  # it saves by itself

    write_course(course, "# Six, revised")
    (site / "live/files/withdrawn.txt").touch()
    assert main(build) == 0
    assert "downloading" not in capsys.readouterr().err.split("[1/1]")[1]
    assert not (site / "live/files/withdrawn.txt").exists()
    page.reload()
    wait_for_notebook(page, name)
    shows(cell_with(page, answer), "Solved.")
    page.get_by_role("menuitem", name="File").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Download", exact=True).click()
    download.value.save_as(handed_in := tmp_path / "ada.ipynb")
    assert main(["check", "--course", str(course), str(handed_in)]) == 0
    assert "1 of 1 solved" in capsys.readouterr().out


def test_the_build_says_what_it_lacks_and_replaces_only_its_own(root, tmp_path, monkeypatch, capsys):
    write_course(course := tmp_path / "mine", "# Six")
    (mine := tmp_path / "live/mine.txt").parent.mkdir()
    mine.touch()
    assert main(["site", "--live", str(tmp_path)]) == 1 and mine.exists()
    assert main(["site", "--live", "--course", str(course), str(course / "site")]) == 1
    monkeypatch.setenv("PATH", "")
    assert main(["site", "--live", str(tmp_path / "site")]) == 1
    assert re.search("is in the way.*outside the course.*lacks npm", capsys.readouterr().err, re.S)


def test_the_browser_and_the_build_pin_one_ipywidgets():
    project = Path(__file__).parents[2]
    files = (project / "pyproject.toml", project / "irlab/course/browser/requirements.txt")
    build, browser = (re.findall(r"ipywidgets==[\d.]+", file.read_text()) for file in files)
    assert build == browser != []
