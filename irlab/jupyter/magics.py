"""The cell magics `%%llvm` and `%%c`."""

import shlex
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
        return bind("llvm", line.strip(), parse("\n" + cell, "cell"))  # the magic itself is the cell's first line

    def c(line: str, cell: str) -> Module | Verification:
        """`%%c NAME FLAGS` compiles the cell with clang, calls the module NAME, and shows it. Both are optional."""
        from irlab.llvm.tools import compile_c  # it brings Z3 along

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
