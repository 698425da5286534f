"""InstCombine: try small rules on each instruction, until none applies anywhere.

    %t = add nsw i8 %v, 7
    %r = icmp sle i8 %t, 40      =>      %r = icmp slt i8 %v, 34

Each change can open the way for a rule nearby, so what it touched goes back on the worklist.
LLVM's pass has thousands of rules. This one has the few that the lessons are about, and the book of identities.
"""

from collections import Counter, deque
from collections.abc import Sequence

from irlab.analysis.known_bits.query import KnownBitsAnalysis
from irlab.errors import IRLabError
from irlab.ir import DominatorTree, Function, Instruction, Value
from irlab.passes.dce import erase_if_dead
from irlab.passes.inserter import insert_result, not_yet_inserted
from irlab.passes.instcombine import bit_rules, book, canonical, icmp_add, shuffles
from irlab.passes.instcombine.rule import Context, Decisions, Rule
from irlab.passes.worklist import Worklist, describe
from irlab.trace import Recorder

RULES = (
    canonical.fold_constants,
    canonical.operand_order,
    canonical.canonical_predicate,
    canonical.invert_predicate,
    icmp_add.icmp_add_no_wrap,
    icmp_add.icmp_add_wrapping,
    bit_rules.count_compare,
    bit_rules.known_compare,
    bit_rules.known_mask,
    bit_rules.disjoint_or,
    shuffles.inserts_to_shuffle,
    shuffles.extract_from_shuffle,
    shuffles.trim_mask,
)
_LLVM_22 = Decisions()


def instcombine(
    function: Function, trace: Recorder, decisions: Decisions = _LLVM_22, rules: Sequence[Rule] = RULES
) -> None:
    """LLVM: `combineInstructionsOverFunction`."""
    tree = DominatorTree(function)
    reachable = [instruction for block in tree.reverse_postorder for instruction in block]
    known_bits = KnownBitsAnalysis(tree, trace, decisions.encoding, reads_branches=True)
    context = Context(trace, Worklist(trace, reachable), known_bits, decisions)
    unreachable = (instruction for instruction in function.instructions() if not tree.is_reachable(instruction.parent))
    gap = "Its block is unreachable. LLVM's InstCombine empties such blocks; irlab's leaves them"
    trace.leaves_out(gap, unreachable)
    budget, recent = 100 + 20 * len(reachable), deque[str](maxlen=20)
    while context.worklist:
        instruction = context.worklist.pop()
        # Code that never runs need not obey dominance, so a rule could chase it in a circle.
        if tree.is_reachable(instruction.parent) and (fired := _visit(instruction, rules, context)):
            recent.append(fired.name)
            budget -= 1
            if not budget:
                names = " and ".join(name for name, _ in Counter(recent).most_common())
                raise IRLabError(f"instcombine does not settle on {function.ref}: {names} fired again and again")


def _visit(instruction: Instruction, rules: Sequence[Rule], context: Context) -> Rule | None:
    """Apply the first rule that fits, and return it. LLVM: `InstCombinerImpl::visit`."""
    trace, candidates = context.trace, [rule for rule in rules if instruction.opcode in rule.opcodes]
    with trace.scope(f"visit {describe(instruction)}", instruction):
        if erase_if_dead(instruction, context.worklist, trace):
            return None
        if rules[-1] is RULES[-1] and len(rules) > 1:  # a rule that runs alone stands for no part of LLVM
            if found := instruction.type.is_int and (candidates or instruction.call) and book.look_up(instruction):
                candidates.insert(sum(bool(rule.text) for rule in candidates), found)  # after a learner's rules
            if trace.recording:
                gap = f"LLVM's InstCombine has rules for `{instruction.opcode}` that irlab's lacks, so opt may do more"
                trace.leaves_out(gap, instruction)
        if not candidates:
            trace.stop(f"none of these rules fits this {instruction.opcode}", instruction, role="match")
        for rule in candidates:
            with trace.scope(f"try the rule {rule.name}", instruction, rule.name):
                if (result := rule.rewrite(instruction, context)) is not None:
                    _commit(instruction, result, context)
                    return rule
    return None


def _commit(old: Instruction, new: Value, context: Context) -> None:
    """Put a rule's result in place, and visit again whatever that may affect. LLVM: `InstCombinerImpl::run`."""
    trace, worklist, name, users = context.trace, context.worklist, describe(old), old.users
    fresh = not_yet_inserted(new)
    if fresh == [new]:
        trace.note(f"the rule has built `{new}`", old, "it is in no block yet")
    elif len(fresh) > 1:
        trace.note(f"the rule has built {len(fresh)} instructions", old, "they are in no block yet")
    insert_result(old, new)
    worklist.push([*(instruction for instruction in fresh if instruction is not new), *users, new])
    if new is not old:
        worklist.erase(old)
        inserted = f"insert the new {'instruction' if len(fresh) == 1 else 'instructions'} in place of {name}"
        trace.edit(inserted if new in fresh else f"replace {name} with {new.ref}", [new, old])
    elif old.parent.function.touched:
        trace.edit(f"rewrite it as `{old}`", old)
    else:
        trace.note(f"the rule changed other instructions, so {name} will be visited again", old)
