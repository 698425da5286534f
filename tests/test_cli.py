import subprocess
import sys

import pytest

from irlab import __version__
from irlab.passes.registry import PASSES, PRINTERS, VARIANTS

from .paths import ROOT

FOLDABLE = "define i1 @f(i8 %v) {\n  %t = add nsw i8 %v, 7\n  %r = icmp slt i8 %t, 40\n  ret i1 %r\n}\n"


def irlab(*words, text=FOLDABLE):
    done = subprocess.run([sys.executable, "-m", "irlab", *words], input=text, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done


def test_opt_writes_the_result_and_explains_on_stderr(tmp_path):
    done = irlab("opt", "-S", "-passes=instcombine", "--explain", "-o", str(tmp_path / "a b.ll"), "-")
    assert (done.returncode, done.stdout) == (0, "")
    assert "icmp slt i8 %v, 33" in (tmp_path / "a b.ll").read_text()
    assert "Check that %t has nsw, which `slt` needs: yes." in done.stderr


def test_print_domtree():
    done = irlab("opt", "-disable-output", "-passes=print<domtree>", "-")
    assert done.stdout == "" and "DominatorTree for function: f" in done.stderr and "[1] %0" in done.stderr


@pytest.mark.parametrize(
    ("passes", "text", "message"),
    [
        ("instcombin", FOLDABLE, "did you mean 'instcombine'"),
        ("skip-phi", FOLDABLE, "write instcombine<skip-phi>"),
        ("instcombine<skip-phi,no-scalable-bits>", FOLDABLE, "the separator is a semicolon"),
        ("instcombine<skip-phy>", FOLDABLE, "did you mean 'skip-phi'"),
        ("verify", FOLDABLE.replace("%v, 7", "%v 7"), "<stdin>:2:22: expected ','"),
        ("verify", FOLDABLE.replace("i8 %v, 7", "i8 %t, 7"), "Only PHI nodes may reference their own value!"),
        ("verify", "", "holds no IR"),
        ("verify", "int main() { return 0; }", "clang -S -emit-llvm"),
        ("verify", "%a = add i8 1, 2", "belong inside a function"),
    ],
)
def test_bad_input_is_named(passes, text, message):
    done = irlab("opt", f"-passes={passes}", "-", text=text)
    assert done.returncode == 1 and message in done.stderr


@pytest.mark.parametrize("command", [[], ["lab"], ["opt"], ["run"], ["prove"], ["site"], ["check"]])
def test_help(command):
    done = irlab(*command, "--help")
    assert done.returncode == 0 and done.stdout.startswith(" ".join(["usage: irlab", *command]))


@pytest.mark.parametrize("command", [[], ["lab"]])
def test_version(command):
    assert irlab(*command, "--version").stdout == f"irlab {__version__}\n"


def test_the_docs_name_every_pass_and_variant():
    page = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    variants = [f"{name}<{variant}>" for name, (_, choices) in VARIANTS.items() for variant in choices]
    names = [*PASSES, *variants, *(f"print<{analysis}>" for analysis in PRINTERS)]
    assert [name for name in names if f"| `{name}` |" not in page] == []
