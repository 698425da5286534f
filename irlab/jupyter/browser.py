"""In a browser, Z3 and matplotlib are downloaded when first imported. course/browser/kernel.js loads this."""

import site
import sys
from hashlib import sha256
from io import BytesIO
from zipfile import ZipFile

import irlab_browser
from pyodide_js import loadedPackages, lockfile


class _Downloader:
    """An import finder that only puts the files in place. Python's own finders, which come after it, load them."""

    def find_spec(self, name: str, *where: object) -> None:
        if package := {"z3": "z3-solver", "matplotlib": "matplotlib"}.get(name):
            _install(package)
            sys.path_importer_cache.clear()


def _install(package: str) -> None:
    """Like Pyodide's `loadPackage`. That must be awaited, which neither an import nor a control's callback can do."""
    if not hasattr(loadedPackages, package):
        entry = getattr(lockfile.packages, package)
        for needed in entry.depends:
            _install(needed)
        wheel = irlab_browser.download(entry.file_name).to_bytes()
        if sha256(wheel).hexdigest() != entry.sha256:
            raise ModuleNotFoundError(f"the browser could not download {entry.file_name}")
        ZipFile(BytesIO(wheel)).extractall(site.getsitepackages()[0])
        setattr(loadedPackages, package, "irlab")


sys.meta_path.insert(0, _Downloader())
