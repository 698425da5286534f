"""mem2reg: turn stack slots into SSA values.

    then:  store i32 1, ptr %x
    else:  store i32 2, ptr %x      =>      join:  %x.0 = phi i32 [ 1, %then ], [ 2, %else ]
    join:  %v = load i32, ptr %x

A load can take the value of the nearest store that dominates it, except where two stores' paths
meet. Those places are the stores' dominance frontiers, and a phi goes there.

LLVM renames all slots in one walk and has shortcuts for easy ones. irlab promotes one slot at a
time, so that every step leaves valid IR that means the same.
"""

from irlab.analysis.values import is_well_defined
from irlab.ir import DominatorTree, Function, Instruction, Poison, Undef, Value
from irlab.passes.mem2reg.placement import Slot, obstacle, place_phis
from irlab.passes.mem2reg.renaming import Declarations, rename
from irlab.trace import Recorder, counted


def mem2reg(function: Function, trace: Recorder) -> None:
    """LLVM: `PromotePass::run`, which calls `PromoteMemToReg`."""
    tree, declarations = DominatorTree(function), Declarations(function)
    remaining = [instruction for instruction in function.entry if instruction.opcode == "alloca"]
    trace.note(f"the entry block has {counted(len(remaining), 'stack slot')}", remaining)
    for alloca in (i for block in function.blocks[1:] for i in block if i.opcode == "alloca"):
        trace.check(False, f"{alloca.ref} is in the entry block", alloca, name="in-entry-block")
    phis: list[Instruction] = []
    while remaining:
        for alloca in remaining:
            with trace.scope(f"try to promote {alloca.ref}", alloca):
                problem = obstacle(alloca)
                statement = f"{alloca.ref} is only loaded and stored whole"
                if trace.check(not problem, statement, alloca, problem, name="promotable"):
                    slot = Slot(alloca)
                    place_phis(slot, tree, trace)
                    rename(slot, tree, declarations, trace)
                    phis += slot.phis.values()
                else:
                    accesses = (user for user in alloca.users if user.opcode in ("load", "store"))
                    trace.skips(f"it uses {alloca.ref}, which stays in memory: {problem}", accesses)
        if all(alloca.block for alloca in remaining):
            break
        # A slot whose address was only kept in a promoted slot no longer escapes.
        remaining = [alloca for alloca in remaining if alloca.block]
    trace.skips("mem2reg changes only the stack slots that it can promote, and their loads and stores")
    declarations.remove_stale(function)
    if function.touched:
        trace.edit("drop the debug records that described the promoted slots")
    if phis:
        with trace.scope("look for new phis that choose nothing"):
            _remove_trivial_phis(phis, tree, trace)


def _remove_trivial_phis(phis: list[Instruction], tree: DominatorTree, trace: Recorder) -> None:
    new, pending = set(phis), dict.fromkeys(reversed(phis))
    while pending:
        phi, _ = pending.popitem()
        value = _only_value(phi, tree)
        if trace.check(value, f"{phi.ref} always has the same value", phi, name="trivial-phi") and value:
            sentence = f"replace {phi.ref} with {value.ref}"
            pending.update((user, None) for user in phi.users if user in new and user is not phi)
            phi.replace_all_uses_with(value)
            phi.erase()
            trace.edit(sentence, phi)


def _only_value(phi: Instruction, tree: DominatorTree) -> Value | None:
    """The one value that the phi can be replaced with, as %a for `phi [ %a, %left ], [ %a, %right ]`.

    LLVM: `simplifyInstruction`, on a phi.
    """
    incoming = [value for value in phi.operands if value is not phi]
    defined = {value for value in incoming if not isinstance(value, Undef | Poison)}
    has_undef = any(isinstance(value, Undef) for value in incoming)
    if not defined:
        return Undef(phi.type) if has_undef else Poison(phi.type)
    value = defined.pop()
    # Undef may become any value but poison, and that value must exist on the undef's path too.
    in_same_block = isinstance(value, Instruction) and value.block is phi.block
    if defined or in_same_block or not tree.is_available(value, phi):
        return None
    return value if not has_undef or is_well_defined(value) else None
