"""What needs Jupyter: rich display, magics, controls and the playground."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Turn on rich display and `%%llvm`. Calling it again does no harm."""
    from irlab.jupyter import extension  # it loads IPython and the views

    extension.register_display(shell)
    extension.register_magics(shell)
