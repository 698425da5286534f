"""Edits of the CFG that keep the phis right. Each checks all that it needs before it changes anything.

A phi has one entry for each edge into its block, so a switch with two cases for one block gives it two.
LLVM keeps these helpers in Transforms/Utils, in BasicBlockUtils.cpp and Local.cpp.
"""

from collections.abc import Iterable

from irlab.analysis.loops import Loop
from irlab.errors import IRLabError
from irlab.ir import EXCEPTION_PADS, Block, Function, Instruction, Poison, Value, build, require_valid, require_value
from irlab.trace import Recorder


def replace_terminator(block: Block, new: Instruction) -> Instruction:
    """End `block` with `new`. Phis lose the entries of edges that are gone.

        br i1 true, label %a, label %b      =>      br label %a

    LLVM: `ReplaceInstWithInst`, with `BasicBlock::removePredecessor` for each lost edge.
    """
    block.require_insertable(new)
    old = block.terminator
    if not new.is_terminator or new.block:
        raise IRLabError(f"expected a new terminator, such as irlab.build.br(block), not `{new}`")
    if old.use_count:
        raise IRLabError(f"cannot replace {old.ref}: `{old.users[0]}` still uses it")
    for target in new.successors:
        if new.opcode in ("br", "switch"):
            _require_branch_target(target, block)
        for phi in target.phis:
            _require_entry(phi, block)
    targets = old.successors + new.successors
    new.metadata = {kind: node for kind, node in old.metadata.items() if kind == "dbg"} | new.metadata
    new.insert_after(old)
    old.erase()
    _match_entries_to_edges(block, targets)
    return new


def redirect_edge(source: Block, old: Block, new: Block) -> None:
    """Make `source` branch to `new` wherever it branches to `old`.

    If `old` leads to `new`, the phis of `new` take from `source` what they would have got by way of `old`.
    LLVM: `Instruction::replaceSuccessorWith`, with the phis as in `TryToSimplifyUncondBranchFromEmptyBlock`.
    """
    _require_movable_edge(source, old)
    _require_branch_target(new, source)
    if old is new:
        return
    values = {phi: _value_by_way_of(old, phi, source) for phi in new.phis if old in phi.incoming}
    for phi in new.phis:
        if phi not in values:
            _require_entry(phi, source)
        elif source in phi.incoming and phi.value_from(source) != values[phi]:
            both = f"{phi.value_from(source).ref} and {values[phi].ref}"
            raise IRLabError(f"cannot redirect the edge: {phi.ref} would have to take both {both} from {source.ref}")
    for phi, value in values.items():
        phi.add_incoming(value, source)
    _retarget([source], old, new)
    _match_entries_to_edges(source, [old, new])


def _value_by_way_of(middle: Block, phi: Instruction, source: Block) -> Value:
    value = phi.value_from(middle)
    if not (isinstance(value, Instruction) and value.block is middle):
        return value
    if value.opcode != "phi":
        raise IRLabError(f"cannot skip {middle.ref}: it computes {value.ref}, which {phi.ref} needs")
    return value.value_from(source)


def split_block(at: Instruction, name: str = "") -> Block:
    """Move `at` and all below it to a new block, which the old one branches to. LLVM: `SplitBlock`."""
    block = at.parent
    if at.opcode == "phi" or at.opcode in EXCEPTION_PADS:
        raise IRLabError(f"cannot split {block.ref} at {at.ref}: a {at.opcode} must stay at the top of its block")
    below = block.function.add_block(name or f"{block.name}.split", next_in_text(block))
    instructions = list(block)
    _move_to_end(instructions[instructions.index(at) :], block, below)
    block.append(build.br(below))
    return below


def split_edge(source: Block, target: Block, name: str = "") -> Block:
    """Put a new block on the edge, or on all edges if a switch has several to `target`. LLVM: `SplitEdge`."""
    _require_movable_edge(source, target)
    block = split_predecessors(target, [source], before=next_in_text(source))
    block.rename(name or f"{source.name}.{target.name}_edge")
    return block


def split_predecessors(
    target: Block, sources: Iterable[Block], suffix: str = "split", before: Block | None = None
) -> Block:
    """Send the edges from `sources` to `target` through one new block, such as a loop's preheader.

    Where the sources give a phi different values, the new block gets a phi too. LLVM: `SplitBlockPredecessors`.
    """
    require_value(target)
    if not (sources := list(sources)):
        raise IRLabError(f"name at least one predecessor of {target.ref}")
    for source in sources:
        _require_movable_edge(source, target)
        for phi in target.phis:
            _require_entry(phi, source)
    block = target.function.add_block(f"{target.name}.{suffix}", before)
    _retarget(sources, target, block)
    branch = block.append(build.br(target))
    for phi in target.phis:
        moved = [pair for pair in phi.incoming_pairs if pair[1] in sources]
        value = moved[0][0]
        if any(other != value for other, _ in moved):
            value = build.phi(phi.type, moved, f"{phi.name}.{suffix}").insert_before(branch)
        phi.set_incoming([*(pair for pair in phi.incoming_pairs if pair[1] not in sources), (value, block)])
    return block


def reason_not_to_merge(block: Block) -> str:
    """Why `merge_into_predecessor` would refuse; empty if it would not."""
    require_value(block)
    if block is block.function.entry:
        return "it is the entry block"
    if len(sources := set(block.predecessors)) != 1:
        return f"it has {len(sources)} predecessors"
    source = sources.pop()
    if source is block:
        return "it is its own predecessor"
    if set(source.successors) != {block} or any(branch.block and branch.next for branch in block.users):
        return f"{source.ref} has another successor"
    if source.terminator.opcode not in ("br", "switch"):
        return f"{source.ref} ends in {source.terminator.opcode}"
    if any(instruction.intrinsic == "experimental.convergence.loop" for instruction in block):
        return "no convergent operation may come before its `convergence.loop`"
    return "a blockaddress refers to it" if block.has_address_taken else ""


def merge_into_predecessor(block: Block) -> Block:
    """Append `block` to its only predecessor, and return that. LLVM: `MergeBlockIntoPredecessor`."""
    if reason := reason_not_to_merge(block):
        raise IRLabError(f"cannot merge {block.ref} into its predecessor: {reason}")
    source = block.predecessors[0]
    for phi in block.phis:
        if (value := phi.value_from(source)).type != phi.type:
            raise IRLabError(f"cannot merge {block.ref}: {phi.ref} is {phi.type}, but takes {value!r}")
    for phi in block.phis:
        value = phi.value_from(source)
        phi.replace_all_uses_with(Poison(phi.type) if value is phi else value)  # only dead code feeds itself
        phi.erase()
    branch = source.terminator
    _move_to_end(list(block), block, source)
    branch.erase()
    block.erase()
    return source


def remove_unreachable_blocks(function: Function) -> list[Block]:
    """Erase the blocks that no path from the entry reaches, and return them. LLVM: `EliminateUnreachableBlocks`.

    One that a blockaddress refers to must stay, so it just ends in `unreachable`.
    """
    reachable = function.reachable_blocks()
    dead = [block for block in function.blocks if block not in reachable and not block.has_address_taken]
    kept = [block for block in function.blocks if block not in reachable and block.has_address_taken]
    if kept:
        require_valid(function)  # so that none of the edits below can be refused
    for block in kept:
        if block.successors:
            block.terminator.replace_all_uses_with(Poison(block.terminator.type))
            replace_terminator(block, build.unreachable())
    function.erase_blocks(dead)
    return dead


def _require_branch_target(block: Block, source: Block) -> None:
    source.function.require_blocks(source, block)
    if block is source.function.entry:
        raise IRLabError(f"nothing may branch to the entry block {block.ref}")
    if any(instruction.opcode in EXCEPTION_PADS for instruction in block):
        raise IRLabError(f"only an exception may lead to {block.ref}")


def _require_movable_edge(source: Block, target: Block) -> None:
    _require_branch_target(target, source)
    if target not in source.successors:
        raise IRLabError(f"{source.ref} does not branch to {target.ref}")
    if source.terminator.opcode in ("indirectbr", "callbr"):
        raise IRLabError(f"cannot move an edge of the {source.terminator.opcode} in {source.ref}")


def _require_entry(phi: Instruction, source: Block) -> None:
    if source not in phi.incoming:
        raise IRLabError(f"{phi.ref} has no value for an edge from {source.ref}; give it one with add_incoming first")


def _retarget(sources: list[Block], old: Block, new: Block) -> None:
    for branch, index in old.uses:
        if branch.block in sources:
            branch.set_operand(index, new)


def _match_entries_to_edges(source: Block, targets: list[Block]) -> None:
    """Repeat or remove entries until each phi of the targets has one for each edge from `source`."""
    for target in dict.fromkeys(targets):
        edges = source.successors.count(target)
        for phi in target.phis:
            while phi.incoming.count(source) > edges:
                phi.remove_incoming(source)
            while phi.incoming.count(source) < edges:
                phi.add_incoming(phi.value_from(source), source)


def _move_to_end(instructions: list[Instruction], old: Block, new: Block) -> None:
    """Move the last instructions of `old`, and with its terminator its place in the successors' phis."""
    for target in dict.fromkeys(old.successors):
        for phi in target.phis:
            phi.set_incoming((value, new if source is old else source) for value, source in phi.incoming_pairs)
    for instruction in instructions:
        records, instruction.records = instruction.records, ()  # they would otherwise stay behind
        new.append(instruction).records = records


def next_in_text(block: Block) -> Block | None:
    blocks = block.function.blocks
    return next(iter(blocks[blocks.index(block) + 1 :]), None)


def simplify_loop(loop: Loop, trace: Recorder) -> None:
    """Give the loop its simplified form: a preheader and a single backedge.

    LLVM: `InsertPreheaderForLoop` and `insertUniqueBackedgeBlock` in LoopSimplify.cpp.
    """
    header, entries = loop.header, loop.entries
    can_redirect = all(jump.opcode in ("br", "switch") for jump in header.users)
    if not trace.check(can_redirect, f"only br and switch jump to {header.ref}", header, name="edges-can-move"):
        return
    has_preheader = len(entries) == 1 and len(entries[0].successors) == 1
    if not trace.check(has_preheader, f"{loop} has a preheader", header, name="has-preheader"):
        preheader = split_predecessors(header, entries, "preheader", before=header)
        trace.edit(f"give {loop} the preheader {preheader.ref}", header)
    if not trace.check(len(loop.latches) == 1, f"{loop} has one backedge", header, name="one-backedge"):
        latch = split_predecessors(header, loop.latches, "backedge", before=next_in_text(loop.latches[-1]))
        trace.edit(f"join the backedges of {loop} in {latch.ref}", header)
