"""Gathering a class into chains. Each access is compared with the leader, the first access, of each recent chain."""

from itertools import islice

from irlab.ir.instruction import Instruction
from irlab.passes.vectorizer.chain import Chain, Link, accesses, name, names, strips
from irlab.passes.vectorizer.offsets import Offsets

_TITLE = "Chains, most recently used first"
_CHAINS_SHOWN = 5


def gather(members: list[Instruction], offsets: Offsets) -> list[Chain]:
    trace, limit = offsets.trace, offsets.decisions.most_leaders
    chains: dict[Instruction, Chain] = {}  # by leader, the most recently used last
    for access in members:
        with trace.scope(f"find a chain for {name(access)}", access):
            leader, offset = _find_leader(access, list(islice(reversed(chains), limit)), offsets)
            if leader is access and limit is not None and len(chains) > limit:
                detail = f"only the {limit} most recently used are tried"
                trace.check(False, f"each of the {len(chains)} chains has been tried", access, detail)
            chain = chains[leader] = chains.pop(leader, [])
            chain.append(Link(access, offset, offsets.layout.store_size(access.access_type), len(chain)))
        if trace.recording:
            trace.show(strips(_TITLE, list(islice(reversed(chains.values()), _CHAINS_SHOWN)), len(chains)))
        place = "leads a new chain" if leader is access else f"joins the chain of {name(leader)}, at {offset:+}"
        trace.note(f"{name(access)} {place}", access)
    for chain in chains.values():
        trace.group("chains", f"one chain is {names(accesses(chain))}", accesses(chain))
    return [chain for chain in reversed(chains.values()) if len(chain) > 1]


def _find_leader(access: Instruction, leaders: list[Instruction], offsets: Offsets) -> tuple[Instruction, int]:
    for leader in leaders:
        offsets.trace.count("offset queries")
        with offsets.trace.scope(f"ask for its offset from {name(leader)}", [access, leader]):
            offset = offsets.between(leader.pointer, access.pointer, access)
        if offset is not None:
            return leader, offset
    return access, 0
