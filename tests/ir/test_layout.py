import pytest

from irlab.errors import IRLabError
from irlab.ir.layout import DataLayout
from irlab.ir.parser import parse

X86_64 = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
I386 = "e-m:e-p:32:32-i128:128-f64:32:64-f80:32-n8:16:32-S128"
GPU = "e-p:64:64-p3:32:32-p7:160:256:256:32-i64:64-v24:32-v96:128-n32:64-S32-A5-G1-ni:7"

SIZES = [  # layout, type, size, alignment
    ("", "i1", 1, 1),
    ("", "i24", 4, 4),
    ("", "i64", 8, 4),
    ("", "{}", 0, 1),
    (X86_64, "i65", 16, 16),
    (X86_64, "i200", 32, 16),
    (X86_64, "x86_fp80", 16, 16),
    (X86_64, "{ i8, i64, i8 }", 24, 8),
    (X86_64, "<{ i8, i64, i8 }>", 10, 1),
    (X86_64, "[3 x { i16, i8 }]", 12, 2),
    (X86_64, "<3 x i32>", 16, 16),
    (X86_64, "<9 x i1>", 2, 2),
    (I386, "x86_fp80", 12, 4),
    (I386, "{ ptr, double }", 12, 4),
    (GPU, "ptr addrspace(1)", 8, 8),
    (GPU, "<2 x ptr addrspace(3)>", 8, 8),
    (GPU, "ptr addrspace(7)", 32, 32),
]


def type_of(text):
    return parse(f"declare void @f({text})")["f"].arguments[0].type


@pytest.mark.parametrize(("layout", "type", "size", "alignment"), SIZES)
def test_size_and_alignment(layout, type, size, alignment):
    assert DataLayout(layout).size(type_of(type)) == size
    assert DataLayout(layout).alignment(type_of(type)) == alignment


@pytest.mark.parametrize(("layout", "type", "size", "alignment"), SIZES)
def test_llvm_agrees(layout, type, size, alignment, opt):
    text = f"""
    target datalayout = "{layout}"
    define ptr @f(ptr %p) {{
      %next = getelementptr {type}, ptr null, i32 1
      store {type} zeroinitializer, ptr %p
      ret ptr %next
    }}"""
    folded = opt(text, "-S", "-passes=instsimplify").stdout
    assert f"%p, align {alignment}\n" in folded
    assert (f" {size} to ptr)" if size else "ret ptr null") in folded


def test_field_offsets():
    struct = type_of("{ i8, i32, i8, ptr }")
    assert [DataLayout(X86_64).field_offset(struct, index) for index in range(4)] == [0, 4, 8, 16]


def test_a_scalable_vector_grows_with_vscale():
    assert DataLayout("").size(type_of("<vscale x 4 x i32>"), vscale=4) == 64


def test_offsets_may_be_narrower_than_pointers():
    layout, pointer = DataLayout(GPU), type_of("ptr addrspace(7)")
    assert (layout.width(pointer), layout.index_width(pointer), layout.store_size(pointer)) == (160, 32, 20)


@pytest.mark.parametrize("text", ["e-x", "p:0:8", "p:64", "e--i8:8"])
def test_a_malformed_layout_is_reported(text):
    with pytest.raises(IRLabError, match="data layout"):
        DataLayout(text)
