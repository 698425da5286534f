"""Reading a float as LLVM 22 or 23 spells it. irlab keeps LLVM 22's spelling, which both versions read."""

import re
import struct

from irlab.ir.types import FloatType

_OLD_HEX = re.compile(r"0x[0-9a-fA-F]{1,16}|0x[KLMHR][0-9a-fA-F]+")
_DECIMAL = re.compile(r"[-+]?[0-9]{1,2000}\.[0-9]{0,2000}(?:[eE][-+]?[0-9]{1,4})?")
SPECIAL = re.compile(r"[-+](?:inf|qnan|s?nan\(0x[0-9a-fA-F]+\))")
# The letter after `0x`, and the bits of the exponent and the fraction. A ppc_fp128 is the sum of two doubles.
_FORMATS = {
    "half": ("H", 5, 10), "bfloat": ("R", 8, 7), "float": ("", 8, 23), "double": ("", 11, 52),
    "x86_fp80": ("K", 15, 63), "fp128": ("L", 15, 112), "ppc_fp128": ("M", 11, 52),
}  # fmt: skip


def float_text(token: str, type: FloatType) -> str | None:
    """`0x7FF0000000000000` for `+inf`, and so on; None if the token is no number of this type."""
    letter, exponent, fraction = _FORMATS[type.text]
    infinity, quiet, bias = 2**exponent - 1 << fraction, 1 << fraction - 1, 2 ** (exponent - 1) - 1
    if _OLD_HEX.fullmatch(token) or (type.text == "double" and _DECIMAL.fullmatch(token)):
        return token
    if _DECIMAL.fullmatch(token):
        from fractions import Fraction  # slow to import

        number = abs(Fraction(token))
        power = number.numerator.bit_length() - number.denominator.bit_length()
        power = max(power - (number < Fraction(2) ** power), 1 - bias) if number else 1 - bias
        steps = number * Fraction(2) ** (fraction - power)  # in units of the last place
        bits = (power + bias - 1 << fraction) + round(steps)
        if bits >= infinity or (steps % 1 and letter == "M"):  # a ppc_fp128's second double is not worked out
            return None
        if steps % 1 == 0 and type.bits <= 32:
            return token
    elif SPECIAL.fullmatch(token) and (payload := int(token.partition("(")[2][:-1] or "0", 16)) < quiet:
        bits = infinity | payload | (quiet if token[1:].startswith(("qnan", "nan")) else 0)
    elif re.fullmatch(f"f0x[0-9a-fA-F]{{{type.bits // 4}}}", token):
        bits = int(token[3:], 16)
    else:
        return None
    bits |= (token[0] == "-") << exponent + fraction
    if letter == "K" and token[0] != "f":  # it stores the 1 before the point, which the others imply
        bits = bits >> 63 << 64 | bool(bits >> 63 & 0x7FFF) << 63 | bits % 2**63
    if type.text == "float":  # it is written as a double, and a conversion could change a NaN's payload
        double = int.from_bytes(struct.pack(">d", *struct.unpack(">f", bits.to_bytes(4))))
        bits = bits >> 31 << 63 | 0x7FF << 52 | bits % 2**23 << 29 if bits & infinity == infinity else double
    digits = f"{bits:0{type.bits // 4 if letter else 16}X}"
    return f"0x{letter}" + (digits[16:] + digits[:16] if type.bits == 128 else digits)
