"""A learner's rule: running it, proving it, and preparing it as a patch for LLVM."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike
from typing import Any

from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.files import write_file
from irlab.ir import Function, Instruction, Value
from irlab.ir.parser import parse
from irlab.passes.instcombine.language.examples import example, preempted, tests
from irlab.passes.instcombine.language.matching import matches
from irlab.passes.instcombine.language.proofs import as_functions, is_known, prove_case, prove_rule, spell_widths
from irlab.passes.instcombine.language.syntax import FLAGS, INTRINSICS, Shape, Widths, patterns, read
from irlab.passes.instcombine.rule import Context, Rule
from irlab.passes.pipeline import optimize
from irlab.passes.registry import register
from irlab.semantics.prover.proof import Proof

_WIDTHS = (8, 4, 16, 32, 64)


def rule(name: str, text: str, when: str | Sequence[str] = ()) -> "PatternRule":
    """Define a rule. A pipeline runs it alone as `name`, or with irlab's rules as `instcombine<name>`."""
    made = PatternRule(name, text, [when] if isinstance(when, str) else when)
    register(name, made.as_rule())
    return made


@checks("prove review save_tests")
class PatternRule:
    def __init__(self, name: str, text: str, guards: Sequence[str] = ()) -> None:
        self.name, (self.source, self.target, self.guards) = name, read("\nwhen ".join([text, *guards]))
        self.patterns = list(patterns(self.source, self.target, self.guards))
        self._proved: set[Widths] = set()
        as_functions(self.patterns[0], self.patterns[0].plain_widths())  # so that a mistake shows now

    def __repr__(self) -> str:
        lines = [*map(str, self.source), "=>", *map(str, self.target), *(f"when {guard}" for guard in self.guards)]
        return "\n  ".join([f"Rule {self.name}:", *lines])

    def as_rule(self) -> Rule:
        opcode = self.source[-1].opcode
        return Rule(self.name, frozenset(["call" if opcode in INTRINSICS else opcode]), self.rewrite, repr(self))

    def rewrite(self, root: Instruction, context: Context) -> Value | None:
        trace, known = context.trace, partial(is_known, context.known_bits.tree)
        found = [match for pattern in self.patterns for match in matches(pattern, root)]
        shape = "; ".join(str(line._replace(flags=frozenset())) for line in self.source)
        if not trace.check(found, f"{root.ref} has the shape `{shape}`", root, role="match"):
            return None
        # Prefer a match that passes its guards. If there is none, the nearest explains why.
        match = min(found, key=lambda each: sum(not holds for holds, _, _ in each.conditions(known)))
        if not match.explain(trace, known):
            return None
        if self._proved and match.widths not in self._proved:
            statement = f"this rewrite can be proved at {spell_widths(match.widths)}, which the rule's proof left out"
            if not trace.check(prove_case(match.pattern, match.widths, match.values), statement, root):
                return None
        return match.replacement()

    def prove(self, widths: Sequence[int] = _WIDTHS, timeout: float = 10) -> Proof:
        """For all values and all constants that pass the guards, at each of the widths in turn.

        Once it holds, the rule fires at another width only if it can be proved for the constants met there.
        """
        if proof := prove_rule(self.patterns, widths, timeout):
            self._proved.update(self.patterns[0].choices(tuple(widths)))
            if (basic := example(self.patterns)) and (after := preempted(basic, self.patterns)):
                change = f"irlab's InstCombine turns `{_body(basic)}` into `{_body(after)}`; match that form"
                proof.warnings.insert(0, f"the left side is not canonical, so the rule may never meet it: {change}")
        return proof

    def review(self, widths: Sequence[int] = _WIDTHS, timeout: float = 10, *, llvm: bool = False) -> str:
        """The proof, and each one change to the rule that could be proved too. `llvm` asks if opt does the fold."""
        lines, parts = [str(proof := self.prove(widths, timeout))], (self.source, self.target, self.guards)
        for finding, *changed in _variations(*parts) if proof else ():
            if not (other := prove_rule(list(patterns(*changed)), widths, timeout)).counterexample:
                lines.append(f"{'At these widths,' if other else 'The prover cannot tell whether'} {finding}.")
        if llvm:
            from irlab.llvm.tools import compare_with_llvm

            ((theirs, differs, _),) = compare_with_llvm(basic := self._basic(), f"instcombine<{self.name}>").pairs()
            verb = "does not do this fold, but leaves" if _body(theirs) == _body(basic) else "makes something else:"
            lines.append(f"On the basic test, opt {verb if differs else 'already does this fold:'} `{_body(theirs)}`.")
        return "\n".join(lines)

    def _basic(self) -> Function:
        if not (basic := example(self.patterns)):
            raise IRLabError(f"found no small example on which {self.name} fires; use save_test on one of your own")
        return basic

    def save_tests(self, path: str | PathLike[str]) -> str:
        """Write the tests that a review asks for, with CHECK lines for `instcombine<rule>`. Returns the text."""
        found = list(tests(self.patterns, self._basic()))
        bodies = [str(function).replace("@f(", f"@{name}(") for name, _, function in found if function]
        declared = {str(g): None for _, _, f in found if f for g in f.module.functions.values() if not g.blocks}
        text = optimize(parse("\n".join([*bodies, *declared])), f"instcombine<{self.name}>").save_test(path)
        for name, purpose, function in found:
            header = "".join(re.findall(rf"(?m)^define .*@{name}\(", text))
            text = text.replace(header, f"; {purpose}.\n{header}") if function else f"{text}\n; TODO: {purpose}.\n"
        write_file(path, text)
        return text

    def alive2(self) -> str:
        """@src and @tgt for all constants, with the guards assumed; a pair for each predicate and optional flag."""
        cases = [pattern for pattern in self.patterns if "false" not in pattern.preconditions]
        pairs = [str(as_functions(pattern, pattern.plain_widths())) for pattern in cases]
        return "\n".join(re.sub("@src|@tgt", rf"\g<0>{n or ''}", pair) for n, pair in enumerate(pairs))


def _variations(source: list[Shape], target: list[Shape], guards: list[str]) -> Iterator[tuple[Any, ...]]:
    """The rule with one guard or flag fewer on the left, or one flag more on the right, after what that would show."""
    for guard in (guard for guard in guards if "one_use" not in guard):
        yield f"the proof does not need `{guard}`", source, target, [other for other in guards if other != guard]
    for line, flag in ((shape, flag) for shape in source + target for flag in FLAGS.get(shape.opcode, ())):
        left, right = ([s._replace(flags=s.flags ^ {flag}) if s is line else s for s in x] for x in (source, target))
        if flag in line.flags and left != source:
            yield f"the proof does not need {flag} on {line.name}", left, target, guards
        elif flag not in line.flags and right != target:
            yield f"the new {line.name} could have {flag}", source, right, guards


def _body(function: Function) -> str:
    return "; ".join(map(str, function.instructions()))
