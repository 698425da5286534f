"""The library's own source, for lessons to show the few lines that make a decision."""

import ast
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from irlab.errors import UnknownName
from irlab.views.listing import python_html

_PACKAGE = Path(__file__).parent.parent
_READABLE = ("ir", "semantics", "analysis", "passes")
_DEFINITION = re.compile(r"(?:def|class) (\w+)")


@dataclass(frozen=True, repr=False)
class Source:
    path: str
    text: str

    def __repr__(self) -> str:
        return f"# {self.path}\n{self.text}"

    def html(self) -> str:
        return python_html(repr(self))


def source(name: str) -> Source:
    """The code of a rule, function or method of irlab, such as "icmp-add-no-wrap" or "place_phis".

    Where several files define the name, put the file's first: "skip_phi.may_compare_directly".
    """
    stem, _, wanted = name.replace("-", "_").rpartition(".")
    known: list[str] = []
    paths = (path for layer in _READABLE for path in sorted((_PACKAGE / layer).rglob("*.py")))
    for path in (path for path in paths if stem in ("", path.stem)):
        text = path.read_text(encoding="utf-8")
        defined = _DEFINITION.findall(text)
        known += (name for name in defined if not name.startswith("_"))
        for node in ast.walk(ast.parse(text)) if wanted in defined else ():  # parsing every file takes a second
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == wanted:
                first = min(part.lineno for part in [node, *node.decorator_list])
                code = textwrap.dedent("\n".join(text.splitlines()[first - 1 : node.end_lineno]))
                return Source(path.relative_to(_PACKAGE.parent).as_posix(), code)
    raise UnknownName("function of irlab", wanted, known)
