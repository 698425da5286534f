"""The steps of the induction. Each loop has a cut, and in a step both functions run from one to the next, or end.

A step starts from any state. Phis, loads and results of calls are unknowns; every other value is computed
from those. Both functions start with the same unknown memory, though the step before showed only that the
target's refines the source's. That is safe: more poison can only give the target more ways to go wrong.
"""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from irlab.analysis.loops import Loop, Loops
from irlab.errors import Unsupported
from irlab.ir import VOID, Block, ConstantInt, DominatorTree, Function, Instruction, intrinsics, reach
from irlab.semantics.opcodes.globals import dead_instructions, reachable
from irlab.semantics.opcodes.instructions import arrive
from irlab.semantics.opcodes.world import Lane
from irlab.semantics.prover.executor import MAX_DEPTH, Arrival, Execution, Values, Walk
from irlab.semantics.prover.external_calls import Event, nowhere
from irlab.semantics.prover.induction.claims import Moment
from irlab.semantics.prover.inputs import Inputs
from irlab.semantics.prover.refinement import Refinement
from irlab.semantics.prover.symbolic_world import Side
from irlab.semantics.terms import FALSE, TRUE, TRUTH, Term, all_of, any_of, make, truth


class Cut(NamedTuple):
    """A moment at which the source is at one block and the target at another, just after their phis."""

    source: Block
    target: Block
    loop: Loop | None = None  # the source's
    partner: Loop | None = None  # the target's


def choose_cuts(source: Function, target: Function) -> list[Cut]:
    """The entry, then a cut for each loop. Loops are paired in order; a poor pairing only fails to give a proof."""
    old, new = DominatorTree(source), DominatorTree(target)
    cuts = [Cut(source.entry, target.entry)]
    siblings = [[[loop for loop in Loops(tree).all if not loop.parent] for tree in (old, new)]]
    for olds, news in siblings:  # the list grows
        if len(olds) != len(news):
            raise Unsupported("a loop that only one of the functions has")
        for loop, partner in zip(olds, news, strict=True):
            if loop.depth >= MAX_DEPTH:
                raise Unsupported(f"loops that nest more than {MAX_DEPTH} deep")
            if must_progress(partner) and not must_progress(loop):
                raise Unsupported("a loop that is mustprogress only in the target")
            cuts.append(Cut(_block(loop, partner, old), _block(partner, loop, new), loop, partner))
            siblings.append([loop.children, partner.children])
    return cuts


def _block(loop: Loop, other: Loop, tree: DominatorTree) -> Block:
    """The header; but if the other loop is this one rotated, the block after the header's test."""
    own = [block for block in loop.blocks if not any(block in inner for inner in loop.children)]
    always = [block for block in own if all(tree.dominates(block, latch) for latch in loop.latches)]
    is_rotated = other.latches[0] in other.exiting and loop.latches[0] not in loop.exiting
    is_same_test = str(loop.header.terminator.condition) == str(other.header.terminator.condition)
    return always[:2][-1] if is_rotated and loop.header in loop.exiting and not is_same_test else loop.header


def _waits(cut: Cut) -> bool:
    """Whether the target's loop never goes round. It then waits while the source's does, which must end."""
    assert cut.loop and cut.partner
    tests = [(latch.terminator.condition, latch.successors) for latch in cut.partner.latches]
    taken = (ways[0 if test.value else -1] if isinstance(test, ConstantInt) else None for test, ways in tests)
    return all(way is not None and way not in cut.partner for way in taken) and must_progress(cut.loop)


def must_progress(loop: Loop) -> bool:
    """Whether it is undefined behaviour to go round for ever without a side effect. LLVM: `isMustProgress`."""
    function, node = loop.header.function, loop.header.function.module.node
    lists = [node(latch.terminator.metadata.get("llvm.loop", "")) for latch in loop.latches]
    marked = all('"llvm.loop.mustprogress"' in text + "".join(map(node, re.findall(r"!\d+", text))) for text in lists)
    may_spin = any(i.intrinsic == "sideeffect" for block in loop.blocks for i in block)  # it is there to allow that
    return "willreturn" in function.attributes or (not may_spin and (marked or "mustprogress" in function.attributes))


def available(block: Block) -> list[Instruction]:
    """The instructions that have a value just after the block's phis, each after its operands."""
    dominators, dead = list(DominatorTree(block.function).dominators(block)), dead_instructions(block.function)
    earlier = [instruction for dominator in reversed(dominators[1:]) for instruction in dominator]
    return [i for i in (*earlier, *block.phis) if i not in dead and i.type != VOID]


def is_unknown(i: Instruction) -> bool:
    """Whether its operands do not determine its value."""
    is_call = bool(i.call) and i.intrinsic not in intrinsics.PURE
    return is_call or i.opcode in ("load", "freeze") or (i.opcode == "phi" and len(i.operands) > 1)


class SharedExecution(Execution):
    """What both functions leave alone need not be modelled: it can be one unknown that they share.

    Memory and the sizes of objects are unknown functions, so equal addresses give the very same term. An alloca
    is one more object of the caller's, and a call that cannot be followed is a side effect like any other.
    This allows more than can really happen, so it can prove a step, but never refute one.
    """

    def __init__(self, function: Function, inputs: Inputs, side: Side, deadline: float) -> None:
        self._made = Counter[tuple[int, int, bool]]()
        self.has_markers = any(i.intrinsic in intrinsics.LIFETIME for i in function.instructions())
        self._current: Instruction | None = None
        super().__init__(function, inputs, side, 0, deadline)

    def execute(self, instruction: Instruction, values: Values) -> list[Lane]:
        self._current = instruction
        return super().execute(instruction, values)

    def allocate(self, size: Term, align: int) -> Term:
        """The target's nth alloca of one size and alignment is where the source's is."""
        if size.value is None or not self._current or self._current.parent is not self.function.entry:
            raise Unsupported("an alloca outside the entry block, or of varying size")
        starts_dead = any(user.intrinsic == "lifetime.start" for user in self._current.users)
        self._made[kind := (size.value, align, starts_dead)] += 1
        object = self.inputs.named_object(f"alloca {kind} {self._made[kind]}", self.layout.width(self._current.type))
        passed = self.pointers_in([a.type for a in self.function.arguments], self.inputs.arguments)
        self.inputs.facts += [pointer.object.ne(object) for pointer in passed]
        self.inputs.facts += [self.size(object).eq(size), self.is_writable(object)]
        self.inputs.facts.append((self.base(object) & (align - 1)).eq(0))
        self.outlives &= self.inputs.probe.object.ne(object)
        return object

    def set_alive(self, object: Term, alive: bool) -> None:
        """A lifetime marker is a side effect, so the number of those so far decides what is alive."""
        if self._current and self._current.intrinsic:
            self._event(self._current, Event(self.state, f"{self._current.intrinsic} {object.value}", [], []), nowhere)
            epoch = self.state.event_count
            memory = self.state.memory.then(lambda at: at.object.eq(object), lambda at: self.inputs.byte(epoch, at))
            self.state = replace(self.state, memory=memory)

    def is_alive(self, object: Term) -> Term:
        return make("apply", TRUTH, object, self.state.event_count, datum="alive") if self.has_markers else TRUE

    def call(self, call: Instruction, callee: Lane, arguments: list[list[Lane]]) -> list[Lane]:
        if call.callee is None:
            self.require_defined(callee, "the callee")
            return self.call_external(call, f"a pointer to {call.call and call.call.type}", [*arguments, [callee]])
        # A callee with a loop or an alloca cannot be followed. It need not be, if both functions have the same one.
        parts, module = reachable(call.callee) if call.callee.blocks else [], self.inputs.module
        is_hard = any(Loops(DominatorTree(f)).all or any(i.opcode == "alloca" for i in f.entry) for f in parts)
        called = {call.callee, *(i.callee for f in parts for i in f.instructions() if i.callee)}
        if is_hard and all(f.name in module and _spelled_out(f) == _spelled_out(module[f.name]) for f in called):
            return self.call_external(call, call.callee.ref, arguments)
        return super().call(call, callee, arguments)


def _spelled_out(function: Function) -> tuple[object, ...]:
    """Its text, and what each `#0` and `!0` in that stands for, debug information aside."""

    def mentions(text: str) -> list[str]:
        return [name for name in re.findall(r"!\d+", text) if "!DI" not in module.node(name)]

    text, module = str(function), function.module
    nodes = reach(mentions(text), lambda name: mentions(module.node(name)))
    return text, module.expand(tuple(re.findall(r"#\d+", text))), *map(module.node, nodes)


class Segment(SharedExecution):
    """A function, executed from `start` until it returns or comes to one of `stops`.

    `state` is that at `end`, or at the return if `end` is None. A callee's loops are not followed.
    If `stops` is None, it stays where it is.
    """

    def __init__(
        self, inputs: Inputs, side: Side, deadline: float, start: Block, end: Block | None, stops: set[Block] | None
    ) -> None:
        self._start, self._end, self._stops, self.given = start, end, stops, TRUE
        super().__init__(start.function, inputs, side, deadline)

    def walk(self, function: Function, values: Values) -> list[Arrival]:
        if function is not self.function:
            return super().walk(function, values)
        if self._start is not function.entry:
            self._resume(values)
        self.first, stops = Arrival(self.state, values), self._stops or set(function.blocks)
        walk = Walk(self._start, self, self.first)
        edges = {block: [to for to in block.successors if to not in stops] for block in function.blocks}
        try:
            for block in reversed([*TopologicalSorter(edges).static_order()]):
                if self._stops and (block is self._start or block not in stops):
                    walk.block(block)
        except CycleError:
            raise Unsupported("a cycle that is not a loop") from None
        indices = {value for i in function.instructions() if i.opcode == "getelementptr" for value in i.operands[1:]}
        self.indices = [lanes[0].bits for i, _, lanes, _ in self.executed if i in indices]
        self.outlives |= truth(self._end)
        self.arrivals = walk.waiting
        self.stopped = any_of(state.reached for arrivals in walk.waiting.values() for state, _ in arrivals)
        return walk.waiting.get(self._end, []) if self._end else walk.returns

    def _resume(self, values: Values) -> None:
        """Make up the values at a cut. It is `given` that computing them was not undefined."""
        for i in available(self._start):
            if is_unknown(i):
                values[i] = self.inputs.fresh_lanes("argument", i.type, is_input=False)
            else:
                is_copy = i.opcode == "phi"
                values[i] = arrive(i, i.incoming[0], values.__getitem__, self) if is_copy else self.execute(i, values)
        self.given, self.undefined = ~self.undefined, FALSE


class Step(Refinement):
    """If the step is `taken` and the claims `before` it hold, then `refines` and the claims `after` it must."""

    source: Segment
    target: Segment

    def __init__(self, cuts: list[Cut], start: Cut, end: Cut | None, inputs: Inputs, deadline: float) -> None:
        self.start, self.end, self.goes_round = start, end, bool(end and end.loop and start.source in end.loop)
        old, new = (end.source, end.target) if end else (None, None)
        source = Segment(inputs, "source", deadline, start.source, old, {cut.source for cut in cuts})
        stops = None if start is end and _waits(start) else {cut.target for cut in cuts}
        target = Segment(inputs, "pessimistic target", deadline, start.target, new, stops)
        inputs.addresses_matter &= not target.has_markers  # a dead alloca's place may be another's
        super().__init__(source, target)
        faults = [self.differs, target.undefined, source.past_bound, target.past_bound]
        self.refines = ~any_of(faults if end else [*faults, target.stopped])
        self.first, self.last = Moment(source, source.first, target.first), Moment(source, source.last, target.last)
        self.before = cache(self.first.holds)
        arrives = FALSE not in (source.state.reached, target.state.reached)  # if not, there are no values to ask about
        self.after = cache(lambda claim: self.last.holds(claim) if arrives else TRUE)
        # The source may freeze as it likes, so let it copy the target.
        facts = [a.eq(b) for (_, a), (_, b) in zip(source.freezes, target.freezes, strict=False) if a.width == b.width]
        facts += [source.given, target.given, self.precondition, ~source.undefined]
        self.taken = all_of(facts) & (source.state.reached if end else ~source.stopped)
