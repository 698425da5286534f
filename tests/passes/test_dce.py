import pytest

import irlab


def after_dce(line):
    module = irlab.parse(f"""
        declare i32 @unknown()
        declare i32 @pure() memory(none) nounwind willreturn
        declare i32 @spins() memory(none) nounwind
        declare i32 @reads(ptr) memory(argmem: read) nounwind willreturn
        define void @f(ptr %p, i32 %x) {{
          {line}
          ret void
        }}""")
    return [i.opcode for i in irlab.optimize(module, "dce").result["f"].instructions()]


@pytest.mark.parametrize(
    "line",
    [
        "%a = add i32 %x, 1\n %b = udiv i32 1, %a",
        "%v = load i32, ptr %p",
        "%v = call i32 @pure()",
        "%v = call i32 @reads(ptr %p)",
        "%v = call i32 @llvm.ctpop.i32(i32 %x)",
    ],
)
def test_erases(line):
    assert after_dce(line) == ["ret"]


@pytest.mark.parametrize(
    "line",
    [
        "store i32 1, ptr %p",
        "%v = load volatile i32, ptr %p",
        "%v = load atomic i32, ptr %p acquire, align 4",
        "%v = call i32 @unknown()",
        "%v = call i32 @spins()",
        "%v = atomicrmw add ptr %p, i32 1 seq_cst",
    ],
)
def test_keeps_effects(line):
    assert len(after_dce(line)) == 2
