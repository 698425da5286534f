"""The textbook dataflow solver: visit blocks from a worklist until no fact changes."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from irlab.errors import IRLabError, UnknownName
from irlab.ir import Block, DominatorTree, Function
from irlab.trace import ITEMS_SHOWN, Items, Recorder, Recording, spell_fact


@dataclass(repr=False, eq=False)
class Solution(Recording):
    """The facts at the top and the bottom of each reachable block. As a cell's last value it is the stepper."""

    top: dict[Block, Any] = field(default_factory=dict)
    bottom: dict[Block, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        rows = (f"{b.ref}: top {spell_fact(top)}, bottom {spell_fact(self.bottom[b])}" for b, top in self.top.items())
        return "\n  ".join([self.title, *rows])


def dataflow(
    function: Function, direction: str, meet: Callable[[Any, Any], Any], transfer: Callable[[Block, Any], Any],
    start: object = frozenset(), boundary: object = frozenset(),
) -> Solution:  # fmt: skip
    """The fixed point from the first guess `start`. `boundary` flows into the entry, or backward into each exit."""
    if direction not in ("forward", "backward"):
        raise UnknownName("direction", direction, ["forward", "backward"])
    order, forward = DominatorTree(function).reverse_postorder, direction == "forward"
    inputs, outputs = dict.fromkeys(order, start), dict.fromkeys(order, start)
    solution = Solution(f"{direction.title()} dataflow on {function.ref}", function.module)
    solution.top, solution.bottom = (inputs, outputs) if forward else (outputs, inputs)
    worklist = list(order if forward else reversed(order))
    title = "At the bottom of each block" if forward else "At the top of each block"
    trace = Recorder(solution)
    trace.focus(function)
    for _ in range(len(order) * (100 + len(list(function.values())))):  # enough for any set of the function's values
        trace.show(Items("Worklist", tuple(b.ref for b in worklist[:ITEMS_SHOWN]), len(worklist[ITEMS_SHOWN:])))
        trace.show_facts(title, outputs)
        if not worklist:
            trace.note("the worklist is empty, so this is a fixed point")
            return solution
        block = worklist.pop(0)
        sources = block.predecessors if forward else block.successors
        targets = block.successors if forward else block.predecessors
        # Copies, because a learner's functions may well change the set that they are given.
        inputs[block] = reduce(meet, [copy(outputs[source]) for source in sources if source in outputs] or [boundary])
        trace.note(f"visit {block.ref}", block, f"what flows into it is {spell_fact(inputs[block])}")
        old, new = outputs[block], transfer(block, copy(inputs[block]))
        outputs[block] = new
        trace.show_facts(title, outputs)
        if trace.check(new != old, "Does what flows out change?", block, f"it is {spell_fact(new)}", name="changed"):
            worklist += (target for target in dict.fromkeys(targets) if target in outputs and target not in worklist)
    raise IRLabError(f"{block.ref} does not settle: is `transfer` monotone, and the lattice's height finite?")
