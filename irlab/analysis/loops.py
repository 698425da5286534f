"""Natural loops. An edge to a block that dominates its source is a backedge; the block is a
loop's header, and the loop is every block that reaches a backedge without passing the header.

A cycle with two ways in has no such header. It is no loop here, as in LLVM.
"""

from functools import cached_property

from irlab.ir import Block, DominatorTree, Instruction, Value, reach


class Loop:
    def __init__(self, header: Block, latches: list[Block]) -> None:
        self.header, self.latches = header, latches
        self.blocks: dict[Block, None] = {}  # an ordered set, in reverse postorder
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        self.depth = 1

    def __repr__(self) -> str:
        return f"loop {self.header.ref}"

    @property
    def entries(self) -> list[Block]:
        """The blocks outside that jump to the header."""
        return [block for block in dict.fromkeys(self.header.predecessors) if block not in self.blocks]

    @cached_property
    def exiting(self) -> list[Block]:
        """The blocks inside that may jump out."""
        return [block for block in self.blocks if any(target not in self.blocks for target in block.successors)]

    def __contains__(self, member: "Value | Loop | None") -> bool:
        """Whether a block, an instruction or a loop is inside. A loop is inside itself."""
        if isinstance(member, Loop):
            return member.header in self.blocks
        return (member.block if isinstance(member, Instruction) else member) in self.blocks


class Loops:
    """All loops of a function, each outer one before those inside it. LLVM: `LoopInfo`."""

    def __init__(self, tree: DominatorTree) -> None:
        self.tree = tree
        self.all: list[Loop] = []
        self._innermost: dict[Block, Loop] = {}
        for header in tree.reverse_postorder:
            sources = dict.fromkeys(filter(tree.is_reachable, header.predecessors))
            if latches := [source for source in sources if tree.dominates(header, source)]:
                self._add(Loop(header, latches))
        for block in tree.reverse_postorder:
            loop = self.of(block)
            while loop:
                loop.blocks[block] = None
                loop = loop.parent

    def _add(self, loop: Loop) -> None:
        if parent := self.of(loop.header):
            loop.parent, loop.depth = parent, parent.depth + 1
            parent.children.append(loop)
        self.all.append(loop)
        body = reach(loop.latches, lambda block: () if block is loop.header else block.predecessors)
        self._innermost |= {block: loop for block in body if self.tree.is_reachable(block)}

    def of(self, block: Block) -> Loop | None:
        """The innermost loop that holds the block. LLVM: `getLoopFor`."""
        return self._innermost.get(block)
