"""Where to stop both functions and compare them: once in each iteration of each loop."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irlab.analysis.loops import Loop, Loops
from irlab.errors import Unsupported
from irlab.ir import Block, DominatorTree, Function


class Cut(NamedTuple):
    """A moment at which the source is at one block and the target at another, just after their phis."""

    source: Block
    target: Block
    loop: Loop | None = None  # the source's
    partner: Loop | None = None  # the target's. If it has none, it waits at an earlier cut while the source goes round.


def choose_cuts(source: Function, target: Function) -> list[Cut]:
    """The entry, then a cut for each loop of the source. A poor choice of partners only fails to give a proof."""
    tree, other_tree = DominatorTree(source), DominatorTree(target)
    loops, cuts = Loops(tree).all, [Cut(source.entry, target.entry)]
    outermost = ([loop for loop in nest if not loop.parent] for nest in (loops, Loops(other_tree).all))
    partners = dict(_partners(*outermost))
    for loop in loops:
        if other := partners.get(loop):
            cuts.append(Cut(_block(loop, other, tree), _block(other, loop, other_tree), loop, other))
        else:
            before = next(cut for cut in reversed(cuts) if tree.dominates(cut.source, loop.header))
            cuts.append(Cut(loop.header, before.target, loop))
    return cuts


def _partners(old: list[Loop], new: list[Loop]) -> Iterator[tuple[Loop, Loop]]:
    """For each loop of the target, the source's: by the names of their blocks, or else in order."""
    for loop in new:
        names = {block.name for block in loop.blocks if block.name}
        partner = max(old, key=lambda other: sum(block.name in names for block in other.blocks), default=None)
        if not partner or (must_progress(loop) and not must_progress(partner)):
            raise Unsupported("a loop that only the target has, or that is mustprogress only there")
        old = [other for other in old if other is not partner]
        yield partner, loop
        yield from _partners(partner.children, loop.children)


def _block(loop: Loop, other: Loop, tree: DominatorTree) -> Block:
    """The header; but if the other loop is this one rotated, the block after the header's test."""
    own = [block for block in loop.blocks if not any(block in inner for inner in loop.children)]
    always = [block for block in own if all(tree.dominates(block, latch) for latch in loop.latches)]
    is_rotated = other.latches[0] in other.exiting and loop.latches[0] not in loop.exiting
    is_same_test = str(loop.header.terminator.condition) == str(other.header.terminator.condition)
    return always[:2][-1] if is_rotated and loop.header in loop.exiting and not is_same_test else loop.header


def must_progress(loop: Loop) -> bool:
    """Whether it is undefined behaviour to go round for ever without a side effect. LLVM: `isMustProgress`."""
    function, node = loop.header.function, loop.header.function.module.node
    lists = [node(latch.terminator.metadata.get("llvm.loop", "")) for latch in loop.latches]
    marked = all('"llvm.loop.mustprogress"' in text + "".join(map(node, re.findall(r"!\d+", text))) for text in lists)
    return marked or "mustprogress" in function.attributes or "willreturn" in function.attributes
