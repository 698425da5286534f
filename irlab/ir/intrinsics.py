"""Intrinsics: functions whose names start with `llvm.` and whose meaning the LangRef fixes."""

import re
from functools import lru_cache
from pathlib import Path

from irlab.ir.types import I1, I8, VOID, PointerType, StructType, Type, VectorType

_TYPE_SUFFIXES = re.compile(r"(?:\.(?:(?:nx)?v\d+)?(?:i\d+|b?f\d+|p\d\w*|ppcf128))*$")

# They compute a value and do nothing else, whatever a declaration leaves unsaid.
PURE = frozenset(Path(__file__).with_name("pure_intrinsics.txt").read_text("ascii").split())
LIFETIME = frozenset({"lifetime.start", "lifetime.end"})
# They have an effect, but always return.
RETURNING = LIFETIME | {"assume", "sideeffect", "memcpy", "memmove", "memset", "pseudoprobe"}
_FLOAT = {"fabs": 1, "sqrt": 1, "copysign": 2, "fmuladd": 3}
_SAME_TYPE_OPERANDS = {"ctpop": 1, "bswap": 1, "bitreverse": 1, "fshl": 3, "fshr": 3, **_FLOAT}
_SAME_TYPE_OPERANDS |= dict.fromkeys(["smin", "smax", "umin", "umax", "expect"], 2)


@lru_cache(maxsize=1024)
def base_name(function_name: str) -> str:
    """ "uadd.sat" for `llvm.uadd.sat.v4i8`; empty for an ordinary function."""
    return _TYPE_SUFFIXES.sub("", function_name[5:]) if function_name.startswith("llvm.") else ""


def is_well_typed(name: str, result: Type, arguments: list[Type]) -> bool:
    """Whether this is an intrinsic that irlab models, called with the types that the LangRef gives it."""
    first = arguments[0] if arguments else result
    count = _SAME_TYPE_OPERANDS.get(name, 2 if name.endswith(".sat") and name in PURE else 0)
    if count:
        kind_fits = result.is_float if name in _FLOAT else result.is_int
        return kind_fits and arguments == [result] * count and (name != "bswap" or result.width % 16 == 0)
    if name in ("abs", "ctlz", "cttz"):
        return result.is_int and arguments == [result, I1]
    if name in ("scmp", "ucmp"):
        return first.is_int and result.is_int and arguments == [result.with_scalar(first.scalar)] * 2
    if name.endswith(".with.overflow") and name in PURE:
        fields = result.fields if isinstance(result, StructType) else ()
        return first.is_int and arguments == [first] * 2 and fields == (first, first.with_scalar(I1))
    if name.startswith("vector.re") and name in PURE:
        wanted = first if name == "vector.reverse" else first.scalar
        return isinstance(first, VectorType) and len(arguments) == 1 and result == wanted and first.is_int
    if name in ("vscale", "stepvector"):
        return result.is_int and not arguments and isinstance(result, VectorType) == (name == "stepvector")
    if name.startswith(("memcpy", "memmove", "memset")) and len(arguments) == 4:
        source_fits = arguments[1] == I8 if name.startswith("memset") else isinstance(arguments[1], PointerType)
        return result == VOID and isinstance(first, PointerType) and source_fits and arguments[2].is_int
    if name == "masked.load" and isinstance(result, VectorType):
        return isinstance(first, PointerType) and arguments[1:] == [result.with_scalar(I1), result]
    if name in LIFETIME:
        return result == VOID and bool(arguments)
    return result == VOID and arguments == {"assume": [I1], "sideeffect": [], "donothing": []}.get(name)
