"""The students' copy of a teacher's course."""

import ast
import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from irlab.errors import IRLabError
from irlab.ir import reach


def for_students(path: Path) -> bytes:
    """One file of it: no solutions, and no programs that are kept back for grading."""
    try:
        if path.name.endswith("-exercises.py"):
            return _without_answers(path)
        if path.suffix != ".ipynb":
            if re.search(rb'\bEXERCISES\b|"cell_type"', content := path.read_bytes()):
                raise IRLabError(f"{path} looks like a stray copy with solutions; delete it, or begin its name with _")
            return content
        notebook = json.loads(path.read_bytes())
        tagged = ((cell, {tag.lower() for tag in cell["metadata"].get("tags", ())}) for cell in notebook["cells"])
        notebook["cells"] = [cell for cell, tags in tagged if not tags & {"solution", "solutions"}]
        return json.dumps(notebook, indent=1).encode()
    except (SyntaxError, ValueError, LookupError) as error:
        raise IRLabError(f"cannot read {path}: {error}") from None


def _without_answers(path: Path) -> bytes:
    """The file without `right=`, `wrong=`, `kept_back=`, the definitions that only those use, and comments."""
    tree = ast.parse(path.read_bytes())
    secrets: list[ast.AST] = []
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        is_exercise = any(keyword.arg == "judge" for keyword in call.keywords)
        hidden = ("right", "wrong", "kept_back") if is_exercise else ("kept_back",)
        secrets += (keyword for keyword in call.keywords if keyword.arg in hidden)
        call.keywords = [keyword for keyword in call.keywords if keyword.arg not in hidden]
    roots = {"EXERCISES"} | _names(part for part in tree.body if not _defined(part))
    needed = reach(roots, lambda name: _names(part for part in tree.body if name in _defined(part)))
    tree.body = [part for part in tree.body if not _defined(part) or _defined(part) & needed.keys()]
    parameters = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    for name in sorted(_names(secrets) & parameters.union(*map(_defined, tree.body))):
        print(f"irlab: students can read `{name}` in {path.name}, which needs it elsewhere too.", file=sys.stderr)
    return ast.unparse(tree).encode() + b"\n"


def _names(parts: Iterable[ast.AST]) -> set[str]:
    """Python's names, and the passes in each string that may be a pipeline."""
    nodes = [node for part in parts for node in ast.walk(part)]
    passes = (name for node in nodes if isinstance(node, ast.Constant) for name in str(node.value).split(","))
    return {*passes, *(node.id for node in nodes if isinstance(node, ast.Name))}


def _defined(part: ast.stmt) -> set[str]:
    """The names that a statement gives a value to or adds to, as in `x = 1` and `x.append(1)`."""
    match part:
        case ast.FunctionDef(decorator_list=[ast.Call(args=[ast.Constant(str(registered))])]):  # a pass has two names
            return {part.name, registered}
        case ast.ImportFrom(module=str(module), names=aliases) if re.match("_[^_]", module):  # a file that stays behind
            return {alias.asname or alias.name for alias in aliases}
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Expr(ast.Call(ast.Attribute(target))) | ast.AugAssign(target) | ast.AnnAssign(target):
            return _names([target])
        case ast.Assign(targets):
            return _names(targets)
    return set()
