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
