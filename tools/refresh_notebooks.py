"""Run lessons and store their outputs, which nbval compares and readers without a kernel see.

Usage: uv run python tools/refresh_notebooks.py [NOTEBOOK...]   (default: every lesson)
"""

import argparse
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from irlab.views.display import without_scripts

LESSONS = Path(__file__).resolve().parents[1] / "notebooks"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
CELL_TIMEOUT_SECONDS = 120
# The same on every machine: no Python version, and no widget state.
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


class ControlError(Exception):
    """An exception that an Output widget caught, so that its cell seemed to succeed."""


def refresh(path: Path) -> None:
    """Leave the file as it was if a cell fails that is not tagged `raises-exception`."""
    notebook = nbformat.read(path, as_version=4)
    # nbclient hangs on an Output widget unless it stores widget state, so that is dropped afterwards.
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=CELL_TIMEOUT_SECONDS,
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    )
    client.execute()
    raise_captured_errors(client)
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        make_static(cell)
    nbformat.write(notebook, path)


def raise_captured_errors(client: NotebookClient) -> None:
    for state in client.widget_state.values():
        for output in state.get("outputs", ()):
            if output["output_type"] == "error":
                raise ControlError(f"a control raised {output['ename']}: {output['evalue']}")


def make_static(cell: NotebookNode) -> None:
    cell.metadata.pop("execution", None)
    for output in cell.get("outputs", ()):
        # With this key JupyterLab looks for a widget that is gone; without it, it shows the HTML.
        data = output.get("data", {})
        data.pop(WIDGET_VIEW, None)
        if "text/html" in data:  # a fresh copy is untrusted, so its scripts would not run
            data["text/html"] = without_scripts(data["text/html"])
    if "outputs" in cell:  # nothing is left of the controls themselves
        cell.outputs = [output for output in cell.outputs if output.get("data") != {"text/html": ""}]


def main() -> int:
    parser = argparse.ArgumentParser(description="Run lessons and store their outputs in place.")
    parser.add_argument("notebooks", nargs="*", type=Path, metavar="NOTEBOOK", help="default: every lesson")
    status = 0
    for path in parser.parse_args().notebooks or sorted(LESSONS.glob("*.ipynb")):
        try:
            refresh(path)
        except (CellExecutionError, CellTimeoutError, ControlError, DeadKernelError, OSError) as error:
            print(f"{path}: not refreshed: {error}", file=sys.stderr)
            status = 1
        else:
            print(f"{path}: {path.stat().st_size // 1000} KB")
    return status


if __name__ == "__main__":
    sys.exit(main())
