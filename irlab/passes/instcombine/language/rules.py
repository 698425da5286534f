"""A learner's rule: running it, proving it, and finding the examples that make it a patch for LLVM."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, product, tee
from os import PathLike
from typing import Any

from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.files import write_file
from irlab.ir import Constant, DominatorTree, Function, Instruction, Value, build, parse, predicates, wrap_signed
from irlab.ir.constants import ConstantInt
from irlab.ir.types import I1, Type, VectorType
from irlab.passes.inserter import insert_result
from irlab.passes.instcombine import instcombine
from irlab.passes.instcombine.language import proofs, syntax
from irlab.passes.instcombine.language.matching import Match, matches
from irlab.passes.instcombine.language.proofs import as_functions, is_known, prove_case, prove_rule, spell_widths
from irlab.passes.instcombine.language.syntax import Pattern, Shape, Widths, values_in
from irlab.passes.instcombine.rule import Context, Rule
from irlab.passes.pipeline import optimize
from irlab.passes.registry import register
from irlab.semantics.prover.proof import Proof
from irlab.trace import Recorder

_WIDTHS = (8, 4, 16, 32, 64)
_NUMBERS = list(
    dict.fromkeys([3, 5, 6, 4, 2, 7, 8, -4, 127, -128, 255, 256, 65535, *sorted(range(-256, 256), key=abs)])
)
_RANGES = ["", "0, 16", "-16, 0", "1, 3", "16, 17"]  # for a variable, so that a guard on it is known to hold
_MOST_CONSTANTS, _MOST_TRIES, _MOST_EXAMPLES = 5000, 150, 12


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
        self._proved: set[Widths] = set()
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
        for finding, *changed in _variations(*parts) if proof else ():
            patterns = list(syntax.patterns(*changed))
            protects = proofs.undefined_guards(patterns, widths) - proofs.undefined_guards(self.patterns, widths)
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
        verb = next(
            (words for words, form in outcomes.items() if not differences(theirs, form)), "makes something else:"
        )
        return f"On the basic test, opt {verb} `{_body(theirs)}`."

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


def _variations(source: list[Shape], target: list[Shape], guards: list[str]) -> Iterator[tuple[Any, ...]]:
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


def _functions(patterns: list[Pattern], failing: str, like: Type) -> Iterator[Function]:
    """Functions that are the left side, on which every precondition holds but `failing`; plain constants first."""
    first, widths = patterns[0], patterns[0].usual_widths[0]

    def as_wanted(match: Match, on_values: bool, holds: Callable[[str], object]) -> bool:
        asked = ((w, g) for w, g in match.pattern.guards.items() if bool(values_in(g)) == on_values and "_use" not in g)
        return all((holds(guard) is True) != (written == failing) for written, guard in asked)

    rounds = ((last, product(_NUMBERS[: n + 1], repeat=len(first.symbols))) for n, last in enumerate(_NUMBERS))
    chosen = chain([_NUMBERS[: len(first.symbols)]], (v for last, each in rounds for v in each if last in v))
    cut = (tuple(map(wrap_signed, values, (widths[first.types[c]] for c in first.symbols))) for values in chosen)
    tried = islice((Match(p, widths, values, like, {}) for values in cut for p in patterns), _MOST_CONSTANTS)
    ranges = list(product(_RANGES if first.guarded else [""], repeat=len(first.variables)))
    for match, ends in islice(((m, r) for m in tried if as_wanted(m, False, m.compute) for r in ranges), _MOST_TRIES):
        types, result = map(match.type, first.variables), match.type(first.root.name)
        typed = (f"{t} range({t.scalar} {e})" if e and t.width > 1 else t for t, e in zip(types, ends, strict=True))
        arguments = ", ".join(f"{type} {name}" for type, name in zip(typed, first.variables, strict=True))
        function = parse(f"define {result} @f({arguments}) {{ ret {result} poison }}")["f"]
        match.found.update({argument.ref: argument for argument in function.arguments})
        (ret := function.entry.terminator).set_operand(0, match.build(match.pattern.source, function.module))
        insert_result(ret, ret)
        match.found.update({value.ref: value for value in function.instructions()})
        amounts = (i.operands[1] for i in function.instructions() if i.opcode in ("shl", "lshr", "ashr"))
        is_poison = not failing and any(isinstance(n, ConstantInt) and n.value >= n.type.width for n in amounts)
        if not is_poison and as_wanted(match, True, partial(is_known, DominatorTree(function), match)):
            yield function


def preempted(function: Function, patterns: list[Pattern]) -> Function | None:
    """What irlab's own InstCombine makes of the function, if no left side remains in that."""
    instcombine(after := parse(str(function.module))["f"], Recorder())
    return None if any(any(matches(p, root)) for p in patterns for root in after.instructions()) else after


def example(patterns: list[Pattern], failing: str = "", like: Type = I1) -> Function | None:
    """If possible, one that InstCombine's own rules leave for this rule."""
    firsts, rest = tee(islice(_functions(patterns, failing, like), _MOST_EXAMPLES))
    return next(chain((function for function in rest if not preempted(function, patterns)), firsts), None)


def tests(patterns: list[Pattern], basic: Function) -> Iterator[tuple[str, str, Function | None]]:
    """Each test's name, purpose and function. That is None if no example was found."""
    yield "basic", "The basic case" + ". WARNING: it is not canonical" * bool(preempted(basic, patterns)), basic
    yield "splat", "Splat vectors", example(patterns, like=VectorType(2, I1))
    for shape, needs in zip(patterns[0].source, patterns[-1].source, strict=True):
        for change in ["commuted"] * shape.commutes + ["extra_use"] * (shape != patterns[0].root) + sorted(shape.flags):
            function = parse(str(basic.module))["f"]
            line = next(each for each in function.instructions() if each.ref == shape.name)
            if change == "extra_use":
                function.module.add(use := parse(f"declare void @use.{line.type}({line.type})")[f"use.{line.type}"])
                build.call(use, [line]).insert_after(line)
                yield f"extra_use_{line.name}", f"{line.ref} has another use", function
            elif change != "commuted":
                line.set_flags(line.flags - {change})
                yield f"no_{change}_{line.name}", f"{'Negative test: ' * (change in needs.flags)}no {change}", function
            elif not any(isinstance(operand, Constant) for operand in line.arguments or line.operands):
                line.set_operands([line.operands[1], line.operands[0], *line.operands[2:]])
                line.predicate = line.predicate and predicates.swapped(line.predicate)
                yield f"commuted_{line.name}", f"The operands of {line.ref} are swapped", function
    for number, guard in enumerate((guard for guard in patterns[0].guards if "one_use" not in guard), 1):
        yield f"negative_{number}", f"Negative test for `{guard}`", example(patterns, guard)
