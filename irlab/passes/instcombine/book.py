"""The identities in book.rules. They are tried in silence: only the one that applies becomes a part of the trace.

Nothing is proved here. irlab's tests prove each rule at `WIDTHS`, and at no other width does it fire.
"""

import re
from functools import cache, partial
from importlib.resources import files

from irlab.ir import Instruction, Value
from irlab.passes.instcombine.language.matching import Match, kind_of, matches
from irlab.passes.instcombine.language.syntax import Pattern, patterns, read
from irlab.passes.instcombine.rule import Context, Rule
from irlab.semantics.folding import fold
from irlab.trace.recorder import Recorder

WIDTHS = frozenset({1, 8, 16, 32, 64})
_TEXT = (files("irlab.passes.instcombine") / "book.rules").read_text("utf-8")
ENTRIES: dict[str, str] = dict(re.findall(r"(?m)^([-\w]+):(.*(?:\n .*)*)", _TEXT))


@cache
def _candidates(root: str, inner: frozenset[str]) -> list[tuple[str, Pattern]]:
    """The rules that end in this operation and need no other operands than these. Only they are parsed."""
    names = [name for name, text in ENTRIES.items() if re.search(rf"%r = {re.escape(root)} .*\s*=>", text)]
    names = [name for name in names if inner.issuperset(re.findall(r"%[ct] = (\S+)", ENTRIES[name]))]
    return [(name, p) for name in names for p in _patterns(name)]


@cache
def _patterns(name: str) -> list[Pattern]:
    return [pattern for pattern in patterns(*read(ENTRIES[name])) if "false" not in pattern.preconditions]


def look_up(root: Instruction) -> list[Rule]:
    """The first rule that applies, if any. LLVM: `simplifyInstruction`, and much of each visitor."""
    if root.type.is_int and (root.call or not fold(root)):
        candidates = _candidates(kind_of(root), frozenset(map(kind_of, root.operands)))
        for name, match in ((name, match) for name, pattern in candidates for match in matches(pattern, root)):
            if WIDTHS.issuperset(match.widths) and match.explain(Recorder()):
                return [Rule(name, frozenset(), partial(_apply, match))]
    return []


def _apply(match: Match, root: Instruction, context: Context) -> Value | None:
    return match.replacement() if match.explain(context.trace) else None
