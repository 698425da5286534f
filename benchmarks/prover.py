"""The prover's median time a pair, in process, against one `opt-22 -disable-output` process on the same file.

Pairs that are proved by induction have a median of their own.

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
TARGET_LOOP_SECONDS = 1
BY_INDUCTION = "hold by induction"


def time_opt(path: Path) -> float:
    start = time.perf_counter()
    subprocess.run(["opt-22", "-disable-output", path], check=True, capture_output=True)
    return time.perf_counter() - start


def time_proof(path: Path) -> tuple[float, str, float]:
    """Reading the file counts, as it does for opt. The last figure is CPU time."""
    start, cpu = time.perf_counter(), time.process_time()
    module = irlab.load(path)
    proof = irlab.prove(module["src"], module["tgt"])
    verdict = BY_INDUCTION if proof.by_induction else proof.verdict
    return time.perf_counter() - start, verdict, time.process_time() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds .ll files, each with @src and @tgt")
    paths = [path for path in sorted(parser.parse_args().folder.glob("*.ll")) if "tgt" in irlab.load(path)]
    if not paths:
        parser.error("the folder holds no pairs")
    # The two take turns, so that a busy machine slows both alike.
    rows = [(time_opt(path), *time_proof(path), path.name) for path in paths]
    opt, ours = (statistics.median(row[column] for row in rows) for column in (0, 1))
    _, longest, _, _, name = max(rows, key=lambda row: row[1])
    print(", ".join(f"{count} {verdict}" for verdict, count in Counter(row[2] for row in rows).items()))
    print(f"irlab   {ours * 1000:.1f} ms a pair; the slowest is {name}, at {longest:.1f} s")
    print(f"opt-22  {opt * 1000:.1f} ms a file")
    print(f"ratio   {ours / opt:.2f} (target: at most {TARGET_RATIO})")
    if loops := [row[3] for row in rows if row[2] == BY_INDUCTION]:
        print(f"loops   {statistics.median(loops):.2f} CPU s by induction (target: under {TARGET_LOOP_SECONDS} s)")


if __name__ == "__main__":
    main()
