"""Running irlab and LLVM 22 on a module's text."""

import functools
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

_BUILD = tempfile.TemporaryDirectory()


class Wrong(Exception):
    """A traceback, a hang, or output that LLVM rejects."""


def llvm(module: str, flags: str = "") -> subprocess.CompletedProcess[str]:
    argv = ["opt-22", "-S", *shlex.split(flags)]
    return subprocess.run(argv, input=module, capture_output=True, text=True, errors="replace", timeout=120)


def irlab(module: str, *words: str) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            [sys.executable, "-m", "irlab", *words, "-"], input=module, capture_output=True, text=True, timeout=120
        )
    except subprocess.TimeoutExpired:
        raise Wrong("no answer in 120 s") from None
    if "Traceback" in done.stderr or not 0 <= done.returncode <= 3:
        raise Wrong(f"exit {done.returncode}: {done.stderr.strip().splitlines()[-1:]}")
    return done


def transformed(module: str, passes: str) -> str:
    """irlab's output as LLVM reprints it; empty where irlab refuses the input."""
    ours = irlab(module, "opt", "-S", f"-passes={passes}")
    if ours.returncode:
        return ""
    reprinted = llvm(ours.stdout)
    if reprinted.returncode:
        raise Wrong(f"LLVM rejects the output: {reprinted.stderr.strip()[:160]}")
    return reprinted.stdout


def printed(module: str, analysis: str) -> tuple[str, str]:
    """What irlab and LLVM print for one analysis."""
    flags = ["-disable-output", f"-passes=print<{analysis}>"]
    ours = irlab(module, "opt", *flags)
    return ours.stdout + ours.stderr, llvm(module, " ".join(flags)).stderr


def prepared(source: str, passes: str = "instnamer") -> str:
    """The file with every value named and the triple of its RUN line filled in."""
    triple = re.search(r"RUN:.*?(-mtriple=\S+)", source)
    return llvm(source, f"-passes={passes} {triple[1] if triple else ''}").stdout


@functools.cache
def known_bits_oracle() -> str:
    binary = f"{_BUILD.name}/known_bits"
    flags = subprocess.check_output(["llvm-config-22", "--cxxflags", "--ldflags", "--libs"], text=True)
    subprocess.run(["clang++-22", Path(__file__).with_name("known_bits.cpp"), *flags.split(), "-o", binary], check=True)
    return binary
