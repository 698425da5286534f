"""float and double, one lane at a time. Rounding is to nearest, as LLVM assumes by default."""

from irlab.errors import Unsupported
from irlab.ir import Type
from irlab.semantics.opcodes.world import Lane, World
from irlab.semantics.terms import FALSE, TRUE, TRUTH, Term, any_of, as_bit, concat, const, make

_INFINITY = {32: 0x7F80_0000, 64: 0x7FF0_0000_0000_0000}
ARITHMETIC = frozenset({"fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "fabs", "copysign", "sqrt", "fmuladd"})


def require_supported(type: Type) -> None:
    if type.is_float and type.scalar.text not in ("float", "double"):
        raise Unsupported(f"arithmetic on {type.scalar}")


def _magnitude(a: Term) -> Term:
    return a.bits(0, a.width - 1)


def is_nan(a: Term) -> Term:
    return _magnitude(a).compare("ugt", _INFINITY[a.width])


def fast_math_poison(flags: frozenset[str], values: list[Term], world: World) -> Term:
    """nnan and ninf are promises about the values. The other flags allow other results."""
    if loose := flags - {"nnan", "ninf"}:
        world.approximate(f"the fast-math flag {min(loose)}")
    poison = FALSE
    if flags & {"nnan", "fast"}:
        poison |= world.poison_if(any_of(map(is_nan, values)), "there is a NaN, despite nnan")
    if flags & {"ninf", "fast"}:
        infinite = any_of(_magnitude(value).eq(_INFINITY[value.width]) for value in values)
        poison |= world.poison_if(infinite, "there is an infinity, despite ninf")
    return poison


def arithmetic(name: str, flags: frozenset[str], operands: list[Lane], world: World) -> Lane:
    a, b = operands[0].bits, operands[-1].bits
    if name in ("fneg", "fabs", "copysign"):  # these change the sign bit alone, even of a NaN
        sign = b.bits(b.width - 1, 1)
        result = concat([_magnitude(a), {"fneg": ~sign, "fabs": const(0, 1), "copysign": sign}[name]])
    else:
        if name == "fmuladd":
            result = world.multiply_add(a, operands[1].bits, b)
        else:
            result = make("fsqrt", a.width, a) if name == "sqrt" else a.apply(name, b)
        world.made_nan(is_nan(result))
    promised = fast_math_poison(flags, [result, *(lane.bits for lane in operands)], world)
    return Lane(result, any_of(lane.poison for lane in operands) | promised)


def compare(predicate: str, flags: frozenset[str], left: Lane, right: Lane, world: World) -> Lane:
    a, b = left.bits, right.bits
    flags -= {"nsz", "arcp", "contract", "afn"}  # the LangRef gives these no effect on a compare
    less, equal, greater = make("flt", TRUTH, a, b), make("feq", TRUTH, a, b), make("flt", TRUTH, b, a)
    unordered = is_nan(a) | is_nan(b)
    whole = {"false": FALSE, "true": TRUE, "ord": ~unordered, "uno": unordered}
    ordered = {"eq": equal, "ne": less | greater, "lt": less, "le": less | equal, "gt": greater, "ge": greater | equal}
    or_unordered = unordered if predicate[0] == "u" else FALSE
    answer = whole[predicate] if predicate in whole else ordered[predicate[1:]] | or_unordered
    return Lane(as_bit(answer), left.poison | right.poison | fast_math_poison(flags, [a, b], world))


def convert(opcode: str, flags: frozenset[str], operand: Lane, width: int, world: World) -> Lane:
    a = operand.bits
    if opcode in ("fpext", "fptrunc"):
        result = make("fconvert", width, a)
        world.made_nan(is_nan(result))
        return Lane(result, operand.poison | fast_math_poison(flags, [a, result], world))
    if opcode in ("sitofp", "uitofp"):
        negative = a.is_negative if "nneg" in flags else FALSE
        result = make("sitofp", width, a.resize(a.width + 1, opcode == "sitofp"))
        return Lane(result, operand.poison | world.poison_if(negative, "the operand is negative, despite nneg"))
    signed = opcode == "fptosi"
    whole = make("ftrunc", a.width, a)
    least, beyond = (-(1 << width - 1), 1 << width - 1) if signed else (0, 1 << width)
    low, high = (make("sitofp", a.width, const(bound, width + 2)) for bound in (least, beyond))
    is_finite = _magnitude(a).compare("ult", _INFINITY[a.width])
    fits = is_finite & ~make("flt", TRUTH, whole, low) & make("flt", TRUTH, whole, high)
    result = make("fptosi", width + 1, a).bits(0, width)
    return Lane(result, operand.poison | world.poison_if(~fits, f"the value does not fit in i{width}"))
