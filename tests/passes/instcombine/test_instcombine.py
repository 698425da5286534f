"""The whole pass: results that LLVM 22 gives too, and random inputs with each edit proved."""

import random
from pathlib import Path

import pytest

import irlab
from irlab.ir.predicates import INTEGER

CASES = Path(__file__).parents[2] / "data" / "cases"
V = "<vscale x 4 x i8>"


def long_splat(number):
    one = f"insertelement ({V} poison, i8 {number}, i32 0)"
    return f"shufflevector ({V} {one}, {V} poison, <vscale x 4 x i32> zeroinitializer)"


SCALABLE = {
    f"%r = or disjoint {V} %up, splat (i8 5)": f"""define {V} @f({V} %v) {{
        %up = shl {V} %v, {long_splat(3)}
        %r = add {V} %up, {long_splat(5)}
        ret {V} %r }}""",
    "ret <vscale x 4 x i1> zeroinitializer": f"""define <vscale x 4 x i1> @f({V} %v) {{
        %set = or {V} %v, {long_splat(2)}
        %tz = call {V} @llvm.cttz.nxv4i8({V} %set, i1 true)
        %r = icmp eq {V} %tz, {long_splat(3)}
        ret <vscale x 4 x i1> %r }}""",
    f"%r = add {V} %v, splat (i8 5)": f"define {V} @f({V} %v) {{\n%r = add {V} %v, {long_splat(5)}\nret {V} %r }}",
}


@pytest.mark.parametrize("expected", SCALABLE)
def test_scalable_vectors_fold_only_with_known_bits(expected):
    module = irlab.parse(SCALABLE[expected])
    trace = irlab.optimize(module, "instcombine")
    assert expected in str(trace.result) and trace.check()
    assert str(irlab.optimize(module, "instcombine<no-scalable-bits>").result) == str(module)


@pytest.mark.parametrize("expected", SCALABLE)
def test_opt_folds_them_alike(expected, opt):
    assert expected in opt(irlab.parse(SCALABLE[expected]), "-S", "-passes=instcombine").stdout


def test_a_counter_from_zero_is_compared_as_unsigned():
    trace = irlab.optimize(irlab.load(CASES / "icmp" / "loop_phi_zero_start.ll"), "instcombine")
    assert "icmp samesign ult i32 %n, 87" in str(trace.result) and trace.check()


def lane_moves(dice):
    vectors, lines = [("%a", 2), ("%b", 4), ("%c", 4), ("poison", 4), ("<i4 1, i4 2>", 2)], []
    for n in range(dice.randint(1, 4)):
        (source, narrow), (base, count) = dice.choice(vectors), dice.choice([vectors[-1], dice.choice(vectors)])
        lines += [
            f"%e{n} = extractelement <{narrow} x i4> {source}, i32 {dice.randrange(narrow)}",
            f"br label %b{n}\nb{n}:" * (dice.random() < 0.2),
            f"%v{n} = insertelement <{count} x i4> {base}, i4 %e{n}, i32 {dice.randrange(count)}",
        ]
        vectors.append((f"%v{n}", count))
    type = f"<{count} x i4>"
    return "\n".join([f"define {type} @f(<2 x i4> %a, <4 x i4> %b, <4 x i4> %c) {{", *lines, f"ret {type} %v{n} }}"])


def bit_expression(dice):
    values, lines = ["%x", "%y"], []
    for n in range(dice.randint(1, 4)):
        opcode = dice.choice(["add", "add nsw", "add nuw", "and", "or", "xor", "shl", "lshr"])
        right = dice.randrange(4) if "sh" in opcode else dice.choice([dice.randrange(16), dice.choice(values)])
        lines.append(f"%v{n} = {opcode} i4 {values[-1]}, {right}")
        values.append(f"%v{n}")
    compare = f"%r = icmp {dice.choice(sorted(INTEGER))} i4 {values[-1]}, {dice.randrange(16)}"
    return "\n".join(["define i1 @f(i4 %x, i4 %y) {", *lines, compare, "ret i1 %r }"])


@pytest.mark.parametrize("make", [lane_moves, bit_expression])
def test_random_inputs_settle_and_each_edit_is_proved(make):
    for seed in range(25):
        text = make(random.Random(seed))
        trace = irlab.optimize(irlab.parse(text), "instcombine")
        assert not trace.error and trace.check(), text


def test_a_range_is_not_read_without_its_hexadecimal_part():
    module = irlab.parse("""
        define i1 @f(ptr %p) {
          %v = load i8, ptr %p, !range !0
          %r = icmp ult i8 %v, 4
          ret i1 %r
        }
        !0 = !{i8 0, i8 2, i8 u0x10, i8 u0x20}""")
    assert "ret i1 %r" in str(irlab.optimize(module, "instcombine").result)
