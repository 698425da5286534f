"""Checking what a user passes to the public API against its annotations. irlab's own calls are not checked."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, wraps
from itertools import islice
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

from irlab.errors import IRLabError

Owner = TypeVar("Owner")
_ADVICE = {"Module": "irlab.parse reads text", "Function": 'try module["f"]', "Value": "try irlab.build.constant"}
_signature = cache(inspect.signature)


def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if sys._getframe(1).f_globals.get("__name__", "").startswith("irlab."):
            return function(*arguments, **keywords)
        given = _signature(function).bind(*arguments, **keywords)
        for name, value in given.arguments.items():
            hint = _hint(function, name)
            try:
                given.arguments[name] = _as(hint, value)
            except TypeError:
                wanted = re.sub(r"\b[a-z_][\w.]*\.|<class '|'>", "", str(hint))
                found = f"{type(value).__name__} {value!r:.60}".partition("\n")[0]
                advice = next((f"; {text}" for word, text in _ADVICE.items() if word in wanted), "")
                raise IRLabError(f"{function.__qualname__}: `{name}` takes {wanted}, not {found}{advice}") from None
        return function(*given.args, **given.kwargs)

    return call


def checks(names: str) -> Callable[[Owner], Owner]:
    """A class decorator that names the methods which are public."""

    def decorate(owner: Owner) -> Owner:
        for name in names.split():
            method = checked(getattr(owner, name))
            setattr(owner, name, staticmethod(method) if isinstance(vars(owner)[name], staticmethod) else method)
        return owner

    return decorate


@cache
def _hint(function: Callable[..., Any], name: str) -> Any:
    parameter = _signature(function).parameters[name]
    if parameter.annotation is parameter.empty or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return Any
    # Within irlab.ir, Block and its kin are imported for the type checker alone.
    scope = vars(sys.modules.get("irlab.ir.function", sys)) | inspect.unwrap(function).__globals__
    return eval(parameter.annotation, scope) if isinstance(parameter.annotation, str) else parameter.annotation


def _as(hint: Any, value: Any) -> Any:
    """The value as the annotation has it, such as an int for NumPy's or a list for an iterator; else TypeError."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        for part in parts:
            with suppress(TypeError):
                return _as(part, value)
    elif kind is Mapping and hasattr(value, "items"):
        for key, item in islice(value.items(), 20):  # a pass may give `fold` a large dict many times
            _as(parts[0], key), _as(parts[1], item)
        return value
    elif kind is tuple and len(value) == len(parts):
        return tuple(map(_as, parts, value))
    elif kind in (Iterable, Sequence) and isinstance(value, Iterable):
        return value if isinstance(value, str) and parts == (str,) else [_as(parts[0], item) for item in value]
    elif kind in (Any, bool) or (kind is not tuple and isinstance(value, kind)):
        return value
    elif hasattr(value, "__float__") and (kind is float or (kind is int and value % 1 == 0)):
        return kind(value)
    raise TypeError
