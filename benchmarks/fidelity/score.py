"""Score irlab's command line against LLVM 22. docs/fidelity.md explains the rows.

uv run python benchmarks/fidelity/score.py CHECK llvm-project/llvm/test
"""

import argparse
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import checks
from checks import Finding
from commands import Wrong, known_bits_oracle, llvm

Check = Callable[[str], Iterator[Finding]]

_LOOPS = ("ScalarEvolution", "IndVarSimplify")
_VERIFIED = ("Dominators", "InstCombine", "LoadStoreVectorizer", "Mem2Reg", *_LOOPS)
_ALL = (*_VERIFIED, "ValueTracking")
# Each check, and the folders of LLVM's tests that it reads. With none, it reads every file.
CHECKS: dict[str, tuple[Check, tuple[str, ...]]] = {
    "clang": (checks.roundtrip, ()),
    "roundtrip": (checks.roundtrip, _ALL),
    "verify": (checks.verify, _VERIFIED),
    "domtree": (checks.domtree, _ALL),
    "mem2reg": (checks.mem2reg, ("Mem2Reg", "ScalarEvolution")),
    "known-bits": (checks.known_bits, ("IndVarSimplify", "InstCombine", "ValueTracking")),
    "scev": (checks.scev, ("ScalarEvolution",)),
    "indvars": (checks.indvars, ("IndVarSimplify",)),
    "lsv": (checks.lsv, ("LoadStoreVectorizer",)),
    "pipeline": (checks.pipeline, _ALL),
    "prove": (checks.prove, ()),
}


def findings(check: Check, read: Callable[[Path], str], file: Path) -> list[Finding]:
    source = read(file)
    try:
        if not source or llvm(source).returncode:
            return [("left out", "miss", "LLVM 22 rejects it")]
        return list(check(source))
    except subprocess.TimeoutExpired:
        return [("left out", "miss", "LLVM 22 hangs on it")]
    except Wrong as wrong:
        return [("faults", "WRONG", str(wrong))]


def summary(row: str, tally: Counter[str]) -> str:
    total = tally.total() - tally["beyond"]
    if row in ("left out", "faults"):
        return f"{row}: {total} files"
    extras = "".join(f", {tally[outcome]} {outcome}" for outcome in ("beyond", "WRONG") if tally[outcome])
    return f"{row}: {100 * tally['agree'] / max(total, 1):.1f}% of {total}{extras}"


def read_arguments(description: str, names: Collection[str], suffix: str) -> tuple[argparse.Namespace, list[Path]]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("check", choices=names)
    parser.add_argument("folder", type=Path, help=f"searched for {suffix} files, at any depth")
    parser.add_argument("--only", default="", help="score just the files whose path contains this")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every disagreement")
    arguments = parser.parse_args()
    files = [file for file in sorted(arguments.folder.resolve().rglob(f"*{suffix}")) if arguments.only in str(file)]
    if not files:
        parser.error(f"{arguments.folder} has no {suffix} files")
    return arguments, files


def report(check: Check, files: list[Path], read: Callable[[Path], str], arguments: argparse.Namespace) -> int:
    if arguments.check == "known-bits":
        known_bits_oracle()  # built once, before the threads start
    rows: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with ThreadPoolExecutor(2) as pool:
        for file, found in zip(files, pool.map(partial(findings, check, read), files), strict=True):
            for row, outcome, detail in found:
                rows[row][outcome] += 1
                if outcome == "WRONG" or (arguments.verbose and outcome != "agree"):
                    print(f"{outcome:6} {row}: {file}: {detail}")
    print("\n".join(summary(row, tally) for row, tally in sorted(rows.items())))
    return any(tally["WRONG"] for tally in rows.values())


def main() -> int:
    arguments, files = read_arguments(__doc__, CHECKS, ".ll")
    check, suites = CHECKS[arguments.check]
    if suites and not (files := [file for file in files if set(suites) & set(file.parts)]):
        sys.exit(f"{arguments.folder} has no .ll files under {' or '.join(suites)}")
    return report(check, files, partial(Path.read_text, errors="replace"), arguments)


if __name__ == "__main__":
    sys.exit(main())
