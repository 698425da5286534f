"""Which uses of undef are undefined behaviour. In each case %x is loaded from an unwritten alloca."""

import pytest

import irlab

BRANCH = "br i1 %c, label %end, label %end | end:"
TOP = """
declare void @strict(i32 noundef)
declare void @lax(i32)
define i32 @unset() { | %a = alloca i32 | %v = load i32, ptr %a | ret i32 %v | }
define noundef i32 @same(i32 %v) { | ret i32 %v | }
"""


def outcome(body):
    text = f"{TOP} define void @f() {{ | %a = alloca i64 | %x = load i32, ptr %a | {body} | ret void | }}"
    module = irlab.parse(text.replace("|", "\n"))
    return irlab.run(module["f"], externals={"strict": abs, "lax": abs}).outcome


@pytest.mark.parametrize(
    "body",
    [
        f"%c = icmp ne i32 %x, 0 | {BRANCH}",
        f"%y = add i32 %x, 1 | %c = icmp eq i32 %y, 12345 | {BRANCH}",
        f"%b = trunc i32 %x to i8 | %y = sext i8 %b to i32 | %c = icmp eq i32 %y, -5 | {BRANCH}",
        f"%y = load double, ptr %a | %c = fcmp ogt double %y, 1.0 | {BRANCH}",
        f"store i8 1, ptr %a | %y = load i32, ptr %a | %c = icmp ugt i32 %y, 9 | {BRANCH}",
        f"%y = call i32 @unset() | br label %next | next: | %c = trunc i32 %y to i1 | {BRANCH}",
        "switch i32 %x, label %end [] | end:",
        "call void @strict(i32 %x)",
        "%y = call i32 @same(i32 %x)",
        "%y = load i32, ptr %a, !noundef !{}",
        "%y = xor i32 %x, 1 | %q = udiv i32 1, %y",
        "%i = and i32 %x, 1 | %p = getelementptr i8, ptr %a, i32 %i | store i8 0, ptr %p",
    ],
)
def test_undefined(body):
    assert outcome(body) == "undefined"


@pytest.mark.parametrize(
    "body",
    [
        "call void @lax(i32 %x)",
        "%y = and i32 undef, 0 | call void @strict(i32 %y)",
        "%y = freeze i32 %x | call void @strict(i32 %y)",
        "%y = select i1 true, i32 1, i32 %x | call void @strict(i32 %y)",
        "%y = or i32 %x, 1 | %q = udiv i32 1, %y",
        "store i8 1, ptr %a | %y = load i32, ptr %a | %b = and i32 %y, 255 | call void @strict(i32 %b)",
        # A bit field is written, and read back.
        "%k = and i32 %x, -57 | %s = or i32 %k, 40 | store i32 %s, ptr %a | %y = load i32, ptr %a"
        "| %l = shl i32 %y, 26 | %r = ashr i32 %l, 29 | call void @strict(i32 %r)",
        f"%b = trunc i32 %x to i8 | %y = sext i8 %b to i32 | %c = icmp eq i32 %y, 200 | {BRANCH}",
        f"%y = urem i32 %x, 4 | %c = icmp ult i32 %y, 4 | {BRANCH}",
    ],
)
def test_defined(body):
    assert outcome(body) == "returned"


def test_a_declared_global_is_unknown_but_not_undef():
    module = irlab.parse("@g = external global i8\ndefine noundef i8 @f() {\n%v = load i8, ptr @g\nret i8 %v\n}")
    run = irlab.run(module["f"])
    assert run.outcome == "returned" and "only declared" in run.warnings[0]
