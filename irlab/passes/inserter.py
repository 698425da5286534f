"""Putting a rule's result in place: the one way for irlab's rules, learners' rules and exercises.

    %r = mul i8 %x, 3      =>      %0 = shl i8 %x, 1
                                   %r = add i8 %0, %x

A rule only builds the `add`. Each operand that is in no block yet is inserted with it.
"""

from irlab.errors import IRLabError
from irlab.ir import Instruction, Value, require_value


def replace_instruction(old: Instruction, new: Value) -> None:
    """Insert what is new, give it the uses and the name of `old`, and erase that. LLVM: `ReplaceInstWithInst`."""
    insert_result(old, new)
    if new is not old:
        old.erase()


def insert_result(old: Instruction, new: Value) -> None:
    """All of `replace_instruction` but the erasing.

    `new` is `old` after a change in place, which may have given it new operands. LLVM: `InstCombinerImpl::run`.
    """
    block = old.parent
    require_value(new)
    if new.type != old.type:
        raise IRLabError(f"{new.ref} is {new.type} and cannot replace {old.ref}, which is {old.type}")
    if new is not old and (old.is_terminator or (isinstance(new, Instruction) and new.is_terminator)):
        raise IRLabError("to replace a terminator, use irlab.replace_terminator, which keeps the phis right")
    fresh = not_yet_inserted(new)
    for instruction in fresh:
        block.require_insertable(instruction)
        if new is not old and old in instruction.operands and old.opcode != "phi":
            raise IRLabError(f"the replacement of {old.ref} cannot use {old.ref} itself")
    if isinstance(new, Instruction):
        if new in fresh:
            new.insert_before(_place(new, old))
        _insert_operands(new)
    for instruction in fresh:
        instruction.metadata |= {kind: node for kind, node in old.metadata.items() if kind == "dbg"}
    if new in fresh and (name := old.name):
        old.rename("")
        fresh[-1].rename(name)
    old.replace_all_uses_with(new)


def not_yet_inserted(root: Value) -> list[Instruction]:
    """The instructions in no block that `root` is made of, operands before their users."""
    found, seen = list[Instruction](), set[Instruction]()

    def visit(value: Value) -> None:
        if isinstance(value, Instruction) and value not in seen and (value is root or value.block is None):
            seen.add(value)
            for operand in value.operands:
                visit(operand)
            if value.block is None:
                found.append(value)

    visit(root)
    return found


def _insert_operands(user: Instruction) -> None:
    for index, operand in enumerate(user.operands):
        if isinstance(operand, Instruction) and operand.block is None:
            # A phi reads each operand at the end of the block that it comes from.
            operand.insert_before(_place(operand, user.incoming[index].terminator if user.incoming else user))
            _insert_operands(operand)


def _place(new: Instruction, near: Instruction) -> Instruction:
    """The instruction to put `new` above: `near`, unless that would part the block's phis."""
    if (new.opcode == "phi") == (near.opcode == "phi"):
        return near
    return (near.parent.first if new.opcode == "phi" else near.parent.first_insertion_point) or near
