"""On every i4 input, the interpreter, the SMT text and an oracle in plain Python give one answer."""

import itertools
import math
import operator

import pytest

import irlab
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.interpreter.run import evaluate
from irlab.semantics.prover.executor import Execution
from irlab.semantics.prover.inputs import Inputs
from irlab.semantics.prover.solver import Search
from irlab.semantics.terms import all_of, any_of

POISON, UNDEFINED = "poison", "undefined"
SIGNED, UNSIGNED = range(-8, 8), range(16)
ORDERS = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")}
WRAPPING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


def signed(value):
    return value - 16 if value >= 8 else value


def subsets(*flags):
    return [" ".join(chosen) for n in range(len(flags) + 1) for chosen in itertools.combinations(flags, n)]


def binary(opcode, flags, a, b):
    x, y = signed(a), signed(b)
    if opcode in ("shl", "lshr", "ashr") and b >= 4:
        return POISON
    if opcode in (*WRAPPING, "shl"):
        exact = WRAPPING.get(opcode, operator.lshift)
        wraps = ("nsw" in flags and exact(x, y) not in SIGNED) or ("nuw" in flags and exact(a, b) not in UNSIGNED)
        return POISON if wraps else exact(a, b)
    if opcode in ("lshr", "ashr"):
        return POISON if flags and a % 2**b else (a if opcode == "lshr" else x) // 2**b
    if opcode in ("and", "or", "xor"):
        return POISON if flags and a & b else {"and": a & b, "or": a | b, "xor": a ^ b}[opcode]
    top, bottom = (x, y) if opcode[0] == "s" else (a, b)
    if bottom == 0 or (top, bottom) == (-8, -1):
        return UNDEFINED
    quotient = math.trunc(top / bottom)
    remainder = top - quotient * bottom
    return remainder if opcode.endswith("rem") else POISON if flags and remainder else quotient


def icmp(predicate, flags, a, b):
    if flags and (a < 8) != (b < 8):
        return POISON
    if predicate in ("eq", "ne"):
        return (a == b) == (predicate == "eq")
    return ORDERS[predicate[1:]](*((signed(a), signed(b)) if predicate[0] == "s" else (a, b)))


def trunc(flags, a):
    return POISON if ("nuw" in flags and a >= 4) or ("nsw" in flags and not -2 <= signed(a) < 2) else a


def call(name, arguments="i4 %a, i4 %b", type="i4"):
    return f"%r = call {type} @llvm.{name}.i4({arguments})"


def instructions():
    """Each instruction, with its result type and its oracle."""
    flags_of = dict.fromkeys(("add", "sub", "mul", "shl"), ("nuw", "nsw")) | {"or": ("disjoint",)}
    flags_of |= dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",))
    for opcode in (*flags_of, "urem", "srem", "and", "xor"):
        for flags in subsets(*flags_of.get(opcode, ())):
            yield f"%r = {opcode} {flags} i4 %a, %b", 4, lambda a, b, o=opcode, f=flags: binary(o, f, a, b)
    for predicate in ("eq", "ne", *(sign + order for sign in "su" for order in ORDERS)):
        for flags in subsets("samesign"):
            yield f"%r = icmp {flags} {predicate} i4 %a, %b", 1, lambda a, b, p=predicate, f=flags: icmp(p, f, a, b)
    for flags in subsets("nuw", "nsw"):
        yield f"%r = trunc {flags} i4 %a to i2", 2, lambda a, f=flags: trunc(f, a)
    yield "%r = zext i4 %a to i8", 8, lambda a: a
    yield "%r = zext nneg i4 %a to i8", 8, lambda a: a if a < 8 else POISON
    yield "%r = sext i4 %a to i8", 8, lambda a: signed(a)
    yield "%t = trunc i4 %a to i1\n%r = select i1 %t, i4 %b, i4 poison", 4, lambda a, b: b if a % 2 else POISON


def intrinsics_with_sign(sign, read, span):
    def clamp(value):
        return min(max(value, span[0]), span[-1])

    yield call(f"{sign}min"), 4, lambda a, b: min(read(a), read(b))
    yield call(f"{sign}max"), 4, lambda a, b: max(read(a), read(b))
    yield call(f"{sign}add.sat"), 4, lambda a, b: clamp(read(a) + read(b))
    yield call(f"{sign}sub.sat"), 4, lambda a, b: clamp(read(a) - read(b))
    yield call(f"{sign}shl.sat"), 4, lambda a, b: clamp(read(a) << b) if b < 4 else POISON
    yield call(f"{sign}cmp.i2", type="i2"), 2, lambda a, b: (read(a) > read(b)) - (read(a) < read(b))
    for name, exact in WRAPPING.items():
        both = (
            f"%t = call {{i4, i1}} @llvm.{sign}{name}.with.overflow.i4(i4 %a, i4 %b)\n%r = extractvalue {{i4, i1}} %t"
        )
        yield f"{both}, 0", 4, lambda a, b, f=exact: f(a, b)
        yield f"{both}, 1", 1, lambda a, b, f=exact: f(read(a), read(b)) not in span


def intrinsics():
    yield from intrinsics_with_sign("s", signed, SIGNED)
    yield from intrinsics_with_sign("u", int, UNSIGNED)
    for strict in (False, True):
        arguments = f"i4 %a, i1 {str(strict).lower()}"
        yield call("abs", arguments), 4, lambda a, s=strict: POISON if s and a == 8 else abs(signed(a))
        yield call("ctlz", arguments), 4, lambda a, s=strict: POISON if s and not a else 4 - a.bit_length()
        yield call("cttz", arguments), 4, lambda a, s=strict: POISON if s and not a else f"1{a:04b}"[::-1].index("1")
    yield call("ctpop", "i4 %a"), 4, lambda a: a.bit_count()
    yield call("bitreverse", "i4 %a"), 4, lambda a: int(f"{a:04b}"[::-1], 2)
    yield call("expect"), 4, lambda a, b: a
    yield call("fshl", "i4 %a, i4 %b, i4 %c"), 4, lambda a, b, c: (a * 16 + b) << c % 4 >> 4
    yield call("fshr", "i4 %a, i4 %b, i4 %c"), 4, lambda a, b, c: (a * 16 + b) >> c % 4


CASES = [pytest.param(*case, id=case[0]) for case in (*instructions(), *intrinsics())]


def declaration(body):
    _, found, rest = body.partition(" = call ")
    result, _, tail = rest.partition(" @")
    name, _, arguments = tail.partition("(")
    types = ", ".join(argument.split()[0] for argument in arguments.split(")")[0].split(",")) if found else ""
    return f"declare {result} @{name}({types})" if found else ""


@pytest.mark.parametrize(("body", "width", "oracle"), CASES)
def test_every_input(body, width, oracle):
    arity = oracle.__code__.co_argcount - len(oracle.__defaults__ or ())
    parameters = ", ".join(f"i4 %{name}" for name in "abc"[:arity])
    module = irlab.parse(f"{declaration(body)}\ndefine i{width} @f({parameters}) {{\n{body}\nret i{width} %r\n}}")
    function, program, table = module["f"], Program(module), {}
    for values in itertools.product(UNSIGNED, repeat=arity):
        expected, run = oracle(*values), evaluate(program, function, values)
        table[values] = expected if isinstance(expected, str) else expected % 2**width
        got = UNDEFINED if run.outcome == "undefined" else POISON if run.poison else run.value % 2**width
        assert got == table[values], values

    # One query asks Z3 for any row of the table that the SMT text gets wrong.
    execution = Execution(function, Inputs(function, 1), "source", 0, math.inf)
    arguments = [lane for (lane,) in execution.inputs.arguments]
    (result,), undefined = execution.result, execution.undefined
    special = {UNDEFINED: undefined, POISON: ~undefined & result.poison}
    wrong = any_of(
        all_of(lane.bits.eq(value) for lane, value in zip(arguments, values, strict=True))
        & ~(special[answer] if answer in special else ~undefined & ~result.poison & result.bits.eq(answer))
        for values, answer in table.items()
    )
    assert not Search(wrong & ~any_of(lane.poison for lane in arguments), math.inf).succeeds()
