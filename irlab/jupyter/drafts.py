"""What a learner typed into a playground, kept in a file in the kernel's folder so that it outlives the kernel."""

import json
from itertools import count
from pathlib import Path
from typing import NamedTuple

from irlab.errors import IRLabError
from irlab.files import write_file

FILE = ".irlab-playground.json"


class Draft(NamedTuple):
    language: str
    passes: str
    text: str
    cell: str = ""  # tells apart the calls of `playground`, so that each reopens on its own draft


_unwritten: dict[Path, dict[str, Draft]] = {}  # for a file that cannot be used


def read_drafts(path: Path) -> dict[str, Draft]:
    """By title, with the newest last."""
    if path not in _unwritten:
        try:
            return {title: Draft(*map(str, fields)) for title, fields in json.loads(path.read_bytes()).items()}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError, AttributeError):
            _unwritten[path] = {}  # it may still hold someone's work, so it is not replaced
    return _unwritten[path]


def keep_draft(path: Path, draft: Draft, title: str, before: Draft) -> tuple[str, bool]:
    """Returns the draft's title, and whether it reached the file.

    It replaces only the draft that it was edited from, and only if no other playground has changed that.
    """
    drafts = read_drafts(path)
    if drafts.get(title) != before:
        titles = (f"Your own {number}" if number > 1 else "Your own" for number in count(1))
        title = next(title for title in titles if title not in drafts)
    drafts.pop(title, None)
    drafts[title] = draft
    if path not in _unwritten:
        try:
            write_file(path, json.dumps(drafts, indent=1))
        except IRLabError:
            _unwritten[path] = drafts
    return title, path not in _unwritten
