"""A learner's rules and passes by name. Defining a name again replaces it, so a cell can be rerun."""

import inspect
import re
from collections.abc import Callable

from irlab.errors import IRLabError
from irlab.ir.function import Function
from irlab.passes.catalogue import PASSES
from irlab.passes.instcombine.rule import Rule
from irlab.passes.variants import VARIANTS
from irlab.trace.recorder import Recorder

Pass = Callable[[Function, Recorder], None]

OWN: dict[str, Pass | Rule] = {}


def register(name: str, definition: Pass | Rule) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][-\w.]*", name)):
        raise IRLabError(f'a rule or pass needs a name such as "my-fold", not {name!r}')
    if name in PASSES or name == "print" or name in VARIANTS["instcombine"][1]:
        raise IRLabError(f"'{name}' is the name of one of irlab's own passes or variants; choose another")
    OWN[name] = definition


def function_pass(name: str) -> Callable[[Pass], Pass]:
    """Make `def my_pass(function, trace)` a pass that pipelines can name."""
    if callable(name):
        raise IRLabError('give the pass a name: @irlab.function_pass("my-pass")')

    def decorate(run: Pass) -> Pass:
        try:
            inspect.signature(run).bind("function", "trace")
        except TypeError:
            raise IRLabError("a pass takes two arguments: def my_pass(function, trace)") from None
        register(name, run)
        return run

    return decorate
