"""Seeded random programs without poison give the results that LLVM's own JIT gives."""

import random
import subprocess

import irlab

PROGRAMS, LENGTH = 120, 25
WIDTHS = (1, 7, 8, 16, 32, 33, 64)
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
INTRINSICS = {
    **dict.fromkeys(("smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"), 2),
    **{"fshl": 3, "fshr": 3, "ctpop": 1, "bitreverse": 1},
}


class RandomLoop:
    """A loop that mixes i64 values through narrower types, vectors, floats and memory."""

    def __init__(self, seed):
        self.rng, self.lines, self.values = random.Random(seed), [], ["%x", "%i"]
        kinds = [self.arithmetic, self.divide, self.shift, self.select, self.intrinsic, self.memory, self.vector]
        total = "%x"
        for _ in range(LENGTH):
            self.values.append(self.rng.choice([*kinds, self.float])(self.rng.choice(WIDTHS)))
            total = self.emit(f"add i64 {self.emit(f'mul i64 {total}, 31')}, {self.values[-1]}")
        body = "\n".join(self.lines)
        self.text = f"""define i64 @f{seed}() {{
            entry:
              %slot = alloca [16 x i8], align 16
              store i128 {self.rng.getrandbits(127)}, ptr %slot
              br label %loop
            loop:
              %x = phi i64 [{self.rng.getrandbits(63)}, %entry], [{total}, %loop]
              %i = phi i64 [0, %entry], [%next, %loop]
              {body}
              %next = add i64 %i, 1
              %more = icmp ult i64 %next, 4
              br i1 %more, label %loop, label %done
            done:
              ret i64 {total}
            }}"""

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def pick(self, width):
        value = self.rng.choice(self.values)
        return value if width == 64 else self.emit(f"trunc i64 {value} to i{width}")

    def widen(self, text, width):
        value = self.emit(text)
        return value if width == 64 else self.emit(f"{self.rng.choice(['zext', 'sext'])} i{width} {value} to i64")

    def arithmetic(self, width):
        opcode = self.rng.choice(["add", "sub", "mul", "and", "or", "xor"])
        return self.widen(f"{opcode} i{width} {self.pick(width)}, {self.pick(width)}", width)

    def divide(self, width):
        width = max(width, 7)
        even = self.emit(f"and i{width} {self.pick(width)}, -2")
        divisor = self.emit(f"or i{width} {even}, 2")  # neither 0 nor -1
        opcode = self.rng.choice(["udiv", "sdiv", "urem", "srem"])
        return self.widen(f"{opcode} i{width} {self.pick(width)}, {divisor}", width)

    def shift(self, width):
        amount = self.emit(f"urem i{width} {self.pick(width)}, {width}")
        return self.widen(f"{self.rng.choice(['shl', 'lshr', 'ashr'])} i{width} {self.pick(width)}, {amount}", width)

    def select(self, width):
        test = self.emit(f"icmp {self.rng.choice(PREDICATES)} i{width} {self.pick(width)}, {self.pick(width)}")
        return self.emit(f"select i1 {test}, i64 {self.pick(64)}, i64 {self.pick(64)}")

    def intrinsic(self, width):
        name = self.rng.choice(list(INTRINSICS))
        arguments = ", ".join(f"i{width} {self.pick(width)}" for _ in range(INTRINSICS[name]))
        return self.widen(f"call i{width} @llvm.{name}.i{width}({arguments})", width)

    def memory(self, _):
        stored, loaded = self.rng.choices([8, 16, 32, 64], k=2)
        offsets = [self.emit(f"and i64 {self.pick(64)}, 7") for _ in range(2)]
        first, second = (self.emit(f"getelementptr inbounds i8, ptr %slot, i64 {offset}") for offset in offsets)
        self.lines.append(f"store i{stored} {self.pick(stored)}, ptr {first}, align 1")
        return self.widen(f"load i{loaded}, ptr {second}, align 1", loaded)

    def vector(self, _):
        a, b = (self.emit(f"bitcast i64 {self.pick(64)} to <4 x i16>") for _ in range(2))
        mask = ", ".join(f"i32 {self.rng.randrange(8)}" for _ in range(4))
        mixed = self.emit(f"shufflevector <4 x i16> {a}, <4 x i16> {b}, <4 x i32> <{mask}>")
        return self.emit(f"bitcast <4 x i16> {self.emit(f'mul <4 x i16> {mixed}, {a}')} to i64")

    def float(self, width):
        type, bits = self.rng.choice([("float", 32), ("double", 64)])
        a = self.emit(f"sitofp i{width} {self.pick(width)} to {type}")
        b = self.emit(f"uitofp i64 {self.emit(f'or i64 {self.pick(64)}, 1')} to {type}")  # not 0, so no NaN
        result = self.emit(f"{self.rng.choice(['fadd', 'fsub', 'fmul', 'fdiv'])} {type} {a}, {b}")
        return self.widen(f"bitcast {type} {result} to i{bits}", bits)


def test_random_programs(llvm_tool):
    lines = ['@format = constant [6 x i8] c"%lld\\0A\\00"', "declare i32 @printf(ptr, ...)"]
    for name, arity in INTRINSICS.items():
        lines += [f"declare i{w} @llvm.{name}.i{w}({', '.join([f'i{w}'] * arity)})" for w in WIDTHS]
    lines += [*(RandomLoop(seed).text for seed in range(PROGRAMS)), "define i32 @main() {"]
    for seed in range(PROGRAMS):
        lines += [f"%r{seed} = call i64 @f{seed}()", f"call i32 (ptr, ...) @printf(ptr @format, i64 %r{seed})"]
    text = "\n".join([*lines, "ret i32 0", "}"])
    lli = subprocess.run([llvm_tool("lli"), "-O0"], input=text, capture_output=True, text=True, check=True, timeout=60)
    printed = []
    run = irlab.run(irlab.parse(text)["main"], externals={"printf": lambda _, value: printed.append(value) or 0})
    assert run.outcome == "returned" and not run.warnings
    assert printed == list(map(int, lli.stdout.split()))
