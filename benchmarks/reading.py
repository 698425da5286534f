"""Reading IR: `irlab.parse` against llvmlite and xDSL, and `irlab opt` against `xdsl-opt` on a ten-line file.

uv run --group benchmarks python benchmarks/reading.py [FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import llvmlite.binding as llvm
from timing import best_of
from xdsl.context import Context
from xdsl.dialects import arith, builtin, func
from xdsl.parser import Parser

import irlab

CLANG = Path(__file__).parents[1] / "tests" / "data" / "clang"


def llvmlite_walk(text: str) -> int:
    module = llvm.parse_assembly(text)
    return sum(1 for f in module.functions for block in f.blocks for i in block.instructions for _ in i.operands)


def mlir_text(functions: int, sums: int) -> str:
    body = "".join(f"  %v{n + 1} = arith.addi %v{n}, %v0 : i32\n" for n in range(sums))
    return "".join(
        f"func.func @f{n}(%v0 : i32) -> i32 {{\n{body}  func.return %v{sums} : i32\n}}\n" for n in range(functions)
    )


def xdsl_parse(text: str) -> object:
    context = Context()
    for dialect in (builtin.Builtin, arith.Arith, func.Func):
        context.load_dialect(dialect)
    return Parser(context, text).parse_module()


def compare_parsers(folder: Path) -> None:
    texts, mlir = [path.read_text() for path in sorted(folder.glob("*.ll"))], mlir_text(50, 47)
    ours, llvmlite, xdsl = best_of(
        5, lambda: list(map(irlab.parse, texts)), lambda: list(map(llvmlite_walk, texts)), lambda: xdsl_parse(mlir)
    )
    our_rate, xdsl_rate = sum(text.count("\n") for text in texts) / ours, mlir.count("\n") / xdsl
    print(f"parse      irlab {ours:.3f} s, llvmlite {llvmlite:.3f} s: ratio {ours / llvmlite:.2f} (target: at most 1)")
    print(
        f"lines/s    irlab {our_rate:.0f}, xDSL {xdsl_rate:.0f}: ratio {our_rate / xdsl_rate:.1f} (target: 5 or more)"
    )


def compare_commands() -> None:
    body = "".join(f"  %v{n + 1} = add i32 %v{n}, %v0\n" for n in range(5))
    with tempfile.TemporaryDirectory() as folder:
        ll, mlir, tools = Path(folder, "f.ll"), Path(folder, "f.mlir"), Path(sys.executable).parent
        ll.write_text(f"define i32 @f(i32 %v0) {{\n{body}  br label %end\nend:\n  ret i32 %v5\n}}\n")
        mlir.write_text(mlir_text(1, 7))
        # Both run from cached bytecode, as installed programs do.
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        commands = [tools / "irlab", "opt", "-passes=dce", ll], [tools / "xdsl-opt", "-p", "dce", mlir]
        jobs = (
            lambda command=command: subprocess.run(command, check=True, capture_output=True, env=env)
            for command in commands
        )
        ours, xdsl = best_of(7, *jobs, clock=time.perf_counter)
    print(f"ten lines  irlab opt {ours:.3f} s, xdsl-opt {xdsl:.3f} s: ratio {ours / xdsl:.2f} (target: at most 1)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=CLANG, help="holds .ll files")
    compare_parsers(parser.parse_args().folder)
    compare_commands()
