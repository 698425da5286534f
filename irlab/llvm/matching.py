"""Which value of one dump is which of the next. LLVM numbers unnamed values anew each time, so this is inferred."""

import re
from collections import Counter
from collections.abc import Callable
from difflib import SequenceMatcher

from irlab.ir import VOID, Block, Function, Instruction, Local
from irlab.ir.printer import instruction_text


def align(old: Function, new: Function) -> frozenset[int]:
    """Give the values of `new` the serials and numbers of their likely twins in `old`, and the rest unused ones.

    Returns the serials of the instructions whose fate is a guess.
    """
    sides = list(old.values()), list(new.values())
    texts = {value: _text(value) for side in sides for value in side}
    shapes = {value: re.sub(r"%\d+", "%", text) for value, text in texts.items()}
    refs = {(value.function, value.ref): value for value in texts if value.type != VOID}
    twins: dict[Local | None, int] = {}  # the serials of those that have one, on both sides

    def exact(value: Local) -> str:
        return re.sub(r"%\d+", lambda ref: f"%{twins.get(refs.get((value.function, ref[0])), '')}", texts[value])

    def pair(key: Callable[[Local], str], in_order: bool = False) -> bool:
        """Match the values whose key is unique on each side, or else those that stand in the same order."""
        left, right = ([twins.get(value) or key(value) for value in side] for side in sides)
        counts, count, place = Counter(left + right), len(twins), {each: at for at, each in enumerate(right)}
        places = [(at, place[each]) for at, each in enumerate(left) if each and each in place and counts[each] == 2]
        if in_order:
            runs = SequenceMatcher(None, left, right).get_matching_blocks()
            places = [(a + n, b + n) for a, b, size in runs for n in range(size)]
        twins.update((value, sides[0][a].serial) for a, b in places for value in (sides[0][a], sides[1][b]))
        return len(twins) > count

    pair(lambda value: value.name)
    for looser in (shapes.__getitem__, lambda value: f"{getattr(value, 'opcode', '')} {value.type} {value.name}"):
        while pair(exact):
            pass
        pair(looser, in_order=True)
    slots = {value.serial: old.slot(value) for value in sides[0] if not value.name and value.type != VOID}
    new.last_serial = old.last_serial
    for value in sides[1]:
        value.serial = twins.get(value, 0)
        new.adopt(value)  # which gives it a serial if it has none
    new.renumber({v: slots.get(v.serial, v.serial) for v in sides[1] if not v.name and v.type != VOID})

    # Twins are sure by their name, or if they read the same and nothing that looks like them came or went.
    same = {(v.serial, _text(v)) for v in sides[0]} & {(v.serial, _text(v)) for v in sides[1]}
    stirred = {shapes[value] for value in texts if (value.serial, _text(value)) not in same}
    rest = [[i for i in f.instructions() if shapes[i] in stirred and not (i.name and i in twins)] for f in (old, new)]
    # Of the rest, one surely came or went if the other side has none of its kind.
    kinds = {(i.opcode, i.type) for i in rest[0]} & {(i.opcode, i.type) for i in rest[1]}
    return frozenset(i.serial for side in rest for i in side if (i.opcode, i.type) in kinds)


def _text(value: Local) -> str:
    if isinstance(value, Block) and not value.name:  # it is known by its first and last instruction
        return "\n".join(instruction_text(end) for end in (value.first, value.last) if end)
    return instruction_text(value) if isinstance(value, Instruction) else f"{value.type} {value.ref}"
