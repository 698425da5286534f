"""The library's own source, for lessons to show the few lines that make a decision."""

import ast
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from irlab.errors import UnknownName
from irlab.passes.instcombine import book
from irlab.passes.registry import OWN
from irlab.views.listing import python_html

_PACKAGE = Path(__file__).parent.parent
_READABLE = ("ir", "semantics", "analysis", "passes")
_DEFINITION = re.compile(r"(?:def|class) (\w+)")
# Lessons and programs still use the names of files that have since been merged into others.
_RELEASED = {
    "skip_phi.may_compare_directly": "instcombine.may_compare_directly",
    "shuffle_after_def.place_widening": "instcombine.after_definition",
    "shuffle_at_block_start.place_widening": "instcombine.at_block_start",
    "shuffle_as_reviewed.place_widening": "instcombine.as_reviewed",
    "gep_context.later_gep": "vectorizer.later_gep",
    "llvm22_offsets.trust_second_flag": "vectorizer.trust_second_flag",
    "llvm22_offsets.in_narrow_bytes": "vectorizer.in_narrow_bytes",
    "predicates.is_invariant": "scev.is_invariant",
    "by_induction": "scev.by_induction",  # the prover has one too
    "strengthen_first.prepare": "indvars.prepare",
    "infer_flags.gather_flags": "indvars.gather_flags",
}


@dataclass(frozen=True, repr=False)
class Source:
    path: str
    text: str

    def __repr__(self) -> str:
        return f"# {self.path}\n{self.text}"

    def _repr_html_(self) -> str:
        return python_html(repr(self))


def source(name: str) -> Source:
    """A rule of yours, or a rule, function or method of irlab, such as "icmp-add-no-wrap" or "place_phis".

    Where several files define the name, put its file or folder first: "widening.place_widening".
    """
    if own := getattr(OWN.get(name), "text", ""):
        return Source("your rule", own)
    if name in book.ENTRIES:
        return Source("irlab/passes/instcombine/book.rules", f"{name}:{book.ENTRIES[name]}")
    name = name.replace("-", "_")
    place, _, wanted = _RELEASED.get(name, name).rpartition(".")
    known = [*book.ENTRIES]
    paths = (path for layer in _READABLE for path in sorted((_PACKAGE / layer).rglob("*.py")))
    for path in (path for path in paths if place in ("", path.stem, *path.relative_to(_PACKAGE).parts)):
        text = path.read_text(encoding="utf-8")
        defined = _DEFINITION.findall(text)
        known += (name for name in defined if not name.startswith("_"))
        for node in ast.walk(ast.parse(text)) if wanted in defined else ():  # parsing every file takes a second
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == wanted:
                first = min(part.lineno for part in [node, *node.decorator_list])
                code = textwrap.dedent("\n".join(text.splitlines()[first - 1 : node.end_lineno]))
                return Source(path.relative_to(_PACKAGE.parent).as_posix(), code)
    raise UnknownName("function of irlab", wanted, known)
