"""The load/store vectorizer on its cases, on LLVM 22's faults, and against opt's targets."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import irlab
from irlab.cli import main
from irlab.passes.pipeline import run_passes

CASES = Path(__file__).parents[2] / "data" / "cases"
PASS, NVPTX = "load-store-vectorizer", "nvptx64-nvidia-cuda"


def case(name):
    text = (CASES / f"{name}.ll").read_text()
    module, options = irlab.parse(text), dict(re.findall(r" -m(\w+)=(\S+)", text.partition("\n")[0]))
    module.retarget(options["triple"], options.get("cpu"), options.get("attr"))
    return module


def loads(ir):
    return re.findall(r"= load (<.*?>|\w+)", str(ir))


def vectorized(module, variant=""):
    trace = irlab.optimize(module, PASS + variant)
    assert not trace.error
    return trace.result


@pytest.mark.parametrize(("name", "k", "right", "wrong"), [("flag_proof", -6, 255, -1), ("narrow_offset", 3, 65, 1)])
def test_only_the_variant_miscompiles(name, k, right, wrong):
    module, table = case(f"lsv/miscompile_{name}"), b"".join(n.to_bytes(4, "little") for n in range(600))
    assert irlab.run(vectorized(module)["f"], bytearray(table), k).value == right
    broken = irlab.run(vectorized(module, "<llvm22-offsets>")["f"], (bytearray(b"\xff" * 4 + table), 4), k)
    assert broken.value == wrong


@pytest.mark.parametrize("name", ["across-acquire", "narrow-stride-wraps", "nuw-minus-one"])
def test_reported_faults_are_absent(name):
    module = case(f"reports/lsv-{name}")
    assert str(vectorized(module)["src"]) == str(module["src"])


def test_an_address_that_needs_a_load_of_its_own_chain():
    module = case("reports/lsv-base-needs-load")
    assert irlab.run(vectorized(module)["src"], bytearray([9, 0, 0, 0, 2, 0, 0, 0])).value == 7


def test_the_gep_as_context_stops_when_the_geps_are_in_two_blocks(capsys):
    module = case("lsv/geps_two_blocks_unprovable")
    trace = irlab.optimize(module, f"{PASS}<gep-context>")
    blocks = {i.parent.ref for i in module["f"].instructions() if i.opcode == "getelementptr"}
    assert len(blocks) == 2
    assert all(block in trace.error and block in trace.steps[-1].sentence for block in blocks)
    assert all(irlab.verify(trace.function_at(index)) for index in range(len(trace.steps)))
    assert main(["opt", f"-passes={PASS}<gep-context>", str(CASES / "lsv/geps_two_blocks_unprovable.ll")]) == 1
    assert trace.error in capsys.readouterr().err


def pair(start, first="", second="", type="i16", align=1):
    return irlab.parse(f"""define void @f(ptr %argument) {{
          {start}
          %q = getelementptr inbounds {type}, ptr %p, i64 1
          %x = load {type}, ptr %p, align {align}{first}
          %y = load {type}, ptr %q, align 1{second}
          ret void
        }}
        !0 = !{{}}
        !1 = !{{i32 1}}
        !2 = !{{i16 0, i16 9}}""")


def test_an_alloca_is_aligned_to_four_bytes_and_no_further():
    result = str(vectorized(pair("%p = alloca [8 x i8], align 1")))
    assert "alloca [8 x i8], align 4" in result
    assert "load <2 x i16>, ptr %p, align 4" in result
    wider = pair("%p = alloca [8 x i8], align 1", type="i32")
    assert str(vectorized(wider)) == str(wider)
    inside = pair("%slot = alloca [8 x i8], align 1\n%p = getelementptr inbounds i8, ptr %slot, i64 1")
    assert str(vectorized(inside)) == str(inside)


def test_metadata_is_kept_only_if_it_is_true_of_the_whole():
    both = ", !invariant.load !0, !range !2"
    module = pair("%p = getelementptr i8, ptr %argument, i64 4", both + ", !nontemporal !1", both, align=4)
    (wide,) = (i for i in vectorized(module)["f"].instructions() if i.opcode == "load")
    assert list(wide.metadata) == ["invariant.load"]


def contiguous(name, kind, type, size, count, align, space=0):
    ptr, lines = f"ptr addrspace({space})", []
    for n in range(count):
        access, offset = f"%v{n} = load {type}" if kind == "load" else f"store {type} zeroinitializer", n * size | align
        lines += [f"%p{n} = getelementptr inbounds i8, {ptr} %p, i32 {n * size}"]
        lines += [f"{access}, {ptr} %p{n}, align {offset & -offset}"]
    return "\n".join([f"define void @{name}({ptr} %p) {{", *lines, "ret void\n}\n"])


@pytest.mark.skipif(not shutil.which("opt-22"), reason="needs opt-22")
@pytest.mark.parametrize(
    ("options", "spaces"),
    [
        ("", [0]),
        ("-mtriple=x86_64-unknown-linux-gnu", [0]),
        ("-mtriple=x86_64-unknown-linux-gnu -mcpu=x86-64", [0]),
        ("-mtriple=x86_64-unknown-linux-gnu -mcpu=x86-64-v3", [0]),
        (f"-mtriple={NVPTX}", [0, 1, 3, 5]),
        (f"-mtriple={NVPTX} -mcpu=sm_100 -mattr=+ptx88", [0, 1]),
        *(
            (f"-mtriple=amdgcn-{system}", [0, 1, 3, 3, 3, 4, 5, 7])
            for system in ("-", "- -mcpu=gfx900", "amd-amdhsa", "amd-amdhsa -mcpu=hawaii", "amd-amdhsa -mcpu=gfx900")
        ),
    ],
)
def test_the_target_table_agrees_with_opt(options, spaces):
    def opt(text, *words):
        command = ["opt-22", "-S", *words]
        return subprocess.run(command, input=text, capture_output=True, text=True, timeout=60, check=True).stdout

    rng, text = random.Random(options), ""
    types = [("i8", 1), ("half", 2), ("i24", 3), ("i32", 4), ("i64", 8), ("<2 x i16>", 4), ("<2 x float>", 8)]
    for n in range(60):
        shape = *rng.choice(types), rng.choice([2, 3, 4, 6, 8]), 1 << rng.randrange(6), rng.choice(spaces)
        text += contiguous(f"f{n}", rng.choice(["load", "store"]), *shape)
    text = opt(text, *options.split())
    ours, theirs = (
        str(run_passes(irlab.parse(text), PASS, record=False).result),
        opt(text, f"-passes={PASS}", *options.split()),
    )
    for mine, llvms in zip(ours.split("define")[1:], theirs.split("define")[1:], strict=True):
        found = [sorted(re.findall(r"(load|store) (<.*?>|\w+)", body)) for body in (mine, llvms)]
        assert found[0] == found[1] or "call" in llvms, llvms  # the call is a masked access


@pytest.mark.parametrize("kind", ["load", "store"])
def test_work_grows_linearly_with_the_block(kind, calls):
    def merge(count):
        module = irlab.parse(contiguous("f", kind, "i32", 4, count, 16))
        assert str(run_passes(module, PASS, record=False).result).count(f"{kind} <4 x i32>") == count // 4

    assert calls(lambda: merge(1000)) < 14 * calls(lambda: merge(100))


def test_a_long_interleaved_copy_is_merged_whole():
    copy = "".join(
        f"%p{n} = getelementptr i32, ptr %p, i64 {n}\n%q{n} = getelementptr i32, ptr %q, i64 {n}\n"
        f"%v{n} = load i32, ptr %p{n}, align {4 if n % 4 else 16}\n"
        f"store i32 %v{n}, ptr %q{n}, align {4 if n % 4 else 16}\n"
        for n in range(200)
    )
    module = irlab.parse(f"define void @f(ptr noalias %p, ptr noalias %q) {{\n{copy}ret void\n}}")
    trace = irlab.optimize(module, PASS)
    assert any(step.name == "piece-limit" and not step.answer for step in trace.steps)
    assert [str(trace.result).count(f"{access} <4 x i32>") for access in ("load", "store")] == [50, 50]


def test_neighbouring_addresses_in_two_objects_are_not_merged():
    module = irlab.parse("""
        define i8 @f(i1 %c, ptr %p, ptr %other) {
          %to = ptrtoint ptr %p to i64
          %from = ptrtoint ptr %other to i64
          %gap = sub i64 %to, %from
          %same = getelementptr i8, ptr %other, i64 %gap
          %foreign = getelementptr i8, ptr %same, i64 1
          %own = getelementptr i8, ptr %p, i64 1
          %a = select i1 %c, ptr %p, ptr %p
          %b = select i1 %c, ptr %foreign, ptr %own
          %x = load i8, ptr %a, align 2
          %y = load i8, ptr %b, align 1
          ret i8 %y
        }""")
    assert loads(vectorized(module)) == ["i8", "i8"]


def test_offsets_that_wrap_before_a_cast_are_not_summed_after_it():
    module = irlab.parse("""
        target datalayout = "p1:16:16-p7:128:128:128:32"
        define i8 @f(ptr addrspace(1) %p) {
          %half = getelementptr i8, ptr addrspace(1) %p, i16 -32768
          %same = getelementptr i8, ptr addrspace(1) %half, i16 -32768
          %near = addrspacecast ptr addrspace(1) %same to ptr addrspace(7)
          %base = addrspacecast ptr addrspace(1) %p to ptr addrspace(7)
          %far = getelementptr i8, ptr addrspace(7) %base, i32 -65535
          %x = load i8, ptr addrspace(7) %near, align 2
          %y = load i8, ptr addrspace(7) %far, align 1
          ret i8 %y
        }""")
    assert loads(vectorized(module)) == ["i8", "i8"]
