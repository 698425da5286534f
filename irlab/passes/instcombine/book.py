"""The identities in book.rules. They are tried in silence: only the one that applies becomes a part of the trace.

Nothing is proved here. irlab's tests prove each rule at `WIDTHS`, and at no other width does it fire.
"""

import re
from functools import cache
from importlib.resources import files

from irlab.ir import Instruction
from irlab.passes.instcombine.language.matching import kind_of, matches
from irlab.passes.instcombine.language.syntax import Pattern, patterns, read
from irlab.passes.instcombine.rule import Rule
from irlab.semantics.folding import fold
from irlab.trace.recorder import Recorder

WIDTHS = frozenset({1, 8, 16, 32, 64})
_TEXT = (files("irlab.passes.instcombine") / "book.rules").read_text("utf-8")
ENTRIES: dict[str, str] = dict(re.findall(r"(?m)^([-\w]+):(.*(?:\n .*)*)", _TEXT))
_patterns = cache(lambda name: list(patterns(*read(ENTRIES[name]))))


@cache
def _candidates(root: str, inner: frozenset[str]) -> list[tuple[str, Pattern]]:
    """The rules that end in this operation and need no other operands than these. Only they are parsed."""
    names = [name for name, text in ENTRIES.items() if re.search(rf"%r = {re.escape(root)} .*\s*=>", text)]
    names = [name for name in names if inner.issuperset(re.findall(r"%[ct] = (\S+)", ENTRIES[name]))]
    return [(name, p) for name in names for p in _patterns(name) if "false" not in p.preconditions]


def look_up(root: Instruction) -> list[Rule]:
    """The first rule that applies, if any. LLVM: `simplifyInstruction`, and much of each visitor."""
    is_open = root.type.is_int and (root.call or not fold(root))  # constants alone are left to fold-constants
    for name, pattern in _candidates(kind_of(root), frozenset(map(kind_of, root.operands))) if is_open else ():
        for match in (m for m in matches(pattern, root) if WIDTHS.issuperset(m.widths) and m.explain(Recorder())):
            return [Rule(name, frozenset(), match.apply)]
    return []
