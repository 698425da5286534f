"""Random functions full of small loops. They are built in dominance order, so each is valid."""

import random

from irlab.ir.predicates import INTEGER

DECLARATIONS = """
@cells = global [600 x i8] zeroinitializer
declare void @llvm.assume(i1)
declare i1 @coin() willreturn nounwind
declare void @may_stop()
""" + "".join(f"declare void @see.{type}({type}) willreturn nounwind\n" for type in ("i1", "i4", "i8", "i16", "ptr"))
EDGES = (0, 0, 1, 1, 2, 3, 4, 7, 8, 10, 64, 100, 120, 126, 127, -128, -127, -120, -64, -10, -4, -3, -2, -1, -1)
STEPS = (1, 1, 1, 1, 1, -1, -1, -1, 2, 2, -2, 3, -3, 4, -4, 6, 16, 64, 100, 127, -128, -127)


def random_byte(rng):
    return rng.choice(EDGES) if rng.random() < 0.75 else rng.randrange(-128, 128)


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines, self.block, self.serial = ["entry:"], "entry", 0
        self.pool = [("i8", "%a"), ("i8", "%b"), ("i8", "%c"), ("ptr", "getelementptr (i8, ptr @cells, i64 300)")]
        self.targets = [("out", [])]  # where a guard may jump, each with the edges that it has so far
        self.flag_rate = self.rng.choice((0, 0.2, 0.5))

    def chance(self, probability):
        return self.rng.random() < probability

    def fresh(self, stem):
        self.serial += 1
        return f"{stem}{self.serial}"

    def emit(self, type, text):
        name = self.fresh("%v")
        self.lines.append(f"  {name} = {text}")
        self.pool = [*self.pool, (type, name)]
        if self.chance(0.4):
            self.see(type, name)
        return name

    def see(self, type, name):
        self.lines.append(f"  call void @see.{type}({type} {'noundef ' * self.chance(0.2)}{name})")

    def flags(self, *names):
        return "".join(f"{name} " for name in names if self.chance(self.flag_rate))

    def constant(self, type, number):
        half = 1 << (int(type[1:]) - 1)
        return str((number + half) % (2 * half) - half)

    def recent(self):
        return self.pool[-1 - int(self.rng.expovariate(0.4)) % len(self.pool)]

    def integer(self):
        type, name = self.recent()
        return (type, name) if type not in ("ptr", "i1") else self.integer()

    def operand(self, type, constant_rate=0.4, pool=None):
        names = [name for kind, name in pool or self.pool if kind == type]
        if type == "ptr" or (names and not self.chance(constant_rate)):
            return self.rng.choice(names)
        if type != "i8" and self.chance(0.3):
            cast = "trunc" if type == "i4" else self.rng.choice(("zext", "sext"))
            return "0" if pool else self.emit(type, f"{cast} i8 {self.operand('i8', 0)} to {type}")
        return self.constant(type, random_byte(self.rng))

    def arithmetic(self):
        (type, x), choose = self.integer(), self.rng.choice
        kind = choose(["add"] * 4 + ["sub", "sub", "mul", "mul", "shift", "divide", "bits", "call", "select", "gep"])
        if self.chance(0.25):
            to = choose([other for other in ("i4", "i8", "i16") if other != type])
            cast = "trunc" if int(to[1:]) < int(type[1:]) else choose(("zext", "sext"))
            return self.emit(to, f"{cast} {type} {x} to {to}")
        if kind == "gep":
            return self.address(self.operand("ptr"), type, x)
        y = self.constant(type, choose(STEPS)) if self.chance(0.4) else self.operand(type)
        if kind == "shift":
            opcode = choose((f"shl {self.flags('nuw', 'nsw')}", "shl", "lshr", "ashr"))
            return self.emit(type, f"{opcode} {type} {x}, {choose((1, 2, 3, int(type[1:]) - 1))}")
        if kind == "call":
            name = choose(("smin", "smax", "umin", "umax", "usub.sat", "uadd.sat"))
            return self.emit(type, f"call {type} @llvm.{name}.{type}({type} {x}, {type} {y})")
        if kind == "select":
            test = self.emit("i1", f"icmp {choose(tuple(INTEGER))} {type} {x}, {y}")
            arms = choose(((x, y), (y, x), (self.operand(type), x)))
            return self.emit(type, f"select i1 {test}, {type} {arms[0]}, {type} {arms[1]}")
        if kind in ("divide", "bits"):
            opcodes = ("udiv", "udiv", "urem", "sdiv", "srem") if kind == "divide" else ("and", "xor", "or disjoint")
            return self.emit(type, f"{choose(opcodes)} {type} {x}, {y}")
        x, y = (y, x) if self.chance(0.2) else (x, y)
        return self.emit(type, f"{kind} {self.flags('nuw', 'nsw')}{type} {x}, {y}")

    def address(self, base, type, index):
        element = self.rng.choice(("i8", "i8", "i16"))
        return self.emit("ptr", f"getelementptr {self.flags('inbounds', 'nuw')}{element}, ptr {base}, {type} {index}")

    def condition(self, subject=None):
        choose = self.rng.choice
        if self.chance(0.15):
            x, y = self.condition(subject), self.condition()
            forms = (f"and i1 {x}, {y}", f"or i1 {x}, {y}", f"xor i1 {x}, true")
            return self.emit("i1", choose((*forms, f"select i1 {x}, i1 {y}, i1 false", f"select i1 {x}, i1 1, i1 {y}")))
        type, x = subject or self.recent()
        if type == "i8" and self.chance(0.15):
            type, x = "i16", self.emit("i16", f"{choose(('zext', 'sext'))} i8 {x} to i16")
        if type == "i1" or self.chance(0.1):
            return x if type == "i1" else self.emit("i1", "call i1 @coin()")
        x, y = (x, self.operand(type))[:: choose((1, 1, -1))]
        predicate = choose((*INTEGER, "ne", "eq"))
        return self.emit("i1", f"icmp {'samesign ' * self.chance(0.04)}{predicate} {type} {x}, {y}")

    def start(self, label):
        self.lines.append(f"{label}:")
        self.block = label

    def jump(self, target):
        target[1].append((self.block, self.pool))
        self.lines.append(f"  br label %{target[0]}")

    def branch(self, test, *targets):
        for _, edges in targets:
            edges.append((self.block, self.pool))
        first, second = (label for label, _ in targets[:: self.rng.choice((1, -1))])
        self.lines.append(f"  br i1 {test}, label %{first}, label %{second}")

    def join(self, target):
        label, edges = target
        self.start(label)
        self.pool = [entry for entry in edges[0][1] if all(entry in pool for _, pool in edges)]
        if self.chance(0.6 if edges[1:] else 0.1):
            arms = ", ".join(f"[ {self.operand('i8', 0.2, pool[-4:])}, %{block} ]" for block, pool in edges)
            self.emit("i8", f"phi i8 {arms}")

    def guard(self, target, subject=None):
        onward = (self.fresh("on"), [])
        self.branch(self.condition(subject), target, onward)
        self.join(onward)

    def statements(self, count, depth):
        for _ in range(count):
            roll = self.rng.random()
            if roll < 0.55:
                self.arithmetic()
            elif roll < 0.67:
                self.see("i1", test := self.condition())
                if self.chance(0.3):
                    self.emit("i8", f"zext i1 {test} to i8")
            elif roll < 0.82:
                self.guard(self.targets[-1] if self.chance(0.6) else self.rng.choice(self.targets))
            elif roll < 0.85:
                self.lines.append(f"  call void @llvm.assume(i1 {self.condition()})")
            elif roll < 0.89:
                self.lines.append("  call void @may_stop()")
            elif roll < 0.94:
                self.guard(after := (self.fresh("join"), []))
                self.statements(self.rng.randrange(3), depth)
                self.jump(after)
                self.join(after)
            elif depth < 2:
                self.loop(depth + 1)

    def advance(self, type, phi, outside):
        kind = "i8" if type == "ptr" else type
        pool = outside if self.chance(0.7) else self.pool
        step = self.constant(kind, self.rng.choice(STEPS)) if self.chance(0.75) else self.operand(kind, 0, pool)
        if type == "ptr":
            return self.address(phi, kind, step)
        if self.chance(0.08):
            return self.operand(type, 0)
        opcode, pair = self.rng.choice(("add", "add", "add", "sub")), (phi, step)[:: -1 if self.chance(0.1) else 1]
        return self.emit(type, f"{opcode} {self.flags('nuw', 'nsw')}{type} {pair[0]}, {pair[1]}")

    def loop(self, depth):
        types = [self.rng.choice(["i8"] * 8 + ["i4", "i4", "i16", "ptr"]) for _ in range(self.rng.choice((1, 1, 2)))]
        starts = [self.operand(type) for type in types]
        head, done = (self.fresh("head"), []), (self.fresh("done"), [])
        if self.chance(0.2):
            self.guard(self.rng.choice((head, done)))
        self.jump(head)
        self.start(head[0])
        outside, place = head[1][0][1], len(self.lines)
        phis = [(type, self.fresh("%i")) for type in types]
        arms = [[f"[ {start}, %{block} ]" for block, _ in head[1]] for start in starts]
        self.pool = outside + phis
        self.targets.append(done)
        self.statements(self.rng.randrange(3), depth)
        if tests_first := self.chance(0.5):
            self.guard(done, phis[0])
            self.statements(self.rng.randrange(3), depth)
        updates = [self.advance(type, phi, outside) for type, phi in phis]
        self.statements(self.rng.randrange(3), depth)
        again = (head[0], [])
        if self.chance(0.1):
            self.guard(again)
        for type, update in zip(types, updates, strict=True):
            self.see(type, update)
        if tests_first and self.chance(0.6):
            self.jump(again)
        else:
            self.branch(self.condition(self.rng.choice((phis[0], (types[0], updates[0]), None))), again, done)
        for (type, phi), entering, update in zip(phis, arms, updates, strict=True):
            returning = [f"[ {update}, %{block} ]" for block, _ in again[1]]
            self.lines.insert(place, f"  {phi} = phi {type} {', '.join(entering + returning)}")
        self.join(self.targets.pop())


def random_function(seed):
    """The text of a module with `void @f(i8, i8, i8)`."""
    writer = Writer(seed)
    for _ in range(writer.rng.choice((1, 1, 2))):
        writer.statements(writer.rng.randrange(4), 2)
        writer.loop(1)
    writer.statements(writer.rng.randrange(3), 2)
    writer.jump(writer.targets[0])
    body = "\n".join(writer.lines)
    calls = {line.split("call ")[1].split("(")[0] for line in writer.lines if "= call" in line and "@llvm." in line}
    intrinsics = "".join(f"declare {call}({call.split()[0]}, {call.split()[0]})\n" for call in sorted(calls))
    return f"{DECLARATIONS}{intrinsics}define void @f(i8 %a, i8 %b, i8 %c) {{\n{body}\nout:\n  ret void\n}}\n"
