"""Compile the C files of lesson 15 with clang 22, and store beside them its logs and a reduced input."""

import subprocess
from pathlib import Path

import irlab

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
LOGS = [("15-squares", "-O2"), ("15-drain", "-O2"), ("15-drain", "-Oz")]
# A fixed target gives the same log on any machine.
CLANG = ["clang-22", "--target=x86_64-linux-gnu", "-fno-discard-value-names", "-fno-ident", "-S", "-emit-llvm", "-o-"]
PRINT = [
    "-print-changed",
    "-print-module-scope",
    "-print-after=loop-deletion,loop-unroll-full,loop-simplifycfg,simple-loop-unswitch",
]

if __name__ == "__main__":
    for stem, level in LOGS:
        command = [*CLANG, level, f"{stem}.c", *(word for flag in PRINT for word in ("-mllvm", flag))]
        log = subprocess.run(command, cwd=NOTEBOOKS, capture_output=True, check=True, timeout=60).stderr
        (NOTEBOOKS / f"{stem}{level}.log").write_bytes(log)
    guilty = next(step for step in irlab.replay(NOTEBOOKS / "15-drain-Oz.log").steps if step.name == "indvars")
    (NOTEBOOKS / "15-drain-reduced.ll").write_text(str(irlab.reduce(guilty.given.module, "opt:indvars").result))
    command = ["opt-22", "-passes=print<scalar-evolution>", "-disable-output", "15-drain-reduced.ll"]
    printed = subprocess.run(command, cwd=NOTEBOOKS, capture_output=True, check=True, timeout=60).stderr
    (NOTEBOOKS / "15-drain-scev.log").write_bytes(printed)
