"""irlab: read LLVM IR, run passes on it, and see why they did what they did.

`__init__.pyi` lists the public API. Each name is imported when it is first used, which keeps the command line quick.
"""

import sys
from typing import Any

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def load_ipython_extension(shell: Any) -> None:
    """Turn on rich display and the magics. Importing irlab inside IPython does this by itself."""
    from irlab import jupyter

    jupyter.load_ipython_extension(shell)


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
