"""Intrinsics: functions whose names start with `llvm.` and whose meaning the LangRef fixes."""

import re
from functools import lru_cache

_TYPE_SUFFIXES = re.compile(r"(?:\.(?:(?:nx)?v\d+)?(?:i\d+|b?f\d+|p\d\w*|ppcf128))*$")

# They compute a value and do nothing else, whatever a declaration leaves unsaid.
_PURE = """
    abs smin smax umin umax scmp ucmp ctpop ctlz cttz bswap bitreverse fshl fshr vscale stepvector ptrmask
    uadd.sat sadd.sat usub.sat ssub.sat ushl.sat sshl.sat expect
    uadd.with.overflow sadd.with.overflow usub.with.overflow ssub.with.overflow umul.with.overflow
    smul.with.overflow vector.reverse vector.insert vector.extract vector.reduce.add vector.reduce.mul
    vector.reduce.and vector.reduce.or vector.reduce.xor vector.reduce.smin vector.reduce.smax
    vector.reduce.umin vector.reduce.umax fabs sqrt fma fmuladd copysign minnum maxnum floor ceil
"""
PURE = frozenset(_PURE.split())
LIFETIME = frozenset({"lifetime.start", "lifetime.end"})
# They have an effect, but always return.
RETURNING = LIFETIME | {"assume", "sideeffect", "memcpy", "memmove", "memset", "pseudoprobe"}


@lru_cache(maxsize=1024)
def base_name(function_name: str) -> str:
    """ "uadd.sat" for `llvm.uadd.sat.v4i8`; empty for an ordinary function."""
    return _TYPE_SUFFIXES.sub("", function_name[5:]) if function_name.startswith("llvm.") else ""
