"""The bridge to a real LLVM, for those who have one on PATH. No lesson needs it."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from irlab.errors import IRLabError
from irlab.ir import Function, Module, clone_module
from irlab.ir.parser import parse
from irlab.passes.pipeline import Trace, optimize
from irlab.passes.registry import plain_passes
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.prove import prove

REFERENCE_VERSION = 22
# Without optnone so that passes may work on it, and with the names of the C variables.
_READABLE_IR = ("-S", "-emit-llvm", "-O0", "-Xclang", "-disable-O0-optnone", "-fno-discard-value-names")
_PACKAGES = {"clang": "clang", "opt": "llvm"}


def find_tool(name: str) -> str:
    """The reference version if it is there, else the newest versioned one, else the plain name."""
    folders = map(Path, os.get_exec_path())
    suffixes = (path.name.removeprefix(f"{name}-") for folder in folders for path in folder.glob(f"{name}-[0-9]*"))
    versions = sorted((int(suffix) for suffix in suffixes if suffix.isdigit()), reverse=True)
    for candidate in (f"{name}-{REFERENCE_VERSION}", *(f"{name}-{version}" for version in versions), name):
        if shutil.which(candidate):
            return candidate
    package = _PACKAGES[name]
    remedy = f"`apt install {package}-{REFERENCE_VERSION}` or `apt install {package}` on Debian and Ubuntu"
    raise IRLabError(f"{name} is not on PATH. Install it: {remedy}, or `brew install llvm` on macOS")


def _call(command: list[str], text: str, timeout: float | None) -> str:
    try:
        done = subprocess.run(
            command, input=text, capture_output=True, encoding="utf-8", errors="replace", timeout=timeout
        )
    except subprocess.TimeoutExpired:
        raise IRLabError(f"`{shlex.join(command)}` gave no answer in {timeout:g} s, and was stopped") from None
    if done.returncode:
        raise IRLabError(f"`{shlex.join(command)}` failed:\n{done.stderr.strip()[:4000]}")
    return done.stdout


def compile_c(source: str, flags: Sequence[str] = (), timeout: float | None = 60) -> Module:
    """C as IR that keeps its names and is ready for mem2reg. `flags` go to clang after irlab's own."""
    flags = shlex.split(flags) if isinstance(flags, str) else flags
    command = [find_tool("clang"), *_READABLE_IR, "-x", "c", *flags, "-o", "-", "-"]
    module = parse(_call(command, source, timeout), "clang's output")
    if not module.definitions:
        raise IRLabError("clang wrote no function body; it leaves out a `static` or `inline` one that nothing calls")
    for function in module.definitions:
        _name_loads(function)
    return module


def _name_loads(function: Function) -> None:
    """clang only numbers them, and a number changes with each pass, so it is no use for asking `why_not`."""
    for load in function.instructions():
        if load.opcode == "load" and not load.name:
            address = getattr(load.operands[0], "name", "")
            load.rename(f"{address.removesuffix('.addr') or 'load'}.val")


@dataclass(repr=False)
class Comparison:
    trace: Trace
    llvm: Module
    command: str
    version: str
    proofs: dict[str, Proof]  # for each function: does LLVM's output refine the input?

    def pairs(self) -> list[tuple[Function, Function, Proof]]:
        return [(self.trace.result[name], self.llvm[name], proof) for name, proof in self.proofs.items()]

    def __repr__(self) -> str:
        lines = [f"{self.version}: {self.command}", *filter(None, [self.trace.error])]
        for ours, theirs, proof in self.pairs():
            lines += ["irlab:", str(ours), "LLVM:", str(theirs), f"LLVM's output against the input. {proof}"]
        return "\n".join(lines)


def compare_with_llvm(ir: Module | Function, passes: str, timeout: float | None = 20) -> Comparison:
    """Run the passes in irlab and in the real opt, and ask the prover about opt's output."""
    trace, opt = optimize(ir, passes), find_tool("opt")
    module = clone_module(ir if isinstance(ir, Module) else ir.module)
    if isinstance(ir, Function):  # naming a function overrides optnone, for both sides
        module[ir.name].suffix = tuple(word for word in ir.attributes if word != "optnone")
    # By itself, opt's instcombine aborts when one round was not enough.
    pipeline = plain_passes(passes).replace("instcombine", "instcombine<no-verify-fixpoint>")
    command = [opt, "-S", f"-passes={pipeline}"]
    theirs = parse(_call(command, str(module), timeout), "opt's output")
    version = re.search(r"LLVM version \S+", _call([opt, "--version"], "", timeout))
    module.layout = theirs.layout  # opt fills in the layout that the triple implies
    proofs = {name: prove(module[name], theirs[name], timeout=timeout or 20) for name in trace.listings}
    return Comparison(trace, theirs, shlex.join(command), version[0] if version else opt, proofs)
