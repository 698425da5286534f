"""Rich display and the cell magics."""

import subprocess
import sys
from types import SimpleNamespace

import nbformat
import pytest
from nbclient import NotebookClient

import irlab
from irlab.jupyter.extension import register_magics
from irlab.views.display import without_scripts
from irlab.views.stepper.payload import payload

VALID = "define i32 @f(i32 %x) {\n  %dead = add i32 %x, 1\n  ret i32 %x\n}"
INVALID = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}"
CELLS = {
    "import": "import irlab\n%load_ext irlab",
    "valid": f"%%llvm good\n{VALID}",
    "nameless": f"%%llvm\n{VALID}",
    "invalid": f"%%llvm bad\n{INVALID}",
    "syntax": "%%llvm\ndefine void @f() {\n  frobnicate\n}",
    "misnamed": f"%%llvm two names\n{VALID}",
    "function": 'good["f"]',
    "graph": 'irlab.cfg(good["f"])',
    "trace": 'trace = irlab.optimize(good, "dce")\ntrace',
    "repr": "print(repr(trace), end='')",
    "explore": """
explorer = irlab.explore(lambda passes: irlab.optimize(good, passes), passes=["dce", "verify"])
display(explorer)
explorer.controls["passes"].value = "verify"
""",
    "printed": 'irlab.optimize(good, "print<scalar-evolution>")',
    "raised": 'irlab.optimize(bad, "dce")',
}


@pytest.fixture(scope="module")
def outputs():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS.values()])
    NotebookClient(notebook, allow_errors=True, timeout=120).execute()
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


@pytest.mark.parametrize("name", ["valid", "nameless", "function"])
def test_ir_shows_as_a_listing(outputs, name):
    (output,) = outputs[name]
    assert output.data["text/plain"].strip() == VALID
    assert 'data-v="%dead"' in output.data["text/html"]


@pytest.mark.parametrize("name", ["graph", "invalid"])
def test_graphs_and_violations_are_drawn(outputs, name):
    (output,) = outputs[name]
    assert "<img" in output.data["text/html"]


def test_a_syntax_error_counts_the_lines_of_the_cell(outputs):
    (error,) = outputs["syntax"]
    (message,) = error.traceback
    assert message.startswith("ParseError: cell:3:3:")


def test_the_magic_takes_one_name(outputs):
    assert "one Python name" in outputs["misnamed"][0].evalue


def test_a_trace_is_html_that_needs_no_widget(outputs):
    (output,) = outputs["trace"]
    assert set(output.data) == {"text/html", "text/plain"}
    assert output.data["text/plain"] == outputs["repr"][0].text


def test_raised_invalid_ir_is_drawn_once_and_has_no_traceback(outputs):
    error, picture = outputs["raised"]
    assert (error.ename, len(error.traceback)) == ("InvalidIR", 1)
    assert "<img" in picture.data["text/html"]


def test_the_still_copy_of_a_control_follows_its_setting(outputs):
    _, still = outputs["explore"]
    assert still.data["text/plain"].startswith("With passes = verify:")
    assert "Shown with passes = verify." in without_scripts(still.data["text/html"])


def test_without_pygraphviz_the_stepper_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    module = irlab.parse("define void @unseen() {\nhere:\n  br label %there\nthere:\n  ret void\n}")
    assert "apt install libexpat1" in str(payload(irlab.optimize(module, "dce")))


def test_what_a_pass_prints_is_shown(outputs):
    assert "Classifying expressions for: @f" in without_scripts(outputs["printed"][0].data["text/html"])


@pytest.fixture
def shell():
    shell = SimpleNamespace(user_ns={})
    shell.register_magic_function = lambda magic, kind: setattr(shell, magic.__name__, magic)
    register_magics(shell)
    return shell


def test_the_name_is_bound_and_the_flags_reach_clang(shell, llvm_tool):
    llvm_tool("clang")
    shell.c("seven -DN=7", "int f(void) { return N; }")
    assert "ret i32 7" in str(shell.user_ns["seven"])


def test_an_open_quote_in_the_flags_is_named(shell):
    with pytest.raises(irlab.IRLabError, match="no closing quotation"):
        shell.c("seven -DN='7", "")


def test_no_name_and_no_exercise_loads_z3_before_a_proof():
    code = "import irlab, sys; [getattr(irlab, name) for name in irlab.__all__]; irlab.exercise('cancel-x')\n"
    subprocess.run([sys.executable, "-c", code + "assert 'z3' not in sys.modules"], check=True, timeout=120)
