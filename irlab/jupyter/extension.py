"""What irlab adds to IPython: rich display of its objects, and the cell magics `%%llvm` and `%%c`."""

import shlex
from keyword import iskeyword
from typing import Any

from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.display import display

from irlab.errors import IRLabError
from irlab.ir import InvalidIR, Module, Verification, parse, verify
from irlab.trace import Recording
from irlab.views.display import cell_html, to_html
from irlab.views.proof import check_html, comparison_html


def register_display(shell: InteractiveShell) -> None:
    """Views are registered by type, so irlab's objects need not know of them."""
    formatter: Any = shell.display_formatter
    if "text/html" not in formatter.active_types:  # a terminal
        return
    for kind in to_html.registry.keys() - {object}:
        formatter.formatters["text/html"].for_type(kind, cell_html if issubclass(kind, Recording) else to_html)
    # By name, because importing their modules would load the prover in every notebook.
    formatter.formatters["text/html"].for_type_by_name("irlab.semantics.prover.prove", "Check", check_html)
    formatter.formatters["text/html"].for_type_by_name("irlab.llvm.tools", "Comparison", comparison_html)
    shell.events.register("post_run_cell", _draw_violation)


def _draw_violation(result: ExecutionResult | None) -> None:
    if result and isinstance(result.error_in_exec, InvalidIR):
        display(result.error_in_exec.verification)  # type: ignore[no-untyped-call]


def register_magics(shell: InteractiveShell) -> None:
    def llvm(line: str, cell: str) -> Module | Verification:
        """`%%llvm NAME` reads the cell as LLVM IR, calls the module NAME, and shows it.

        NAME is optional. Invalid IR gets its name too, and the violation is shown.
        """
        return bind("llvm", line.strip(), parse("\n" + cell, "cell"))  # the magic itself is the cell's first line

    def c(line: str, cell: str) -> Module | Verification:
        """`%%c NAME FLAGS` compiles the cell with clang, calls the module NAME, and shows it. Both are optional."""
        from irlab.llvm.tools import compile_c  # it brings the prover along

        try:
            words = shlex.split(line)
        except ValueError as error:
            raise IRLabError(f"cannot read the flags after %%c: {str(error).lower()}") from None
        name = words.pop(0) if words and not words[0].startswith("-") else ""
        return bind("c", name, compile_c("\n" + cell, words))

    def bind(magic: str, name: str, module: Module) -> Module | Verification:
        if name and (not name.isidentifier() or iskeyword(name)):
            raise IRLabError(f"%%{magic} takes one Python name for the module, not '{name}'")
        if name:
            shell.user_ns[name] = module
        verification = verify(module)
        return module if verification else verification

    shell.register_magic_function(llvm, "cell")
    shell.register_magic_function(c, "cell")
