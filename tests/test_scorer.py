"""The scorer in benchmarks/, on a folder laid out like LLVM's tests."""

import shutil
import subprocess
import sys

from .paths import CASES, ROOT


def test_it_reads_its_own_suite_and_names_what_it_leaves_out(llvm_tool, tmp_path):
    llvm_tool("opt")
    suite = tmp_path / "Transforms/LoadStoreVectorizer/X86"
    suite.mkdir(parents=True)
    for folder in (suite, tmp_path):
        shutil.copy(CASES / "lsv/int_and_float.ll", folder)
    (suite / "broken.ll").write_text("define")
    command = [sys.executable, ROOT / "benchmarks/fidelity/score.py", "lsv", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, "left out: 1 files\nlsv: 100.0% of 1\n")


def test_it_scores_a_folder_of_c(llvm_tool, tmp_path):
    llvm_tool("clang")
    (tmp_path / "twice.c").write_text("int f(int a, int b) { return a * b + a * b; }")
    (tmp_path / "broken.c").write_text("int")
    command = [sys.executable, ROOT / "benchmarks/fidelity/programs.py", "early-cse", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, "early-cse: 100.0% of 1\nleft out: 1 files\n")
