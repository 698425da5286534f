"""Keeping a Ctrl-C that arrives while an object of Z3 is being freed."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def interrupts_kept() -> Iterator[None]:
    """Python drops an exception in `__del__`, which each object of Z3 has. Raise a dropped Ctrl-C afterwards."""
    usual, dropped = sys.unraisablehook, []

    def hook(report: Any) -> None:
        if report.exc_type is KeyboardInterrupt:
            dropped.append(report.exc_type)
        else:
            usual(report)

    try:
        sys.unraisablehook = hook
        yield
    except KeyboardInterrupt as interrupt:
        # A notebook keeps the traceback. Z3's objects must not live on in it, to be freed during some later call.
        traceback.clear_frames(interrupt.__traceback__)
        raise
    finally:
        sys.unraisablehook = usual
        if dropped:
            raise KeyboardInterrupt
