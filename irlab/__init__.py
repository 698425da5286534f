"""irlab: read LLVM IR, run passes on it, and see why they did what they did.

`__init__.pyi` lists the public API. Each name is imported when it is first used, which keeps the command line quick.
"""

import sys
from inspect import isfunction
from typing import Any

import lazy_loader

from irlab.arguments import checked, checks

__version__ = "0.1.0"
_import, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    found = _import(name)
    if name == "build":
        checks(" ".join(n for n, f in vars(found).items() if n[0] != "_" and isfunction(f)))(found)
    elif isfunction(found):
        found = globals()[name] = checked(found)
        found.__module__ = __name__  # where pickle looks for it
    return found


def load_ipython_extension(shell: Any) -> None:
    """Turn on rich display and the magics. Importing irlab inside IPython does this by itself."""
    from irlab.jupyter import extension  # it loads IPython and the views

    extension.register_display(shell)
    extension.register_magics(shell)


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
