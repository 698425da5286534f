"""irlab: read LLVM IR, run passes on it, and see why they did what they did.

The names in `__all__` are the public API. Each is imported when it is first used, which keeps
the command line quick.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from irlab.analysis.known_bits.bits import KnownBits
    from irlab.errors import IRLabError, ParseError, Unsupported
    from irlab.exercises import exercise
    from irlab.ir import build
    from irlab.ir.parser import load, parse
    from irlab.ir.verifier import verify
    from irlab.ir.violation import InvalidIR
    from irlab.llvm import compare_with_llvm, compile_c
    from irlab.notebook.controls import explore
    from irlab.notebook.playground import playground
    from irlab.own.registry import function_pass
    from irlab.own.rules import rule
    from irlab.pipeline import optimize
    from irlab.queries import known_bits, scev, trip_count
    from irlab.semantics.interpreter.python_values import POISON
    from irlab.semantics.interpreter.run import run
    from irlab.semantics.prover.prove import prove
    from irlab.trace.divergence import diverge
    from irlab.views.addrec_plot import addrec_plot
    from irlab.views.agreement import agreement
    from irlab.views.graphs import cfg, dominance_frontiers, dominator_tree, post_dominator_tree
    from irlab.views.lanes import lanes
    from irlab.views.line_plot import line_plot
    from irlab.views.source import source
    from irlab.views.table import table
    from irlab.views.violation import placement

__version__ = "0.1.0"
__all__ = [
    "POISON",
    "IRLabError",
    "InvalidIR",
    "KnownBits",
    "ParseError",
    "Unsupported",
    "addrec_plot",
    "agreement",
    "build",
    "cfg",
    "compare_with_llvm",
    "compile_c",
    "diverge",
    "dominance_frontiers",
    "dominator_tree",
    "exercise",
    "explore",
    "function_pass",
    "known_bits",
    "lanes",
    "line_plot",
    "load",
    "optimize",
    "parse",
    "placement",
    "playground",
    "post_dominator_tree",
    "prove",
    "rule",
    "run",
    "scev",
    "source",
    "table",
    "trip_count",
    "verify",
]  # fmt: skip

_HOMES = {
    "analysis.known_bits.bits": "KnownBits",
    "queries": "known_bits scev trip_count",
    "llvm": "compare_with_llvm compile_c",
    "notebook.playground": "playground",
    "own.registry": "function_pass",
    "own.rules": "rule",
    "errors": "IRLabError ParseError Unsupported",
    "exercises": "exercise",
    "ir.parser": "load parse",
    "ir.verifier": "verify",
    "ir.violation": "InvalidIR",
    "notebook.controls": "explore",
    "pipeline": "optimize",
    "semantics.interpreter.python_values": "POISON",
    "semantics.interpreter.run": "run",
    "semantics.prover.prove": "prove",
    "trace.divergence": "diverge",
    "views.addrec_plot": "addrec_plot",
    "views.graphs": "cfg dominance_frontiers dominator_tree post_dominator_tree",
    "views.agreement": "agreement",
    "views.source": "source",
    "views.violation": "placement",
    "views.lanes": "lanes",
    "views.line_plot": "line_plot",
    "views.table": "table",
}


def __getattr__(name: str) -> Any:
    if name == "build":
        return importlib.import_module("irlab.ir.build")
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"irlab.{home}"), name)
    raise AttributeError(f"module 'irlab' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """Turn on rich display and the magics. Importing irlab inside IPython does this by itself."""
    importlib.import_module("irlab.notebook").load_ipython_extension(shell)


if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
