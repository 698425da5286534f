"""The `%%llvm` cell magic."""

from keyword import iskeyword

from IPython.core.interactiveshell import InteractiveShell

from irlab.errors import IRLabError
from irlab.ir.module import Module
from irlab.ir.parser import parse
from irlab.ir.verifier import verify
from irlab.ir.violation import Verification


def register(shell: InteractiveShell) -> None:
    def llvm(line: str, cell: str) -> Module | Verification:
        """`%%llvm NAME` reads the cell as LLVM IR, calls the module NAME, and shows it.

        NAME is optional. Invalid IR gets its name too, and the violation is shown.
        """
        name = line.strip()
        if name and (not name.isidentifier() or iskeyword(name)):
            raise IRLabError(f"%%llvm takes one Python name for the module, not '{name}'")
        module = parse("\n" + cell, "cell")  # the magic itself is the cell's first line
        if name:
            shell.user_ns[name] = module
        verification = verify(module)
        return module if verification else verification

    shell.register_magic_function(llvm, "cell")
