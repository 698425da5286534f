"""Stopping a proof early: when it runs out of time or memory, and on Ctrl-C."""

import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from irlab.semantics import terms

MAX_TERMS = 500_000
MAX_SOLVER_MEGABYTES = 1000
MAX_PRODUCT_BITS = 512  # the circuit grows with the square, and Z3 takes the memory before it checks its limit


class Undecided(Exception):
    """The proof ran out of time, of memory, or of the effort that it was allowed."""

    def __init__(self, reason: str = "the solver ran out of time; a longer `timeout` or narrower types may help"):
        self.reason = reason


@contextmanager
def within_budget(deadline: float) -> Iterator[None]:
    """Raise `Undecided` if the formula being built grows too large, or takes too long.

    This counts terms, not instructions, because one instruction on a wide vector can be too much.
    """
    most = terms.count() + MAX_TERMS

    def check() -> None:
        if terms.count() > most:
            raise Undecided(f"the formula has over {MAX_TERMS:,} terms; fewer lanes or loop iterations may help")
        if time.monotonic() > deadline:
            raise Undecided

    try:
        terms.on_new_term = check
        yield
    finally:
        terms.on_new_term = None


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
