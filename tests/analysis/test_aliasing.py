"""Each answer of the alias analysis, and its reason."""

import pytest

import irlab
from irlab.analysis.aliasing import AddressSpaces, can_cross

MODULE = """
@a = global i32 0
@b = global i32 0
@fixed = constant i32 0
declare void @g(...)
define void @f(ptr %p, ptr %q, ptr noalias %own, ptr addrspace(1) %far, ptr addrspace(3) %near,
               ptr addrspace(4) %table, i64 %i, i1 %c) {{
  %slot = alloca i32
  %leaked = alloca i32
  store ptr %leaked, ptr %q
  %found = load ptr, ptr %q
  %p2 = getelementptr i8, ptr %p, i64 2
  %p4 = getelementptr i8, ptr %p, i64 4
  %pi = getelementptr i32, ptr %p, i64 %i
  %pi4 = getelementptr i32, ptr %p4, i64 %i
  %either = select i1 %c, ptr %leaked, ptr @a
  %generic = addrspacecast ptr addrspace(3) %near to ptr
  {}
  {}
  ret void
}}
!0 = !{{}}
!1 = distinct !{{!1}}
!2 = distinct !{{!2, !1}}
!3 = distinct !{{!3, !1}}
!4 = !{{!2}}
!5 = !{{!2, !3}}
"""


def load(pointer):
    return f"%x = load i32, ptr {pointer}"


def store(pointer):
    return f"store i32 0, ptr {pointer}"


def call(arguments="", memory=""):
    return f"call void (...) @g({arguments}) {memory}"


@pytest.mark.parametrize(
    ("access", "other", "independent", "reason"),
    [
        (load("%p"), "load i32, ptr %p", True, "both only read"),
        (load("%p"), store("%q"), False, "may point into one object"),
        (load("%p"), store("%p4"), True, "4 bytes apart"),
        (load("%p4"), store("%p2"), False, "overlap"),
        (load("%pi"), store("%pi4"), True, "4 bytes apart"),
        (load("%p"), store("%pi"), False, "somewhere in %p"),
        (load("%p"), "store <vscale x 1 x i8> zeroinitializer, ptr %p4", False, "somewhere in %p"),
        (load("%p"), store("%own"), True, "%own is noalias"),
        (load("%p"), store("%slot"), True, "an object of this call alone"),
        (load("%found"), store("%slot"), True, "an object of this call alone"),
        (load("%found"), store("%leaked"), False, "may point into one object"),
        (load("@a"), store("@b"), True, "different globals"),
        (load("@a"), store("%p"), False, "may point into one object"),
        (load("@fixed"), store("%p"), True, "is a constant"),
        (load("@b"), store("%either"), True, "different globals"),
        (load("@a"), store("%either"), False, "may point into one object"),
        (load("%leaked"), store("%either"), False, "may point into one object"),
        (load("%p, !invariant.load !0"), store("%q"), True, "never changes"),
        (store("%q"), load("%p, !invariant.load !0"), True, "never changes"),
        (load("%p, !alias.scope !4"), store("%q, !noalias !5"), True, "!alias.scope"),
        (load("%p, !alias.scope !5"), store("%q, !noalias !4"), False, "may point into one object"),
        (load("addrspace(1) %far"), store("addrspace(3) %near"), True, "address spaces"),
        (load("addrspace(1) %far"), store("%generic"), True, "address spaces"),
        (load("addrspace(1) %far"), store("%p"), False, "may point into one object"),
        (load("addrspace(4) %table"), store("%p"), True, "constant memory"),
        (load("%p"), "load atomic i32, ptr %own acquire, align 4", False, "another thread"),
        (load("%p"), "load atomic i32, ptr %own monotonic, align 4", True, "both only read"),
        (store("%p"), "store atomic i32 0, ptr %own release, align 4", False, "another thread"),
        (load("%p"), "fence seq_cst", False, "may do anything"),
        (load("%p"), call(), False, "may write any memory"),
        (load("%leaked"), call(), False, "may write any memory"),
        (load("%own"), call(), True, "cannot know of %own"),
        (load("%p"), call("", "memory(read)"), True, "does not write"),
        (store("%p"), call("", "memory(read)"), False, "may read or write"),
        (load("%p"), call("ptr %p4", "memory(argmem: write)"), False, "through %p4"),
        (load("%p"), call("ptr %slot", "memory(argmem: write)"), True, "does not write"),
        (load("%p"), call("ptr readonly %p", "memory(argmem: readwrite)"), True, "does not write"),
        (store("%p"), call("ptr readonly %p", "memory(argmem: readwrite)"), False, "through %p"),
    ],
)
def test_answers_and_reasons(access, other, independent, reason):
    *_, first, second, _ = irlab.parse(MODULE.format(access, other))["f"].instructions()
    answer = can_cross(first, second, AddressSpaces(separate=(1, 3), constant=(4,)))
    assert answer.independent == independent
    assert reason in answer.reason
