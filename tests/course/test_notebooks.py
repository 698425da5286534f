import pytest

from irlab import IRLabError
from irlab.course.notebooks import Execution, read_notebook, started_kernel

VERSION = '"nbformat": 4, "nbformat_minor": 5, "metadata": {}'


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", "7", "\xff", '{"nbformat": 9}', f"{{{VERSION}}}", f'{{{VERSION}, "cells": [1]}}']
)
def test_a_file_that_is_no_notebook_is_named(tmp_path, text):
    (tmp_path / "a.ipynb").write_bytes(text.encode("latin-1"))
    with pytest.raises(IRLabError, match=r"a\.ipynb is not a Jupyter notebook"):
        read_notebook(tmp_path / "a.ipynb")


def test_a_notebook_that_breaks_the_schema_is_still_read(tmp_path):
    cell = '{"cell_type": "code", "source": ["1 +", " 1"], "metadata": {}, "unknown": 1}'
    (tmp_path / "a.ipynb").write_text(f'{{{VERSION}, "cells": [{cell}]}}')
    assert read_notebook(tmp_path / "a.ipynb").code == {1: "1 + 1"}


def test_the_kernel_outlives_failures_until_a_cell_ignores_the_interrupt(tmp_path):
    with started_kernel(tmp_path, "import signal, time") as kernel:
        assert kernel.run("1 / 0", 60).error == "ZeroDivisionError: division by zero"
        assert kernel.run("time.sleep(60)", 0.5) == Execution(error="stopped after 0.5 seconds", timed_out=True)
        assert "no notebook can hold" in kernel.run("display({'text/plain': 5}, raw=True)", 60).error
        pieces = kernel.run("print('a', end='', flush=True); print('b'); 3", float("inf"))
        assert pieces == Execution([{"printed": "ab\n"}, {"text/plain": "3"}])
        assert kernel.run("signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(60)", 1).lost_kernel
