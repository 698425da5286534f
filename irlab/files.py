"""Writing a file for the user."""

from os import PathLike
from pathlib import Path

from irlab.errors import IRLabError


def write_file(path: str | PathLike[str], text: str) -> None:
    try:
        # A comment or a file's name that was not UTF-8 gets its bytes back.
        Path(path).expanduser().write_bytes(text.encode("utf-8", "surrogateescape"))
    except OSError as error:
        raise IRLabError(f"cannot write {path}: {error.strerror}") from None
