"""Symbolic execution: run a function on all inputs at once. Alive2: `sym_exec`.

Each block runs under a path condition. Where paths join, their values are merged by it:

    br i1 %c, label %a, label %b
    ...
    %r = phi i8 [ %x, %a ], [ %y, %b ]    becomes    ite(c, x, y)

Calls of defined functions are inlined. Loops are unrolled, and `past_bound` says which inputs need more iterations.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from irlab.analysis.loops import Loop, Loops
from irlab.errors import Unsupported
from irlab.ir import Block, DominatorTree, Function, Instruction, Value
from irlab.semantics.opcodes import calls, instructions
from irlab.semantics.opcodes.globals import dead_instructions
from irlab.semantics.opcodes.lanes import lane_widths
from irlab.semantics.opcodes.world import NO_OBJECT, Lane, choose
from irlab.semantics.prover.external_calls import WorldWithCalls
from irlab.semantics.prover.inputs import Inputs
from irlab.semantics.prover.solver import Undecided
from irlab.semantics.prover.symbolic_world import Side, State
from irlab.semantics.terms import FALSE, TRUE, Term, any_of, const, ite

MAX_DEPTH = 50  # of calls and loops inside one another

Values = dict[Value, list[Lane]]


class Arrival(NamedTuple):
    """The state and the SSA values with which control comes along one edge."""

    state: State
    values: Values


def _merge(arrivals: list[Arrival]) -> Arrival:
    values = dict(arrivals[-1].values)
    for state, theirs in arrivals[:-1]:
        # A value that is missing on one edge does not dominate this block, so nothing here can use it.
        values = {value: lanes for value, lanes in values.items() if value in theirs}
        for value in [value for value, lanes in values.items() if theirs[value] is not lanes]:
            values[value] = [choose(state.reached, *pair) for pair in zip(theirs[value], values[value], strict=True)]
    return Arrival(State.merged([state for state, _ in arrivals]), values)


class Execution(WorldWithCalls):
    """A function, executed. `result` and `state` are those at its return; `undefined` says when it has UB."""

    def __init__(self, function: Function, inputs: Inputs, side: Side, unroll: int, deadline: float) -> None:
        super().__init__(function, inputs, side)
        self.function, self.unroll, self.deadline = function, unroll, deadline
        self.past_bound = FALSE  # whether some loop takes its back edge more than `unroll` times
        self._active: list[Function | Loop] = []
        self.executed: list[tuple[Instruction, Term, list[Lane], Term]] = []  # when, its value, and all UB so far
        self.result = self._call(function, inputs.arguments)
        self.escape([function.result], [self.result])

    def execute(self, instruction: Instruction, values: Values) -> list[Lane]:
        def lookup(value: Value) -> list[Lane]:
            if value not in values:
                raise Unsupported("a metadata operand")
            return values[value]

        lanes = instructions.execute(instruction, lookup, self)
        self.executed.append((instruction, self.state.reached, lanes, self.undefined))
        if instruction.opcode == "load":  # a pointer from memory may lead to an object not met before
            for object, offset in self.pointers_in([instruction.type], [lanes]):
                self.inputs.register(ite(self.is_local(object), NO_OBJECT, object), offset.width)
        return lanes

    def call(self, call: Instruction, callee: Lane, arguments: list[list[Lane]]) -> list[Lane]:
        function = call.callee
        if function is None or (call.call and call.call.type != function.type):
            raise Unsupported("an indirect call")
        return self._call(function, arguments) if function.blocks else self.call_external(call, function.ref, arguments)

    def at_header(self, loop: Loop, iteration: int, arrival: Arrival) -> Arrival:
        """A subclass may watch or change the start of each iteration."""
        return arrival

    @contextmanager
    def inside(self, place: Function | Loop) -> Iterator[None]:
        if len(self._active) == MAX_DEPTH:
            raise Unsupported(f"calls and loops that nest more than {MAX_DEPTH} deep")
        self._active.append(place)
        yield
        self._active.pop()

    def _call(self, function: Function, arguments: list[list[Lane]]) -> list[Lane]:
        if function in self._active:
            raise Unsupported(f"the recursion of {function.ref}")
        pairs = zip(function.arguments, arguments, strict=False)
        values: Values = {a: calls.apply_attributes(a.attributes, a.type, lanes, a.ref, self) for a, lanes in pairs}
        earlier = set(self.allocas)
        with self.inside(function):
            self.last = _merge(self.walk(function, values) or [Arrival(replace(self.state, reached=FALSE), {})])
        state, values = self.last
        self.state = replace(state, dead=state.dead | dict.fromkeys(set(self.allocas) - earlier, TRUE))
        return values.get(function.address) or [Lane(const(0, width)) for width in lane_widths(function.result, self)]

    def walk(self, function: Function, values: Values) -> list[Arrival]:
        """Each way to the end of a call."""
        walk = Walk(function.entry, self, Arrival(self.state, values))
        walk.region(None)
        if walk.waiting:
            raise Unsupported("a cycle with two ways in")
        return walk.returns


class Walk:
    """One call of a function. Blocks run in reverse postorder: each after its predecessors, backedges aside."""

    def __init__(self, first: Block, world: Execution, start: Arrival) -> None:
        self._function, self._world, tree = first.function, world, DominatorTree(first.function)
        self._loops, self._order = Loops(tree), tree.reverse_postorder
        self._dead = dead_instructions(first.function)
        self.waiting = {first: [start]}
        self.returns: list[Arrival] = []

    def region(self, loop: Loop | None) -> None:
        """Run one iteration of a loop, or the whole function if `loop` is None, unrolling the loops inside it."""
        for block in loop.blocks if loop else self._order:
            inner = self._loops.of(block)
            if inner is loop:
                self.block(block)
            elif inner and inner.parent is loop and inner.header is block:
                for iteration in range(self._world.unroll + 1):
                    if block in self.waiting:
                        self.waiting[block] = [self._world.at_header(inner, iteration, _merge(self.waiting[block]))]
                        with self._world.inside(inner):
                            self.region(inner)
                self._world.past_bound |= any_of(state.reached for state, _ in self.waiting.pop(block, []))

    def block(self, block: Block) -> None:
        world = self._world
        if block not in self.waiting:
            return
        world.state, values = _merge(self.waiting.pop(block))
        for instruction in block:
            if time.monotonic() > world.deadline:
                raise Undecided
            if instruction.opcode == "ret":
                result = instructions.returned(instruction, values.__getitem__, world)
                self.returns.append(Arrival(world.state, {self._function.address: result}))
                return
            if instruction in self._dead:
                instructions.execute_dead(instruction, values.__getitem__, world)
            elif instruction.opcode not in ("phi", "br", "switch", "unreachable"):
                values[instruction] = world.execute(instruction, values)
        for condition, target in instructions.exits(block.terminator, values.__getitem__, world):
            state = replace(world.state, reached=world.state.reached & condition)
            if state.reached is not FALSE:
                needed = (phi for phi in target.phis if phi not in self._dead)
                phis: Values = {phi: instructions.arrive(phi, block, values.__getitem__, world) for phi in needed}
                self.waiting.setdefault(target, []).append(Arrival(state, values | phis))
