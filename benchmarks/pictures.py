"""Each lesson cell that shows a picture, against `opt -passes=dot-cfg` followed by `dot`. Needs opt-22 and dot.

uv run python benchmarks/pictures.py [NOTEBOOK...]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from scaling import diamonds
from timing import best_of

LESSONS = Path(__file__).parents[1] / "notebooks"
SLOW = 3  # times the peer's


def peer_seconds() -> float:
    """On a function of a lesson's size."""
    with tempfile.TemporaryDirectory() as folder:

        def draw() -> None:
            opt = ["opt-22", "-passes=dot-cfg", "-disable-output"]
            subprocess.run(opt, input=diamonds(3), text=True, cwd=folder, check=True, capture_output=True)
            subprocess.run(["dot", "-Tsvg", ".f.dot"], cwd=folder, check=True, capture_output=True)

        return best_of(7, draw, clock=time.perf_counter)[0]


def picture_cells(path: Path) -> list[tuple[float, bool, str]]:
    """For each: the seconds in the kernel, whether it printed something first, and its last line."""
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
    found = []
    for cell in notebook.cells:
        if any("text/html" in output.get("data", ()) for output in cell.get("outputs", ())):
            start, end = (
                datetime.fromisoformat(cell.metadata.execution[f"iopub.status.{s}"]) for s in ("busy", "idle")
            )
            where = f"{path.stem[:2]}: {cell.source.splitlines()[-1][:80]}"
            found.append(((end - start).total_seconds(), cell.outputs[0].output_type == "stream", where))
    return found


def main() -> None:
    paths = [Path(name) for name in sys.argv[1:]] or sorted(LESSONS.glob("*.ipynb"))
    cells, peer = sorted(cell for path in paths for cell in picture_cells(path)), peer_seconds()
    median = statistics.median(seconds for seconds, _, _ in cells)
    print(f"{len(cells)} cells: median {median:.3f} s, opt and dot {peer:.3f} s: ratio {median / peer:.2f}")
    for seconds, has_progress, where in cells:
        if seconds > SLOW * peer:
            print(f"{seconds / peer:6.1f}× {seconds:5.2f} s {'shows progress' if has_progress else '':15} {where}")


if __name__ == "__main__":
    main()
