import subprocess
import sys
import zipfile

from .paths import ROOT


def test_the_wheel_carries_the_lessons_and_every_file_of_the_package(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}"]
    subprocess.run(build, cwd=ROOT, check=True, timeout=120)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        carried = set(archive.namelist())
    lessons = {f"irlab/lessons/{path.name}" for path in ROOT.glob("notebooks/*.*") if path.suffix in (".ipynb", ".py")}
    files = {
        path.relative_to(ROOT).as_posix()
        for path in ROOT.glob("irlab/**/*")
        if path.suffix in (".py", ".js", ".css", ".ll", ".c", ".json", ".txt", ".md")
    }
    assert "irlab/lessons/00-start.ipynb" in lessons and "irlab/views/stepper/stepper.js" in files
    assert "irlab/lessons/02-poison-exercises.py" in lessons
    assert not [name for name in carried if "__pycache__" in name or ".ipynb_checkpoints" in name]
    assert (lessons | files) - carried == set()
