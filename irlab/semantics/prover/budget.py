"""How much time and memory a proof may take before it gives up."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from irlab.semantics import terms

MAX_TERMS = 500_000
MAX_SOLVER_MEGABYTES = 1000
MAX_PRODUCT_BITS = 512  # the circuit grows with the square, and Z3 takes the memory before it checks its limit
MAX_SAMPLING_SECONDS = 60


class Undecided(Exception):
    """The proof ran out of time, of memory, or of the effort that it was allowed."""


@contextmanager
def within_budget(deadline: float) -> Iterator[None]:
    """Watch a formula grow. One instruction on a wide value can be too much, so counting those would not do."""
    most = terms.count() + MAX_TERMS

    def check() -> None:
        if terms.count() > most or time.monotonic() > deadline:
            raise Undecided

    try:
        terms.on_new_term = check
        yield
    finally:
        terms.on_new_term = None
