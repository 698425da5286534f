"""Lesson 15's stored files, and its claims about LLVM 22, against the real tools."""

import re
import subprocess

import pytest

import irlab

from .paths import CASES, ROOT

NOTEBOOKS = ROOT / "notebooks"


@pytest.mark.parametrize(("level", "value"), [("-O2", 21), ("-Oz", 1)])
def test_the_log_ends_as_clang_does(level, value, llvm_tool):
    command = [llvm_tool("clang"), level, "-S", "-emit-llvm", "-o-", NOTEBOOKS / "15-drain.c"]
    fresh = irlab.parse(subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout)
    stored = irlab.replay(NOTEBOOKS / f"15-drain{level}.log").result
    assert [irlab.run(module["drain"], 10, 1).value for module in (fresh, stored)] == [value, value]


@pytest.mark.parametrize(("start", "end", "step"), [(126, -3, 127), (126, -4, 127), (127, -127, 5), (126, -9, 50)])
def test_the_formula_is_llvms(start, end, step, opt):
    text = (CASES / "reports" / "scev-countdown-huge-step.ll").read_text()
    text = text.replace("[ 126", f"[ {start}").replace("level, -127", f"level, {-step}")
    printed = opt(text.replace("level, -9", f"level, {end}"), "-disable-output", "-passes=print<scalar-evolution>")
    assert int(re.search(r"taken count is i8 (\d+)", printed.stderr)[1]) == (start - end + step - 1) % 256 // step
