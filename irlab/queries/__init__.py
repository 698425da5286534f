"""Asking an analysis a question of your own. Each answer is also a stepper on how it was found."""

from irlab.queries.bits import ENCODINGS, KnownBitsAnswer, known_bits
from irlab.queries.evolution import ScevAnswer, TripCountAnswer, scev, trip_count

__all__ = ["ENCODINGS", "KnownBitsAnswer", "ScevAnswer", "TripCountAnswer", "known_bits", "scev", "trip_count"]
