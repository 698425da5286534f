"""Start a private JupyterLab and drive it with Chromium, for the browser tests and the screenshots."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from playwright.sync_api import Browser, Page, sync_playwright

# What Lab shows in red: a warning, a traceback or a broken widget.
RED_OUTPUT = '[data-mime-type="application/vnd.jupyter.stderr"], .jupyter-widgets-error-widget'

_PATIENCE = 120  # seconds
_OFFLINE_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
_OFFLINE_FLAGS += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    # Draw every cell, not only those in sight.
    "notebook-extension/tracker": {"windowingMode": "none"},
}
_KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
_WIDGETS_DRAWN = """[...document.querySelectorAll(".lm-Panel.jp-OutputArea-output")].every(
    (output) => output.textContent !== "Loading widget..." && output.querySelector(":scope > * > *"))"""


class Lab(NamedTuple):
    url: str
    token: str
    root: Path


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_OFFLINE_FLAGS)


@contextmanager
def lab_server(root: Path, *options: str, data: Path | None = None) -> Iterator[Lab]:
    """Serve `root` on a free local port, apart from the user's own Jupyter settings.

    Servers with the same `data` folder trust the same notebooks, as one user's do from day to day.
    """
    with tempfile.TemporaryDirectory() as directory:
        home, token = Path(directory), secrets.token_hex(16)
        for name, settings in _SETTINGS.items():
            path = home / f"config/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(settings))
        private = {f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data", "runtime")}
        if data:
            private["JUPYTER_DATA_DIR"] = str(data)
        environment = os.environ | private | {"IPYTHONDIR": str(home / "ipython"), "JUPYTER_TOKEN": token}
        command = [
            *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--expose-app-in-browser"),
            *("--ip=127.0.0.1", "--port=0", f"--ServerApp.root_dir={root}"),
            "--LabApp.extension_manager=readonly",  # the default one asks PyPI for its catalogue
            *options,
        ]
        with (home / "log").open("w") as log:
            server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            yield Lab(_wait_for_url(server, home), token, root)
        finally:
            server.terminate()
            server.wait(_PATIENCE)


def _wait_for_url(server: subprocess.Popen[bytes], home: Path) -> str:
    deadline = time.monotonic() + _PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        if "is running at" in (home / "log").read_text():
            for record in home.glob("runtime/jpserver-*.json"):
                with suppress(json.JSONDecodeError):  # the server may still be writing it
                    return str(json.loads(record.read_text())["url"])
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'log').read_text()}")


def open_notebook(browser: Browser, lab: Lab, name: str) -> Page:
    """Open a notebook with the file browser beside it, as on a laptop, and wait for its kernel."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(_PATIENCE * 1000)
    page.goto(f"{lab.url}lab/workspaces/{secrets.token_hex(4)}/tree/{quote(name)}?token={lab.token}")
    page.wait_for_function(f"{_KERNEL}?.connectionStatus === 'connected'")
    page.wait_for_selector("#jupyterlab-splash", state="detached")
    return page


def run_all(page: Page) -> None:
    """Run every cell, and wait until the widgets are drawn."""
    # `evaluate` would wait for the command with no time limit.
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells').finally(() => ran = true)")
    page.wait_for_function("window.ran")
    page.wait_for_function(_WIDGETS_DRAWN)


def save(page: Page) -> None:
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")


def set_theme(page: Page, theme: str) -> None:
    """`theme` is "Light" or "Dark"."""
    name = f"JupyterLab {theme}"
    page.evaluate("theme => { window.jupyterapp.commands.execute('apputils:change-theme', { theme }); }", name)
    page.wait_for_selector(f'body[data-jp-theme-name="{name}"]', state="attached")
    page.wait_for_selector("#jupyterlab-splash", state="detached")
