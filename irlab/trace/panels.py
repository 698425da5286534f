"""Pictures of a pass's own state, as data. A step shows the panels that were current when it was taken."""

from dataclasses import dataclass

# A panel is kept for each step, so a long list is cut to this many items.
ITEMS_SHOWN = 12
FACTS_SHOWN = 40


@dataclass(frozen=True)
class Panel:
    title: str  # a new panel replaces the one with the same title


@dataclass(frozen=True)
class Items(Panel):
    """A list, such as a worklist, whose first item is the next to be taken."""

    items: tuple[str, ...]
    more: int = 0  # how many further items were cut


@dataclass(frozen=True)
class Table(Panel):
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    more: int = 0


@dataclass(frozen=True)
class Marks(Panel):
    """Short tags on the blocks of the graph, such as "store" or "phi"."""

    tags: tuple[tuple[int, str], ...]  # a block's serial, and its tag


class Derivation(Table):
    """A known-bits query so far. A row is a value behind "│ " for each level, its demanded lanes and its bits."""


@dataclass(frozen=True)
class Strips(Panel):
    """Chains of accesses, each as a strip of bytes."""

    chains: tuple[tuple[tuple[str, int, int], ...], ...]  # an access's name, offset and size
    more: int = 0
