"""Run a notebook in real JupyterLab and photograph all of it, in the light and the dark theme.

uv run python tools/screenshot.py NOTEBOOK OUTDIR
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from jupyterlab_driver import RED_OUTPUT, chromium, lab_server, open_notebook, run_all, set_theme
from playwright.sync_api import Page

OVERLAP = 60  # pixels that one picture repeats from the one before


def screenfuls(page: Page) -> Iterator[bytes]:
    scroller = page.locator(".jp-NotebookPanel .jp-WindowedPanel-outer")
    last_cell = page.locator(".jp-Notebook .jp-Cell").last
    scroller.evaluate("element => { element.scrollTop = 0; }")
    end = last_cell.evaluate("cell => cell.getBoundingClientRect().bottom")
    view = scroller.evaluate("element => element.getBoundingClientRect().toJSON()")
    for top in range(0, int(end - view["top"]), int(view["height"]) - OVERLAP):
        scroller.evaluate("(element, top) => { element.scrollTop = top; }", top)
        page.wait_for_timeout(300)
        yield page.screenshot()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebook", type=Path)
    parser.add_argument("outdir", type=Path)
    arguments = parser.parse_args()
    notebook, outdir = arguments.notebook, arguments.outdir
    outdir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory:
        # Lab saves what it runs, so it gets a copy, with the files that the notebook may read.
        root = shutil.copytree(notebook.parent, Path(directory) / "notebooks")
        with lab_server(root) as lab, chromium() as browser:
            page = open_notebook(browser, lab, notebook.name)
            page.set_viewport_size({"width": 1280, "height": 2000})
            run_all(page)
            for theme in ("Light", "Dark"):
                set_theme(page, theme)
                for number, picture in enumerate(screenfuls(page), 1):
                    path = outdir / f"{notebook.stem}-{theme.lower()}-{number}.png"
                    path.write_bytes(picture)
                    print(path, flush=True)
            for text in page.locator(RED_OUTPUT).all_inner_texts():
                print(f"Red output: {text}")


if __name__ == "__main__":
    main()
