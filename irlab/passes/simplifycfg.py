"""SimplifyCFG: try four small rewrites on each block, until a whole round changes nothing.

head:  br i1 %c, label %then, label %join
then:  %a = add i32 %x, 1                         =>      head:  %a = add i32 %x, 1
join:  %r = phi i32 [ %a, %then ], [ %x, %head ]                 %r = select i1 %c, i32 %a, i32 %x
"""

from irlab.analysis.effects import speculate, speculation_hazard
from irlab.analysis.loops import Loops
from irlab.ir import Block, ConstantInt, DominatorTree, Function, Instruction, build
from irlab.passes import blocks
from irlab.trace import Recorder

MOST_SPECULATED = 4  # instructions and selects for one branch; LLVM weighs each by the target's costs


def simplifycfg(function: Function, trace: Recorder) -> None:
    """LLVM: `iterativelySimplifyCFG`, which calls `SimplifyCFGOpt::simplifyOnce` for each block."""
    gap = "threads and joins branches, merges phis and common code, rewrites switches, and weighs costs"
    trace.leaves_out(f"LLVM's simplifycfg also {gap}. So opt may do more")
    erase_unreachable(function, trace)
    changed = True
    while changed:
        changed, headers = False, {loop.header for loop in Loops(DominatorTree(function)).all}
        for block in (each for each in function.blocks if each.predecessors or each is function.entry):
            with trace.scope(f"visit {block.ref}", block):
                rewrites = fold_branch, merge_block, branch_to_select
                changed |= any(rewrite(block, trace) for rewrite in rewrites) or bypass(block, headers, trace)


def erase_unreachable(function: Function, trace: Recorder) -> None:
    dead = blocks.remove_unreachable_blocks(function)
    if function.touched:
        trace.edit("erase the code that no path reaches", dead)


def possible_targets(branch: Instruction, condition: object) -> set[Block]:
    """Where a terminator may go. With a constant condition, a br or a switch has just one way."""
    if not isinstance(condition, ConstantInt):
        return set(branch.successors)
    if branch.opcode == "br":
        return {branch.successors[0 if condition.value else 1]}
    return {dict(branch.cases).get(condition, branch.successors[0])}


def fold_branch(block: Block, trace: Recorder) -> bool:
    """`br i1 true, label %a, label %b` becomes `br label %a`. LLVM: `ConstantFoldTerminator`."""
    branch = block.terminator
    if not branch.condition:
        return False
    targets = possible_targets(branch, branch.condition)
    question = f"Does the branch in {block.ref} have a constant condition, or only one target?"
    if not trace.check(len(targets) == 1, question, branch, name="one-target"):
        return False
    new = blocks.replace_terminator(block, build.br(targets.pop()))
    trace.edit(f"go straight from {block.ref} to {new.successors[0].ref}", [new, branch])
    erase_unreachable(block.function, trace)
    return True


def merge_block(block: Block, trace: Recorder) -> bool:
    """Join two blocks that always run one after the other. LLVM: `MergeBlockIntoPredecessor`."""
    reason, question = blocks.reason_not_to_merge(block), f"Can {block.ref} be merged into its predecessor?"
    if not trace.check(not reason, question, [block, *block.phis], reason, name="can-merge", role="match"):
        return False
    above = blocks.merge_into_predecessor(block)
    trace.edit(f"merge {block.ref} into {above.ref}", above)
    return True


def _next_block(block: Block) -> Block | None:
    """Where the block jumps without a condition, provided that it could be erased."""
    is_plain = block.terminator.opcode == "br" and not block.terminator.condition and not block.has_address_taken
    return block.successors[0] if is_plain and block.successors != [block] else None


def branch_to_select(head: Block, trace: Recorder) -> bool:
    """Run both arms of a small `if`, and select the results. LLVM: `foldTwoEntryPHINode`, `speculativelyExecuteBB`."""
    branch = head.terminator
    if branch.opcode != "br" or not (condition := branch.condition):
        return False
    arms = {side: end for side in branch.successors if side.predecessors == [head] and (end := _next_block(side))}
    join, other = (arms.get(side, side) for side in branch.successors)
    question = f"Does {head.ref} open a diamond or a triangle?"
    if not trace.check(join is other, question, branch, name="diamond", role="match"):
        return False
    work = [instruction for arm in arms for instruction in arm if not instruction.is_terminator]
    choices = {phi: [phi.value_from(side if side in arms else head) for side in branch.successors] for phi in join.phis}
    about = [branch, *work, *choices]
    hazard = next((f"`{each}`: {reason}" for each in work if (reason := speculation_hazard(each))), "")
    if not trace.check(not hazard, "Are its arms known to be harmless?", about, hazard, name="can-speculate"):
        return False
    cost = len(work) + sum(a != b for a, b in choices.values())
    question = f"Can at most {MOST_SPECULATED} instructions and selects replace the branch?"
    if not trace.check(cost <= MOST_SPECULATED, question, about, f"it takes {cost}", name="cheap"):
        return False
    for instruction in work:
        speculate(instruction, branch)
    for phi, (a, b) in choices.items():
        # A select is not poisoned by the arm that it does not choose, so the arms keep their flags.
        value = a if a == b else build.select(condition, a, b, phi.name and f"{phi.name}.select").insert_before(branch)
        phi.set_incoming([*(pair for pair in phi.incoming_pairs if pair[1] is not head), (value, head)])
    blocks.replace_terminator(head, build.br(join))
    head.function.erase_blocks(arms)
    trace.edit(f"run both ways out of {head.ref}, and go straight to {join.ref}", [head, *work, *choices])
    return True


def bypass(block: Block, headers: set[Block], trace: Recorder) -> bool:
    """Send the predecessors of an empty block to its successor. LLVM: `TryToSimplifyUncondBranchFromEmptyBlock`."""
    sources, target, jump = dict.fromkeys(block.predecessors), _next_block(block), block.terminator
    if not (sources and target):
        return False
    if not trace.check(block.first is jump, f"Is the branch all of {block.ref}?", jump, name="empty", role="match"):
        return False
    reason = _reason_not_to_bypass(block, target, headers)
    if not trace.check(not reason, f"Can its predecessors jump to {target.ref}?", jump, reason, name="can-bypass"):
        return False
    for source in sources:
        blocks.redirect_edge(source, block, target)
    block.erase()
    trace.edit(f"erase {block.ref}, and jump straight to {target.ref}", target)
    return True


def _reason_not_to_bypass(block: Block, target: Block, headers: set[Block]) -> str:
    if len(block.predecessors) > 1 and headers & {block, target}:
        return f"{block.ref} joins edges at the top of a loop, which loop passes want"
    for source in block.predecessors:
        if source.terminator.opcode not in ("br", "switch"):
            return f"{source.ref} ends in {source.terminator.opcode}"
        if "llvm.loop" in source.terminator.metadata and target in headers:
            return f"the !llvm.loop of {source.ref} would speak of the loop at {target.ref} too"
        for phi in target.phis:
            if source in phi.incoming and phi.value_from(source) != phi.value_from(block):
                return f"{phi.ref} would need two values for {source.ref}"
    return ""
