"""The identities in book.rules. They are tried in silence: only the one that applies becomes a part of the trace."""

import re
from functools import cache
from importlib.resources import files

from irlab.ir import ConstantInt, Instruction, predicates
from irlab.passes.instcombine.language.matching import kind_of, matches
from irlab.passes.instcombine.language.syntax import Pattern, patterns, read
from irlab.passes.instcombine.rule import Rule
from irlab.semantics.folding import fold
from irlab.trace import Recorder

WIDTHS = frozenset({1, 8, 16, 32, 64})  # irlab's tests prove each rule at these, and at no others does it fire
_TEXT = (files("irlab.passes.instcombine") / "book.rules").read_text("utf-8")
ENTRIES: dict[str, str] = dict(re.findall(r"(?m)^([-\w]+):(.*(?:\n .*)*)", _TEXT))
_WORDS = frozenset(re.findall(r"[-\w.]+", _TEXT))
_NEEDED = re.compile(r"%[ct] = (\S+)|%r = .* (-?\d|poison|%x, %x)[ ,].*=>")  # what the root's operands must be
_patterns = cache(lambda name: [p for p in patterns(*read(ENTRIES[name])) if "false" not in p.preconditions])


@cache
def _candidates(root: str, predicate: str, operands: frozenset[str]) -> list[tuple[str, Pattern]]:
    """The rules that may fit such an instruction. Only they are ever parsed."""
    same_root = {name: text for name, text in ENTRIES.items() if re.search(rf"%r = {re.escape(root)} .*=>", text)}
    names = [name for name, text in same_root.items() if operands.issuperset(map("".join, _NEEDED.findall(text)))]
    either_way = predicate, predicates.swapped(predicate or "eq")
    return [(name, pattern) for name in names for pattern in _patterns(name) if pattern.root.predicate in either_way]


def look_up(root: Instruction) -> Rule | None:
    """The first rule that applies. LLVM: `simplifyInstruction`, and much of each visitor."""
    operands = _WORDS.intersection(str(v.signed) if isinstance(v, ConstantInt) else kind_of(v) for v in root.operands)
    twice = {"%x, %x"} if len(set(root.operands)) < len(root.operands) else set()
    for name, pattern in _candidates(kind_of(root), root.predicate, operands | twice):
        for match in matches(pattern, root):
            if WIDTHS.issuperset(match.widths) and match.explain(Recorder()):
                # An instruction on constants alone is left to the rule fold-constants.
                return None if not root.call and fold(root) else Rule(name, frozenset(), match.apply)
    return None
