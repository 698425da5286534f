"""Real JupyterLab in real Chromium, started once for all the tests here."""

import shutil
import sys
from pathlib import Path

import nbformat
import pytest

sys.path.append(str(Path(__file__).parents[2] / "tools"))

from jupyterlab_driver import chromium, lab_server, open_notebook, run_all


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def lab(browser, tmp_path_factory):
    with lab_server(tmp_path_factory.mktemp("notebooks")) as server:
        yield server


@pytest.fixture(scope="module")
def run_cells(browser, lab):
    """A function that opens a notebook of the given code cells, runs them all and returns the page."""
    pages = []

    def run(name, *cells):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, lab.root / name)
        pages.append(open_notebook(browser, lab, name))
        run_all(pages[-1])
        return pages[-1]

    yield run
    for page in pages:
        page.close()
