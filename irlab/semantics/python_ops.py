"""The Python back end: each operation on terms as an expression on unsigned Python integers.

In a template, {0} to {2} are the operands, {w} and {m} the width and all-ones mask of the result,
{v} and {h} the width and sign bit of the first operand, and {d} the term's own datum.
"""

import math
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

_LEFT, _RIGHT = "(({0} ^ {h}) - {h})", "(({1} ^ {h}) - {h})"  # the operands, read as signed
_X, _Y = "as_float({0}, {v})", "as_float({1}, {v})"

TEMPLATES = {
    "add": "({0} + {1}) & {m}",
    "sub": "({0} - {1}) & {m}",
    "mul": "({0} * {1}) & {m}",
    "udiv": "{0} // {1} if {1} else 0",
    "urem": "{0} % {1} if {1} else 0",
    "sdiv": f"quotient({_LEFT}, {_RIGHT}) & {{m}}",
    "srem": f"({{0}} - {{1}} * quotient({_LEFT}, {_RIGHT})) & {{m}}",
    "shl": "({0} << {1}) & {m} if {1} < {w} else 0",
    "lshr": "{0} >> {1} if {1} < {w} else 0",
    "ashr": f"({_LEFT} >> min({{1}}, {{w}})) & {{m}}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "concat": "{0} << ({w} - {v}) | {1}",
    "extract": "{0} >> {d} & {m}",
    "zext": "{0}",
    "sext": f"{_LEFT} & {{m}}",
    "ite": "{1} if {0} else {2}",
    "eq": "{0} == {1}",
    "ult": "{0} < {1}",
    "slt": "{0} ^ {h} < {1} ^ {h}",
    # `and` and `or` hand on an operand, not just True. That is how poison carries its history.
    "both": "{0} and {1}",
    "either": "{0} or {1}",
    "not": "not {0}",
    "fadd": f"float_bits({_X} + {_Y}, {{w}})",
    "fsub": f"float_bits({_X} - {_Y}, {{w}})",
    "fmul": f"float_bits({_X} * {_Y}, {{w}})",
    "fdiv": f"float_bits(divide({_X}, {_Y}), {{w}})",
    "frem": f"float_bits(remainder({_X}, {_Y}), {{w}})",
    "fsqrt": f"float_bits(root({_X}), {{w}})",
    "fconvert": f"float_bits({_X}, {{w}})",
    "flt": f"{_X} < {_Y}",
    "feq": f"{_X} == {_Y}",
    "ftrunc": f"float_bits(whole_part({_X}), {{w}})",
    "sitofp": f"integer_as_float({_LEFT}, {{w}})",
    "fptosi": f"int({_X}) & {{m}} if isfinite({_X}) else 0",
}

QUIET_NAN = {32: 0x7FC0_0000, 64: 0x7FF8_0000_0000_0000}


def quotient(a: int, b: int) -> int:
    """Division that rounds towards zero, where Python's rounds down."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0


def as_float(bits: int, width: int) -> float:
    return float(struct.unpack(">f" if width == 32 else ">d", bits.to_bytes(width // 8))[0])


def float_bits(value: float, width: int) -> int:
    """Round to nearest. A double is wide enough that rounding a float result twice does no harm."""
    if math.isnan(value):
        return QUIET_NAN[width]
    try:
        return int.from_bytes(struct.pack(">f" if width == 32 else ">d", value))
    except OverflowError:
        return float_bits(math.copysign(math.inf, value), width)


def integer_as_float(value: int, width: int) -> int:
    # Here rounding twice would do harm, so keep a few spare bits, the last one set if any was lost.
    lost = max(abs(value).bit_length() - (40 if width == 32 else 60), 0)
    kept = abs(value) >> lost | bool(abs(value) % (1 << lost))
    magnitude = float(kept) * (2.0**lost if lost < 1000 else math.inf)
    return float_bits(-magnitude if value < 0 else magnitude, width)


HELPERS: dict[str, Any] = {
    **{helper.__name__: helper for helper in (quotient, as_float, float_bits, integer_as_float)},
    "isfinite": math.isfinite,
    "divide": lambda a, b: a / b if b else a * math.copysign(math.inf, b),
    "remainder": lambda a, b: math.fmod(a, b) if b and math.isfinite(a) else math.nan,
    "root": lambda a: math.sqrt(a) if a >= 0 else math.nan,
    "whole_part": lambda a: math.modf(a)[1],
}


def expression(op: str, operands: list[str], width: int, operand_width: int, datum: object) -> str:
    mask, sign = hex((1 << width) - 1), hex((1 << operand_width) >> 1)
    return TEMPLATES[op].format(*operands, w=width, m=mask, v=operand_width, h=sign, d=datum)


@lru_cache(maxsize=4096)
def operation(op: str, width: int, operand_width: int, datum: object) -> Callable[..., int]:
    """The operation as a function. The text is made of the templates and of numbers, never of input."""
    code = expression(op, ["a", "b", "c"], width, operand_width, datum)
    function: Callable[..., int] = eval(f"lambda a, b=0, c=0: {code}", HELPERS)
    return function
