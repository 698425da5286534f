"""Score irlab's command line against LLVM 22 on a folder of C. docs/fidelity.md explains the rows.

uv run python benchmarks/fidelity/programs.py CHECK FOLDER
"""

import functools
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import checks
import llvm_text as read
import score
from checks import Finding
from commands import llvm, transformed

COMBINE = "instcombine<no-verify-fixpoint>"
# Roughly what -O2 has done by the time that it reaches indvars.
READY = f"sroa,early-cse,simplifycfg,{COMBINE},loop(loop-rotate),simplifycfg,{COMBINE},instnamer"
STEPS = f"sroa early-cse simplifycfg {COMBINE} reassociate licm loop-rotate indvars gvn sccp dse function-attrs"
PATIENCE = 10  # seconds for one step's proof


def compiled(folders: set[Path], file: Path) -> str:
    """Empty if clang rejects the file."""
    flags = "-S -emit-llvm -w -O0 -Xclang -disable-O0-optnone -fno-discard-value-names -DHAVE_UNISTD_H"
    argv = ["clang-22", *flags.split(), *(f"-I{folder}" for folder in folders), str(file), "-o", "-"]
    return subprocess.run(argv, capture_output=True, text=True).stdout


def after(passes: str, module: str) -> str:
    return llvm(module, f"-passes='{passes}'").stdout


def places(module: str) -> dict[tuple[str, str], str]:
    """The block of each named instruction and of each block, by function and name."""
    found, function, block = {}, "", ""
    for line in module.splitlines():
        if match := re.match(rf"define .*?@({read.NAME})\(", line):
            function = match[1]
        elif match := re.match(rf"({read.NAME}):", line):
            block = found[function, match[1] + ":"] = match[1]
        elif match := re.match(rf"  (%{read.NAME}) = ", line):
            found[function, match[1]] = block
    return found


def effect(row: str, name: str, module: str, wanted: Callable[[str, str], bool], flags: str = "") -> Iterator[Finding]:
    """One item for each wanted value or block that LLVM's pass removes; for licm, that it moves."""
    before, result = places(module), transformed(module, name)
    ours, theirs = places(result), places(llvm(module, f"-passes={name} {flags}").stdout)
    for key, block in before.items():
        changed = theirs.get(key, block) != block if name == "licm" else key not in theirs
        if changed and wanted(*key):
            same = result and (ours.get(key) != block if name == "licm" else key not in ours)
            yield row, "agree" if same else "miss", f"{key}: LLVM {'moves' if name == 'licm' else 'removes'} it"


def erases(name: str, source: str) -> Iterator[Finding]:
    """On the module as it is, and with its small functions inlined so that constants meet."""
    inlined = after("function(mem2reg),cgscc(inline)", source.replace(" noinline ", " "))
    module = after("mem2reg,dce,instnamer", inlined if name == "sccp" else source)
    return effect(name, name, module, lambda _, item: item[0] == "%")


def simplifycfg(source: str) -> Iterator[Finding]:
    """Which of two merged blocks keeps its name is free, so blocks are counted."""

    def blocks(module: str) -> dict[str, int]:
        keys = [function for function, item in places(module) if item[-1] == ":"]
        return {function: keys.count(function) for function in set(keys)}

    module = after("mem2reg,instnamer", source)
    ours, theirs = blocks(transformed(module, "simplifycfg")), blocks(after("simplifycfg", module))
    for function, count in blocks(module).items():
        left = ours.get(function, count)
        for goal in range(theirs[function], count):
            detail = f"{function}: {left} blocks, LLVM {theirs[function]}"
            yield "simplifycfg", "agree" if left <= goal else "miss", detail


def licm(source: str) -> Iterator[Finding]:
    module = after("mem2reg,simplifycfg,loop(loop-rotate),dce,loop-simplify,lcssa,instnamer", source)
    return effect("licm", "licm", module, lambda _, item: item[0] == "%")


def widening(source: str) -> Iterator[Finding]:
    module = after(f"{READY},{checks.LOOP_FORM}", source)
    lines = {function: read.definitions(body) for function, body in read.bodies(module).items()}

    def is_extension(function: str, item: str) -> bool:
        return lines[function].get(item, "").startswith(("sext ", "zext "))

    return effect("widening", "indvars", module, is_extension, "-disable-lftr -indvars-predicate-loops=false")


def proved(function: str, before: str, result: str) -> tuple[str, str]:
    with tempfile.NamedTemporaryFile("w", suffix=".ll") as file:
        print(before, file=file, flush=True)
        argv = [sys.executable, "-m", "irlab", "prove", "--function", function, "--timeout", "5", file.name, "-"]
        try:
            done = subprocess.run(argv, input=result, capture_output=True, text=True, timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            return "miss", f"no answer in {PATIENCE} s"
    # A counterexample is a fault of LLVM's or of irlab's: find out which.
    return {0: "agree", 1: "WRONG"}.get(done.returncode, "miss"), done.stdout + done.stderr


def steps(source: str) -> Iterator[Finding]:
    """Up to two small functions of a file, each proved across every real pass that changes it."""
    small = [name for name, body in read.bodies(source).items() if 15 < len(body) < 120]
    for function in random.Random(len(small)).sample(small, min(2, len(small))):
        argv = ["llvm-extract-22", "-S", f"-func={function}", "-o", "-"]
        module = subprocess.run(argv, input=source, capture_output=True, text=True).stdout
        for name in STEPS.split():
            result = after(name, module)
            if read.without_header(result) != read.without_header(module):
                outcome, detail = proved(function, module, result)
                yield "steps", outcome, f"{function} across {name}: {detail[:110]!r}"
            module = result


def when_ready(check: Callable[[str], Iterator[Finding]]) -> Callable[[str], Iterator[Finding]]:
    return lambda source: check(after(READY, source))


CHECKS = {
    **{name: when_ready(score.CHECKS[name][0]) for name in ("known-bits", "scev", "indvars", "lsv")},
    **{name: functools.partial(erases, name) for name in ("sccp", "early-cse")},
    **{check.__name__: check for check in (simplifycfg, licm, widening, steps)},
}


def main() -> int:
    arguments, files = score.read_arguments(__doc__, CHECKS, ".c")
    folders = {header.parent for header in arguments.folder.rglob("*.h")}
    return score.report(CHECKS[arguments.check], files, functools.partial(compiled, folders), arguments)


if __name__ == "__main__":
    sys.exit(main())
