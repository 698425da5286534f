"""Proving a rule for all its constants at once, for one choice of widths, predicates and flags at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from irlab.analysis.assumptions import is_valid_at
from irlab.analysis.conditions import implied
from irlab.analysis.known_bits.query import KnownBitsAnalysis
from irlab.analysis.values import promised_ranges
from irlab.errors import IRLabError
from irlab.ir import ConstantInt, DominatorTree, Instruction, Module, parse
from irlab.passes.instcombine.language.formulas import Formulas
from irlab.passes.instcombine.language.matching import Match
from irlab.passes.instcombine.language.syntax import CASTS, Pattern, Widths, tree, values_in
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.prove import prove
from irlab.trace import Recorder


def as_functions(pattern: Pattern, widths: Widths, values: Sequence[int] = (), with_poison: bool = False) -> Module:
    """The two sides as @src, which assumes the guards, and @tgt. The constants are arguments unless given `values`.

    To assume a fact about %x also rules out that it is poison, which known bits never do. So `with_poison` the
    guards speak of an argument %x.known, and %x is poison wherever it would differ from that.
    """
    text, root = "", pattern.root.name
    renamed = {name: f"{name}.any" for name in pattern.guarded if with_poison}
    for side, shapes in [("src", pattern.source), ("tgt", pattern.source[:-1] + pattern.target)]:
        formulas = Formulas(pattern, widths)
        formulas.operands |= dict(zip(pattern.symbols, map(str, values), strict=False))
        formulas.operands |= {name: f"{name}.known" for name in renamed}
        arguments = [f"i{formulas.width(v)} {renamed.get(v, v)}" for v in pattern.variables] + formulas.constants()
        guards = pattern.preconditions if side == "src" else []
        formulas.assume(guard for guard in guards if guard != "true" and not values_in(guard))
        for name, shape in [*dict.fromkeys(pattern.variables).items(), *((shape.name, shape) for shape in shapes)]:
            result = formulas.add(shape, renamed.get(name, name)) if shape else name
            if name in renamed:
                type = f"i{formulas.width(name)}"
                formulas.lines.append(f"{name}.same = icmp eq {type} {name}.any, {name}.known")
                formulas.lines.append(f"{name} = select i1 {name}.same, {type} {name}.any, {type} poison")
        formulas.operands = {name: name for name in pattern.guarded} | formulas.operands
        formulas.assume(filter(values_in, guards))
        text += formulas.function(side, arguments, formulas.width(root), result)
    module = parse(text, "rule")
    for dead in reversed(list(module["tgt"].instructions())):
        if not dead.use_count and not dead.is_terminator:
            dead.erase()
    return module


@lru_cache(maxsize=1024)
def prove_case(pattern: Pattern, widths: Widths, values: tuple[int, ...] = (), timeout: float = 10) -> Proof:
    proof = prove(*as_functions(pattern, widths, values).definitions, timeout=timeout)
    if proof and pattern.guarded:
        second = prove(*as_functions(pattern, widths, values, with_poison=True).definitions, timeout=timeout)
        reason = f"as {' or '.join(pattern.guarded)} may be poison whatever is known of it, {second.reason}"
        return proof if second else replace(second, reason=reason)
    return proof


def prove_rule(patterns: list[Pattern], widths: Sequence[int], timeout: float) -> Proof:
    first = patterns[0]
    if min(widths, default=0) < 1 or not (choices := first.choices(tuple(widths))):
        raise IRLabError(f"`widths` must fit the rule's casts and any bswap, as [8, 16, 32] would, not {widths!r}")
    proved, possible = dict[Widths, Proof](), [pattern for pattern in patterns if "false" not in pattern.preconditions]
    for choice in choices:
        for pattern in possible:
            if not (proof := prove_case(pattern, choice, (), timeout)):
                before = f" (it holds at {spell_widths(*held)})" if (held := proved.keys() - {choice}) else ""
                case = f" for `{'; '.join(map(str, pattern.source))}`" if len(patterns) > 1 else ""
                return replace(proof, reason=f"at {spell_widths(choice)}{before}{case}, {proof.reason}")
            if not proof.is_vacuous:
                proved.setdefault(choice, proof)
    if not proved:
        return Proof("unknown", f"the rule can never fire: {_why_vacuous(patterns, choices[0])}")
    proof, types = next(iter(proved.values())), "the types are" if first.type_count > 2 else "the type is"
    proof = replace(proof, bounds=[f"{types} {spell_widths(*proved)}", *proof.bounds], warnings=list(proof.warnings))
    if any(shape.opcode in CASTS and not first.types[shape] for shape in first.source):
        proof.bounds.append("a cast's operand is an i1; `zext iN %x` would stand for any narrower type")
    if vacuous := [choice for choice in choices if choice not in proved]:
        proof.warnings.append(f"at {spell_widths(*vacuous)} it can never fire: {_why_vacuous(patterns, vacuous[0])}")
    for guard in sorted(undefined_guards(possible, widths)):
        risk = "can be undefined or poison, as when it divides by zero, and in C++ that could crash the compiler"
        proof.warnings.append(f"the guard `{guard}` {risk}; put a guard before it that rules this out")
    with_i1 = (choice for choice in first.choices((1, *sorted(widths)[:2])) if choice not in choices)
    if any(prove_case(pattern, choice, (), timeout).counterexample for choice in with_i1 for pattern in possible):
        proof.warnings.append("it can be wrong at i1, so there it fires only where the rewrite at hand is proved")
    return proof


@lru_cache(maxsize=1024)
def follows(pattern: Pattern, widths: Widths, facts: tuple[str, ...], guard: str) -> Proof:
    """Whether a guard holds for all values and constants that the facts, which are guards too, allow."""
    given, asked = Formulas(pattern, widths), Formulas(pattern, widths)
    given.operands = asked.operands = given.operands | {name: name for name in pattern.guarded}
    given.assume(facts)
    text = given.function("src", given.constants(), 1, "true")
    return prove(*parse(text + asked.function("tgt", given.constants(), 1, asked.truth(tree(guard)))).definitions)


def undefined_guards(patterns: list[Pattern], widths: Sequence[int]) -> set[str]:
    """Those that can divide by zero or shift too far when the guards before them hold."""
    choice = patterns[0].choices(tuple(widths))[0]
    asked = ((p, tuple(p.preconditions[:n]), guard) for p in patterns for n, guard in enumerate(p.preconditions))
    return {guard for p, earlier, guard in asked if follows(p, choice, earlier, f"({guard}) or true").counterexample}


def is_known(tree: DominatorTree, match: Match, guard: str) -> bool:
    """Whether a guard follows from known bits, `range`, and the compares that an assume or a branch settles."""
    pattern, analysis = match.pattern, KnownBitsAnalysis(tree, Recorder(), reads_branches=True)
    root, names = match.instruction(pattern.root.name), {match.found[name]: name for name in pattern.guarded}
    facts = [f"{symbol} == {value}" for symbol, value in zip(pattern.symbols, match.values, strict=True)]
    for name in pattern.guarded:
        known = analysis.of(value := match.found[name], root)
        facts.append(f"{name} & {known.zero | known.one} == {known.one}")
        facts += (" or ".join(f"ule({name} - {r.low}, {r.size - 1})" for r in each) for each in promised_ranges(value))
    assumed = [(a.arguments[0], True) for a in analysis.assumes if a.block and is_valid_at(a, root, tree)[0]]
    for part, holds in (part for settled in assumed + analysis.branches(root.parent) for part in implied(*settled)):
        if isinstance(part, Instruction) and part.opcode == "icmp" and names.keys() & part.operands:
            sides = [str(v.value) if isinstance(v, ConstantInt) else names.get(v, "") for v in part.operands]
            facts += [f"{'' if holds else 'not '}{part.predicate}({', '.join(sides)})"] if all(sides) else []
    return bool(proof := follows(pattern, match.widths, tuple(facts), guard)) and not proof.is_vacuous


def _why_vacuous(patterns: list[Pattern], widths: Widths) -> str:
    alone = {f"the guard `{guard}` never holds": [guard] for guard in patterns[0].guards}
    for reason, guards in (alone | {"its guards never hold together": list(patterns[0].guards)}).items():
        assumed = ((p, tuple(p.guards[guard] for guard in guards if "one_use" not in guard)) for p in patterns)
        if all(follows(pattern, widths, facts, "true").is_vacuous for pattern, facts in assumed):
            return reason
    return "its left side is always undefined"


def spell_widths(*choices: Widths) -> str:
    """Such as "i8, i16", or for a rule with two types "i8/i16, i8/i32"."""
    return ", ".join(f"i{'/i'.join(map(str, each))}" for each in sorted({(*sorted(w[1:] or w),) for w in choices}))
