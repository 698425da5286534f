"""IR from a newer compiler, a viewer or a terminal."""

import pytest

import irlab

# What clang 23 prints, and what clang 22 prints for the same C.
FLOATS = """
half 9.997550e-02 0xH2E66
half 1.192090e-07 0xH0002
half +nan(0x1F8) 0xH7FF8
bfloat 1.000260e+30 0xR714A
bfloat -qnan 0xRFFC0
float 1.000000e+00 1.000000e+00
float 1.000000e-01 0x3FB99999A0000000
float 9.999940e-41 0x37A16C2000000000
float f0x3EDB6DB7 0x3FDB6DB6E0000000
float -inf 0xFFF0000000000000
float +snan(0x1) 0x7FF0000020000000
double f0x3FB99999A0000000 0x3FB99999A0000000
double +nan(0x5) 0x7FF8000000000005
x86_fp80 -0.000000e+00 0xK80000000000000000000
x86_fp80 1.000000e+00 0xK3FFF8000000000000000
x86_fp80 +snan(0x3) 0xK7FFF8000000000000003
fp128 f0x3FFB999999999999A000000000000000 0xLA0000000000000003FFB999999999999
fp128 -inf 0xL0000000000000000FFFF000000000000
ppc_fp128 f0x3C7B6DB6DB6DB6DC3FDB6DB6DB6DB6DB 0xM3FDB6DB6DB6DB6DB3C7B6DB6DB6DB6DC
ppc_fp128 1.000000e+00 0xM3FF00000000000000000000000000000
"""


@pytest.mark.parametrize(("type", "new", "old"), [line.split() for line in FLOATS.strip().splitlines()])
def test_a_float_gets_llvm_22s_spelling(type, new, old):
    assert str(irlab.parse(f"@g = global {type} {new}")) == f"@g = global {type} {old}\n"


@pytest.mark.parametrize("constant", ["float 1.0e39", "half f0x3F800000", "float +nan(0x400000)"])
def test_a_float_that_does_not_fit_is_refused(constant):
    with pytest.raises(irlab.ParseError, match="expected a value of type"):
        irlab.parse(f"@g = global {constant}")


def test_undefined_metadata_is_dropped_with_a_warning(capsys):
    module = irlab.parse("""
    @g = global i8 6, !dbg !1
    define i8 @f() #0 !dbg !7 {
      %v = load i8, ptr @g, !dbg !11, !range !2, !tbaa !3
        #dbg_value(i8 %v, !12, !DIExpression(), !11)
      call void @llvm.experimental.noalias.scope.decl(metadata !9)
      ret i8 %v
    }
    !2 = !{i8 0, i8 9}
    !3 = !{!4}
    !4 = !{!5}""")
    assert [word for word in str(module).split() if word[0] == "!"] == ["!range", "!2", "!2", "!{i8"]
    assert "warning: <text> uses but never defines !1, " in capsys.readouterr().err


def test_colour_codes_are_skipped_but_not_in_a_string():
    module = irlab.parse('\x1b[1;32m@g\x1b[0m = global [3 x i\x1b[m\x1b[K8] c"\x1b[m"')
    assert str(module) == '@g = global [3 x i8] c"\\1B[m"\n'


def test_a_saved_test_follows_a_renumbered_blockaddress(tmp_path):
    module = irlab.parse("""
    @t = global ptr blockaddress(@f, %5)
    define ptr @f() {
      %1 = alloca i8
      br label %5
    5:
      ret ptr blockaddress(@f, %5)
    }""")
    text = irlab.optimize(module, "dce").save_test(tmp_path / "test.ll")
    assert str(irlab.parse(text)) == str(module)
