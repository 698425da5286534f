"""Stack slots as values, so that an invariant can speak of them.

This is not mem2reg, whose edits it must judge: every block gets a phi for every slot, and the needless ones go.
"""

from irlab.analysis.values import metadata_as_attributes
from irlab.ir import Block, DominatorTree, Function, Instruction, Undef, Value, build, clone_function, intrinsics


def without_slots(source: Function, target: Function) -> tuple[Function, Function]:
    """Copies in which each alloca that is only loaded and stored whole has become phis."""
    # Dropping lifetime markers drops undefined behaviour, which only the source may lose.
    is_marked = any(user.intrinsic for slot in _slots(target, True) for user in slot.users)
    return _promoted(source, not is_marked), _promoted(target, False)


def _slots(function: Function, marked_too: bool) -> list[Instruction]:
    def is_plain(slot: Instruction, user: Instruction) -> bool:
        if user.opcode not in ("load", "store"):
            return marked_too and user.intrinsic in intrinsics.LIFETIME
        is_whole = user.access_type == slot.element_type == user.access_type.scalar and slot not in user.operands[:-1]
        return is_whole and user.alignment <= slot.alignment and not (user.flags or metadata_as_attributes(user))

    allocas = (i for i in function.entry if i.opcode == "alloca" and not i.operands)
    return [slot for slot in allocas if all(is_plain(slot, user) for user in slot.users)]


def _promoted(function: Function, marked_too: bool) -> Function:
    if not _slots(function, marked_too):
        return function
    function = clone_function(function, function.module)
    function.erase_blocks(set(function.blocks) - function.reachable_blocks())
    order = DominatorTree(function).reverse_postorder
    for slot in _slots(function, marked_too):
        assert slot.element_type
        unwritten, users, last = Undef(slot.element_type), set(slot.users), dict[Block, Value]()
        phis = {block: build.phi(unwritten.type).insert_before(next(iter(block))) for block in order[1:]}
        for block in order:  # a load is replaced before any store of its value is met
            last[block] = phis.get(block, unwritten)
            for user in [i for i in block if i in users]:
                if user.opcode == "load":
                    user.replace_all_uses_with(last[block])
                else:
                    last[block] = user.operands[0] if user.opcode == "store" else unwritten
                user.erase()
        for block, phi in phis.items():
            phi.set_incoming((last[earlier], earlier) for earlier in block.predecessors)
            phi.rename(f"{slot.name or 'slot'}.{block.name or 'phi'}")
        _erase_copies([*phis.values()])
        slot.erase()
    return function


def _erase_copies(pending: list[Instruction]) -> None:
    """Erase those that have just one operand besides themselves."""
    candidates = set(pending)
    for i in pending:  # the list grows
        if i.block and len(values := set(i.operands) - {i}) == 1:
            pending += candidates.intersection(i.users)
            i.replace_all_uses_with(values.pop())
            i.erase()
