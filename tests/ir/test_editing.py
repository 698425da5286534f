import pytest

from irlab.errors import IRLabError, UnknownName
from irlab.ir import clone_module
from irlab.ir.instruction import Instruction
from irlab.ir.parser import parse
from irlab.ir.types import I32
from irlab.ir.verifier import verify

TEXT = """
define i32 @f(i32 %x, i1 %flag) {
entry:
  %a = add i32 %x, 1
  %b = mul i32 %a, %a
  %0 = sub i32 %b, %a
  br label %exit
exit:
  ret i32 %0
}
"""


@pytest.fixture
def f():
    return parse(TEXT)["f"]


def uses(value):
    return [(user.ref, index) for user, index in value.uses]


def doubling(value, name=""):
    return Instruction("add", I32, [value, value], name=name)


def test_uses_come_newest_first(f):
    assert uses(f["a"]) == [("%0", 1), ("%b", 1), ("%b", 0)]
    f["b"].set_operand(0, f["a"])
    assert uses(f["a"]) == [("%b", 0), ("%0", 1), ("%b", 1)]


def test_replacing_all_uses_reverses_them_as_in_llvm(f):
    f["a"].replace_all_uses_with(f["x"])
    assert uses(f["a"]) == []
    assert uses(f["x"]) == [("%b", 0), ("%b", 1), ("%0", 1), ("%a", 0)]


def test_a_replacement_needs_the_same_type(f):
    with pytest.raises(IRLabError, match="cannot replace"):
        f["a"].replace_all_uses_with(f["flag"])


def test_reordering_must_list_each_use(f):
    with pytest.raises(IRLabError, match="each use"):
        f["a"].reorder_uses(f["a"].uses[1:])


def test_an_unnamed_instruction_is_a_badref_until_it_is_inserted(f):
    new, numbered = doubling(f["x"]), f[0]
    assert str(new).strip() == "<badref> = add i32 %x, %x"
    new.insert_after(f["a"])
    assert (new.ref, numbered.ref) == ("%0", "%1")
    assert verify(f)


def test_a_name_that_is_taken_gets_a_number(f):
    assert doubling(f["x"], "a").insert_before(f["b"]).ref == "%a1"
    f["b"].rename("x")
    assert f["x"] is f.arguments[0]
    assert verify(parse(str(f.module)))


def test_inserting_moves_an_instruction(f):
    assert f["a"].comes_before(f["b"])
    f["a"].insert_after(f["b"])
    assert f["b"].comes_before(f["a"])
    assert [instruction.opcode for instruction in f.entry] == ["mul", "add", "sub", "br"]


def test_order_across_blocks_has_no_answer(f):
    with pytest.raises(IRLabError, match="cannot order"):
        f["a"].comes_before(f["exit"].terminator)


def test_only_an_unused_instruction_can_be_erased(f):
    with pytest.raises(IRLabError, match="still uses it"):
        f["b"].erase()
    f["b"].replace_all_uses_with(f["x"])
    f["b"].erase()
    assert uses(f["a"]) == [("%0", 1)]
    assert verify(f)
    with pytest.raises(UnknownName):
        f["b"]


def test_a_flag_must_suit_the_opcode(f):
    f["a"].set_flags(["nsw"])
    assert "add nsw i32" in str(f)
    with pytest.raises(IRLabError):
        f["a"].set_flags(["exact"])


def test_a_clone_keeps_serials_and_use_order(f):
    f["a"].reorder_uses(f["a"].uses[::-1])
    twin = clone_module(f.module)["f"]
    assert uses(twin["a"]) == uses(f["a"]) == [("%b", 0), ("%b", 1), ("%0", 1)]
    assert [value.serial for value in twin.values()] == [value.serial for value in f.values()]


def test_editing_a_clone_leaves_the_original_alone(f):
    before = str(f.module), [uses(value) for value in f.values()]
    twin = clone_module(f.module)["f"]
    twin["a"].replace_all_uses_with(twin["x"])
    twin["a"].erase()
    twin["b"].metadata["note"] = twin.module.metadata["!0"] = "!{}"
    twin["exit"].rename("done")
    assert (str(f.module), [uses(value) for value in f.values()]) == before


def test_a_number_or_a_wrong_predicate_is_refused(f):
    for edit in (lambda: f["a"].replace_all_uses_with(0), lambda: f["a"].set_operand(1, 3)):
        with pytest.raises(IRLabError, match=r"build\.constant"):
            edit()
    with pytest.raises(UnknownName, match="predicate"):
        f["a"].set_predicate("==")
    assert verify(f)
