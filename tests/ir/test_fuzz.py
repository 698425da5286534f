import random
import sys
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tools"))

from fuzz_parser import mutate, outcome, seeds


def test_a_mutated_module_gives_a_module_or_a_located_error():
    texts = seeds()
    outcomes = Counter(outcome(mutate(texts, random.Random(seed))) for seed in range(1500))
    assert set(outcomes) == {"module", "located error"} and min(outcomes.values()) > 100
