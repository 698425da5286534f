"""What both functions leave alone need not be modelled: it can be one unknown that they share.

Memory and the sizes of objects are unknown functions, so equal addresses give the very same term. An alloca
is one more object of the caller's, and a call that cannot be followed is a side effect like any other.
This allows more than can really happen, so it can prove a step, but never refute one.
"""

from collections import Counter
from dataclasses import replace

from irlab.analysis.loops import Loops
from irlab.errors import Unsupported
from irlab.ir import DominatorTree, Function, Instruction, intrinsics
from irlab.semantics.opcodes.globals import reachable
from irlab.semantics.opcodes.world import Lane, Pointer
from irlab.semantics.prover.executor import Execution, Values
from irlab.semantics.prover.external_calls import nowhere
from irlab.semantics.prover.inputs import Inputs
from irlab.semantics.prover.symbolic_world import Side
from irlab.semantics.terms import TRUE, TRUTH, Term, make


class SharedExecution(Execution):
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
        passed = self.pointer_lanes([a.type for a in self.function.arguments], self.inputs.arguments)
        self.inputs.facts += [Pointer.of(lane.bits).object.ne(object) for lane in passed]
        self.inputs.facts += [self.size(object).eq(size), self.is_writable(object)]
        self.inputs.facts.append((self.base(object) & (align - 1)).eq(0))
        self.outlives &= self.inputs.probe.object.ne(object)
        return object

    def set_alive(self, object: Term, alive: bool) -> None:
        """A lifetime marker is a side effect, so the number of those so far decides what is alive."""
        if self._current and self._current.intrinsic:
            self._event(self._current, f"{self._current.intrinsic} {object.value}", [], [], nowhere, nowhere)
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
        if is_hard and all(f.name in module and str(f) == str(module[f.name]) for f in parts):
            return self.call_external(call, call.callee.ref, arguments)
        return super().call(call, callee, arguments)
