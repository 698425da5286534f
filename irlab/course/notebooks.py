"""Reading a notebook's cells, from a file that may be anything."""

import json
from pathlib import Path
from typing import NamedTuple

from irlab.errors import IRLabError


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
    try:
        cells = [
            Cell(cell["cell_type"], "".join(cell["source"]), "raises-exception" in cell["metadata"].get("tags", ()))
            for cell in json.loads(path.read_bytes())["cells"]
        ]
    except OSError as error:
        raise IRLabError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise IRLabError(f"{path} is not a Jupyter notebook") from None
    return Notebook(path, cells)


def read_course(folder: Path) -> list[Notebook]:
    """The start page and the lessons, in order. Their names begin with a number."""
    return [read_notebook(path) for path in sorted(folder.glob("[0-9]*.ipynb"))]
