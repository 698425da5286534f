import pytest

import irlab
from irlab import build
from irlab.course.judges import without, write_rule
from irlab.passes.instcombine import instcombine
from irlab.passes.instcombine.rule import rule

TRIPLE = "define i8 @f(i8 %x) {\n  %r = mul i8 %x, 3\n  ret i8 %r\n}"
JOIN = """
define i8 @f(i8 %x) {
entry:
  br label %join
join:
  %r = phi i8 [ %x, %entry ]
  %s = phi i8 [ 0, %entry ]
  ret i8 %r
}
"""


def shift_and_add(mul, context=None):
    shifted = build.binary("shl", mul.operands[0], 2)
    return build.binary("sub", build.binary("or", shifted, shifted), mul.operands[0])


def test_a_built_in_rule_may_return_nested_instructions():
    irlab.function_pass("nested")(lambda f, trace: instcombine(f, trace, rules=[rule("mul")(shift_and_add)]))
    trace = irlab.optimize(irlab.parse(TRIPLE), "nested")
    assert [i.opcode for i in trace.result["f"].entry] == ["shl", "or", "sub", "ret"]
    assert "<badref>" not in trace.explain()
    assert trace.check()


def test_so_may_the_answer_to_an_exercise():
    assert "each rewrite is proved" in write_rule([TRIPLE], [], without("mul"))(shift_and_add)


def test_an_unused_line_of_a_replacement_leaves_no_user_behind():
    irlab.rule("spare-line", "%r = mul %x, 3 => %spare = add %x, 1\n %t = shl %x, 1\n %r = add %t, %x")
    f = irlab.optimize(irlab.parse(TRIPLE), "spare-line").result["f"]
    assert {user.name for user in f["x"].users} == {"t", "r"}


def test_a_rule_whose_constant_is_undefined_does_not_fire():
    irlab.rule("by-zero", "%r = mul %x, C => %r = add %x, udiv(1, C - 3)")
    trace = irlab.optimize(irlab.parse(TRIPLE), "by-zero")
    assert trace.result["f"]["r"].opcode == "mul"


@pytest.mark.parametrize("outer", ["phi", "add"])
def test_phis_stay_together(outer):
    f = irlab.parse(JOIN)["f"]
    inner = build.binary("add", f["x"], 0)
    new = build.phi("i8", [(inner, f.entry)]) if outer == "phi" else build.binary("add", inner, 0)
    irlab.replace_instruction(f["r"], new)
    assert irlab.verify(f)


def test_a_replacement_cannot_use_what_it_replaces():
    f = irlab.parse(TRIPLE)["f"]
    with pytest.raises(irlab.IRLabError, match="cannot use %r itself"):
        irlab.replace_instruction(f["r"], build.freeze(f["r"]))
    assert str(f) == TRIPLE
