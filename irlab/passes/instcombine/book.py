"""The identities in book.rules. They are tried in silence: only the one that applies becomes a part of the trace.

Nothing is proved here. irlab's tests prove each rule at `WIDTHS`, and at no other width does it fire.
"""

import re
from functools import cache, partial
from importlib.resources import files

from irlab.ir import Constant, Instruction, Value
from irlab.passes.instcombine.language.matching import Match, matches, operation
from irlab.passes.instcombine.language.pattern import Pattern, patterns, read
from irlab.passes.instcombine.rule import Context, Rule
from irlab.trace.recorder import Recorder

WIDTHS = frozenset({1, 8, 16, 32, 64})
_TEXT = (files("irlab.passes.instcombine") / "book.rules").read_text("utf-8")
ENTRIES: dict[str, str] = dict(re.findall(r"(?m)^([-\w]+):(.*(?:\n .*)*)", _TEXT))


@cache
def _ending_in(root: str) -> list[tuple[str, Pattern]]:
    """A rule is parsed only once its last operation is met."""
    named = ((name, text) for name, text in ENTRIES.items() if re.search(rf"%r = {re.escape(root)} .*\s*=>", text))
    return [(name, p) for name, text in named for p in patterns(*read(text)) if "false" not in p.preconditions]


@cache
def _candidates(root: str, predicate: str, kinds: frozenset[str]) -> list[tuple[str, Pattern]]:
    """Those that need no other kinds of operand than these: an operation, or "C" for a constant."""

    def may_fit(pattern: Pattern) -> bool:
        fixed = set(pattern.root.operands) - set(pattern.variables)
        needed = (pattern.defined[operand].opcode if operand[0] == "%" else "C" for operand in fixed)
        return kinds.issuperset(needed) and pattern.root.predicate == predicate

    return [(name, pattern) for name, pattern in _ending_in(root) if may_fit(pattern)]


def look_up(root: Instruction) -> list[Rule]:
    """The first rule that applies, if any. LLVM: `simplifyInstruction`, and much of each visitor."""
    if root.type.is_int and not all(isinstance(operand, Constant) for operand in root.operands):
        kinds = (operation(v) if isinstance(v, Instruction) else "C" * isinstance(v, Constant) for v in root.operands)
        for name, pattern in _candidates(operation(root), root.predicate, frozenset(kinds)):
            for match in matches(pattern, root):
                if WIDTHS.issuperset(match.widths) and match.explain(Recorder()):
                    return [Rule(name, frozenset(), partial(_apply, match))]
    return []


def _apply(match: Match, root: Instruction, context: Context) -> Value | None:
    return match.replacement() if match.explain(context.trace) else None
