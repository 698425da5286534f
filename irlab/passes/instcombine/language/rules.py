"""A learner's rule: running it, proving it, and making it a patch for LLVM."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike
from typing import Any

from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.files import write_file
from irlab.ir import Function, Instruction, Value, parse
from irlab.passes.instcombine.language import proofs, syntax
from irlab.passes.instcombine.language.examples import example, preempted, tests
from irlab.passes.instcombine.language.matching import matches
from irlab.passes.instcombine.language.proofs import as_functions, is_known, prove_case, prove_rule, spell_widths
from irlab.passes.instcombine.rule import Context, Rule
from irlab.passes.pipeline import optimize
from irlab.passes.registry import register
from irlab.semantics.prover.proof import Proof
from irlab.trace import Recorder

_WIDTHS = (8, 4, 16, 32, 64)


def rule(name: str, text: str, when: str | Sequence[str] = ()) -> "PatternRule":
    """Define a rule. A pipeline runs it alone as `name`, or with irlab's rules as `instcombine<name>`."""
    made = PatternRule(name, text, [when] if isinstance(when, str) else when)
    register(name, made.as_rule())
    return made


@checks("prove review save_tests")
class PatternRule:
    def __init__(self, name: str, text: str, guards: Sequence[str] = ()) -> None:
        self.name, (self.source, self.target, self.guards) = name, syntax.read("\nwhen ".join([text, *guards]))
        self.patterns = list(syntax.patterns(self.source, self.target, self.guards))
        self._proved: set[syntax.Widths] = set()
        as_functions(self.patterns[0], self.patterns[0].usual_widths[0])  # so that a mistake shows now

    def __repr__(self) -> str:
        lines = [*map(str, self.source), "=>", *map(str, self.target), *(f"when {guard}" for guard in self.guards)]
        return "\n  ".join([f"Rule {self.name}:", *lines])

    def as_rule(self) -> Rule:
        opcode = self.source[-1].opcode
        return Rule(self.name, frozenset(["call" if opcode in syntax.INTRINSICS else opcode]), self.rewrite, repr(self))

    def rewrite(self, root: Instruction, context: Context) -> Value | None:
        trace, known = context.trace, partial(is_known, context.known_bits.tree)
        found = [match for pattern in self.patterns for match in matches(pattern, root)]
        shape = "; ".join(str(line._replace(flags=frozenset())) for line in self.source)
        if not trace.check(found, f"{root.ref} has the shape `{shape}`", root, role="match"):
            return None
        # Prefer a match that passes its guards. If there is none, the nearest explains why.
        match = min(found, key=lambda each: sum(not holds for holds, _, _ in each.conditions(known)))
        old, new = match.pattern.root, match.pattern.target[-1]
        if old.flags < new.flags <= root.flags and new._replace(flags=old.flags) == old:
            trace.stop(f"{root.ref} has the flags that the rule adds", root, role="match")
            return None
        if self._proved and match.widths not in self._proved and match.explain(Recorder(), known):
            statement = f"this rewrite can be proved at {spell_widths(match.widths)}, which the rule's proof left out"
            if not trace.check(prove_case(match.pattern, match.widths, match.values), statement, root):
                return None
        return match.apply(root, context, known)

    def prove(self, widths: Sequence[int] = _WIDTHS, timeout: float = 10) -> Proof:
        """For all values and all constants that pass the guards, at each of the widths in turn.

        Once it holds, the rule fires at another width only if it can be proved for the constants met there.
        """
        if proof := prove_rule(self.patterns, widths, timeout):
            self._proved.update(self.patterns[0].choices(tuple(widths)))
            for pattern in self.patterns:  # examples should be at widths where the rule holds
                pattern.usual_widths.sort(key=lambda choice: choice not in self._proved)
            if (basic := example(self.patterns)) and (after := preempted(basic, self.patterns)):
                advice = "match that form" if after.entry.terminator.previous else "that needs no rule of yours"
                change = f"irlab's InstCombine turns `{_body(basic)}` into `{_body(after)}`; {advice}"
                proof.warnings.insert(0, f"the left side is not canonical, so the rule may never meet it: {change}")
        return proof

    def review(self, widths: Sequence[int] = _WIDTHS, timeout: float = 10, *, llvm: bool = False) -> str:
        """The proof, and each one change to the rule that could be proved too. `llvm` asks if opt does the fold."""
        lines, parts = [str(proof := self.prove(widths, timeout))], (self.source, self.target, self.guards)
        undefined_already = proofs.undefined_guards(self.patterns, widths) if proof else set()
        for finding, *changed in _variations(*parts) if proof else ():
            patterns = list(syntax.patterns(*changed))
            protects = proofs.undefined_guards(patterns, widths) - undefined_already
            if not (protects or (other := prove_rule(patterns, widths, timeout)).counterexample):
                lines.append(f"{'At these widths,' if other else 'The prover cannot tell whether'} {finding}.")
        return "\n".join([*lines, self._ask_opt()] if llvm else lines)

    def _ask_opt(self) -> str:
        from irlab.llvm.tools import differences, opt_command, run_tool

        if not (left := example(self.patterns)):
            return "opt was not asked: irlab found no small example on which the rule fires."
        right, command = optimize(left, self.name).result["f"], opt_command("instcombine")
        theirs, of_right = (parse(run_tool(command, str(side.module), 20).stdout)["f"] for side in (left, right))
        outcomes = {
            "does not do this fold, but leaves": left,
            "already does this fold:": right,
            "already turns both sides into one form:": of_right,
        }
        verbs = (words for words, form in outcomes.items() if not differences(theirs, form))
        return f"On the basic test, opt {next(verbs, 'makes something else:')} `{_body(theirs)}`."

    def save_tests(self, path: str | PathLike[str]) -> str:
        """Write the tests that a review asks for, with CHECK lines for `instcombine<rule>`. Returns the text."""
        if not (basic := example(self.patterns)):
            remedy = f'`irlab.optimize(module, "instcombine<{self.name}>").save_test(path)` takes one of your own'
            raise IRLabError(f"found no small example on which {self.name} fires; {remedy}")
        found = list(tests(self.patterns, basic))
        bodies = [str(function).replace("@f(", f"@{name}(") for name, _, function in found if function]
        declared = {str(g): None for _, _, f in found if f for g in f.module.functions.values() if not g.blocks}
        text = optimize(parse("\n".join([*bodies, *declared])), f"instcombine<{self.name}>").save_test(path)
        for name, purpose, function in found:
            header = "".join(re.findall(rf"(?m)^define .*@{name}\(", text))
            text = text.replace(header, f"; {purpose}.\n{header}") if function else f"{text}; Missing: {purpose}.\n"
        write_file(path, text)
        return text

    def alive2(self) -> str:
        """@src and @tgt for all constants, with the guards assumed; a pair for each predicate and optional flag."""
        pairs = [str(as_functions(p, p.usual_widths[0])) for p in self.patterns if "false" not in p.preconditions]
        return "\n".join(re.sub("@src|@tgt", rf"\g<0>{n or ''}", pair) for n, pair in enumerate(pairs))


def _variations(source: list[syntax.Shape], target: list[syntax.Shape], guards: list[str]) -> Iterator[tuple[Any, ...]]:
    """The rule with one guard or flag fewer on the left, or one flag more on the right, after what that would show."""
    for guard in (guard for guard in guards if "one_use" not in guard):
        yield f"the proof does not need `{guard}`", source, target, [other for other in guards if other != guard]
    for line, flag in ((shape, flag) for shape in source + target for flag in syntax.FLAGS.get(shape.opcode, ())):
        left, right = ([s._replace(flags=s.flags ^ {flag}) if s is line else s for s in x] for x in (source, target))
        if flag in line.flags and left != source:
            yield f"the proof does not need {flag} on {line.name}", left, target, guards
        elif flag not in line.flags and right != target:
            yield f"the new {line.name} could have {flag}", source, right, guards


def _body(function: Function) -> str:
    promises = (f"{argument.ref} has {word}" for argument in function.arguments for word in argument.attributes)
    return "; ".join([*promises, *map(str, function.instructions())])
