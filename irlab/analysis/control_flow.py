"""Dominance and loops for a pass that edits the CFG: each answer is about the function as it is now.

`DominatorTree` and `Loops` describe one moment. These classes build them again when the CFG has changed.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from irlab.analysis.loops import Loop, Loops
from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.ir import Block, DominatorTree, Function, Instruction, Local, Value, require_value


@checks("__init__ is_reachable dominates immediate_dominator children frontier loop_of")
class ControlFlow:
    """Plain answers about a function's CFG. LLVM: `DominatorTree`, `DominanceFrontier` and `LoopInfo`."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._loops, self._version = Loops(DominatorTree(function)), function.cfg_version

    def __repr__(self) -> str:
        return f"the control flow of {self.function.ref}"

    def _current(self, *blocks: Block) -> Loops:
        """The loops, with their dominator tree, for a question about these blocks."""
        self.function.require_blocks(*blocks)
        if self._version != self.function.cfg_version:
            self._loops, self._version = Loops(DominatorTree(self.function)), self.function.cfg_version
        return self._loops

    @property
    def reverse_postorder(self) -> list[Block]:
        """The reachable blocks, each after its predecessors, back edges aside."""
        return list(self._current().tree.reverse_postorder)

    def is_reachable(self, block: Block) -> bool:
        return self._current(block).tree.is_reachable(block)

    def dominates(self, a: Value, b: Block | Instruction) -> bool:
        """Whether every path from the entry to `b` passes `a`. A block dominates itself; an instruction does not."""
        require_value(a)
        block = b.parent if isinstance(b, Instruction) else b
        tree = self._current(block).tree
        if isinstance(a, Local) and a.function is not self.function:
            raise IRLabError(f"{a.ref} is not in this copy of {self.function.ref}")
        if isinstance(a, Block):
            return tree.dominates(a, block)
        return tree.is_available(a, b if isinstance(b, Instruction) else b.first or b.terminator)

    def immediate_dominator(self, block: Block) -> Block | None:
        """None for the entry and for an unreachable block."""
        return self._current(block).tree.parent.get(block)

    def children(self, block: Block) -> list[Block]:
        """The blocks that `block` immediately dominates."""
        return list(self._current(block).tree.children.get(block, ()))

    def frontier(self, block: Block) -> list[Block]:
        """The blocks that `block` does not strictly dominate, though it dominates one of their predecessors."""
        return list(self._current(block).tree.frontiers.get(block, ()))

    @property
    def loops(self) -> list[LiveLoop]:
        """Each natural loop, an outer one before those inside it."""
        return [LiveLoop(loop.header, self) for loop in self._current().all]

    def loop_of(self, block: Block) -> LiveLoop | None:
        """The innermost loop that holds the block."""
        return LiveLoop(loop.header, self) if (loop := self._current(block).of(block)) else None


@dataclass(frozen=True)
class LiveLoop:
    """The loop that `header` heads, whatever blocks it has by now. LLVM: `Loop`."""

    header: Block
    _flow: ControlFlow = field(compare=False)

    def __repr__(self) -> str:
        return f"loop {self.header.ref}"

    @property
    def _now(self) -> Loop:
        loop = self._flow._current(self.header).of(self.header)
        if loop is None or loop.header is not self.header:
            raise IRLabError(f"{self.header.ref} is no longer the header of a loop")
        return loop

    def __contains__(self, value: Value) -> bool:
        return value in self._now

    @property
    def blocks(self) -> list[Block]:
        return list(self._now.blocks)

    @property
    def latches(self) -> list[Block]:
        return list(self._now.latches)

    @property
    def entering(self) -> list[Block]:
        """The blocks outside that branch to the header."""
        return self._now.entries

    @property
    def preheader(self) -> Block | None:
        """The only block that enters the loop, if it ends in an unconditional branch."""
        entering = self.entering
        return entering[0] if len(entering) == 1 and entering[0].terminator.operands == [self.header] else None

    @property
    def exiting(self) -> list[Block]:
        """The blocks inside that may branch out."""
        return list(self._now.exiting)

    @property
    def exits(self) -> list[Block]:
        """The blocks outside that the loop may branch to."""
        return list(dict.fromkeys(to for block in self.exiting for to in block.successors if to not in self))

    @property
    def parent(self) -> LiveLoop | None:
        return LiveLoop(parent.header, self._flow) if (parent := self._now.parent) else None

    @property
    def depth(self) -> int:
        return self._now.depth
