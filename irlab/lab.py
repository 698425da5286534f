"""Opening the lessons in JupyterLab."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from irlab.errors import IRLabError

START_PAGE = "00-start.ipynb"
DEFAULT_DIRECTORY = Path("irlab-lessons")
PACKAGED_LESSONS = Path(__file__).resolve().parent / "lessons"  # only a wheel has this folder
CHECKOUT_LESSONS = Path(__file__).resolve().parents[1] / "notebooks"


def open_lessons(directory: Path | None, jupyter_arguments: list[str]) -> int:
    """Run JupyterLab on the start page until it is stopped, and return its exit status."""
    command = jupyter_command(prepare_lessons(directory), jupyter_arguments)
    if sys.platform != "win32":
        _become(command)
    try:
        return subprocess.call(command)
    except KeyboardInterrupt:
        return 130


def _become(command: list[str]) -> NoReturn:
    """With no process in between, Ctrl-C and `kill` reach the server, which stops its kernels."""
    sys.stdout.flush()
    os.execv(command[0], command)


def prepare_lessons(directory: Path | None) -> Path:
    """The folder to serve. A checkout's lessons are edited in place; an installed package's never are."""
    source = PACKAGED_LESSONS if PACKAGED_LESSONS.is_dir() else CHECKOUT_LESSONS
    if not (source / START_PAGE).is_file():
        raise IRLabError(f"the lessons are missing from {source}; reinstall irlab")
    if directory is None and source == CHECKOUT_LESSONS:
        return source
    target = (directory or DEFAULT_DIRECTORY).expanduser().resolve()
    try:
        _copy_missing(source, target)
    except OSError as error:
        raise IRLabError(f"cannot copy the lessons to {target}: {error.strerror}") from None
    return target


def _copy_missing(source: Path, target: Path) -> None:
    """A file that exists may hold the learner's answers, so it is left alone."""
    for original in sorted(source.rglob("*")):
        relative = original.relative_to(source)
        is_hidden = any(part.startswith(".") for part in relative.parts)
        if original.is_file() and not is_hidden and not os.path.lexists(target / relative):
            (target / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, target / relative)


def jupyter_command(lessons: Path, jupyter_arguments: list[str]) -> list[str]:
    """Jupyter's own defaults stay in force: it listens on localhost and asks for its token."""
    defaults = [f"--ServerApp.root_dir={lessons}", f"--LabApp.default_url=/lab/tree/{START_PAGE}"]
    if sys.platform != "win32" and os.geteuid() == 0:
        defaults.append("--allow-root")  # in a container there is often no other user
    # Jupyter rejects an option that is given twice.
    given = {argument.partition("=")[0] for argument in jupyter_arguments}
    kept = [option for option in defaults if option.partition("=")[0] not in given]
    return [sys.executable, "-m", "jupyterlab", *kept, *jupyter_arguments]
