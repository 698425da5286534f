"""`instcombine<no-scalable-bits>`: known bits before D136470, which LLVM 16 was the first to have.

Demanded lanes were a bit for each lane, and a scalable vector's lanes cannot be counted.
"""

from irlab.analysis.known_bits.demanded import Demanded, one_bit_for_all_lanes
from irlab.ir.layout import is_scalable
from irlab.ir.types import Type


def encoding(type: Type) -> Demanded | None:
    return None if is_scalable(type) else one_bit_for_all_lanes(type)
