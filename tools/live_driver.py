"""Serve a site of `irlab site --live`, and run its lessons in Chromium, which can reach no other host.

    python tools/live_driver.py [LESSON.ipynb ...]

builds the site, runs those lessons or all, and compares each cell's text with the stored one.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from jupyterlab_driver import chromium, run_all
from playwright.sync_api import BrowserContext, Page

from irlab.course.launch import LESSON_FILES
from irlab.course.live import build_live

PATIENCE = 300_000  # milliseconds
_NOTEBOOK = "window.jupyterapp?.shell.currentWidget"


class Host(NamedTuple):
    url: str
    sent: list[Path]  # each file that was asked for


@contextmanager
def static_host(root: Path) -> Iterator[Host]:
    """Files and nothing else, as on GitHub Pages."""
    sent = []

    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self) -> None:
            sent.append(root / unquote(urlsplit(self.path).path).lstrip("/"))
            self.send_header("Access-Control-Allow-Origin", "*")
            super().end_headers()

        def log_message(self, *message: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Host(f"http://127.0.0.1:{server.server_port}/", sent)
        finally:
            server.shutdown()


def open_lesson(context: BrowserContext, live_url: str, name: str) -> Page:
    page = context.new_page()
    page.set_default_timeout(PATIENCE)
    page.goto(f"{live_url}lab/index.html?path={quote(name)}")
    wait_for_notebook(page, name)
    return page


def wait_for_notebook(page: Page, name: str) -> None:
    is_open = f"{_NOTEBOOK}?.context?.path === name && {_NOTEBOOK}.sessionContext.session?.kernel"
    page.wait_for_function(f"name => Boolean({is_open})", arg=name)


def cells(page: Page) -> list[dict]:
    return page.evaluate(f"{_NOTEBOOK}.model.toJSON().cells")


def run_afresh(page: Page) -> list[dict]:
    """Stored outputs look like a good run, so clear them first. Returns the cells afterwards."""
    page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    assert not any(cell.get("outputs") for cell in cells(page))
    run_all(page)
    return cells(page)


def run_code(page: Page, code: str) -> str:
    """Run code in the notebook's kernel, outside any cell, and return what it printed or raised."""
    script = """async (code) => {
        const request = jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({ code });
        let text = "";
        request.onIOPub = ({ content }) => (text += content.text ?? content.evalue ?? "");
        await request.done;
        return text;
    }"""
    return page.evaluate(script, code)


def cell_text(cell: dict) -> str:
    """What nbval would compare."""
    outputs = cell.get("outputs", [])
    return "".join("".join(o.get("text") or o.get("evalue") or o["data"].get("text/plain", "")) for o in outputs)


def differences(stored: Path, ran: list[dict]) -> list[str]:
    """The cells whose text is not the stored one, apart from those that nbval is told to ignore."""
    pairs = zip(json.loads(stored.read_bytes())["cells"], ran, strict=True)
    return [
        f"cell {number}: stored\n{cell_text(old)}\nbut the browser gave\n{cell_text(new)}"
        for number, (old, new) in enumerate(pairs, 1)
        if cell_text(old) != cell_text(new) and "nbval-ignore-output" not in old["metadata"].get("tags", ())
    ]


def main(names: list[str]) -> int:
    failed = False
    with tempfile.TemporaryDirectory() as root, static_host(Path(root)) as host, chromium() as browser:
        build_live(None, live := Path(root, "live"), print)
        for name in names or sorted(path.name for path in (live / "files").glob(LESSON_FILES)):
            with browser.new_context() as context:
                start = time.monotonic()
                found = differences(live / "files" / name, run_afresh(open_lesson(context, f"{host.url}live/", name)))
            print(f"{name}: {len(found)} cells differ ({time.monotonic() - start:.0f} s)", *found, sep="\n", flush=True)
            failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
