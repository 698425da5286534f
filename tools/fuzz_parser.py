"""Feed the parser mutations of the project's own cases. Each must give a module or a located error.

uv run python tools/fuzz_parser.py --minutes 20
"""

import argparse
import itertools
import random
import re
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

import irlab

DATA = Path(__file__).parents[1] / "tests" / "data"
_TOKEN = re.compile(r'"[^"\n]*"|[%@!#]?[-\w.$]+|\S')
_ODDITIES = [
    '"',
    "%",
    "@",
    "!",
    "#",
    "\\",
    "\0",
    "é",
    "²",
    "٣",
    "\ufeff",
    "-",
    "0x",
    "9" * 30,
    "i0",
    "i99999999",
    "1e999",
    "/*",
]


def seeds() -> list[str]:
    """The small cases whole, and from clang's output each function with the types that it may name."""
    texts = [path.read_text() for path in sorted(DATA.glob("cases/*/*.ll"))]
    for path in sorted(DATA.glob("clang/*.ll")):
        text = path.read_text()
        head = "".join(re.findall(r"(?m)^(?:%|target|@|\$).*\n", text)[:20])
        texts += [head + body for body in re.findall(r"(?ms)^define .*?^}\n", text)[::4]]
    return [text for text in texts if len(text) < 6000]


def mutate(texts: list[str], rng: random.Random) -> str:
    text = rng.choice(texts)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        tokens = list(_TOKEN.finditer(text))
        if not tokens:
            break
        start, end = rng.choice(tokens).span()
        donor = rng.choice(texts)
        at = rng.randrange(len(donor))
        own, foreign = rng.choice(tokens)[0], rng.choice(_TOKEN.findall(donor[at : at + 200]) or [""])
        # A token of the same kind often parses, and so gets as far as the verifier.
        alike = rng.choice([token[0] for token in tokens if token[0][0] == text[start]])
        new = rng.choice(
            [alike, alike, alike, "", own, foreign, f"{alike} {own}", rng.choice(_ODDITIES), donor[at : at + 60]]
        )
        text = text[:start] + new + ("" if rng.random() < 0.03 else text[end:])
    return text


def outcome(text: str) -> str:
    """Raises if the parser, or the verifier or printer after it, fails in any other way."""
    try:
        module = irlab.parse(text)
    except irlab.ParseError as error:
        assert 1 <= error.line <= text.count("\n") + text.count("\r") + 1 and error.column >= 1
        return "located error"
    is_valid, printed = bool(irlab.verify(module)), str(module)
    assert not is_valid or str(irlab.parse(printed)) == printed
    return "module"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    texts, counts, deadline = seeds(), Counter[str](), time.monotonic() + 60 * arguments.minutes
    faults: set[str] = set()
    for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(arguments.first_seed)):
        try:
            counts[outcome(mutate(texts, random.Random(seed)))] += 1
        except Exception as error:
            counts["fault"] += 1
            if (place := str(traceback.extract_tb(error.__traceback__)[-1])) not in faults:
                faults.add(place)
                print(f"seed {seed}: {traceback.format_exc(limit=-2)}", flush=True)
    print(", ".join(f"{count} {kind}" for kind, count in counts.items()))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
