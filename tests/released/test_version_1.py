"""What release 7f8b10f promised. The files in v1/ were written by that release, and are never edited.

If a test here fails, mend irlab. A later release gets a folder and a test file of its own.
"""

import hashlib
import inspect
import json
import operator
import subprocess
import sys
import tarfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import irlab
from irlab.cli import main

RELEASED = Path(__file__).parent / "v1"
SEAL = "6b87a77ede4edbdfe86108cb58fa1ddc964a4588b5753bba20cb62efc0f84f55"
API, EXAMPLES, SOLUTIONS = (
    json.loads((RELEASED / f"{name}.json").read_text(encoding="utf-8")) for name in ("api", "examples", "solutions")
)
with tarfile.open(RELEASED / "lab-folder.tar.xz") as archive:
    LAB_FOLDER = {member.name: archive.extractfile(member).read() for member in archive}
NOTEBOOKS = [name for name in LAB_FOLDER if name.endswith(".ipynb")]

# The docs' examples take this input for granted.
STEPS = """
define i1 @f(i32 %a, i32 %b) {
  %times = mul i32 %a, 8
  %sum = add i32 %times, 7
  %cmp = icmp slt i32 %sum, %b
  ret i1 %cmp
}
define i8 @src(i8 %x) {
  ret i8 %x
}
define i8 @tgt(i8 %x) {
  ret i8 %x
}"""


def test_the_released_files_are_as_they_were():
    content = b"".join(path.name.encode() + path.read_bytes() for path in sorted(RELEASED.iterdir()))
    assert hashlib.sha256(content).hexdigest() == SEAL


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_released_notebook_runs(name, tmp_path):
    notebook = nbformat.reads(LAB_FOLDER[name].decode(), as_version=4)
    client = NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}})
    client.execute()
    caught_by_controls = [output for state in client.widget_state.values() for output in state.get("outputs", ())]
    assert [output for output in caught_by_controls if output["output_type"] == "error"] == []
    for cell in notebook.cells:
        if "raises-exception" in cell.metadata.get("tags", ()):
            assert "error" in [output.output_type for output in cell.outputs]


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_released_exercise_takes_its_released_solution(name):
    match SOLUTIONS[name]:
        case {"expression": expression}:
            answer = eval(expression)
        case {"function": definition}:
            defined = {}
            exec(definition, {"irlab": irlab}, defined)
            (answer,) = defined.values()
        case {"text": answer}:
            pass
    feedback = irlab.exercise(name).check(answer)
    assert feedback.status == "solved", feedback


@pytest.mark.parametrize("name", API)
def test_a_released_name_keeps_its_parameters(name):
    public = operator.attrgetter(name)(irlab)
    if API[name]:
        parameters = list(inspect.signature(public).parameters)
        assert [parameter for parameter in parameters if parameter in API[name]] == API[name]


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_of_a_released_page_run(page, tmp_path, monkeypatch, llvm_tool):
    if any("compile_c" in example for example in EXAMPLES[page]):
        llvm_tool("clang")
    monkeypatch.chdir(tmp_path)
    Path("steps.ll").write_text(STEPS)
    scope = {"irlab": irlab, "module": irlab.parse(STEPS)}
    for example in EXAMPLES[page]:
        exec(example, scope)
    assert scope.keys() & {"trace", "proof", "EXERCISES"}
    for exercise in scope.get("EXERCISES", ()):
        assert exercise.check(exercise.right)
        assert not any(map(exercise.check, exercise.wrong))


def test_a_released_test_file_still_passes(tmp_path):
    test, result = RELEASED / "saved-test.ll", tmp_path / "result.ll"
    assert main(["opt", "-S", "-passes=instcombine", str(test), "-o", str(result)]) == 0
    assert "%more = icmp slt i32 %n, 87" in result.read_text()


def test_a_released_lab_folder_upgrades_with_nothing_lost(tmp_path):
    folder, changed = tmp_path / "lessons", "03-the-phi-fold.ipynb"
    folder.mkdir()
    own = {changed: LAB_FOLDER[changed].replace(b"check(...)", b"check(42)"), "notes.txt": b"mine"}
    assert own[changed] != LAB_FOLDER[changed]
    for name, content in (LAB_FOLDER | own).items():
        (folder / name).write_bytes(content)

    def open_lab(where):
        command = [sys.executable, "-m", "irlab", "lab", where, "--show-config"]  # JupyterLab answers, and ends
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stderr

    assert f"kept your changed {changed}" in open_lab(folder)
    open_lab(tmp_path / "fresh")
    for name, content in own.items():
        assert (folder / name).read_bytes() == content
    for name in set(NOTEBOOKS) - {changed}:
        assert (folder / name).read_bytes() == (tmp_path / "fresh" / name).read_bytes()
