"""Proving a rule for all its constants at once, a width at a time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from irlab.errors import IRLabError
from irlab.ir import Function, IntType
from irlab.ir.parser import parse
from irlab.passes.instcombine.language.formulas import Formulas
from irlab.passes.instcombine.language.pattern import Pattern, Shape
from irlab.semantics.prover.proof import Proof
from irlab.semantics.prover.prove import prove


def as_functions(
    pattern: Pattern, guards: list[str], width: int, values: Sequence[int] = ()
) -> tuple[Function, Function]:
    """The two sides as functions. The constants are arguments unless given `values`, and the guards are assumed."""
    sides = [("src", pattern.source, guards), ("tgt", pattern.source[:-1] + pattern.target, [])]
    module = parse("\n".join(_function_text(pattern, width, values, *side) for side in sides), "rule")
    for dead in reversed(list(module["tgt"].instructions())):
        if not dead.use_count and not dead.is_terminator:
            dead.erase()
    return module["src"], module["tgt"]


def _function_text(
    pattern: Pattern, width: int, values: Sequence[int], name: str, shapes: list[Shape], guards: list[str]
) -> str:
    formulas = Formulas(width, pattern.symbols)

    def type_of(value: str) -> str:
        return "i1" if value in pattern.bits else f"i{width}"

    def operand(shape: Shape, index: int) -> str:
        text = shape.operands[index]
        if text[0] == "%":
            return text
        return _bit(text) if pattern.is_bit(shape, index) else formulas.constant(text)

    formulas.lines += [f"%{c} = add i{width} {value}, 0" for c, value in zip(pattern.symbols, values, strict=False)]
    formulas.assume(guards)
    result = pattern.root.name
    for shape in shapes:
        operands = [operand(shape, n) for n in range(len(shape.operands))]
        if not shape.opcode:
            result = operands[0]
            continue
        for n in range(3 if shape.opcode == "select" else 1):  # the other opcodes give just their first operand's type
            operands[n] = f"{'i1' if pattern.is_bit(shape, n) else formulas.type} {operands[n]}"
        listed = ", ".join(operands)
        cast = f" to {formulas.type}" * (shape.opcode in ("zext", "sext"))
        formulas.lines.append(f"{shape.name} = {shape.opcode} {' '.join(shape.flags)} {shape.predicate} {listed}{cast}")
    arguments = [f"{type_of(v)} {v}" for v in pattern.variables]
    arguments += [f"i{width} noundef %{c}" for c in pattern.symbols if not values]
    type = type_of(pattern.root.name)
    return "\n".join(
        [f"define {type} @{name}({', '.join(arguments)}) {{", *formulas.lines, f"ret {type} {result}", "}"]
    )


def prove_rule(pattern: Pattern, guards: list[str], widths: Sequence[int], timeout: float) -> Proof:
    least = pattern.least_width
    if not (isinstance(widths, Sequence) and widths and all(isinstance(w, int) and w >= least for w in widths)):
        raise IRLabError(f"`widths` must be a list such as [8, 16], with none below {least}, not {widths!r}")
    proved, vacuous = list[int](), list[int]()
    for width in widths:
        proof = prove(*as_functions(pattern, guards, width), timeout=timeout)
        if not proof:
            before = f" (it holds at {_spell(proved)})" * bool(proved)
            return replace(proof, reason=f"at i{width}{before}, {proof.reason}")
        (vacuous if proof.is_vacuous else proved).append(width)
        if len(proved) == 1 and proved[0] == width:
            first = proof
    if not proved:
        return Proof("unknown", f"the rule can never fire: {_why_vacuous(pattern, guards, widths[0])}")
    proof = replace(first, bounds=[f"the type is {_spell(proved)}", *first.bounds])  # with what else it assumes
    if vacuous:
        proof.warnings.append(f"at {_spell(vacuous)} it can never fire: {_why_vacuous(pattern, guards, vacuous[0])}")
    if least == 1 and 1 not in widths and prove(*as_functions(pattern, guards, 1), timeout=timeout).counterexample:
        proof.warnings.append("it can be wrong at i1, so there it fires only where the rewrite at hand is proved")
    return proof


@lru_cache(maxsize=1024)
def holds_for(pattern: Pattern, width: int, values: tuple[int, ...]) -> bool:
    """Whether the rule is proved at one width, for these values of its constants."""
    return bool(prove(*as_functions(pattern, [], width, values)))


def _why_vacuous(pattern: Pattern, all_guards: list[str], width: int) -> str:
    for guards in (*([guard] for guard in all_guards), all_guards):
        formulas = Formulas(width, pattern.symbols)
        formulas.assume(guards)
        function = formulas.as_function("i1", "true")
        if prove(function, function).is_vacuous:
            return f"the guard `{guards[0]}` never holds" if len(guards) == 1 else "its guards never hold together"
    return "its left side is always undefined"


def _bit(text: str) -> str:
    if text not in ("true", "false", "0", "1", "-1"):
        raise IRLabError(f"`{text}` stands where an i1 is needed; only true and false can")
    return "false" if text in ("false", "0") else "true"


def _spell(widths: list[int]) -> str:
    return ", ".join(str(IntType(width)) for width in sorted(widths))
