"""Whole queries on random functions. No run of the interpreter may contradict an answer."""

import random
from collections import defaultdict

import pytest

import irlab
from irlab.analysis.known_bits.query import ENCODINGS, KnownBitsAnalysis
from irlab.ir.dominators import DominatorTree
from irlab.semantics.interpreter.machine import Machine, Program, Watcher
from irlab.semantics.interpreter.python_values import PythonEnvironment
from irlab.semantics.interpreter.state import Undefined
from irlab.trace.recorder import Recorder

SCALAR, FIXED, SCALABLE = TYPES = "i4", "<4 x i4>", "<vscale x 2 x i4>"
SUFFIXES = {SCALAR: "i4", FIXED: "v4i4", SCALABLE: "nxv2i4"}
OPERATORS = [
    *["and"] * 3, "or", "or", "or disjoint", "xor", "add", "add nsw", "add nuw", "sub", "sub nsw", "sub nuw",
    "mul", "mul nsw", "shl", "shl nsw", "lshr", "ashr",
]  # fmt: skip
PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]


class Writer:
    """Writes a loop with a branch in it. `values` holds, by type, the values that may be used next."""

    def __init__(self, rng):
        self.rng, self.lines, self.declarations = rng, [], {"declare void @llvm.assume(i1)"}
        self.values = {SCALAR: ["%a", "%b"], FIXED: ["%v"], SCALABLE: ["%s"]}

    def emit(self, text):
        self.lines.append(f"%t{len(self.lines)} = {text}")
        return f"%t{len(self.lines) - 1}"

    def constant(self, type, number=None):
        if type == FIXED and number is None and self.rng.random() < 0.5:
            lanes = self.rng.choices([*range(16), "poison"], k=4)
            return f"<{', '.join(f'i4 {lane}' for lane in lanes)}>"
        number = self.rng.choice([0, 1, 2, 3, *range(-8, 8)]) if number is None else number
        return f"splat (i4 {number})" if "<" in type else str(number)

    def value(self, type):
        return self.rng.choice(self.values[type][-4:])

    def operand(self, type):
        return self.constant(type) if self.rng.random() < 0.6 else self.value(type)

    def binary(self, type, x):
        operator = self.rng.choice(OPERATORS)
        # A shift by too much is poison, which contradicts nothing.
        amount = "sh" in operator and self.rng.random() < 0.9
        return f"{operator} {type} {x}, {self.constant(type, self.rng.randrange(4)) if amount else self.operand(type)}"

    def condition(self, type, x):
        rng, boolean = self.rng, type.replace("i4", "i1")
        match rng.randrange(10):
            case 0:
                return self.emit(f"trunc {type} {x} to {boolean}")
            case 1:
                return self.emit(f"xor {boolean} {self.condition(type, x)}, {'splat (i1 1)' if '<' in type else 1}")
            case 2:
                a, b = self.condition(type, x), self.condition(type, x)
                as_select = f"select {boolean} {a}, {boolean} {b}, {boolean} zeroinitializer"
                return self.emit(rng.choice([f"and {boolean} {a}, {b}", f"or {boolean} {a}, {b}", as_select]))
            case 3:
                narrow = type.replace("i4", "i2")
                x = self.emit(f"trunc {rng.choice(['', 'nuw', 'nsw'])} {type} {x} to {narrow}")
                return self.emit(f"icmp {rng.choice(PREDICATES)} {narrow} {x}, zeroinitializer")
            case 4 | 5 | 6 | 7:
                x = self.emit(self.binary(type, x))
        return self.emit(f"icmp {rng.choice(PREDICATES)} {type} {x}, {self.constant(type)}")

    def call(self, result, name, type, *operands):
        callee = f"{result} @llvm.{name}.{SUFFIXES[type]}"
        self.declarations.add(f"declare {callee}({', '.join([type] * len(operands))})")
        return f"call {callee}({', '.join(f'{type} {operand}' for operand in operands)})"

    def instruction(self, type):
        rng, x = self.rng, self.value(type)
        match rng.randrange(14):
            case 0 | 1:
                arms = rng.sample([f"{type} {x}", f"{type} {self.operand(type)}"], 2)
                return f"select {type.replace('i4', 'i1')} {self.condition(type, x)}, {', '.join(arms)}"
            case 2:
                return f"freeze {type} {x}"
            case 3:
                return self.call(type, rng.choice(["umin", "smax", "usub.sat"]), type, x, self.operand(type))
            case 4:
                near = rng.choice([f"sub {type} zeroinitializer, {x}", f"add {type} {x}, {self.constant(type, -1)}"])
                return f"{rng.choice(['and', 'or', 'xor'])} {type} {x}, {self.emit(near)}"
            case 5:
                narrow = type.replace("i4", "i3")
                cut = self.emit(f"trunc {type} {x} to {narrow}")
                return f"{rng.choice(['zext', 'zext nneg', 'sext'])} {narrow} {cut} to {type}"
            case 6 | 7 | 8 | 9:
                return self.lane_move(type, x)
        return self.binary(type, x)

    def lane_move(self, type, x):
        rng, index = self.rng, f"i4 {self.rng.choice([*[0, 1] * 6, 2, 3, '%a'])}"
        if type == SCALAR:
            vector = rng.choice([FIXED, SCALABLE])
            if rng.random() < 0.2:
                return self.call(type, f"vector.reduce.{rng.choice(['and', 'or', 'smin'])}", vector, self.value(vector))
            return f"extractelement {vector} {self.value(vector)}, {index}"
        if (kind := rng.random()) < 0.5:
            return f"insertelement {type} {rng.choice([x, self.constant(type)])}, i4 {self.operand(SCALAR)}, {index}"
        if kind < 0.8:
            mask = f"<{', '.join(f'i32 {rng.randrange(8)}' for _ in range(4))}>" if type == FIXED else "zeroinitializer"
            return f"shufflevector {type} {x}, {type} {self.operand(type)}, {type.replace('i4', 'i32')} {mask}"
        other = rng.choice(["i16", "<2 x i8>", "<8 x i2>"] if type == FIXED else ["<vscale x 1 x i8>"])
        return f"bitcast {other} {self.emit(f'bitcast {type} {x} to {other}')} to {type}"

    def block(self, label, length):
        self.lines += [f"{label}:"] * bool(label)
        for type in self.rng.choices(TYPES, k=length):
            self.values[type] = [*self.values[type], self.emit(self.instruction(type))]
            if self.rng.random() < 0.05:
                condition = self.condition(SCALAR, self.rng.choice(["%a", self.value(SCALAR)]))
                self.lines.append(f"call void @llvm.assume(i1 {condition})")

    def function(self):
        rng, carried = self.rng, self.rng.choice([SCALAR, *TYPES])
        self.lines.append("entry:")
        for type in TYPES:  # something to be known from the start
            masked = self.emit(f"{rng.choice(['and', 'or'])} {type} {self.values[type][0]}, {self.constant(type)}")
            self.values[type].append(masked)
        self.block("", 4)
        self.lines += ["br label %loop", "loop:", "%trip = phi i4 [0, %entry], [%trips, %join]"]
        self.lines.append(f"%carried = phi {carried} [{self.operand(carried)}, %entry], [%next, %join]")
        self.values[carried].append("%carried")
        self.block("", 3)
        tested, before = rng.choice(["%a", self.value(SCALAR)]), dict(self.values)
        targets = ", ".join(rng.sample(["label %side", "label %join"], 2))
        self.lines.append(f"br i1 {self.condition(SCALAR, tested)}, {targets}")
        self.block("side", 3)
        self.lines += ["br label %join", "join:", f"%met = phi i4 [{tested}, %loop], [{self.operand(SCALAR)}, %side]"]
        self.values = before | {SCALAR: [*before[SCALAR], "%met"]}
        self.block("", 3)
        operands = ["%carried", self.operand(carried)][:: rng.choice([1, 1, -1])]
        self.lines.append(f"%next = {rng.choice([*OPERATORS, 'udiv', 'urem'])} {carried} {', '.join(operands)}")
        self.lines += ["%trips = add i4 %trip, 1", "%more = icmp ult i4 %trips, 4"]
        self.lines += ["br i1 %more, label %loop, label %done", "done:", "ret void"]
        low = rng.randrange(-8, 8)
        high = (low + rng.choice([4, 8, 12, 15]) + 8) % 16 - 8
        arguments = f"i4 noundef %a, i4 range(i4 {low}, {high}) %b, {FIXED} noundef %v, {SCALABLE} %s"
        layout = f'target datalayout = "{rng.choice("eE")}"'
        return "\n".join([layout, *sorted(self.declarations), f"define void @f({arguments}) {{", *self.lines, "}"])


class Observer(Watcher):
    """Collects the lanes of each value, both where it is defined and where it is used."""

    active = True

    def __init__(self):
        self.latest, self.seen = {}, []

    def entered(self, function, arguments):
        self.latest = dict(zip(function.arguments, arguments, strict=True))
        del self.latest[function["b"]]  # its range has not yet had the chance to make it poison

    def computed(self, instruction, cells):
        self.latest[instruction] = cells
        for value in [instruction, *(instruction.operands if instruction.opcode != "phi" else [])]:
            if value.type.is_int and value in self.latest:
                self.seen.append((value, instruction, self.latest[value]))


def observations(function, rng):
    """For each value and context, the (lane, bits) that are not poison in runs whose behaviour is defined."""
    found = defaultdict(set)
    for vscale in (1, 3):
        program = Program(function.module, vscale)
        for _ in range(10):
            machine = Machine(program, PythonEnvironment({}), 1000)
            machine.watcher = observer = Observer()
            arguments = [tuple((rng.randrange(16), False) for _ in range(n)) for n in (1, 1, 4, 2 * vscale)]
            try:
                machine.start(function, arguments)
            except Undefined:
                continue
            for value, context, cells in observer.seen:
                found[value, context] |= {(lane, bits) for lane, (bits, poison) in enumerate(cells) if not poison}
    return found


def check_function(seed):
    """The number of answers that claimed something and were put to the test."""
    rng, tested = random.Random(seed), 0
    function = irlab.parse(Writer(rng).function())["f"]
    assert irlab.verify(function)
    tree = DominatorTree(function)
    for (value, context), seen in observations(function, rng).items():
        for name, encoding in ENCODINGS.items() if seen else ():
            every, chosen = encoding(value.type), rng.choice(sorted(seen))[0]
            for lanes in dict.fromkeys([every, every and every.only([chosen])]):
                known = KnownBitsAnalysis(tree, Recorder(), encoding).of(value, context, lanes)
                wrong = [(n, bits) for n, bits in seen if (not lanes or lanes.includes(n)) and bits not in known]
                assert not wrong, f"{name}: {value.ref}, {lanes}, at `{context}` is not {known}\n{function.module}"
                tested += known.unknown != known.mask
    return tested


@pytest.mark.parametrize("batch", range(4))
def test_no_run_contradicts_an_answer(batch):
    assert sum(check_function(seed) for seed in range(40 * batch, 40 * batch + 40)) > 1000
