"""Lanes moved one by one, with an extract and an insert each, become one shufflevector."""

from typing import NamedTuple

from irlab.ir import ConstantInt, Instruction, Poison, Value, build, constants, is_scalable
from irlab.ir.types import I64
from irlab.passes.instcombine.rule import Context, rule
from irlab.passes.instcombine.widening import widen


class Move(NamedTuple):
    """`insertelement base, (extractelement source, from_lane), to_lane`"""

    base: Value
    extract: Instruction
    source: Value
    from_lane: int
    to_lane: int


def as_move(value: Value) -> Move | None:
    match value:
        case Instruction(opcode="insertelement", operands=[base, Instruction() as extract, ConstantInt() as j]):
            if extract.opcode == "extractelement" and j.value < base.type.lane_count:
                source, i = extract.operands
                if isinstance(i, ConstantInt) and i.value < source.type.lane_count and not is_scalable(source.type):
                    return Move(base, extract, source, i.value, j.value)
    return None


def _as_shuffle(root: Instruction, last: Move) -> tuple[Value, Value, list[int | None]]:
    """The operands and mask of a shuffle that replaces as many as possible of the inserts that end in `root`.

    LLVM: `collectShuffleElements`.
    """
    moves, right = [last], last.source
    while earlier := as_move(moves[-1].base):
        moves.append(earlier)
    start = moves[-1].base
    others = {move.source for move in moves} | (set() if isinstance(start, Poison) else {start})
    others.discard(right)
    if len(others) > 1 or any(other.type != right.type for other in others):  # then take only the moves from `right`
        moves = moves[: next((n for n, move in enumerate(moves) if move.source != right), len(moves))]
        others = {start := moves[-1].base}
    left, right = (others.pop(), right) if others else (right, Poison(right.type))

    def position(vector: Value, lane: int) -> int | None:
        if isinstance(vector, Poison):
            return None
        return lane if vector == left else left.type.lane_count + lane

    mask = [position(start, lane) for lane in range(root.type.lane_count)]
    for move in reversed(moves):
        mask[move.to_lane] = position(move.source, move.from_lane)
    return left, right, mask


@rule("insertelement")
def inserts_to_shuffle(insert: Instruction, context: Context) -> Value | None:
    """insertelement W, (extractelement V, 1), 3  ->  shufflevector W, V, <0, 1, 2, 5>

    LLVM: `visitInsertElementInst`.
    """
    trace, move = context.trace, as_move(insert)
    statement = f"{insert.ref} moves one known lane of a fixed vector to another"
    if not (trace.check(move, statement, insert, name="moves-a-lane", role="match") and move):
        return None
    statement = f"a mask can list the lanes of {insert.ref}"
    if not trace.check(not is_scalable(insert.type), statement, insert, name="fixed-insert"):
        return None
    # Waiting for the end of the chain also keeps a widening from being undone and redone for ever.
    goes_on = insert.use_count == 1 and insert.users[0].opcode == "insertelement"
    if not trace.check(not goes_on, f"{insert.ref} is the last insert of its chain", insert, name="last-insert"):
        return None
    left, right, mask = _as_shuffle(insert, move)
    statement = f"{left.ref} and {right.ref} have equally many lanes"
    if not trace.check(left.type == right.type, statement, [left, right], name="same-lane-count"):
        statement = f"{right.ref} is the narrower"
        if not trace.check(right.type.lane_count < left.type.lane_count, statement, right, name="source-narrower"):
            return None
        if not (place := context.decisions.place_widening(move.extract, insert, trace)):
            return None
        context.worklist.push([insert])  # under the new shuffle, which is visited first
        widen(move.extract, left.type.lane_count, place, context.worklist, trace)
        left, right, mask = _as_shuffle(insert, as_move(insert) or move)
        statement = f"{move.extract.ref} now reads the wide vector"
        if not trace.check(left.type == right.type, statement, insert, name="extract-widened"):
            return insert  # the function has changed, so the pass must look again
    return build.shuffle(left, right, mask)


@rule("extractelement")
def extract_from_shuffle(extract: Instruction, context: Context) -> Value | None:
    """extractelement (shufflevector V, W, <1, 0>), 0  ->  extractelement V, 1

    LLVM: `visitExtractElementInst`.
    """
    shuffle, index = extract.operands
    fits = isinstance(shuffle, Instruction) and shuffle.opcode == "shufflevector" and isinstance(index, ConstantInt)
    statement = f"{extract.ref} takes a known lane of a shuffle"
    if not context.trace.check(fits, statement, extract, name="lane-of-shuffle", role="match"):
        return None
    assert isinstance(shuffle, Instruction) and isinstance(index, ConstantInt)
    statement = f"the mask lists lane {index.value}"
    if not context.trace.check(index.value < shuffle.type.lane_count, statement, extract, name="lane-in-mask"):
        return None
    if (lane := shuffle.mask[index.value]) is None:
        return Poison(extract.type)
    side, lane = divmod(lane, shuffle.operands[0].type.lane_count)
    return build.extract(shuffle.operands[side], ConstantInt(I64, lane))


@rule("shufflevector")
def trim_mask(shuffle: Instruction, context: Context) -> Value | None:
    """A lane that nothing reads may as well be poison: <0, 1, poison, poison>  ->  <poison, 1, poison, poison>

    LLVM: `SimplifyDemandedVectorElts`.
    """
    trace = context.trace
    statement = f"a mask can list the lanes of {shuffle.ref}"
    if not trace.check(not is_scalable(shuffle.type), statement, shuffle, name="fixed-shuffle"):
        return None
    reads = [_lanes_read(user, index) for user, index in shuffle.uses]
    statement = f"each user of {shuffle.ref} reads known lanes"
    if not trace.check(None not in reads, statement, shuffle, name="users-read-known-lanes"):
        return None
    read = {lane for lanes in reads for lane in lanes or ()}
    mask = [source if lane in read else None for lane, source in enumerate(shuffle.mask)]
    if not trace.check(mask != shuffle.mask, "Does the mask fill an unused lane?", shuffle, name="unread-lane"):
        return None
    shuffle.set_operand(2, constants.mask(mask))
    return shuffle


def _lanes_read(user: Instruction, index: int) -> list[int] | None:
    if user.opcode == "shufflevector":
        count = user.operands[0].type.lane_count
        return [lane % count for lane in user.mask if lane is not None and lane // count == index]
    lane = user.operands[-1]
    return [lane.value] if user.opcode == "extractelement" and isinstance(lane, ConstantInt) else None
