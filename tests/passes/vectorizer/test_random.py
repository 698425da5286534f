"""Random blocks of loads and stores keep their behaviour. Set IRLAB_BLOCKS for a longer run."""

import os
import random
import shutil
import subprocess

import pytest

import irlab
from irlab.passes.pipeline import run_passes
from irlab.semantics.interpreter.machine import Program
from irlab.semantics.interpreter.run import evaluate

BLOCKS = int(os.environ.get("IRLAB_BLOCKS", "100"))
TARGETS = [  # triple, CPU, data layout, address spaces
    ("", "", "", [0]),
    ("", "", "E", [0]),
    ("", "", "E-p:32:32", [0]),
    ("x86_64-unknown-linux-gnu", "", "", [0]),
    ("x86_64-unknown-linux-gnu", "x86-64-v3", "", [0]),
    ("nvptx64-nvidia-cuda", "", "", [0, 1, 3]),
    ("amdgcn-amd-amdhsa", "", "", [0, 1, 3]),
    ("amdgcn-amd-amdhsa", "gfx900", "", [0, 1, 3, 5]),
]
TYPES = {
    1: ["i8", "i8", "<2 x i8>", "<3 x i8>"],
    2: ["i16", "i16", "<2 x i16>"],
    4: ["i32", "i32", "float", "<1 x i32>", "<2 x i32>", "<2 x float>"],
    8: ["i64", "double", "ptr", "<2 x i64>"],
}
PROMISES = ["", "nounwind willreturn", "nounwind willreturn memory(argmem: readwrite)"]


def signed(value, width):
    return (value + (1 << width - 1)) % (1 << width) - (1 << width - 1)


class Block:
    """A function and its input. Each value is worked out as it is written, so every flag, assume and
    alignment is true of this input, however near to wrapping it is."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.triple, self.cpu, self.layout, spaces = rng.choice(TARGETS)
        self.ptr = f"ptr addrspace({rng.choice(spaces)})"
        self.stack = 5 if "amdgcn" in self.triple else 0
        self.width, self.size = rng.choice([3, 4, 5, 8, 8, 32]), rng.choice(list(TYPES))
        self.extension = "sext" if self.width == 32 else rng.choice(["zext", "sext"])
        self.top = 1 << self.width
        edges = [0] if self.width == 32 else [0, self.top // 2, self.top]
        self.inputs = [(rng.choice(edges) + rng.randint(-4, 3)) % self.top for _ in "km"]
        self.choice, self.q = rng.random() < 0.5, rng.choice([0, 1, 2, -1]) * self.size
        self.slot_align = rng.choice([1, 2, 16])
        self.lines, self.loaded, self.reach = [], [], 0
        self.indices = [("%k", self.inputs[0])]
        for _ in range(rng.randint(3, 7)):
            self.add_index()
        kinds = rng.choices(["constant", "narrow", "narrow", "select", "stack"], k=rng.choice([1, 1, 2]))
        bases = rng.choices([("%p", 0), ("%p", 0), ("%q", self.q), ("%r", 0)], k=rng.choice([1, 2, 3]))
        if rng.random() < 0.4:  # nothing but indices, where the faults are hardest to hit
            kinds, bases = ["narrow"], bases[:1]
        self.slot_bits = 512 if "stack" in kinds else 8
        stores = rng.choice([0, 0.2, 0.8, 1])
        for _ in range(rng.randint(3, 12)):
            self.add_access(self.address(rng.choice(kinds), *rng.choice(bases)), rng.random() < stores)
            if rng.random() < 0.12:
                self.add_call()

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def add_index(self):
        rng, width, top = self.rng, self.width, self.top
        name, x = self.indices[0] if rng.random() < 0.7 else rng.choice(self.indices)
        opcode = rng.choice(["add"] * 6 + ["sub", "or", "and", "mul"])
        far = width < 32 and rng.random() < 0.3
        y = (rng.randint(-2, 3) + (rng.choice([top // 2, top // 4, top // 8]) if far else 0)) % top
        other, y = ("%m", self.inputs[1]) if rng.random() < 0.1 and opcode != "mul" else (signed(y, width), y)
        apply = {"add": int.__add__, "sub": int.__sub__, "or": int.__or__, "and": int.__and__, "mul": int.__mul__}
        exact, as_signed = apply[opcode](x, y), apply[opcode](signed(x, width), signed(y, width))
        true = {"nuw": 0 <= exact < top, "nsw": as_signed == signed(as_signed, width)}
        true = {"or": {"disjoint": not x & y}, "and": {}}.get(opcode, true)
        flags = " ".join(flag for flag, holds in true.items() if holds and rng.random() < 0.7)
        if width == 32 and abs(signed(exact, width)) > 128:
            return
        name, value = self.emit(f"{opcode} {flags} i{width} {name}, {other}"), exact % top
        self.indices.append((name, value))
        if rng.random() < 0.3:
            name, value = rng.choice(self.indices)
            mask = rng.choice([1, 3, top // 2, top // 4 * 3])
            bits = self.emit(f"and i{width} {name}, {mask}")
            self.lines.append(f"call void @llvm.assume(i1 {self.emit(f'icmp eq i{width} {bits}, {value & mask}')})")

    def step(self, pointer, type, index):
        flag = self.rng.choice(["", "inbounds"])
        return self.emit(f"getelementptr {flag} i{8 * self.size}, {type} {pointer}, i64 {index}")

    def address(self, kind, base, start):
        """A pointer with its type, and an alignment that it really has."""
        rng, type, most, index = self.rng, self.ptr, 16, self.rng.randint(0, 4)
        if kind == "stack":
            base, start, type, most = "%slot", 0, f"ptr addrspace({self.stack})", self.slot_align
        if kind == "narrow":
            name, index = rng.choice(self.indices)
            index = signed(index, self.width) if self.extension == "sext" else index
            pointer = self.step(base, type, self.emit(f"{self.extension} i{self.width} {name} to i64"))
        else:
            pointer = self.step(base, type, index)
        if kind == "select":
            other = index + (rng.random() < 0.2)
            pointer = self.emit(f"select i1 %c, {type} {pointer}, {type} {self.step('%q', type, other)}")
            start, index = (start, index) if self.choice else (self.q, other)
        offset = start + index * self.size
        if rng.random() < 0.08:
            pointer, offset = self.emit(f"getelementptr inbounds i8, {type} {pointer}, i64 1"), offset + 1
        self.reach = max(self.reach, abs(offset))
        offset |= most
        return f"{type} {pointer}, align {offset & -offset}"

    def add_access(self, address, is_store):
        rng = self.rng
        type = rng.choice(TYPES[self.size if rng.random() < 0.9 else rng.choice(list(TYPES))])
        flag = "volatile" if rng.random() < 0.03 else ""
        if not is_store:
            self.loaded.append((type, self.emit(f"load {flag} {type}, {address}")))
            return
        earlier = [name for loaded, name in self.loaded if loaded == type]
        fresh = f"%fresh{len(self.lines)}"
        self.lines.insert(0, f"{fresh} = load volatile {type}, ptr {fresh}.at, align 1")
        self.lines.insert(0, f"{fresh}.at = getelementptr i8, ptr %out, i64 {rng.randrange(100)}")
        self.lines.append(f"store {flag} {type} {rng.choice([fresh, *earlier])}, {address}")

    def add_call(self):
        target = f"{self.ptr} {self.step(self.rng.choice(['%p', '%q', '%r']), self.ptr, self.rng.randint(0, 3))}"
        if self.rng.random() < 0.5:
            self.lines.append(f"call void @poke({target}) {self.rng.choice(PROMISES)}")
        else:
            promise = self.rng.choice(["memory(read)", "memory(argmem: read)"])
            self.loaded.append(("i8", self.emit(f"call i8 @peek({target}) nounwind willreturn {promise}")))

    def module(self):
        slot, ptr, index = f"ptr addrspace({self.stack}) %slot, align 1", self.ptr, f"i{self.width}"
        results = "\n".join(
            f"%out{n} = getelementptr i8, ptr %out, i64 {16 * n}\nstore volatile {type} {name}, ptr %out{n}, align 1"
            for n, (type, name) in enumerate([*self.loaded, (f"i{self.slot_bits}", "%last")])
        )
        body = "\n".join(self.lines)
        module = irlab.parse(f"""target datalayout = "{self.layout}"
            declare void @llvm.assume(i1)
            define i8 @peek({ptr} %p) {{
              %x = load i8, {ptr} %p
              ret i8 %x
            }}
            define void @poke({ptr} %p) {{
              store i8 77, {ptr} %p
              ret void
            }}
            define void @f({ptr} %p, {ptr} %q, {ptr} noalias %r, ptr noalias %out, {index} %k, {index} %m, i1 %c) {{
              %slot = alloca [64 x i8], align {self.slot_align}, addrspace({self.stack})
              %first = load volatile i{self.slot_bits}, ptr %out, align 1
              store i{self.slot_bits} %first, {slot}
              {body}
              %last = load i{self.slot_bits}, {slot}
              {results}
              ret void
            }}""")
        module.retarget(self.triple, self.cpu)
        return module

    def behaviour(self, module):
        middle = (self.reach // 16 + 4) * 16
        sizes = 2 * middle, 2 * middle, 16 * len(self.loaded) + 128
        shared, own, out = (bytearray(random.Random(n).randbytes(size)) for n, size in enumerate(sizes))
        pointers = (shared, middle), (shared, middle + self.q), (own, middle), out
        run = evaluate(Program(module, 1), module["f"], [*pointers, *self.inputs, self.choice])
        return run.outcome, run.reason, shared, own, out


def optimized(seed, passes="load-store-vectorizer"):
    """The result, whether it differs from the input, and whether it behaves alike."""
    block = Block(seed)
    module = block.module()
    trace = run_passes(module, passes, record=False)
    assert not trace.error, seed
    if str(trace.result) == str(module):
        return trace.result, False, True
    before = block.behaviour(module)
    assert before[0] == "returned", (seed, before[1])
    return trace.result, True, block.behaviour(trace.result) == before


def test_random_blocks_keep_their_behaviour():
    results = [optimized(seed)[1:] for seed in range(BLOCKS)]
    assert [seed for seed, (_, alike) in enumerate(results) if not alike] == []
    assert sum(changed for changed, _ in results) > BLOCKS // 4


def test_the_same_blocks_catch_the_offset_faults_of_llvm_22():
    assert not all(optimized(seed, "load-store-vectorizer<llvm22-offsets>")[2] for seed in range(BLOCKS))


@pytest.mark.skipif(not shutil.which("opt-22"), reason="needs opt-22")
def test_llvm_accepts_the_results():
    for seed in range(BLOCKS // 10):
        text = str(optimized(seed)[0])
        done = subprocess.run(["opt-22", "-disable-output"], input=text, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, (seed, done.stderr)
