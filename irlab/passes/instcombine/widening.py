"""Both operands of a shuffle have one type, so a narrow vector must first be widened by another shuffle.

That new instruction needs a place: below its operand, above its users, and not among phis.
"""

from typing import NamedTuple

from irlab.ir import Block, Instruction, Local, build
from irlab.passes.worklist import Worklist
from irlab.trace import Recorder


class Placement(NamedTuple):
    anchor: Instruction
    below: bool  # whether the shuffle goes below the anchor, or above it
    serves_all_blocks: bool = False  # whether extracts in other blocks switch to the wide vector too
    gathers_extracts: bool = False  # whether those extracts move up to just below the shuffle


def at_top_of(block: Block) -> Placement:
    return Placement(block.first_insertion_point or block.terminator, below=False)


def earliest_safe_place(extract: Instruction, trace: Recorder) -> Placement:
    narrow = extract.operands[0]
    is_ordinary = isinstance(narrow, Instruction) and narrow.opcode != "phi"
    statement = f"{narrow.ref} is an instruction other than a phi"
    if trace.check(is_ordinary, statement, narrow, name="ordinary-instruction"):
        assert isinstance(narrow, Instruction)
        return Placement(narrow, below=True)
    return at_top_of(extract.parent)


def place_widening(extract: Instruction, insert: Instruction, trace: Recorder) -> Placement | None:
    """Where LLVM 22 puts the widening shuffle, or None where it gives up. LLVM: `replaceExtractElements`."""
    place = earliest_safe_place(extract, trace)
    # Only extracts in the shuffle's block switch to it. If ours did not, the shuffle would be dead,
    # be erased, and be made again for ever. An invoke ends its block, so it is turned away here too.
    together = place.anchor.block is insert.block is extract.block
    detail = f"it would go in {place.anchor.parent.ref}"
    statement = f"the shuffle would be in the block of {insert.ref}"
    if not trace.check(together, statement, insert, detail, name="same-block"):
        return None
    return place


def widen(extract: Instruction, count: int, place: Placement, worklist: Worklist, trace: Recorder) -> None:
    """Insert the widening shuffle, and let the extracts read it. LLVM: `replaceExtractElements`."""
    narrow = extract.operands[0]
    mask = [lane if lane < narrow.type.lane_count else None for lane in range(count)]
    wide = build.shuffle(narrow, None, mask)
    (wide.insert_after if place.below else wide.insert_before)(place.anchor)
    worklist.push([wide])
    side = "below" if place.below else "above"
    trace.edit(f"widen {narrow.ref} to {count} lanes, just {side} `{place.anchor}`", [wide, place.anchor])
    for user in narrow.users if isinstance(narrow, Local) else [extract]:
        if user.opcode == "extractelement" and (place.serves_all_blocks or user.block is wide.block):
            user.set_operand(0, wide)
            if place.gathers_extracts:
                user.insert_after(wide)
            worklist.push([user])
            moved = ", and move it up" if place.gathers_extracts else ""
            trace.edit(f"let {user.ref} read the wide vector{moved}", user)
