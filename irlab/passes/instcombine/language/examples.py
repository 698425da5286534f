"""Small functions on which a rule fires, or just fails to: the tests that a patch for LLVM needs."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice, product, tee

from irlab.ir import Constant, ConstantInt, DominatorTree, Function, build, parse, predicates, to_signed
from irlab.ir.types import I1, Type, VectorType
from irlab.passes.inserter import insert_result
from irlab.passes.instcombine import instcombine
from irlab.passes.instcombine.language.matching import Match, matches
from irlab.passes.instcombine.language.proofs import is_known
from irlab.passes.instcombine.language.syntax import Pattern, values_in
from irlab.trace import Recorder

_TRIED_FIRST = [3, 5, 6, 4, 2, 7, 8, -4, 127, -128, 255, 256, 65535]
_NUMBERS = list(dict.fromkeys(_TRIED_FIRST + sorted(range(-256, 256), key=abs)))
_RANGES = ["", "0, 16", "-16, 0", "1, 3", "16, 17"]  # for a variable, so that a guard on it is known to hold
_MOST_CONSTANTS, _MOST_TRIES, _MOST_EXAMPLES = 5000, 150, 12


def _functions(patterns: list[Pattern], failing: str, like: Type) -> Iterator[Function]:
    """Functions that are the left side, on which every precondition holds but `failing`; plain constants first."""
    first, widths = patterns[0], patterns[0].usual_widths[0]

    def as_wanted(match: Match, on_values: bool, holds: Callable[[str], object]) -> bool:
        asked = ((w, g) for w, g in match.pattern.guards.items() if bool(values_in(g)) == on_values and "_use" not in g)
        return all((holds(guard) is True) != (written == failing) for written, guard in asked)

    rounds = ((last, product(_NUMBERS[: n + 1], repeat=len(first.symbols))) for n, last in enumerate(_NUMBERS))
    chosen = chain([_NUMBERS[: len(first.symbols)]], (v for last, each in rounds for v in each if last in v))
    cut = (tuple(map(to_signed, values, (widths[first.types[c]] for c in first.symbols))) for values in chosen)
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
        is_poison = any(isinstance(n, ConstantInt) and n.value >= n.type.width for n in amounts)
        is_apt = not is_poison or failing or "poison" in first.target[-1].operands
        if is_apt and as_wanted(match, True, partial(is_known, DominatorTree(function), match)):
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
    yield "basic", "The basic case" + (". WARNING: it is not canonical" if preempted(basic, patterns) else ""), basic
    yield "splat", "Splat vectors", example(patterns, like=VectorType(2, I1))
    for shape, needs in zip(patterns[0].source, patterns[-1].source, strict=True):
        changes = (["commuted"] if shape.commutes else []) + ([] if shape == patterns[0].root else ["extra_use"])
        for change in changes + sorted(shape.flags):
            function = parse(str(basic.module))["f"]
            line = next(each for each in function.instructions() if each.ref == shape.name)
            if change == "extra_use":
                function.module.add(use := parse(f"declare void @use.{line.type}({line.type})")[f"use.{line.type}"])
                build.call(use, [line]).insert_after(line)
                yield f"extra_use_{line.name}", f"{line.ref} has another use", function
            elif change != "commuted":
                line.set_flags(line.flags - {change})
                purpose = f"Negative test: no {change}" if change in needs.flags else f"no {change}"
                yield f"no_{change}_{line.name}", purpose, function
            elif not any(isinstance(operand, Constant) for operand in line.arguments or line.operands):
                line.set_operands([line.operands[1], line.operands[0], *line.operands[2:]])
                line.predicate = line.predicate and predicates.swapped(line.predicate)
                yield f"commuted_{line.name}", f"The operands of {line.ref} are swapped", function
    for number, guard in enumerate((guard for guard in patterns[0].guards if "one_use" not in guard), 1):
        yield f"negative_{number}", f"Negative test for `{guard}`", example(patterns, guard)
