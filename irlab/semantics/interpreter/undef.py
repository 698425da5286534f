"""Undef at run time: a number that remembers some of the other values that it could have had.

    %x = load i8, ptr %unwritten    ; 0, but it could be -1, 127 or -128
    %a = and i8 %x, 1               ; 0, but it could be 1: a branch on it is undefined behaviour
    %b = and i8 %a, 2               ; 0 in every case, so a plain number again

Each remembered value is really possible, so undefined behaviour is never reported falsely.
"""

from collections.abc import Callable, Iterable
from itertools import product

from irlab.semantics.python_ops import operation
from irlab.semantics.terms import TRUTH, Term

MOVES_BITS = ("concat", "extract", "zext")
_HUGE_FLOATS = (0x7E7E_7E7E_7E7E_7E7E, 0xFEFE_FEFE_FEFE_FEFE)  # one of each sign, as a float or as a double


class Undef(int):
    possible: set[int]
    free: int  # the bits that may be set or cleared at will, in each of the possible values


def one_of(chosen: int, possible: Iterable[int], free: int, width: int) -> int:
    """`chosen`, with the signed and unsigned extremes of what is `possible`. A plain number if there is no other."""
    values, sign = {int(chosen), *possible}, (1 << width) >> 1
    if len(values) == 1:
        return int(chosen)
    result = Undef(chosen)
    result.possible = {extreme(v ^ flip for v in values) ^ flip for extreme in (min, max) for flip in (0, sign)}
    result.free = free
    return result


def free_bits(value: int) -> int:
    return value.free if isinstance(value, Undef) else 0


def propagate(term: Term, chosen: int, operands: tuple[int, ...]) -> int:
    """The result of an operation on undef. Each use of undef may see another value, so all pairings are tried."""
    if not all(isinstance(operand, int) for operand in operands):  # one is a poison's history
        return chosen
    choices = [getattr(operand, "possible", {operand}) for operand in operands]
    if term.width == TRUTH:  # a compare often differs only where the two sides are equal
        for side, free in enumerate(map(free_bits, operands)):
            wanted = (*operands, *_HUGE_FLOATS)
            choices[side] = choices[side] | {value & ~free | bits & free for value in choices[side] for bits in wanted}
    compute = operation(term.op, term.width, term.args[0].width, term.datum)
    results = (int(compute(*values)) for values in product(*choices))
    return one_of(chosen, results, _free_in_result(term, compute, operands), term.width)


def _free_in_result(term: Term, compute: Callable[..., int], operands: tuple[int, ...]) -> int:
    masks, every = [free_bits(operand) for operand in operands], (1 << term.width) - 1
    if term.op in MOVES_BITS:
        return compute(*masks)
    if term.op in ("add", "sub", "xor"):
        return every if every in masks else 0
    if any(isinstance(other, Undef) for other in operands[1:]):
        return 0
    if term.op in ("sext", "ashr"):
        return compute(masks[0] & (1 << term.args[0].width - 1) - 1, *operands[1:])  # copies of the sign are tied
    if term.op in ("shl", "lshr", "and"):
        return compute(masks[0], operands[1])
    return masks[0] & ~operands[1] if term.op == "or" else 0
