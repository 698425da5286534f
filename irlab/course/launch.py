"""Copying the lessons for a learner, and opening them in JupyterLab."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

from irlab.course.handout import for_students
from irlab.errors import IRLabError
from irlab.files import write_file

START_PAGE = "00-start.ipynb"
LESSON_FILES = "[0-9]*.ipynb"
EXERCISE_FILES = "[0-9]*-exercises.py"
DEFAULT_DIRECTORY = Path("irlab-lessons")
RECORD = ".irlab-copied.json"  # in the learner's folder: the digest of each file as it was copied
PACKAGED_LESSONS = Path(__file__).resolve().parents[1] / "lessons"  # only a wheel has this folder
CHECKOUT_LESSONS = Path(__file__).resolve().parents[2] / "notebooks"


def open_lessons(directory: Path | None, jupyter_arguments: list[str], course: Path | None = None) -> int:
    """Run JupyterLab on the start page until it is stopped, and return its exit status."""
    start = min(original_lessons(course).glob(LESSON_FILES)).name if course else START_PAGE
    command = jupyter_command(prepare_lessons(directory, course), jupyter_arguments, start)
    _trust_own_lessons()
    if sys.platform != "win32":
        os.execv(command[0], command)  # with no process in between, Ctrl-C and `kill` reach the server
    return subprocess.call(command)


def _trust_own_lessons() -> None:
    """Jupyter trusts by content, so exact copies count too, and stay trusted when they are saved half run."""
    import nbformat.sign  # slow, and every exercise imports this file

    notary = nbformat.sign.NotebookNotary()
    for exercises in original_lessons().glob(EXERCISE_FILES):
        lesson = exercises.with_name(exercises.name.replace("-exercises.py", ".ipynb"))
        with suppress(OSError, ValueError):  # JupyterLab reports a damaged lesson when it is opened
            notary.sign(nbformat.read(lesson, nbformat.NO_CONVERT))


def split_directory(words: list[str]) -> tuple[list[str], list[str]]:
    """DIR and `--course`, and JupyterLab's flags. Only JupyterLab knows which take a value, as `--port` does."""
    from jupyterlab.labapp import LabApp

    parser = argparse.ArgumentParser("irlab lab", add_help=False, allow_abbrev=False)
    parser.add_argument("--course")
    ours, words = parser.parse_known_args(words)
    course = [f"--course={ours.course}"] if ours.course else []
    for at, (before, word) in enumerate(pairwise(["", *words])):
        is_value = before.startswith("-") and "=" not in before and before.lstrip("-") not in LabApp.flags
        if not (word.startswith("-") or is_value or os.path.isfile(word)):
            return [*course, word], words[:at] + words[at + 1 :]
    return course, words


def original_lessons(course: Path | None = None) -> Path:
    """irlab's own folder of lessons, or else a teacher's."""
    if course and not any(course.glob(LESSON_FILES)):
        raise IRLabError(f"{course} holds no lesson: a notebook whose name begins with a digit, such as 01-loops.ipynb")
    if course:
        return course.resolve()
    source = PACKAGED_LESSONS if PACKAGED_LESSONS.is_dir() else CHECKOUT_LESSONS
    if not (source / START_PAGE).is_file():
        raise IRLabError(f"the lessons are missing from {source}; reinstall irlab")
    return source


def prepare_lessons(directory: Path | None, course: Path | None = None) -> Path:
    """The folder to serve. A checkout's or a teacher's lessons are edited in place; a package's never are."""
    source = original_lessons(course)
    if directory is None and source != PACKAGED_LESSONS:
        return source
    target = (directory or DEFAULT_DIRECTORY).expanduser().resolve()
    if course and target.is_relative_to(source):
        raise IRLabError(f"the students' copy needs a folder outside the course, {source}")
    try:
        if target != source:
            _update_copies(_handout(source, is_teachers=bool(course)), target)
    except OSError as error:
        raise IRLabError(f"cannot copy the lessons to {target}: {error.strerror}") from None
    return target


def _handout(source: Path, is_teachers: bool) -> dict[str, bytes]:
    """The files that a learner gets. irlab's exercises stay in irlab, so a kept lesson gets the newest judges."""
    files = {}
    for original in sorted(source.rglob("*")):
        relative, is_exercises = original.relative_to(source), original.match(EXERCISE_FILES)
        is_private = any(part[0] in "._" for part in relative.parts) or (is_exercises and not is_teachers)
        if original.is_file() and not is_private:
            files[relative.as_posix()] = for_students(original) if is_teachers else original.read_bytes()
    return files


def _update_copies(files: dict[str, bytes], target: Path) -> None:
    """Replace a file only if it is, byte for byte, what was copied before. Any other may hold answers."""
    copied = _read_record(target / RECORD)
    for name, content in files.items():
        copy, newest = target / name, hashlib.sha256(content).hexdigest()
        present = hashlib.sha256(copy.read_bytes()).hexdigest() if copy.is_file() else ""
        if not os.path.lexists(copy):
            copy.parent.mkdir(parents=True, exist_ok=True)
            write_file(copy, content)
        elif present != newest:
            if copy.is_symlink() or not present or present != copied.get(name):
                advice = "" if copied.get(name) == newest else " To get this version's, rename yours and start again."
                print(f"irlab: kept your changed {name}.{advice}", file=sys.stderr)
                continue
            write_file(copy, content)
            print(f"irlab: updated {name}, which you had not changed.", file=sys.stderr)
        copied[name] = newest
    for name in sorted(copied.keys() - files.keys()):
        if copied.pop(name) and (target / name).exists():
            print(f"irlab: {name} is no longer part of the course; delete it unless you need it.", file=sys.stderr)
    if copied != _read_record(target / RECORD):
        write_file(target / RECORD, json.dumps(copied, indent=1))


def _read_record(path: Path) -> dict[str, str]:
    """Without a record every file counts as changed, which is the safe side."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def jupyter_command(lessons: Path, jupyter_arguments: list[str], start: str = START_PAGE) -> list[str]:
    """Jupyter's own defaults stay in force: it listens on localhost and asks for its token."""
    defaults = [f"--ServerApp.root_dir={lessons}", f"--LabApp.default_url=/lab/tree/{quote(start)}"]
    if sys.platform != "win32" and os.geteuid() == 0:
        defaults.append("--allow-root")  # in a container there is often no other user
    # Jupyter rejects an option that is given twice.
    given = {argument.partition("=")[0] for argument in jupyter_arguments}
    kept = [option for option in defaults if option.partition("=")[0] not in given]
    return [sys.executable, "-m", "jupyterlab", *kept, *jupyter_arguments]
