"""Cutting a chain into pieces that can each be one access: by aliasing, by gaps, and by size and alignment."""

from collections.abc import Iterable
from itertools import islice, pairwise

from irlab.analysis.addresses import address_space, strip_constant_offsets
from irlab.analysis.aliasing import Answer, can_cross, touches_memory
from irlab.ir import Instruction
from irlab.passes.vectorizer.gathering import Chain, accesses, element_type, lying_between, name, names, space_of, span
from irlab.passes.vectorizer.targets import Target
from irlab.trace import Recorder

_STACK_ALIGNMENT = 4  # LLVM raises an alloca's alignment to this and no further
# Each member of a piece is weighed against all that lies between. No vector has more lanes than this,
# so a piece may end here, and that keeps a long block from taking quadratic time.
_LONG_PIECE = 64
_FARTHEST = 512  # instructions from one member to the next; many chains can span the same long stretch
_OVERLAP = Answer(False, "their bytes overlap")
Crossing = tuple[Instruction, Answer]  # an instruction on the way, and whether an access may pass it


def _grouped(stage: str, pieces: list[Chain], trace: Recorder) -> list[Chain]:
    for piece in pieces:
        verb = "stay together" if len(piece) > 1 else "is left alone"
        trace.group(stage, f"{names(accesses(piece))} {verb}", accesses(piece))
    return [piece for piece in pieces if len(piece) > 1]


def by_aliasing(chain: Chain, target: Target, trace: Recorder) -> list[Chain]:
    """Cut where an access cannot move to its piece: loads move up to its first load, stores down to its last store.

    LLVM: `Vectorizer::splitChainByMayAliasInstrs`.
    """
    is_load = chain[0].access.opcode == "load"
    links = chain if is_load else chain[::-1]
    pieces = [links[:1]]
    between: list[Instruction] = []  # what could be in the way, from the piece's first access on
    written: dict[int, Instruction] = {}  # the piece's own stores, by byte: their offsets are known exactly
    for previous, link in pairwise(links):
        piece, access = pieces[-1], link.access
        passed = list(islice(lying_between(previous.access, access, is_load), _FARTHEST + 1))
        # A plain load never hinders another, and a chain can have thousands.
        between += (i for i in passed if touches_memory(i) and not (is_load and i.opcode == "load" and not i.flags))
        if not is_load:
            written |= dict.fromkeys(range(previous.offset, previous.end), previous.access)
        overlaps = [(written[byte], _OVERLAP) for byte in range(link.offset, link.end) if byte in written]
        answers = overlaps or ((other, can_cross(access, other, target.memory)) for other in between)
        if len(passed) > _FARTHEST:
            statement = f"{name(access)} is near enough to {name(previous.access)} for irlab to go on"
            detail = f"more than {_FARTHEST} instructions lie between them"
            trace.check(False, statement, [access, previous.access], detail, name="distance-limit", role="limit")
        elif len(piece) % _LONG_PIECE == 0 and len(between) >= _LONG_PIECE:
            statement = "Is the piece short enough for irlab to go on?"
            detail = f"it has {len(piece)} members, and irlab does not weigh more against {len(between)} others"
            trace.check(False, statement, [access, piece[0].access], detail, name="piece-limit", role="limit")
        elif _may_move(access, piece[0].access, answers, trace):
            piece.append(link)
            continue
        pieces.append([link])
        between, written = [], {}
    return _grouped("aliasing", pieces, trace)


def _may_move(access: Instruction, goal: Instruction, answers: Iterable[Crossing], trace: Recorder) -> bool:
    """LLVM: `Vectorizer::isSafeToMove`."""
    reasons = dict[str, None]()
    statement = f"{name(access)} can move {'up' if access.opcode == 'load' else 'down'} to {name(goal)}"
    for other, answer in answers:
        if not answer.independent:
            detail = f"`{other}` is in the way: {answer.reason}"
            return trace.check(False, statement, [access, goal, other], detail, name="safe-to-move")
        reasons[answer.reason] = None
    detail = "; ".join(list(reasons)[:3]) or "nothing is in the way"
    return trace.check(True, statement, [access, goal], detail, name="safe-to-move")


def by_gaps(chain: Chain, trace: Recorder) -> list[Chain]:
    """Sort by offset, and cut wherever bytes are skipped. LLVM: `Vectorizer::splitChainByContiguity`."""
    first, *rest = sorted(chain, key=lambda link: link.offset)
    pieces, end, element_bits = [[first]], first.end, element_type(chain).width
    for link in rest:
        touches = link.offset <= end and 8 * (end - link.offset) % element_bits == 0
        detail = f"it starts at {link.offset:+}, and they end at {end:+}"
        statement = f"{name(link.access)} follows on from the bytes before it"
        if trace.check(touches, statement, [link.access, pieces[-1][-1].access], detail, name="contiguous"):
            pieces[-1].append(link)
            end = max(end, link.end)
        else:
            pieces.append([link])
            end = link.end
    return _grouped("gaps", pieces, trace)


def by_alignment(chain: Chain, target: Target, trace: Recorder) -> list[Chain]:
    """From the lowest address, take the longest piece that the target allows. If there is none, drop one access.

    LLVM: `Vectorizer::splitChainByAlignment`.
    """
    pieces, at = [], 0
    space, element_bits = space_of(chain[0].access, target), element_type(chain).width
    most = space.most_bytes(chain[0].access.opcode == "load", element_bits)
    while at < len(chain):
        end = at + 1
        while end < len(chain) and chain[end].end - chain[at].offset <= most:
            end += 1
        if end < len(chain):
            beyond = chain[end].access
            statement = f"{name(beyond)} is within the target's {most} bytes from {name(chain[at].access)}"
            trace.check(False, statement, [beyond, chain[at].access], name="within-size", role=target.role)
        while end > at + 1 and not _is_allowed(chain[at:end], element_bits, target, trace):
            end -= 1
        pieces.append(chain[at:end])
        at = end
    return _grouped("size and alignment", pieces, trace)


def _is_allowed(piece: Chain, element_bits: int, target: Target, trace: Recorder) -> bool:
    access, size = piece[0].access, span(piece)
    space, align = space_of(access, target), access.alignment
    slot = _stack_slot(access)
    if slot and align % size and align < _STACK_ALIGNMENT and space.allows(size, _STACK_ALIGNMENT, element_bits):
        align = _STACK_ALIGNMENT
        slot.set_align(max(slot.alignment, align))
        access.set_align(align)
        trace.edit(f"raise the alignment of {slot.ref} to {align}", slot, "the function lays out its own stack")
    statement = f"Can {target.name} {access.opcode} {size} bytes aligned to {align} at once?"
    about = [piece[-1].access, *accesses(piece[:-1])]
    is_allowed = space.allows(size, align, element_bits)
    return trace.check(is_allowed, statement, about, name="allowed-alignment", role=target.role)


def _stack_slot(access: Instruction) -> Instruction | None:
    """The alloca at whose very start the access is, if the access is in the stack's address space."""
    layout = access.module.layout
    slot, offset = strip_constant_offsets(access.pointer, layout)
    on_stack = address_space(access.pointer) == layout.spaces["A"]
    return slot if isinstance(slot, Instruction) and slot.opcode == "alloca" and on_stack and not offset else None
