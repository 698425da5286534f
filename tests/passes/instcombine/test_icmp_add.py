import itertools
from pathlib import Path

import pytest

import irlab
from irlab.ir.predicates import INTEGER

CASES = Path(__file__).parents[2] / "data" / "cases" / "icmp"


def compare_of_add(flag, predicate, c2, c, type="i4", name="f"):
    result = type.replace("i4", "i1")
    return f"""define {result} @{name}({type} %x) {{
          %t = add {flag} {type} %x, {c2}
          %r = icmp {predicate} {type} %t, {c}
          ret {result} %r
        }}"""


@pytest.mark.parametrize("type", ["<2 x i4>", "<vscale x 2 x i4>"])
def test_splats_fold_like_scalars(type):
    module = irlab.parse(compare_of_add("nsw", "slt", "splat (i4 2)", "splat (i4 5)", type))
    assert f"icmp slt {type} %x, splat (i4 3)" in str(irlab.optimize(module, "instcombine").result)


def test_constants_move_to_the_right_first():
    module = irlab.parse("define i1 @f(i8 %x) {\n%t = add nsw i8 7, %x\n%r = icmp sgt i8 40, %t\nret i1 %r\n}")
    assert "icmp slt i8 %x, 33" in str(irlab.optimize(module, "instcombine").result)


def test_a_branch_on_ne_becomes_a_branch_on_eq():
    module = irlab.parse("""define i8 @f(i8 %x, i8 %y) {
          %c = icmp ne i8 %x, %y
          br i1 %c, label %differ, label %same
        differ: ret i8 1
        same: ret i8 0 }""")
    text = str(irlab.optimize(module, "instcombine").result)
    assert "%c.not = icmp eq i8 %x, %y" in text and "br i1 %c.not, label %same, label %differ" in text


def test_why_not_names_the_missing_flag():
    module = irlab.load(CASES / "no_flag.ll")
    trace = irlab.optimize(module, "instcombine")
    assert trace.why_not(module["f"]["r"]).guard.name == "no-wrap-flag"
    assert trace.why_not("%r").guard is trace.why_not(trace.result["f"]["r"]).guard


def test_skip_phi_parts_from_the_plain_pass_at_its_guard():
    module = irlab.load(CASES / "loop_phi_unknown_start.ll")
    before = str(module)
    plain, patched = (irlab.optimize(module, name) for name in ("instcombine", "instcombine<skip-phi>"))
    left, right = irlab.diverge(plain, patched).branches
    assert "<badref> = icmp slt i32 %n, 87" in left[0].text
    assert (right[0].name, right[0].answer) == ("not-a-phi", False)
    assert str(patched.result) == before == str(module)
    assert not irlab.diverge(plain, irlab.optimize(module, "instcombine"))


def accepted(function):
    """The i4 inputs on which a folded function is true."""
    answer = function.entry.terminator.operands[0]
    if not hasattr(answer, "predicate"):
        return set(range(16)) if answer.value else set()
    left, c = answer.operands
    c2 = left.operands[1].value if hasattr(left, "opcode") else 0
    return {x for x in range(16) if holds(answer.predicate, (x + c2) % 16, c.value)}


def holds(predicate, a, b):
    a, b = (a ^ 8, b ^ 8) if predicate[0] == "s" else (a, b)
    return {"eq": a == b, "ne": a != b, "lt": a < b, "le": a <= b, "gt": a > b, "ge": a >= b}[predicate[-2:]]


@pytest.mark.parametrize("flag", ["", "nsw", "nuw"])
@pytest.mark.parametrize("predicate", INTEGER)
def test_right_on_every_i4_input(flag, predicate):
    for c2, c in itertools.product(range(16), repeat=2):
        folded = irlab.optimize(irlab.parse(compare_of_add(flag, predicate, c2, c)), "instcombine").result["f"]
        wraps = {"": lambda x: False, "nuw": lambda x, c2=c2: x + c2 > 15}
        wraps["nsw"] = lambda x, c2=c2: not -8 <= (x ^ 8) + (c2 ^ 8) - 16 <= 7
        defined = {x for x in range(16) if not wraps[flag](x)}
        assert accepted(folded) & defined == {x for x in defined if holds(predicate, (x + c2) % 16, c)}
