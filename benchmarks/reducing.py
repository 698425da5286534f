"""irlab.reduce beside llvm-reduce: the instructions that each leaves, and its CPU time with that of its tests."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import irlab
from irlab.ir import Module

DATA = Path(__file__).resolve().parents[1] / "tests" / "data"
FAULTY = "load-store-vectorizer<llvm22-offsets>"
CHECK = f'{shlex.quote(sys.executable)} -m irlab opt --check -disable-output -passes="{FAULTY}" "$1" 2>&1'
# A file, a shell command that succeeds if "$1" is still of interest, and the passes if irlab has that test built in.
CASES = [
    ("cases/lsv/miscompile_flag_proof.ll", f"{CHECK} | grep -q 'first wrong edit'", FAULTY),
    ("clang/c.O0.ll", "opt-22 -disable-output -passes='print<loops>' \"$1\" 2>&1 | grep -q 'depth 2'", ""),
    ("clang/c.O2.ll", "opt-22 -S -passes=lower-switch \"$1\" | grep -q '^NodeBlock'", ""),
]


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def size(module: Module) -> int:
    return sum(1 for function in module.definitions for _ in function.instructions())


def compare(name: str, command: str, passes: str, folder: Path) -> None:
    module, script, given, left = irlab.load(DATA / name), folder / "test.sh", folder / "in.ll", folder / "out.ll"
    module.retarget(module.triple or "x86_64-unknown-linux-gnu")
    script.write_text(f"#!/bin/sh\n{command}\n")
    script.chmod(0o755)

    def test(candidate: Module) -> bool:
        given.write_text(str(candidate))
        return subprocess.run([script, given], capture_output=True).returncode == 0

    start = cpu_seconds()
    ours = irlab.reduce(module, passes or test, progress=len).result
    middle = cpu_seconds()
    given.write_text(str(module))
    subprocess.run(["llvm-reduce-22", f"--test={script}", given, "-o", left], capture_output=True, check=True)
    own, peer, theirs = middle - start, cpu_seconds() - middle, irlab.load(left)
    assert test(ours)
    print(
        f"{name}, {size(module)} instructions: irlab leaves {size(ours)} in {own:.1f} s, "
        f"llvm-reduce {size(theirs)} in {peer:.1f} s; ratio of times {own / peer:.2f}",
        flush=True,
    )


if __name__ == "__main__":
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            compare(*case, Path(folder))
