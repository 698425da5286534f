"""Each transfer function, on every pattern of known bits, against what the interpreter computes."""

import random
from functools import cache, partial
from itertools import product

import pytest

import irlab
from irlab import KnownBits
from irlab.analysis.known_bits import transfer
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.interpreter.run import evaluate

WRAPPING = ["", "nsw", "nuw", "nuw nsw"]
FLAGS = {
    **dict.fromkeys(["add", "sub", "mul", "shl"], WRAPPING),
    **{opcode: ["", "exact"] for opcode in ("lshr", "ashr", "udiv", "sdiv")},
    **{opcode: [""] for opcode in ("and", "xor", "urem", "srem")},
    "or": ["", "disjoint"],
}
TWO_OPERANDS = ["smin", "smax", "umin", "umax", "sadd.sat", "ssub.sat", "uadd.sat", "usub.sat"]
ONE_OPERAND, WITH_A_FLAG, FUNNELS = ["ctpop", "bitreverse"], ["abs", "ctlz", "cttz"], ["fshl", "fshr"]

# One bit and an odd width have corners that four bits lack.
every_width = pytest.mark.parametrize("width", [1, 3, 4])


@cache
def patterns(width):
    return [KnownBits.parse("".join(bits)) for bits in product("01?", repeat=width)]


def interpreted(instruction, width, arity, result_width, declaration=""):
    """The instruction as a Python function, which gives None for poison and for undefined behaviour."""
    arguments = ", ".join(f"i{width} %{name}" for name in "abc"[:arity])
    body = f"%r = {instruction}\nret i{result_width} %r"
    module = irlab.parse(f"{declaration}\ndefine i{result_width} @f({arguments}) {{\n{body}\n}}")
    program = Program(module)

    def compute(*inputs):
        run = evaluate(program, module["f"], inputs)
        return run.cells[0][0] if run.outcome == "returned" and not run.cells[0][1] else None

    return compute


def intrinsic(name, width, arity, flag=None):
    operands = [f"i{width} %{operand}" for operand in "abc"[:arity]] + [f"i1 {flag}"] * (flag is not None)
    callee, types = f"i{width} @llvm.{name}.i{width}", ", ".join(operand.split()[0] for operand in operands)
    return interpreted(f"call {callee}({', '.join(operands)})", width, arity, width, f"declare {callee}({types})")


def best_answers(compute, width, arity):
    """For each tuple of patterns, the bits that are 0 in every result and those that are 1."""
    table = {}
    for inputs in product(range(1 << width), repeat=arity):
        result = compute(*inputs)
        table["".join(f"{n:0{width}b}" for n in inputs)] = (-1, -1) if result is None else (~result, result)
    for bits in map("".join, product("01?", repeat=width * arity)):
        if "?" in bits:  # both ways to fill in the first unknown bit come earlier
            (zero_a, one_a), (zero_b, one_b) = (table[bits.replace("?", bit, 1)] for bit in "01")
            table[bits] = zero_a & zero_b, one_a & one_b
        yield table[bits]


def faults(function, compute, width, arity):
    """The inputs on which `function` claims too much, and the number on which it claims too little."""
    unsound, imprecise = [], 0
    cases = zip(product(patterns(width), repeat=arity), best_answers(compute, width, arity), strict=True)
    for inputs, (zero, one) in cases:
        claim = function(*inputs)
        unsound += [(inputs, claim)] if claim.zero & ~zero or claim.one & ~one else []
        imprecise += claim != KnownBits(claim.width, zero, one)
    return unsound, imprecise


@every_width
@pytest.mark.parametrize(("opcode", "flags"), [(opcode, flags) for opcode in FLAGS for flags in FLAGS[opcode]])
def test_binary_operators_are_sound(opcode, flags, width):
    compute = interpreted(f"{opcode} {flags} i{width} %a, %b", width, 2, width)
    unsound, imprecise = faults(partial(transfer.binary, opcode, flags=frozenset(flags.split())), compute, width, 2)
    assert unsound[:3] == []
    if opcode in ("and", "or", "xor", "add", "sub") and not flags:
        assert imprecise == 0


@every_width
@pytest.mark.parametrize("name", TWO_OPERANDS + ONE_OPERAND)
def test_intrinsics_are_sound(name, width):
    arity = 1 if name in ONE_OPERAND else 2
    assert faults(transfer.INTRINSICS[name], intrinsic(name, width, arity), width, arity)[0][:3] == []


@pytest.mark.parametrize("width", [1, 2, 3])  # three operands of four bits have half a million patterns
@pytest.mark.parametrize("name", FUNNELS)
def test_funnel_shifts_are_sound(name, width):
    assert faults(transfer.INTRINSICS[name], intrinsic(name, width, 3), width, 3)[0][:3] == []


@every_width
@pytest.mark.parametrize("flag", [0, 1])
@pytest.mark.parametrize("name", WITH_A_FLAG)
def test_intrinsics_with_a_flag_are_sound(name, flag, width):
    def function(a):
        return transfer.INTRINSICS[name](a, KnownBits.constant(1, flag))

    assert faults(function, intrinsic(name, width, 1, flag), width, 1)[0][:3] == []


def test_bswap_is_sound():
    rng, compute = random.Random(0), intrinsic("bswap", 32, 1)
    for _ in range(100):
        value, known = rng.getrandbits(32), rng.getrandbits(32)
        assert compute(value) in transfer.INTRINSICS["bswap"](KnownBits(32, ~value & known, value & known))


def test_no_intrinsic_is_left_out():
    assert {*TWO_OPERANDS, *ONE_OPERAND, *WITH_A_FLAG, *FUNNELS, "bswap"} == set(transfer.INTRINSICS)


@pytest.mark.parametrize(("opcode", "to"), [("trunc", 2), ("zext", 7), ("sext", 7)])
def test_casts_are_sound_and_precise(opcode, to):
    compute = interpreted(f"{opcode} i4 %a to i{to}", 4, 1, to)
    assert faults(partial(transfer.resize, width=to, signed=opcode == "sext"), compute, 4, 1) == ([], 0)


def test_a_flag_that_the_instruction_lacks_is_caught():
    careless = partial(transfer.binary, "add", flags=frozenset(["nuw"]))
    assert faults(careless, interpreted("add i3 %a, %b", 3, 2, 3), 3, 2)[0]
