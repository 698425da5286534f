"""The bridge to a real LLVM, for those who have one on PATH. No lesson needs it."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import ndiff
from pathlib import Path
from subprocess import CompletedProcess, TimeoutExpired, run

from irlab.errors import IRLabError
from irlab.ir import Function, Module, body_lines, clone_module, parse
from irlab.llvm.matching import align
from irlab.passes.pipeline import Trace, optimize
from irlab.passes.registry import plain_passes
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.prove import prove

REFERENCE_VERSION = 22
# Without optnone so that passes may work on it, and with the names of the C variables.
_READABLE_IR = ("-S", "-emit-llvm", "-O0", "-Xclang", "-disable-O0-optnone", "-fno-discard-value-names")
_HOMEBREW = ("/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew")


def find_tool(name: str) -> str:
    """The reference version if it is there, else the newest, on PATH or where Homebrew keeps its LLVM."""
    if sys.platform == "emscripten":
        raise IRLabError(f"{name} cannot run in a browser. Run it elsewhere, such as on godbolt.org, and paste the IR")
    versioned = (path.name for folder in os.get_exec_path() for path in Path(folder).glob(f"{name}-[0-9]*"))
    brewed = (str(path) for home in _HOMEBREW for path in Path(home).glob(f"opt/llvm*/bin/{name}"))
    found = [tool for tool in (f"{name}-{REFERENCE_VERSION}", *versioned, *brewed, name) if shutil.which(tool)]
    if found[1:] and found[0] != f"{name}-{REFERENCE_VERSION}":
        found.sort(key=lambda tool: ((major := _version(tool)[0]) != REFERENCE_VERSION, -major))
    if found:
        return found[0]
    package = "llvm" if name == "opt" else name
    remedy = f"`apt install {package}-{REFERENCE_VERSION}` or `apt install {package}` on Debian and Ubuntu"
    raise IRLabError(f"{name} is not on PATH. Install it: {remedy}, or `brew install llvm` on macOS")


def _version(tool: str, timeout: float | None = 60) -> tuple[int, str]:
    """Such as (22, "LLVM version 22.1.0")."""
    found = re.search(r"\w+ version (\d+)\S*", run_tool([tool, "--version"], "", timeout, check=False).stdout)
    return (int(found[1]), found[0]) if found else (0, tool)


def opt_command(passes: str, timeout: float | None = 60) -> list[str]:
    major, _ = _version(opt := find_tool("opt"), timeout)
    if major >= 18:  # from then on, a bare instcombine aborts when one round was not enough
        passes = re.sub(r"(?<![-\w])instcombine(?!<)", "instcombine<no-verify-fixpoint>", passes)
    return [opt, "-S", f"-passes={passes}", *(["-opaque-pointers"] if major == 14 else [])]


def run_tool(command: list[str], text: str, timeout: float | None, check: bool = True) -> CompletedProcess[str]:
    try:
        done = run(command, input=text, capture_output=True, encoding="utf-8", errors="replace", timeout=timeout)
    except TimeoutExpired:
        raise IRLabError(f"`{shlex.join(command)}` gave no answer in {timeout:g} s, and was stopped") from None
    if check and done.returncode:
        raise IRLabError(f"`{shlex.join(command)}` failed:\n{done.stderr.strip()[:4000]}")
    return done


def compile_c(source: str, flags: Sequence[str] = (), timeout: float | None = 60) -> Module:
    """C as IR that keeps its names and is ready for mem2reg. `flags` go to clang after irlab's own."""
    flags = shlex.split(flags) if isinstance(flags, str) else flags
    command = [find_tool("clang"), *_READABLE_IR, "-x", "c", *flags, "-o", "-", "-"]
    command += ["-gdwarf-5", "-gembed-source"] if "-g" in flags else []  # no file holds the C for the stepper to show
    module = parse(run_tool(command, source, timeout).stdout, "clang's output")
    if not module.definitions:
        raise IRLabError("clang wrote no function body; it leaves out a `static` or `inline` one that nothing calls")
    # clang only numbers loads, and a number changes with each pass, so it is no use for asking `why_not`.
    for load in (instruction for function in module.definitions for instruction in function.instructions()):
        if load.opcode == "load" and not load.name:
            address = getattr(load.operands[0], "name", "")
            load.rename(f"{address.removesuffix('.addr') or 'load'}.val")
    return module


def differences(ours: Function, theirs: Function) -> list[str]:
    """The two bodies as a diff, with "-" for irlab's lines; empty if only names and metadata differ."""
    copies = [clone_module(function.module)[function.name] for function in (ours, theirs)]
    align(*copies)
    left, right = ([line.text if line.is_label else f"  {line.text}" for line in body_lines(copy)] for copy in copies)
    for value in (value for copy in copies for value in copy.values()):
        value.rename("")
    is_alike = len({re.sub(r" #\d+", "", str([line.text for line in body_lines(copy)])) for copy in copies}) == 1
    return [] if is_alike else [row for row in ndiff(left, right) if row[0] != "?"]


@dataclass(repr=False)
class Comparison:
    trace: Trace
    llvm: Module
    command: str
    version: str
    proofs: dict[str, Proof]  # for each function: does LLVM's output refine the input?

    def pairs(self) -> list[tuple[Function, list[str], Proof]]:
        """Each function as LLVM left it, how irlab's differs, and the proof."""
        return [(self.llvm[n], differences(self.trace.result[n], self.llvm[n]), p) for n, p in self.proofs.items()]

    def __repr__(self) -> str:
        lines = [f"{self.version}: {self.command}", *filter(None, [self.trace.error])]
        for theirs, diff, proof in self.pairs():
            lines += [f"{theirs.ref} differs (- irlab, + LLVM):", *diff] if diff else ["Both give:", str(theirs)]
            lines.append(f"LLVM's output against the input. {proof}")
        return "\n".join(lines)


def compare_with_llvm(ir: Module | Function | str, passes: str, timeout: float | None = 20) -> Comparison:
    """Run the passes in irlab and in the real opt, and ask the prover about opt's output."""
    ir = parse(ir) if isinstance(ir, str) else ir
    trace, command = optimize(ir, passes), opt_command(plain_passes(passes), timeout)
    module = clone_module(ir if isinstance(ir, Module) else ir.module)
    if isinstance(ir, Function):  # naming a function overrides optnone, for both sides
        module[ir.name].suffix = tuple(word for word in ir.attributes if word != "optnone")
    theirs = parse(run_tool(command, str(module), timeout).stdout, "opt's output")
    module.layout = theirs.layout  # opt fills in the layout that the triple implies
    kept = (f.name for f in theirs.definitions if f.name in trace.listings and f.type == module[f.name].type)
    proofs = {name: prove(module[name], theirs[name], timeout=timeout or 20) for name in kept}
    return Comparison(trace, theirs, shlex.join(command), _version(command[0], timeout)[1], proofs)
