"""A chain: loads, or stores, whose distances from each other are known."""

from typing import NamedTuple

from irlab.ir.instruction import Instruction
from irlab.ir.types import IntType, Type
from irlab.trace.panels import ITEMS_SHOWN, Strips
from irlab.trace.wording import first_few


class Link(NamedTuple):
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
    """All have one width. Floats stay floats only if there is nothing else, and pointers become integers."""
    scalars = [link.access.access_type.scalar for link in chain]
    if all(scalar.is_float for scalar in scalars):
        return scalars[0]
    return IntType(chain[0].access.module.layout.width(scalars[0]))


def strips(title: str, chains: list[Chain], total: int) -> Strips:
    def label(link: Link) -> str:
        return link.access.ref if link.access.opcode == "load" else f"*{link.access.pointer.ref}"

    shown = tuple(tuple((label(link), link.offset, link.size) for link in chain[:ITEMS_SHOWN]) for chain in chains)
    return Strips(title, shown, total - len(shown))
