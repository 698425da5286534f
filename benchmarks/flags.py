"""Prove each flag of an addrec that irlab's scalar evolution reports and LLVM's does not, in a folder of C.

uv run python benchmarks/flags.py FOLDER
"""

import argparse
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import irlab
from irlab.ir import Local

sys.path.insert(0, str(Path(__file__).with_name("fidelity")))
import llvm_text
from commands import llvm, printed

CLANG = "clang-22 -S -emit-llvm -w -O0 -Xclang -disable-O0-optnone -fno-discard-value-names -DHAVE_UNISTD_H -o -"
COMBINE = "instcombine<no-verify-fixpoint>"
BEFORE_INDVARS = f"sroa,early-cse,simplifycfg,{COMBINE},loop(loop-rotate),simplifycfg,{COMBINE},instnamer"


def claims(file: Path) -> Iterator[tuple[str, Local, str]]:
    """Each function, value and flag on which irlab goes beyond LLVM."""
    text = subprocess.run([*CLANG.split(), file], capture_output=True, text=True, check=True).stdout
    text = llvm(text, f"-passes='{BEFORE_INDVARS}'").stdout
    module, (ours, theirs) = irlab.parse(text), map(llvm_text.scevs, printed(text, "scalar-evolution"))
    for (function, value), expression in ours.items():
        other = theirs.get((function, value), "")
        if llvm_text.shape(expression) == llvm_text.shape(other):
            for flag in sorted(llvm_text.addrec_flags(expression) - llvm_text.addrec_flags(other)):
                yield function, module[function][value], flag


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds .c files")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each flag")
    arguments, counts = parser.parse_args(), Counter[str]()
    for file in sorted(arguments.folder.rglob("*.c")):
        for function, value, flag in claims(file):
            proof = irlab.prove_flag(value, flag, timeout=arguments.timeout)
            outcome = "proved" if proof.every_trip else "false" if proof.counterexample else "undecided"
            counts[outcome] += 1
            why = "" if proof.every_trip else f"  ({proof.unproved or proof.reason})"
            print(f"{outcome:9} {file.name} @{function} {value.ref} {flag}{why}", flush=True)
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in ("proved", "undecided", "false")))
    return int(counts["false"] > 0)


if __name__ == "__main__":
    sys.exit(main())
