"""Each .ll file under data/cases is a test, written as LLVM writes them:

    ; RUN: irlab opt -S -passes=instcombine %s | FileCheck %s
    ; CHECK: icmp slt i8 %v, 33

A RUN line is a pipeline of `irlab` and `FileCheck` commands, quoted as in a shell, with spaces around each `|`.
`%s` is the file, `not` expects its command to fail, and `2>&1` sends errors down the pipe too.
Both commands run in this process, since starting Python would take longer than most cases do.
"""

import io
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import filecheck.main
import pytest
from filecheck.options import parse_argv_options

import irlab.cli

from .paths import CASES

PROGRAMS = {"irlab": irlab.cli.main, "FileCheck": lambda arguments: filecheck.main.main(["FileCheck", *arguments])}
RUN_LINE = re.compile(r"; *RUN:(.*)")
CHECK_LINE = re.compile(r"; *([A-Z][A-Z0-9_-]*?)(?:-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\d+))?:")
NOT_PREFIXES = {"RUN", "COM", "NOTE", "TODO", "FIXME"}


def run_case(path):
    text = path.read_text(encoding="utf-8")
    pipelines = [split_pipeline(line, path) for line in RUN_LINE.findall(text)]
    assert pipelines, "the case has no RUN line"
    written = set(CHECK_LINE.findall(text)) - NOT_PREFIXES
    assert written, "the case has no CHECK line"
    # FileCheck passes over a misspelt prefix in silence, and then its lines would test nothing.
    used = {prefix for pipeline in pipelines for command in pipeline for prefix in check_prefixes(command)}
    assert written == used, f"a prefix needs both a RUN line and a check: {', '.join(sorted(written ^ used))}"
    for pipeline in pipelines:
        piped = b""
        for command in pipeline:
            piped = run_command(command, piped)


def split_pipeline(line, path):
    commands = [[]]
    for word in shlex.split(line):
        if word == "|":
            commands.append([])
        else:
            commands[-1].append(word.replace("%s", str(path)))
    return commands


def check_prefixes(command):
    return parse_argv_options(list(command)).check_prefixes if command[0] == "FileCheck" else []


def run_command(command, piped):
    """What the command writes when it is given `piped` to read."""
    must_fail = command[0] == "not"
    program, *arguments = (word for word in command[must_fail:] if word != "2>&1")
    assert program in PROGRAMS, f"a RUN line can run {' and '.join(PROGRAMS)}, not {program}"
    stdout = stream()
    stderr = stdout if "2>&1" in command else stream()
    with patch("sys.stdin", stream(piped)), redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            status = PROGRAMS[program](arguments)
        except SystemExit as stop:
            status = stop.code
    shown = (stderr.buffer.getvalue() + piped).decode(errors="replace")
    assert bool(status) == must_fail, f"exit status {status} from {shlex.join(command)}\n{shown}"
    return stdout.buffer.getvalue()


def stream(content=b""):
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", write_through=True)


@pytest.mark.parametrize("path", sorted(CASES.rglob("*.ll")), ids=lambda path: path.relative_to(CASES).as_posix())
def test_case(path):
    run_case(path)


OPT = "; RUN: irlab opt %s | FileCheck %s"
FAULTY = {
    "no RUN line": ("; CHECK: ret i8 1", "no RUN line"),
    "no CHECK line": (OPT, "no CHECK line"),
    "a wrong CHECK": (f"{OPT}\n; CHECK: ret i8 2", "status 1 from FileCheck"),
    "a wrong CHECK-NOT": (f"{OPT}\n; CHECK: define\n; CHECK-NOT: ret", "status 1 from FileCheck"),
    "a wrong second RUN": (f"{OPT}\n{OPT} --check-prefix=B\n; CHECK: ret\n; B: br", "status 1 from FileCheck"),
    "a wrong second prefix": (f"{OPT} --check-prefixes=A,B\n; A: ret\n; B: br", "status 1 from FileCheck"),
    "a misspelt check": (f"{OPT}\n; CHECK: define\n; CHECK-NXET: br", "a check: CHECK-NXET"),
    "a prefix without checks": (f"{OPT} --check-prefixes=CHECK,B\n; CHECK: ret", "a check: B"),
    "a failure in the pipe": ("; RUN: irlab prove %s 2>&1 | FileCheck %s\n; CHECK: @src", "status 2 from irlab"),
    "errors not piped": ("; RUN: not irlab prove %s | FileCheck %s\n; CHECK: @src", "status 1 from FileCheck"),
    "not, and no failure": ("; RUN: not irlab opt %s | FileCheck %s\n; CHECK: ret", "status 0 from not irlab"),
    "another program": ("; RUN: opt %s | FileCheck %s\n; CHECK: ret", "not opt"),
}


@pytest.mark.parametrize("fault", FAULTY)
def test_a_faulty_case_fails(fault, tmp_path):
    header, message = FAULTY[fault]
    path = tmp_path / "a case.ll"
    path.write_text(f"{header}\ndefine i8 @f() {{\n  ret i8 1\n}}\n")
    with pytest.raises(AssertionError, match=message):
        run_case(path)
