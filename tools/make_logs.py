"""Compile the C files of lesson 15 with clang 22, and store the logs of its passes beside them."""

import subprocess
from pathlib import Path

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
LOGS = {"15-squares-O2.log": ("15-squares.c", "-O2"), "15-drain-Oz.log": ("15-drain.c", "-Oz")}
LOGS["15-drain-O2.log"] = ("15-drain.c", "-O2")
# A fixed target gives the same log on any machine.
CLANG = ["clang-22", "--target=x86_64-linux-gnu", "-fno-discard-value-names", "-fno-ident", "-S", "-emit-llvm", "-o-"]
PRINT = [
    "-print-changed=quiet",
    "-print-module-scope",
    "-print-after=loop-deletion,loop-unroll-full,loop-simplifycfg,simple-loop-unswitch",
]

if __name__ == "__main__":
    for name, (source, level) in LOGS.items():
        command = [*CLANG, level, source, *(word for flag in PRINT for word in ("-mllvm", flag))]
        log = subprocess.run(command, cwd=NOTEBOOKS, capture_output=True, check=True, timeout=60).stderr
        (NOTEBOOKS / name).write_bytes(log)
        print(f"{name}: {len(log)} bytes")
