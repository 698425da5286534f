"""The prover's median time a pair, in process, against one `opt-22 -disable-output` process on the same file.

uv run python benchmarks/prover.py FOLDER
"""

import argparse
import statistics
import subprocess
import time
from collections import Counter
from pathlib import Path

import irlab

TARGET_RATIO = 2.5


def time_opt(path: Path) -> float:
    start = time.perf_counter()
    subprocess.run(["opt-22", "-disable-output", path], check=True, capture_output=True)
    return time.perf_counter() - start


def time_proof(path: Path) -> tuple[float, str]:
    """Reading the file counts, as it does for opt."""
    start = time.perf_counter()
    module = irlab.load(path)
    verdict = irlab.prove(module["src"], module["tgt"]).verdict
    return time.perf_counter() - start, verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds .ll files, each with @src and @tgt")
    paths = [path for path in sorted(parser.parse_args().folder.glob("*.ll")) if "tgt" in irlab.load(path)]
    if not paths:
        parser.error("the folder holds no pairs")
    # The two take turns, so that a busy machine slows both alike.
    rows = [(time_opt(path), *time_proof(path), path.name) for path in paths]
    opt, ours = (statistics.median(row[column] for row in rows) for column in (0, 1))
    _, longest, _, name = max(rows, key=lambda row: row[1])
    print(", ".join(f"{count} {verdict}" for verdict, count in Counter(row[2] for row in rows).items()))
    print(f"irlab   {ours * 1000:.1f} ms a pair; the slowest is {name}, at {longest:.1f} s")
    print(f"opt-22  {opt * 1000:.1f} ms a file")
    print(f"ratio   {ours / opt:.2f} (target: at most {TARGET_RATIO})")


if __name__ == "__main__":
    main()
