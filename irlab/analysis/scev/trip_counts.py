"""Backedge-taken counts. Each exit has a count, and the loop's is the least of them.

%next = add i8 %i, 2                    {2,+,2}
%go = icmp ult i8 %next, 10             true for 2, 4, 6 and 8
br i1 %go, label %loop, label %exit     so the backedge is taken 4 times, and there are 5 iterations
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from irlab.analysis.conditions import parts_of
from irlab.analysis.known_bits.bits import count_trailing_zeros
from irlab.analysis.loops import Loop
from irlab.analysis.ranges import Interval, Range, limits
from irlab.analysis.scev.algebra import add, constant, extreme, minus, mul, plus, udiv
from irlab.analysis.scev.casts import resize
from irlab.analysis.scev.expressions import Expr, wrap_flag
from irlab.analysis.scev.poison import runs_through
from irlab.ir import Block, ConstantInt, Instruction, Value, predicates

if TYPE_CHECKING:
    from irlab.analysis.scev.evolution import ScalarEvolution

MOST_EXITS = 32  # of one loop; their counts are compared in pairs


class TripCount(NamedTuple):
    """A backedge-taken count: one less than the number of iterations. None is "not known". LLVM: `ExitLimit`."""

    exact: Expr | None = None  # if the loop is left by an exit, and not by a call that never returns
    most: int | None = None


class LoopCounts:
    """The backedge-taken count of each loop, worked out once. LLVM: `getBackedgeTakenInfo`."""

    def __init__(self, se: ScalarEvolution) -> None:
        self.se = se
        self.cache: dict[Loop, TripCount] = {}
        self.in_progress: dict[Loop | None, list[Expr]] = {}  # with the addrecs whose flags wait for the count

    def of(self, loop: Loop) -> TripCount:
        if loop not in self.cache and self.se.nesting_left:
            self.se.nested(lambda: self._count(loop))
        return self.cache.get(loop, TripCount())

    def _count(self, loop: Loop) -> None:
        self.cache[loop], self.in_progress[loop] = TripCount(), []
        with self.se.trace.scope(f"find the backedge-taken count of {loop}", loop.header):
            with self.se.bounds.provisional(loop.header):
                self.cache[loop] = compute(self.se, loop)
            for waiting in self.in_progress.pop(loop):
                self.se.flags.prove_cheaply(waiting)


def compute(se: ScalarEvolution, loop: Loop) -> TripCount:
    """LLVM: `computeBackedgeTakenCount`."""
    counts = [TripCount()] if len(loop.exiting) > MOST_EXITS else []  # stands for those that are not looked at
    for block in loop.exiting[:MOST_EXITS]:
        stays = [target in loop for target in block.successors]
        condition = block.terminator.operands[0]
        if block.terminator.opcode == "br" and isinstance(condition, ConstantInt) and stays[1 - condition.value]:
            continue  # this exit is never taken
        counts.append(of_exit(se, loop, block))
        exact, most = counts[-1]
        amount = exact or ("an unknown number of" if most is None else f"at most {most}")
        se.trace.note(f"the exit in {block.ref} is taken after {amount} backedges", block.terminator)
    return _first_of(se, counts, "umin_seq")


def _first_of(se: ScalarEvolution, counts: list[TripCount], kind: str) -> TripCount:
    """The count of a loop that ends as soon as any of these counts is reached."""
    most = min((count.most for count in counts if count.most is not None), default=None)
    exact = [count.exact for count in counts if count.exact]
    if not counts or len(exact) < len(counts):
        return TripCount(None, most)
    width = max(count.width for count in exact)
    return TripCount(extreme(se, kind, *(resize(se, count, width) for count in exact)), most)


def of_exit(se: ScalarEvolution, loop: Loop, block: Block) -> TripCount:
    """How often the backedge is taken before the loop leaves from `block`. LLVM: `computeExitLimit`."""
    # A test that some iterations skip may be skipped in just the one in which it would exit.
    always_runs = all(se.tree.dominates(block, latch) for latch in loop.latches)
    if not always_runs or block.terminator.opcode != "br":
        return TripCount()
    return _while(se, loop, block.terminator.operands[0], block.successors[0] in loop, len(loop.exiting) == 1)


def _while(se: ScalarEvolution, loop: Loop, condition: Value, holds: bool, alone: bool, depth: int = 0) -> TripCount:
    """The count of a loop that continues while `condition` has the value `holds`.

    `alone` says that nothing else can end the loop. LLVM: `computeExitLimitFromCond`.
    """
    if parts := parts_of(condition, holds, depth):
        neutral = ConstantInt(condition.type, parts.holds == parts.each)  # `and true` or `or false`
        operands = [operand for operand in parts.operands if operand != neutral] or [parts.operands[0]]
        counts = [_while(se, loop, part, parts.holds, alone and len(operands) == 1, depth + 1) for part in operands]
        if len(parts.operands) == 1:
            return counts[0]
        if parts.each or len(counts) == 1:
            is_select = isinstance(condition, Instruction) and condition.opcode == "select"
            return _first_of(se, counts, "umin_seq" if is_select else "umin")
        return counts[0] if counts[0].exact and counts[0].exact is counts[1].exact else TripCount()
    match condition:
        case ConstantInt(value=value) if value != holds:
            return TripCount(constant(se, 0, 1), 0)
        case Instruction(opcode="icmp", operands=[a, _]) if se.can_describe(a.type):
            predicate = condition.predicate if holds else predicates.inverse(condition.predicate)
            left, right = se.sides(condition)
            if left.loop is not loop:
                predicate, left, right = predicates.swapped(predicate), right, left
            count = _while_compare(se, loop, predicate, left, right, alone and runs_through(loop))
            limit = se.guards.at_entry(loop).bounds(count.exact).unsigned[1] if count.exact else None
            return TripCount(count.exact, min((most for most in (limit, count.most) if most is not None), default=None))
    return TripCount()


def _while_compare(se: ScalarEvolution, loop: Loop, predicate: str, left: Expr, right: Expr, alone: bool) -> TripCount:
    """The count of a loop that continues while `left predicate right`. LLVM: `computeExitLimitFromICmp`."""
    first = [side.start if side.loop is loop else side for side in (left, right)]
    if all(se.exprs.is_available(side, loop) for side in first) and se.is_known(predicates.inverse(predicate), *first):
        return TripCount(constant(se, 0, left.width))
    if predicate == "ne":
        while left.kind == right.kind in ("zext", "sext") and left.start.width == right.start.width:
            left, right = left.start, right.start
        return _until_zero(se, loop, minus(se, left, right), alone)
    if left.kind in ("zext", "sext") and left.start.loop is loop and not predicates.is_equality(predicate):
        # A bound that fits the narrow type can be compared there.
        signed, width = left.kind == "sext", left.start.width
        if se.guards.at_entry(loop).bounds(right).fits(width, signed):
            predicate = predicate if signed else predicates.as_unsigned(predicate)
            left, right = left.start, resize(se, right, width)
    if not (left.is_affine and left.loop is loop):
        return TripCount()
    all_constant = None not in (left.start.constant, left.step.constant, right.constant)
    if all_constant and (count := _leaving(se, left, Range.satisfying(predicate, right.number, left.width))):
        return TripCount(count)
    if predicate == "eq":
        return TripCount()
    direction, signed = 1 if predicates.is_less(predicate) else -1, predicates.is_signed(predicate)
    if not predicates.is_strict(predicate):  # `<= n` is `< n + 1`, unless n may be the greatest value
        far = _furthest(se.guards.at_entry(loop).bounds(right).of(signed), direction)
        if far == _furthest(limits(left.width, signed), direction):
            return TripCount()
        right = plus(se, right, direction)
    return _until_past(se, left, right, direction, signed, alone)


def _furthest(values: Interval, direction: int) -> int:
    return values[1] if direction > 0 else values[0]


def _leaving(se: ScalarEvolution, counter: Expr, inside: Range) -> Expr | None:
    """The steps until an addrec of constants leaves the range; None if the step that should leave it wraps back in.

    LLVM: `SCEVAddRecExpr::getNumIterationsInRange`.
    """
    if counter.start.number not in inside:
        return constant(se, 0, counter.width)
    step, place = counter.step.constant or 1, (counter.start.number - inside.low) % (1 << counter.width)
    count = (inside.size - 1 - place if step > 0 else place) // abs(step) + 1
    return None if counter.start.number + count * step in inside else constant(se, count, counter.width)


def _until_zero(se: ScalarEvolution, loop: Loop, distance: Expr, alone: bool) -> TripCount:
    """Solve start + count * step = 0, modulo 2 ** width. LLVM: `howFarToZero`."""
    if not (distance.is_affine and distance.loop is loop and (step := distance.step.constant)):
        return TripCount()
    width, minus_start = distance.width, mul(se, constant(se, -1, distance.width), distance.start)
    if abs(step) == 1 or (alone and "nw" in distance.flags):  # then it cannot miss zero
        return TripCount(udiv(se, minus_start if step > 0 else distance.start, constant(se, abs(step), width)))
    twos = count_trailing_zeros(step, width)
    if se.guards.at_entry(loop).trailing_zeros(distance.start) < twos:
        return TripCount()
    inverse = constant(se, pow(step >> twos, -1, 1 << (width - twos)), width)
    inverse = constant(se, -1, width) if step >> twos == -1 else inverse
    return TripCount(udiv(se, mul(se, minus_start, inverse), constant(se, 1 << twos, width)))


def _until_past(
    se: ScalarEvolution, counter: Expr, bound: Expr, direction: int, signed: bool, alone: bool
) -> TripCount:
    """The count of `counter < bound` counting up (direction 1), or of `counter > bound` counting down (-1).

    It is the distance divided by the step, rounded up. LLVM: `howManyLessThans`, `howManyGreaterThans`.
    """
    loop, width, start = counter.loop, counter.width, counter.start
    assert loop
    entry = se.guards.at_entry(loop)
    stride = mul(se, constant(se, direction, width), counter.step)
    least_stride, most_stride = entry.bounds(stride).signed
    far, edge = _furthest(entry.bounds(bound).of(signed), direction), _furthest(limits(width, signed), direction)
    has_room = abs(edge - far) >= most_stride - 1  # the step that passes the bound cannot wrap
    has_flag = wrap_flag(signed) in counter.flags and (signed or direction > 0)
    if least_stride < 1 or not (has_room or has_flag):
        return TripCount()
    longest = max(direction * (far - _furthest(entry.bounds(start).of(signed), -direction)), 0)
    most = (longest + least_stride - 1) // least_stride
    if not se.exprs.is_available(bound, loop):
        return TripCount(None, most)

    def span(near: Expr, end: Expr) -> Expr:
        return minus(se, end, near) if direction > 0 else minus(se, near, end)

    order = ("s" if signed else "u") + ("l" if direction > 0 else "g")
    previous = minus(se, start, counter.step)
    if entry.holds(order + "t", previous, start) and entry.holds(order + "t", previous, bound):
        return TripCount(udiv(se, plus(se, span(previous, bound), -1), stride), most)
    is_ahead = entry.holds(order + "e", start, bound) or entry.holds(order + "t", plus(se, start, -direction), bound)
    goal = bound if is_ahead else extreme(se, order[0] + ("max" if direction > 0 else "min"), bound, start)
    distance = span(start, goal)
    # Round the quotient up, in the short way if adding stride - 1 cannot overflow.
    is_power_of_two = stride.kind == "constant" and stride.number.bit_count() == 1
    if stride.number == 1 or ((has_room or alone) and is_power_of_two) or (has_room and direction < 0):
        return TripCount(udiv(se, add(se, distance, plus(se, stride, -1)), stride), most)
    one = extreme(se, "umin", distance, constant(se, 1, width))
    return TripCount(add(se, one, udiv(se, minus(se, distance, one), stride)), most)
