"""Writing a file for the user."""

import os
from pathlib import Path

from irlab.errors import IRLabError


def write_file(path: str | os.PathLike[str], text: str | bytes) -> None:
    """Write beside the file and then rename, so that a write that fails loses nothing."""
    # A comment or a file's name that was not UTF-8 gets its bytes back.
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    try:
        given = Path(os.path.expanduser(path))
        target = Path(os.path.realpath(given))
        is_replaceable = given.is_file() and os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)
        if str(given).startswith(("/dev/std", "/dev/fd/", "/proc/")) or (given.exists() and not is_replaceable):
            given.write_bytes(data)  # a stream or a device, or a file that we have no right to replace
            return
        draft = target.with_name(f".irlab-{os.urandom(8).hex()}")
        try:
            draft.write_bytes(data)
            if is_replaceable:
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError, TypeError) as error:
        reason = getattr(error, "strerror", "`path` takes the name of a file")
        raise IRLabError(f"cannot write {path}: {reason}") from None
