"""How irlab's objects look in a notebook. They are registered by type, so they need not know of views."""

from typing import Any

from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.display import display

from irlab.ir.violation import InvalidIR
from irlab.trace.steps import Recording
from irlab.views.display import to_html
from irlab.views.proof import check_html


def register(shell: InteractiveShell) -> None:
    formatter: Any = shell.display_formatter
    if "text/html" not in formatter.active_types:  # a terminal
        return
    for kind in to_html.registry.keys() - {object}:
        formatter.formatters["text/html"].for_type(kind, to_html)
    # By name, because importing its module would load Z3 in every notebook.
    formatter.formatters["text/html"].for_type_by_name("irlab.semantics.prover.edits", "Check", check_html)
    formatter.formatters["text/html"].for_type_by_name("irlab.llvm.tools", "Comparison", _comparison_html)
    formatter.mimebundle_formatter.for_type(Recording, _stepper_bundle)
    shell.events.register("post_run_cell", _draw_violation)


def _stepper_bundle(recording: Recording) -> dict[str, object]:
    from irlab.jupyter.stepper import Stepper  # ipywidgets is slow to import

    return Stepper(recording).bundle()


def _comparison_html(comparison: Any) -> str:
    from irlab.views.comparison import comparison_html

    return comparison_html(comparison)


def _draw_violation(result: ExecutionResult | None) -> None:
    if result and isinstance(result.error_in_exec, InvalidIR):
        display(result.error_in_exec.verification)  # type: ignore[no-untyped-call]
