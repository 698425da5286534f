"""One vector access in place of a chain, with the extracts or inserts that keep the rest as it was."""

from irlab.ir import Instruction, IntType, Poison, Type, Value, VectorType, Zero, build
from irlab.passes.vectorizer.gathering import Chain, Link, accesses, element_type, lying_between, names, span
from irlab.trace import Recorder

# Each of these stays true of the whole if every part has the same. Others, such as !range, speak of one value.
_SHARED_METADATA = ("dbg", "tbaa", "alias.scope", "noalias", "nontemporal", "invariant.load", "llvm.access.group")


def emit(chain: Chain, trace: Recorder) -> None:
    """Replace a chain, sorted by offset, with one load or store. LLVM: `Vectorizer::vectorizeChain`."""
    old, element = accesses(chain), element_type(chain)
    count = 8 * span(chain) // element.width
    if any(a.opcode == "store" and a.access_type.is_pointer and not isinstance(a.operands[0], Zero) for a in old):
        element = old[0].access_type.scalar  # LLVM stores integers here, which loses the pointers' provenance
    type = VectorType(count, element) if count > 1 else element
    sentence = f"merge {names(old)} into one {old[0].opcode} of {type}"
    in_order = sorted(chain, key=lambda link: link.order)
    wide = _load(chain, type, in_order[0]) if old[0].opcode == "load" else _store(chain, type, in_order[-1].access)
    shared = set.intersection(*(set(access.metadata.items()) for access in old))
    wide.metadata = dict(pair for pair in old[0].metadata.items() if pair in shared and pair[0] in _SHARED_METADATA)
    for access in old:
        access.erase()
    trace.edit(sentence, [wide, *old])


def _first_lane(link: Link, chain: Chain, type: Type) -> int:
    return 8 * (link.offset - chain[0].offset) // link.access.module.layout.width(type)


def _load(chain: Chain, type: Type, top: Link) -> Instruction:
    place, address = top.access, chain[0].access.pointer
    if top is not chain[0] and address in (place, *lying_between(place, chain[0].access, downwards=True)):
        # The lowest address is computed too late, perhaps from one of these very loads. So step back from this one.
        back = build.constant(IntType(place.module.layout.index_width(address.type)), chain[0].offset - top.offset)
        address = build.gep("i8", place.pointer, [back]).insert_before(place)
    wide = build.load(type, address, chain[0].access.alignment).insert_before(place)
    for link in chain:
        wanted, lane = link.access.type, _first_lane(link, chain, type)
        part: Instruction = wide
        if isinstance(type, VectorType):
            lanes = range(lane, lane + wanted.count) if isinstance(wanted, VectorType) else None
            part = (build.shuffle(wide, None, lanes) if lanes else build.extract(wide, lane)).insert_before(place)
        value, name = _convert(part, wanted, place), link.access.name
        link.access.replace_all_uses_with(value)
        if isinstance(value, Instruction) and not value.name:
            link.access.rename("")
            value.rename(name)
    return wide


def _store(chain: Chain, type: Type, place: Instruction) -> Instruction:
    vector: Value = Poison(type)
    for link in chain:
        stored = link.access.operands[0]
        parts = [stored]
        if isinstance(stored.type, VectorType):
            parts = [build.extract(stored, lane).insert_before(place) for lane in range(stored.type.count)]
        for lane, part in enumerate(parts, _first_lane(link, chain, type)):
            vector = build.insert(vector, _convert(part, type.scalar, place), lane).insert_before(place)
    return build.store(vector, chain[0].access.pointer, chain[0].access.alignment).insert_before(place)


def _convert(value: Value, type: Type, place: Instruction) -> Value:
    if value.type == type:
        return value
    opcode = "inttoptr" if type.is_pointer else "ptrtoint" if value.type.is_pointer else "bitcast"
    return build.cast(opcode, value, type).insert_before(place)
