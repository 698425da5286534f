"""Reading a notebook from a file that may be anything, and running cells that may fail, hang or kill the kernel."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from subprocess import DEVNULL
from typing import Any, NamedTuple

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError

from irlab.course.launch import LESSON_FILES
from irlab.errors import IRLabError

_START_SECONDS = 120
_INTERRUPT_SECONDS = 5  # how long a cell has to obey an interrupt
_LONGEST_WAIT = 1e6  # seconds; ZeroMQ cannot be told to wait for an infinite time
_TIMED_OUT = "irlab.TimedOut"  # no exception has a dot in its name


class Cell(NamedTuple):
    kind: str  # "code", "markdown" or "raw"
    source: str
    may_raise: bool


class Notebook(NamedTuple):
    path: Path
    cells: list[Cell]

    @property
    def title(self) -> str:
        lines = (line for cell in self.cells if cell.kind == "markdown" for line in cell.source.splitlines())
        return next((line[2:].strip() for line in lines if line.startswith("# ")), self.path.stem)

    @property
    def code(self) -> dict[int, str]:
        """The code cells by their place among all cells, from 1."""
        return {number: cell.source for number, cell in enumerate(self.cells, 1) if cell.kind == "code"}


def read_notebook(path: Path) -> Notebook:
    """It is not checked against the schema, so a flaw that JupyterLab overlooks costs a learner nothing."""
    try:
        read = nbformat.convert(nbformat.reader.reads(path.read_bytes()), 4).cells
        cells = [Cell(c.cell_type, "".join(c.source), "raises-exception" in c.metadata.get("tags", ())) for c in read]
    except OSError as error:
        raise IRLabError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError, nbformat.ValidationError):
        raise IRLabError(f"{path} is not a Jupyter notebook") from None
    return Notebook(path, cells)


def read_course(folder: Path) -> list[Notebook]:
    """The start page, then the lessons in the order in which it links them, then any others by file name."""
    course = [read_notebook(path) for path in sorted(folder.glob(LESSON_FILES))]
    contents = "".join(cell.source for start in course[:1] for cell in start.cells)
    return course[:1] + sorted(course[1:], key=lambda lesson: len(contents.partition(lesson.path.name)[0]))


def copy_data(lesson: Notebook, scratch: str) -> Path:
    """A lesson may read the files beside it, and what it writes must not land among them."""
    ignored = shutil.ignore_patterns(".*", "*.ipynb")
    return Path(shutil.copytree(lesson.path.parent, scratch, ignore=ignored, dirs_exist_ok=True))


@dataclass
class Execution:
    outputs: list[dict[str, str]] = field(default_factory=list)  # each by MIME type, or under "printed"
    error: str = ""
    timed_out: bool = False
    lost_kernel: bool = False  # it died, or it is still busy


class Kernel(NotebookClient):
    def run(self, code: str, timeout: float) -> Execution:
        """Run one cell, and interrupt it after `timeout` seconds."""
        cell, cells = nbformat.v4.new_code_cell(code), self.nb.cells
        reply: dict[str, Any] = {}
        cells.append(cell)
        # `timeout` takes only whole seconds, but nbclient waits as long as this function says.
        self.timeout_func = lambda _: min(timeout, _LONGEST_WAIT)  # type: ignore[assignment]
        self.on_cell_error = lambda execute_reply, **_: reply.update(execute_reply["content"])
        stopped = f"stopped after {timeout:g} seconds"
        try:
            self.execute_cell(cell, len(cells) - 1)
        except DeadKernelError:
            return Execution(error="the kernel died", lost_kernel=True)
        except CellTimeoutError:  # it ignored the interrupt
            return Execution(error=stopped, timed_out=True, lost_kernel=True)
        except nbformat.ValidationError as error:
            return Execution(error=f"it displayed something that no notebook can hold: {error.message}")
        if reply.get("ename") == _TIMED_OUT:
            return Execution(error=stopped, timed_out=True)
        return Execution(list(_shown(cell.outputs)), f"{reply['ename']}: {reply['evalue']}" if reply else "")


def _shown(outputs: list[nbformat.NotebookNode]) -> Iterator[dict[str, str]]:
    for kind, run in groupby(outputs, key=lambda output: output.output_type):
        if kind == "stream":  # printed text arrives in pieces that may end anywhere
            yield {"printed": "".join(output.text for output in run)}
        elif kind != "error":
            yield from (output.data for output in run)


@contextmanager
def started_kernel(folder: Path, setup: str) -> Iterator[Kernel]:
    """A new kernel of this very Python that works in `folder` and has run the code in `setup`."""
    kernel = Kernel(
        nbformat.v4.new_notebook(),
        # With no folders to search, "python3" cannot be the kernel of some other environment, which lacks irlab.
        AsyncKernelManager(kernel_name="python3", kernel_spec_manager=KernelSpecManager(kernel_dirs=[])),
        allow_errors=True,
        record_timing=False,
        startup_timeout=_START_SECONDS,
        interrupt_on_timeout=True,
        error_on_timeout={"ename": _TIMED_OUT},
        iopub_timeout=_INTERRUPT_SECONDS,
        raise_on_iopub_timeout=True,
        shutdown_kernel="immediate",
    )
    with ExitStack() as stack:
        try:
            stack.enter_context(kernel.setup_kernel(cwd=str(folder), cleanup_kc=True, stdout=DEVNULL, stderr=DEVNULL))
        except RuntimeError as error:
            raise IRLabError(f"no kernel starts in {folder}: {error}") from None
        if failure := kernel.run(setup, _START_SECONDS).error:
            raise IRLabError(f"the kernel cannot load irlab: {failure}")
        yield kernel
