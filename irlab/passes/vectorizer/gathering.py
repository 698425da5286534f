"""Gathering the accesses of a block into chains: loads, or stores, whose distances from each other are known."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from irlab.analysis.addresses import address_space, is_operator, underlying_object
from irlab.analysis.effects import falls_through
from irlab.ir import Block, Instruction, IntType, PointerType, Type, is_scalable
from irlab.passes.vectorizer.offsets import Offsets
from irlab.passes.vectorizer.targets import Space, Target
from irlab.trace import ITEMS_SHOWN, Recorder, Strips, Table, first_few

_TITLE = "Chains, most recently used first"
_CHAINS_SHOWN = 5


class Link(NamedTuple):
    """An access in a chain. LLVM: `ChainElem`."""

    access: Instruction
    offset: int  # in bytes, from the chain's leader
    size: int
    order: int  # of the access in its chain, from the top of the block

    @property
    def end(self) -> int:
        return self.offset + self.size


Chain = list[Link]


def name(access: Instruction) -> str:
    return access.ref if access.opcode == "load" else f"the store to {access.pointer.ref}"


def names(accesses: list[Instruction]) -> str:
    return first_few([name(access) for access in accesses[:6]], len(accesses))


def accesses(chain: Chain) -> list[Instruction]:
    return [link.access for link in chain]


def span(chain: Chain) -> int:
    """The bytes from the start of a sorted chain to its end."""
    return max(link.end for link in chain) - chain[0].offset


def element_type(chain: Chain) -> Type:
    """The merged vector's element: a float if all the accesses are of floats, and otherwise an integer as wide.

    LLVM: `getChainElemTy`.
    """
    scalars = [link.access.access_type.scalar for link in chain]
    if all(scalar.is_float for scalar in scalars):
        return scalars[0]
    return IntType(chain[0].access.module.layout.width(scalars[0]))


def strips(title: str, chains: list[Chain], total: int) -> Strips:
    def label(link: Link) -> str:
        return link.access.ref if link.access.opcode == "load" else f"*{link.access.pointer.ref}"

    shown = tuple(tuple((label(link), link.offset, link.size) for link in chain[:ITEMS_SHOWN]) for chain in chains)
    return Strips(title, shown, total - len(shown))


def lying_between(start: Instruction, end: Instruction, downwards: bool) -> Iterator[Instruction]:
    at = start
    while (step := at.next if downwards else at.previous) and step is not end:
        yield (at := step)


def space_of(access: Instruction, target: Target) -> Space:
    return target.spaces.get(address_space(access.pointer), target.default)


def stretches(block: Block, trace: Recorder) -> Iterator[list[Instruction]]:
    """The block's accesses, cut at each instruction that may not return. If one access of a stretch runs, all do.

    LLVM: the "pseudo basic blocks" of `Vectorizer::run`.
    """
    found: list[Instruction] = []
    for instruction in block:
        if instruction.opcode in ("load", "store"):
            found.append(instruction)
        if found and (instruction.is_terminator or not falls_through(instruction)):
            end = "its end" if instruction.is_terminator else f"`{instruction}`, which may not return"
            trace.group("stretches", f"{block.ref} has {names(found)} before {end}", found)
            yield found
            found = []


def _obstacle(access: Instruction, target: Target) -> str:
    type, layout = access.access_type, access.module.layout
    if access.flags:  # volatile or atomic
        return f"it is {' and '.join(sorted(access.flags))}"
    if not (type.is_int or type.is_float or isinstance(type, PointerType)) or is_scalable(type):
        return f"a vector cannot be made of {type}"
    if isinstance(type, PointerType) and type.space in layout.non_integral:
        return f"{type} cannot pass through an integer"
    if layout.bits(type) % 8:
        return f"{type} does not fill whole bytes evenly"
    if layout.width(type).bit_count() != 1:
        return f"the width of {type.scalar} is not a power of two"
    space = space_of(access, target)
    most = max(space.bytes, space.wide_load_bytes)
    return f"two of {type} exceed the target's {most} bytes" if 2 * layout.store_size(type) > most else ""


def equivalence_classes(stretch: list[Instruction], target: Target, trace: Recorder) -> list[list[Instruction]]:
    """Group the accesses that could merge: all loads or all stores, of one element width, into one object.

    LLVM: `Vectorizer::collectEquivalenceClasses`.
    """
    classes: dict[str, list[Instruction]] = {}
    for access in stretch:
        if problem := _obstacle(access, target):
            trace.check(False, f"{name(access)} can be part of a vector access", access, problem, name="vectorizable")
            trace.group("classes", f"{name(access)} is in no class", [access], problem)
            continue
        object = underlying_object(access.pointer)
        # Two selects on one condition may pick neighbours, so they share a class.
        place = f"a select on {object.operands[0].ref}" if is_operator(object, "select") else object.ref
        bits = access.module.layout.width(access.access_type)
        # A pointer that is stored as an integer loses its provenance, so such stores keep to themselves.
        stores_pointer = access.opcode == "store" and access.access_type.is_pointer
        elements = access.access_type.scalar if stores_pointer else f"{bits}-bit"
        key = f"{access.opcode}s of {elements} elements through {access.pointer.type} from {place}"
        classes.setdefault(key, []).append(access)
    rows = tuple((key, names(members)) for key, members in list(classes.items())[: ITEMS_SHOWN // 2])
    trace.show(Table("Classes", ("class", "accesses"), rows, len(classes) - len(rows)))
    for key, members in classes.items():
        trace.group("classes", f"the {key} are {names(members)}", members)
    return list(classes.values())


def gather(members: list[Instruction], offsets: Offsets) -> list[Chain]:
    """Each access joins a chain whose leader, its first access, is a constant offset away, or starts a new one.

    LLVM: `Vectorizer::gatherChains`.
    """
    trace = offsets.trace
    chains: dict[Instruction, Chain] = {}  # by leader, the most recently used last
    for access in members:
        with trace.scope(f"find a chain for {name(access)}", access):
            leader, offset = _find_leader(access, chains, offsets)
        chain = chains.pop(leader, [])
        chain.append(Link(access, offset, offsets.layout.store_size(access.access_type), len(chain)))
        chains[leader] = chain
        _show(chains, trace)
        place = "leads a new chain" if leader is access else f"joins the chain of {name(leader)}, at {offset:+}"
        trace.note(f"{name(access)} {place}", access)
    for chain in chains.values():
        trace.group("chains", f"one chain is {names(accesses(chain))}", accesses(chain))
    return [chain for chain in reversed(chains.values()) if len(chain) > 1]


def _find_leader(access: Instruction, chains: dict[Instruction, Chain], offsets: Offsets) -> tuple[Instruction, int]:
    """A recent leader and the access's offset from it, or else the access itself."""
    trace, limit = offsets.trace, offsets.decisions.most_leaders
    for leader in islice(reversed(chains), limit):
        trace.count("offset queries")
        with trace.scope(f"ask for its offset from {name(leader)}", [access, leader]):
            offset = offsets.between(leader.pointer, access.pointer, access)
        if offset is not None:
            return leader, offset
    if limit is not None and len(chains) > limit:
        detail = f"only the {limit} most recently used are tried"
        trace.check(False, f"each of the {len(chains)} chains has been tried", access, detail, name="leader-limit")
    return access, 0


def _show(chains: dict[Instruction, Chain], trace: Recorder) -> None:
    if trace.recording:
        trace.show(strips(_TITLE, list(islice(reversed(chains.values()), _CHAINS_SHOWN)), len(chains)))
