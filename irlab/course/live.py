"""`irlab site --live`: the lessons in JupyterLite, whose kernel runs in the browser. browser/ has its settings."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

import nbformat
from jupyter_core.paths import jupyter_path
from platformdirs import user_cache_path

from irlab.course.launch import LESSON_FILES, START_PAGE, original_lessons, prepare_lessons
from irlab.errors import IRLabError

_FILES = Path(__file__).with_name("browser")
_EXTENSIONS = ("@jupyterlite/pyodide-kernel-extension", "@jupyter-widgets/jupyterlab-manager")
_WASM_WHEELS = ("--no-deps", "--only-binary=:all:", "--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32")
_RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")


def build_live(course: Path | None, target: Path, progress: Callable[[str], None]) -> None:
    """Make `target` a JupyterLite site with the students' copy of the course. An earlier such site is replaced."""
    have = {"JupyterLite": find_spec("jupyterlite_pyodide_kernel"), "pip": find_spec("pip"), "npm": shutil.which("npm")}
    if missing := " and ".join(tool for tool in have if not have[tool]):
        raise IRLabError(f"--live lacks {missing}. It needs Node.js, and `pip install '.[live]'` in irlab's clone")
    if target.exists() and not (target / "static/python/kernel.js").exists():
        raise IRLabError(f"{target} is in the way, and irlab did not build it; move it, or choose another folder")
    downloads = _download(progress)
    progress("building JupyterLite")
    with tempfile.TemporaryDirectory() as scratch:
        lite = Path(shutil.copytree(_FILES, Path(scratch, "lite")))
        start = min(prepare_lessons(lite / "files", course).glob(LESSON_FILES))
        notebook = nbformat.read(start, 4)
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell((_FILES / "start.md").read_text(encoding="utf-8")))
        nbformat.write(notebook, start)
        _jupyterlite(lite, site := Path(scratch, "site"))
        _add_python(site, downloads, Path(scratch, "package"))
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(site, target)


def _run(folder: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise IRLabError(f"`{' '.join(command)}` failed:\n{(done.stdout + done.stderr).strip()[-2000:]}")


def _download(progress: Callable[[str], None]) -> Path:
    """The folder with the pinned wheels and npm packages. They are fetched once for each set of pins."""
    pins = b"".join((_FILES / name).read_bytes() for name in ("requirements.txt", "package.json"))
    cache = user_cache_path("irlab") / sha256(pins).hexdigest()[:12]
    if not (cache / "complete").exists():
        shutil.copytree(_FILES, cache, dirs_exist_ok=True)
        progress(f"downloading Pyodide, Graphviz and Python's packages into {cache}")
        _run(cache, sys.executable, "-m", "pip", "download", *_WASM_WHEELS, "--requirement=requirements.txt")
        _run(cache, str(shutil.which("npm")), "install", "--ignore-scripts", "--no-audit")
        (cache / "complete").touch()
    return cache


def _jupyterlite(lite: Path, site: Path) -> None:
    """Build the application with the two extensions that irlab needs, whatever others are installed."""
    found = (next(filter(Path.exists, map(Path, jupyter_path("labextensions", name)))) for name in _EXTENSIONS)
    flags = ["--apps=lab", "--no-sourcemaps", "--no-unused-shared-packages", "--ignore-sys-prefix"]
    flags += [f"--LiteBuildConfig.federated_extensions={folder}" for folder in found]
    _run(lite, sys.executable, "-m", "jupyterlite_core", "build", f"--output-dir={site}", *flags)
    page, script = site / "lab/index.html", b'<script type="module" src="../static/python/status.js"></script>'
    page.write_bytes(page.read_bytes().replace(b"</head>", script + b"</head>"))


def _add_python(site: Path, downloads: Path, scratch: Path) -> None:
    """Put in Pyodide, Graphviz, the wheels and irlab, with the lock file that tells Pyodide where each package is."""
    from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL

    folder, pyodide = site / "static/python", downloads / "node_modules/pyodide"
    folder.mkdir(parents=True)
    # The kernel brings stand-ins for ipykernel and others. Only ipywidgets 7 would need widgetsnbextension's.
    wheels = [*downloads.glob("*.whl"), *site.glob("extensions/**/pypi/[!w]*.whl"), _zip_irlab(scratch)]
    scripts = [*_FILES.glob("*.js"), downloads / "node_modules/@viz-js/viz/dist/viz.js"]
    for file in (*wheels, *scripts, *(pyodide / name for name in _RUNTIME)):
        shutil.copy(file, folder)
    lock = json.loads((pyodide / "pyodide-lock.json").read_bytes())
    for entry in lock["packages"].values():
        entry["file_name"] = f"{PYODIDE_CDN_URL}/{entry['file_name']}"
    ours = {wheel.name.split("-")[0].replace("_", "-"): wheel for wheel in wheels}
    for name, wheel in ours.items():
        entry = {"name": name, "version": wheel.stem.split("-")[1], "imports": [], "depends": [], "install_dir": "site"}
        lock["packages"][name] = entry | {"file_name": wheel.name, "sha256": sha256(wheel.read_bytes()).hexdigest()}
    lock["packages"]["irlab"]["depends"] = sorted(ours.keys() - {"irlab", "z3-solver"})
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))


def _zip_irlab(scratch: Path) -> Path:
    """This very irlab, with its exercises. The name changes with the content, so no browser keeps an old one."""
    unwanted = shutil.ignore_patterns("__pycache__", ".*", "*.ipynb")
    shutil.copytree(_FILES.parents[1], scratch / "irlab", ignore=unwanted)
    shutil.copytree(original_lessons(), scratch / "irlab/lessons", ignore=unwanted, dirs_exist_ok=True)
    shutil.copy(original_lessons() / START_PAGE, scratch / "irlab/lessons")
    archive = Path(shutil.make_archive(str(scratch), "zip", scratch))
    return archive.rename(archive.with_name(f"irlab-{sha256(archive.read_bytes()).hexdigest()[:12]}.zip"))
