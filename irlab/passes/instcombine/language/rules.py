"""A learner's rule: running it, proving it, and preparing it as a patch for LLVM."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike

from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.files import write_file
from irlab.ir import Function, Instruction, Value
from irlab.ir.parser import parse
from irlab.passes.instcombine.language.examples import combined, example, has_left_side, tests
from irlab.passes.instcombine.language.matching import matches
from irlab.passes.instcombine.language.pattern import INTRINSICS, Shape, Widths, flags_of, patterns, read
from irlab.passes.instcombine.language.proofs import as_functions, is_known, prove_case, prove_rule, spell_widths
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
            if (basic := example(self.patterns)) and not has_left_side(after := combined(basic), self.patterns):
                change = f"InstCombine itself turns `{_body(basic)}` into `{_body(after)}`"
                proof.warnings.insert(0, f"the left side is not canonical, so the rule may never meet it: {change}")
        return proof

    def review(self, widths: Sequence[int] = _WIDTHS, timeout: float = 10, *, llvm: bool = False) -> str:
        """The proof, and each one change to the rule that could be proved too. `llvm` asks if opt does the fold."""
        lines = [str(proof := self.prove(widths, timeout))]
        for finding, *changed in self._variations() if proof else ():
            if (other := prove_rule(list(patterns(*changed)), widths, timeout)).verdict != "counterexample":
                lines.append(f"{'At these widths,' if other else 'The prover cannot tell whether'} {finding}.")
        if llvm:
            from irlab.llvm.tools import compare_with_llvm

            basic = self._basic()
            ((theirs, differs, _),) = compare_with_llvm(basic, f"instcombine<{self.name}>").pairs()
            verb = "already does this fold" if not differs else "does not do this fold"
            lines.append(f"opt {verb}: from `{_body(basic)}` it makes `{_body(theirs)}`.")
        return "\n".join(lines)

    def _variations(self) -> Iterator[tuple[str, list[Shape], list[Shape], list[str]]]:
        def flip(side: list[Shape], line: Shape, flag: str) -> list[Shape]:
            return [shape._replace(flags=shape.flags ^ {flag}) if shape is line else shape for shape in side]

        source, target, guards = self.source, self.target, self.guards
        for guard in (guard for guard in guards if "one_use" not in guard):
            yield f"the proof does not need `{guard}`", source, target, [other for other in guards if other != guard]
        for line, flag in ((line, flag) for line in source for flag in sorted(line.flags) if "?" not in flag):
            yield f"the proof does not need {flag} on {line.name}", flip(source, line, flag), target, guards
        for line, flag in ((line, flag) for line in target for flag in flags_of(line.opcode) if flag not in line.flags):
            yield f"the new {line.name} could have {flag}", source, flip(target, line, flag), guards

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


def _body(function: Function) -> str:
    return "; ".join(map(str, function.instructions()))
