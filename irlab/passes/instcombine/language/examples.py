"""Small functions on which a rule fires, or just fails to: the tests that LLVM's InstCombine guide asks for."""

from collections.abc import Iterator
from itertools import islice, product

from irlab.ir import I1, Constant, DominatorTree, Function, Instruction, Type, VectorType, build, predicates
from irlab.ir.parser import parse
from irlab.passes.inserter import insert_result
from irlab.passes.instcombine import instcombine
from irlab.passes.instcombine.language.matching import Match, matches
from irlab.passes.instcombine.language.pattern import Pattern, values_in
from irlab.passes.instcombine.language.proofs import is_known
from irlab.trace.recorder import Recorder

_NUMBERS = list(dict.fromkeys([3, 5, 6, 4, 2, 7, 1, 12, 16, 8, -4, 0, -1, 127, -128, *range(-128, 128)]))
_RANGES = ["", "0, 16", "-16, 0", "1, 3", "16, 17"]  # for a variable, so that a guard on it is known to hold
_MOST_CONSTANTS, _MOST_FUNCTIONS, _MOST_EXAMPLES = 5000, 150, 12


def _candidates(patterns: list[Pattern], failing: str, like: Type) -> Iterator[Match]:
    """Constants that pass each guard on constants but `failing`, the plainest first."""
    widths = patterns[0].plain_widths()
    rounds = (product(_NUMBERS[: n + 1], repeat=len(patterns[0].symbols)) for n in range(len(_NUMBERS)))
    chosen = (each for n, round in enumerate(rounds) for each in round if _NUMBERS[n] in each or not n)
    for match in islice((Match(p, widths, each, like, {}) for each in chosen for p in patterns), _MOST_CONSTANTS):
        plain = ((w, guard) for w, guard in match.pattern.guards.items() if not (values_in(guard) or "one_use" in w))
        if all((match.compute(guard) is True) != (written == failing) for written, guard in plain):
            yield match


def _examples(patterns: list[Pattern], failing: str, like: Type) -> Iterator[Function]:
    """Functions that are the left side, on which every precondition holds but `failing`."""
    first = patterns[0]
    ranges = list(product(*(_RANGES if first.guarded else [""] for _ in first.variables)))
    for match, ends in islice(((m, r) for m in _candidates(patterns, failing, like) for r in ranges), _MOST_FUNCTIONS):
        types, result = map(match.type, first.variables), match.type(first.root.name)
        typed = (f"{t} range({t.scalar} {e})" if e and t.width > 1 else t for t, e in zip(types, ends, strict=True))
        arguments = ", ".join(f"{type} {name}" for type, name in zip(typed, first.variables, strict=True))
        function = parse(f"define {result} @f({arguments}) {{ ret {result} poison }}")["f"]
        match.found.update({argument.ref: argument for argument in function.arguments})
        (ret := function.entry.terminator).set_operand(0, match.build(match.pattern.source, function.module))
        insert_result(ret, ret)
        asked = [(written, guard) for written, guard in match.pattern.guards.items() if values_in(guard)]
        if all(is_known(DominatorTree(function), match, guard) != (written == failing) for written, guard in asked):
            yield function


def combined(function: Function) -> Function:
    """What irlab's own InstCombine makes of it."""
    instcombine(copy := parse(str(function.module))["f"], Recorder())
    return copy


def example(patterns: list[Pattern], failing: str = "", like: Type = I1) -> Function | None:
    """If possible, one in which the left side outlives InstCombine's own rules."""
    first = None
    for function in islice(_examples(patterns, failing, like), _MOST_EXAMPLES):
        if has_left_side(combined(function), patterns):
            return function
        first = first or function
    return first


def has_left_side(function: Function, patterns: list[Pattern]) -> bool:
    return any(any(matches(pattern, root)) for pattern in patterns for root in function.instructions())


def tests(patterns: list[Pattern], basic: Function) -> Iterator[tuple[str, str, Function | None]]:
    """Each test's name, purpose and function. That is None if no example was found."""
    yield "basic", "The basic case", basic
    yield "splat", "Splat vectors", example(patterns, like=VectorType(2, I1))
    for shape, required in zip(patterns[0].source, patterns[-1].source, strict=True):
        for change in ["commuted"] * shape.commutes + ["extra_use"] * (shape != patterns[0].root) + sorted(shape.flags):
            function = parse(f"{basic.module}\ndeclare void @use({basic[shape.name].type})")["f"]
            assert isinstance(line := function[shape.name], Instruction)
            if change == "extra_use":
                build.call(function.module["use"], [line]).insert_after(line)
                yield f"extra_use_{line.name}", f"{line.ref} has another use", function
            elif change != "commuted":
                line.set_flags(line.flags - {change})
                kind = "Negative test" if change in required.flags else "The flag is optional"
                yield f"no_{change}_{line.name}", f"{kind}: {line.ref} lacks {change}", function
            elif not any(isinstance(operand, Constant) for operand in line.arguments or line.operands):
                line.set_operands([line.operands[1], line.operands[0], *line.operands[2:]])
                line.predicate = line.predicate and predicates.swapped(line.predicate)
                yield f"commuted_{line.name}", f"The operands of {line.ref} are swapped", function
    for number, guard in enumerate((guard for guard in patterns[0].guards if "one_use" not in guard), 1):
        yield f"negative_{number}", f"Negative test: not known that `{guard}`", example(patterns, guard)
