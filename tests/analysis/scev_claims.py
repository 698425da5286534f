"""Holds all that scalar evolution says about a function against what the interpreter sees."""

import random
from math import prod

from irlab.analysis.scev.casts import as_integer, resize
from irlab.analysis.scev.evolution import ScalarEvolution
from irlab.ir.constants import to_signed
from irlab.ir.dominators import DominatorTree
from irlab.semantics.interpreter.machine import Environment, Machine, Watcher
from irlab.semantics.interpreter.run import Run, carry_out
from irlab.semantics.interpreter.state import Halted, Origin
from irlab.trace.recorder import Recorder

STEPS, PATIENT_STEPS = 2500, 400_000


class Outside(Environment):
    """The same answers for the same seed."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.heads = self.rng.choice((0.02, 0.5, 0.98))

    def answer(self, machine, event):
        if event.name == "@may_stop" and self.rng.random() < 0.15:
            raise Halted
        is_coin = event.instruction.type.is_int
        return ((int(self.rng.random() < self.heads), False),) if is_coin else ()


def execute(program, function, arguments, steps=STEPS, watcher=None):
    """An argument is a number, or None for poison."""
    machine = Machine(program, Outside(str(arguments)), steps)
    if watcher:
        machine.watcher, watcher.machine = watcher, machine
    run = Run("", program.module, machine=machine, function=function)
    pairs = zip(function.arguments, arguments, strict=True)
    carry_out(
        run,
        [
            (((number or 0) % (1 << argument.type.width), number is None and Origin(None)),)
            for argument, number in pairs
        ],
    )
    return run


def is_defined(program, function, arguments):
    """A run that was cut short gets much longer to reach its undefined behaviour."""
    return execute(program, function, arguments, PATIENT_STEPS).outcome != "undefined"


class Claims:
    """The answers to every question, asked in an order of `rng`'s choosing, since flags depend on the order."""

    def __init__(self, function, rng):
        self.se = se = ScalarEvolution(DominatorTree(function), Recorder())
        values = [i for i in function.instructions() if se.can_describe(i.type) and se.tree.is_reachable(i.parent)]
        if rng.random() < 0.5:
            rng.shuffle(values)
        self.forms = {value: [se.of(value)] for value in values}
        for forms in self.forms.values():
            number = as_integer(se, forms[0])
            forms += [number, *(resize(se, number, 2 * number.width, signed) for signed in (False, True))]
        self.local = {value: se.guards.at(value).bounds(forms[1]) for value, forms in self.forms.items()}
        self.counts = {loop: se.trip_count(loop) for loop in se.loops.all}
        roots = [form for forms in self.forms.values() for form in forms]
        roots += [count.exact for count in self.counts.values() if count.exact]
        self.bounds = {part: se.bounds(part) for root in roots for part in root.parts()}

    def refute(self, program, arguments):
        """The first claim that is false on this input, or None, and how many values were compared."""
        function, auditor = self.se.tree.function, Auditor(self)
        try:
            run = execute(program, function, arguments, watcher=auditor)
        except AssertionError as failure:
            return (str(failure) if is_defined(program, function, arguments) else None), 0
        return None, auditor.compared * (run.outcome != "undefined")


class Auditor(Watcher):
    active = True

    def __init__(self, claims):
        self.claims, self.values, self.trips, self.compared = claims, {}, {}, 0
        self.numbers = {}  # of expressions, since the last jump
        self.is_sampled, self.rng = True, random.Random(0)

    def entered(self, function, arguments):
        for argument, cells in zip(function.arguments, arguments, strict=True):
            self.values[argument] = None if cells[0][1] else cells[0][0]

    def jumped(self, terminator, target):
        self.numbers = {}
        self.is_sampled = self.compared < 150 or self.rng.random() < 0.05  # a false claim tends to stay false
        for loop, count in self.claims.counts.items():
            if target is loop.header:
                self.trips[loop] = self.trips[loop] + 1 if terminator in loop else 0
                assert count.most is None or self.trips[loop] <= count.most, f"{loop} exceeds {count.most} back edges"
            elif terminator in loop and target not in loop and count.exact:
                assert self.number(count.exact) in (None, self.trips[loop]), f"{loop} does not take {count.exact}"

    def computed(self, instruction, cells):
        if instruction not in self.claims.forms:
            return
        (bits, poison), forms = cells[0], self.claims.forms[instruction]
        width = forms[0].width
        if instruction.type.is_pointer:
            bits += self.machine.memory[bits >> width].base
        bits %= 1 << width
        self.values[instruction] = None if poison else bits
        if poison or not self.is_sampled:
            return
        self.compared += 1
        for form, expected in zip(forms, (bits, bits, bits, to_signed(bits, width) % (1 << 2 * width)), strict=True):
            assert self.number(form) in (None, expected), f"{instruction.ref} is {expected}, and not {form}"
        assert self.is_within(bits, self.claims.local[instruction]), f"{instruction.ref} is {bits}, against its guards"

    def is_within(self, number, bounds):
        signed = to_signed(number, bounds.width)
        return bounds.unsigned[0] <= number <= bounds.unsigned[1] and bounds.signed[0] <= signed <= bounds.signed[1]

    def number(self, expr):
        """The value of an expression, None if poison is part of it. Its bounds and flags are checked on the way."""
        if expr not in self.numbers:
            operands = [self.number(operand) for operand in expr.operands]
            if None in operands:
                result = None
            elif expr.value:
                result = self.leaf(expr.value)
            else:
                result = expr.evaluate(self.values, self.trips)
                self.check_flags(expr, operands)
            bounds = self.claims.bounds[expr]
            assert result is None or self.is_within(result, bounds), f"{expr} is {result}, outside {bounds}"
            self.numbers[expr] = result
        return self.numbers[expr]

    def leaf(self, value):
        if value.ref[0] == "@":
            self.values[value] = self.machine.memory[self.machine.global_object(value.name)].base
        return self.values.get(value)

    def check_flags(self, expr, operands):
        circle = 1 << expr.width
        for flag in expr.flags:
            terms = operands if flag == "nuw" else [to_signed(number, expr.width) for number in operands]
            if expr.loop:
                terms = [terms[0] * (flag != "nw"), terms[1] * self.trips[expr.loop]]
            exact = prod(terms) if expr.kind == "mul" else sum(terms)
            least, most = {"nuw": (0, circle), "nsw": (-circle // 2, circle // 2), "nw": (1 - circle, circle)}[flag]
            assert least <= exact < most, f"{expr} reaches {exact}, yet has {flag}: {expr.flags[flag]}"
