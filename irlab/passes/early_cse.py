"""EarlyCSE: walk down the dominator tree, and reuse what a dominating instruction has computed or loaded.

    %a = add nsw i32 %x, %y             %a = add i32 %x, %y
    %b = add i32 %y, %x         =>      %r = mul i32 %a, %a
    %r = mul i32 %a, %b

Whatever may write memory starts a new generation, and what was loaded in an older one is not reused.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from irlab.analysis.effects import may_read_memory, may_write_memory
from irlab.ir import OPCODES, Block, ConstantInt, DominatorTree, Function, Instruction, Value, predicates
from irlab.passes.worklist import describe
from irlab.semantics.folding import fold
from irlab.trace import FACTS_SHOWN, Recorder


class Entry(NamedTuple):
    expression: str
    value: Value
    source: Instruction  # what computed, loaded or stored it
    generation: Value | None  # the write or the join of paths that started it; None if memory does not matter


def keep_common_flags(survivor: Instruction, duplicate: Instruction) -> None:
    """The survivor gets the duplicate's users, so it may be poison only where that was. LLVM: `combineIRFlags`."""
    shared = (pair for pair in survivor.metadata.items() if pair[0] == "dbg" or pair in duplicate.metadata.items())
    if (metadata := dict(shared)) != survivor.metadata or survivor.flags - duplicate.flags:
        survivor.metadata = metadata
        survivor.set_flags(survivor.flags & duplicate.flags)


class Decisions(NamedTuple):
    """The decisions that a variant may replace."""

    combine: Callable[[Instruction, Instruction], None] = keep_common_flags
    starts_generation: Callable[[Instruction], bool] = may_write_memory


def expression_of(instruction: Instruction) -> str:
    """Its key in the table: without flags, and with operands that commute in order. A store has its load's key."""
    opcode, predicate, operands = instruction.opcode, instruction.predicate, instruction.operands
    if opcode in ("load", "store"):
        return f"load {instruction.access_type}, {instruction.pointer.type} {instruction.pointer.ref}"
    if (OPCODES[opcode].commutes or opcode == "icmp") and operands[0].ref > operands[1].ref:
        operands, predicate = operands[::-1], predicate and predicates.swapped(predicate)
    parts = [instruction.element_type, *(f"{v.type} {v.ref}" for v in operands), *map(str, instruction.indices)]
    result = f"to {instruction.type}" if OPCODES[opcode].form == "cast" else ""
    return " ".join(filter(None, [opcode, predicate, ", ".join(str(part) for part in parts if part), result]))


def early_cse(function: Function, trace: Recorder, decisions: Decisions) -> None:
    """LLVM: `EarlyCSE::run` and `processNode`."""
    gap = "simplifies and matches more forms, learns from branches and assumes, and erases dead code and stores"
    trace.leaves_out(f"LLVM's early-cse also {gap}. So opt may do more")
    tree, generations = DominatorTree(function), dict[Block, Value]()  # a finished block has the one at its end
    stack: list[Entry] = []  # in the order of the walk, so that a scope ends by popping
    table = defaultdict[str, list[Entry]](list)  # the same entries by expression; the last hides the others
    for block in tree.preorder():
        while stack and not tree.dominates(stack[-1].source.parent, block):
            table[stack.pop().expression].pop()
        sources = block.predecessors  # on another way into a join, anything may have been written
        generation = generations[sources[0]] if len(sources) == 1 else block
        _show(stack, generation, trace)
        trace.note(f"enter {block.ref}, with the entries of its dominators", block)
        for instruction in block:
            with trace.scope(f"visit {describe(instruction)}", instruction):
                writes = decisions.starts_generation(instruction)
                if trace.check(writes, "Does it start a new generation?", instruction, name="writes", role="fact"):
                    generation = instruction
                if value := find_replacement(instruction, table, generation, trace, decisions):
                    instruction.replace_all_uses_with(value)
                    instruction.erase()
                    trace.edit(f"replace {instruction.ref} with {value.ref}", [instruction, value])
                elif (instruction.opcode == "store" and not instruction.flags) or not reason_to_leave(instruction):
                    value = instruction.operands[0] if instruction.opcode == "store" else instruction
                    as_of = generation if instruction.opcode == "store" or may_read_memory(instruction) else None
                    entry = Entry(expression_of(instruction), value, instruction, as_of)
                    stack.append(entry)
                    table[entry.expression].append(entry)
            _show(stack, generation, trace)
        generations[block] = generation


def find_replacement(
    instruction: Instruction, table: dict[str, list[Entry]], generation: Value, trace: Recorder, decisions: Decisions
) -> Value | None:
    """A value at hand that the instruction is sure to give."""
    reason = reason_to_leave(instruction)
    if not trace.check(not reason, "Is it of a kind that can be reused?", instruction, reason, name="reusable"):
        return None
    if trace.check(simpler := _simplified(instruction), "Can irlab fold it?", instruction, name="folds", role="fact"):
        return simpler
    expression = expression_of(instruction)
    entry = next((each for each in reversed(table[expression]) if each.source.call == instruction.call), None)
    detail = "only with other attributes" if table[expression] and not entry else ""
    if not trace.check(entry, f"Is `{expression}` in the table?", instruction, detail, "available") or not entry:
        return None
    if entry.generation:
        is_current, question = entry.generation is generation, "Is that entry of the current generation of memory?"
        cause = f"`{generation}`" if isinstance(generation, Instruction) else f"the join at {generation.ref}"
        if not trace.check(is_current, question, instruction, "" if is_current else f"{cause} is newer", "generation"):
            return None
    if entry.source.opcode != "store":
        decisions.combine(entry.source, instruction)
    return entry.value


def _show(stack: list[Entry], generation: Value, trace: Recorder) -> None:
    facts = {}
    for entry in stack[-FACTS_SHOWN:] if trace.recording else ():
        state = "" if entry.generation in (None, generation) else ", stale"
        facts[entry.expression] = f"{entry.value.ref}, from {entry.source.parent.ref}{state}"
    trace.show_facts("Scoped table", facts)


def _simplified(instruction: Instruction) -> Value | None:
    """A constant, or the base of a getelementptr that adds nothing. LLVM: a little of `simplifyInstruction`."""
    if instruction.opcode == "getelementptr" and instruction.type == instruction.pointer.type:
        adds_nothing = all(isinstance(index, ConstantInt) and not index.value for index in instruction.operands[1:])
        return instruction.pointer if adds_nothing else None
    return fold(instruction)


def reason_to_leave(instruction: Instruction) -> str:
    """Why it can be neither reused nor moved; empty if its operands and memory alone decide its value."""
    opcode = instruction.opcode
    if instruction.is_terminator or opcode in ("phi", "alloca", "store") or OPCODES[opcode].form == "kept":
        return f"irlab leaves each `{opcode}` where it is"
    if opcode == "load" and instruction.flags:
        return "it is volatile or atomic"
    if instruction.call and ("convergent" in instruction.call_attributes() or instruction.call.tail == "musttail"):
        return "it is convergent or musttail"
    if instruction.call and "presplitcoroutine" in instruction.parent.function.attributes:
        return "a coroutine may resume on another thread"
    if may_write_memory(instruction):
        return "it may write memory"
    return "it has no ordinary value" if instruction.type.text in ("void", "token") else ""


VARIANTS: dict[str, dict[str, object]] = {
    # The survivor keeps all its flags. The CSE in LLVM's SelectionDAG once did: llvm-project issue 96366.
    "keep-flags": {"combine": lambda survivor, duplicate: None},
    # A store changes only what was loaded through the same name. The mistake is our own, for teaching.
    "no-aliasing": {"starts_generation": lambda each: each.opcode != "store" and may_write_memory(each)},
}
