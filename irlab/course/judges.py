"""Reading an answer, and judging it. Each judge computes, runs or proves; none compares with a stored answer."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from irlab.analysis.loops import Loops
from irlab.course.exercise import Judge, NotYet, Wrong, describe
from irlab.errors import UnknownName
from irlab.ir import ConstantInt, DominatorTree, Function, Instruction, Module, Value, parse, verify
from irlab.passes.inserter import replace_instruction
from irlab.passes.pipeline import optimize
from irlab.semantics.interpreter.python_values import POISON
from irlab.semantics.interpreter.run import run
from irlab.semantics.prover.comparison import difference
from irlab.semantics.prover.prove import prove

# What a rewritten function still lacks, or "". Without one, a copy of the source would pass.
Goal = Callable[[Function], str]

_KINDS = {bool: "True or False", int: "a number", str: "a word"}


class WrongForm(Wrong):
    """A fault in an answer's form is reported as one, and never as a wrong idea."""

    def __init__(self, advice: str) -> None:
        super().__init__(f"The answer is not in a form that can be judged. {advice}")


def read_list(answer: object, advice: str, length: int | None = None) -> list[Any]:
    """`[30, 15]`, `("30", "15")` and `"{30,+,15}"` are the same list."""
    if isinstance(answer, str):
        answer = re.findall(r"-?[\w.]+", answer)
    if not isinstance(answer, list | tuple) or length not in (None, len(answer)):
        raise WrongForm(advice)
    return [_read_word(item) if isinstance(item, str) else item for item in answer]


def _read_word(text: str) -> object:
    word = text.strip().lower()
    return int(word) if re.fullmatch(r"-?\d+", word) else {"true": True, "false": False}.get(word, word)


def read_names(answer: object, among: Collection[str]) -> set[str]:
    items = [answer] if isinstance(answer, str) else answer
    if not (isinstance(items, set | frozenset | list | tuple) and all(isinstance(item, str | int) for item in items)):
        raise WrongForm('Give a set of names, such as `{"a", "b"}`.')
    names = {name for item in items for name in re.findall(r"""[^\s,%{}\[\]"':]+""", str(item))}
    if among and (unknown := names.difference(among)):
        raise WrongForm(f"Of those that the task asks about, {UnknownName('one', min(unknown), among)}")
    return names


def ask(rule: object, *arguments: object, yes_or_no: bool = False) -> Any:
    """What a learner's function returns."""
    if not callable(rule):
        raise WrongForm("Give the function itself, without calling it.")
    try:
        result = rule(*arguments)
    except Exception as error:
        long = [argument for argument in arguments if "\n" in str(argument)]
        given = "what is shown below" if long else ", ".join(f"`{argument}`" for argument in arguments)
        raise Wrong(f"{describe(error).splitlines()[0]}. It was given {given}.", *long) from error
    if result is ...:
        raise NotYet("Put your answer in place of `...`.")
    if yes_or_no and not isinstance(result, int | None):
        raise WrongForm(f"The function must return True or False, not `{result!r}`.")
    return result


def without(*opcodes: str) -> Goal:
    def goal(function: Function) -> str:
        return next((f"It still has `{i}`." for i in function.instructions() if i.opcode in opcodes), "")

    return goal


def predict(compute: Callable[[], object], why_not: Callable[[Any], str], any_length: bool = False) -> Judge:
    """The answer must equal what `compute` gives. `why_not` is given one that does not, but has the same form."""

    def judge(answer: object) -> str:
        if isinstance(truth := compute(), list) and answer != truth:
            kinds = [_KINDS.get(type(item), "a value") for item in truth]
            advice = f"Give a list like `[{', '.join([*kinds[:1], '...'] if any_length else kinds)}]`."
            truth, answer = read_list(truth, ""), read_list(answer, advice, None if any_length else len(truth))
            if answer != truth and any(type(a) is not type(b) for a, b in zip(answer, truth, strict=False)):
                raise WrongForm(advice)
        if truth != answer:
            raise Wrong(why_not(answer))
        return "That is what irlab computes."

    return judge


def predict_names(compute: Callable[[], set[str]], extra: str, missing: str, among: Collection[str] = ()) -> Judge:
    """The answer is a set of names from `among`. `extra` says what is wrong with the name `{}`; `missing` advises."""

    def judge(answer: object) -> str:
        names, truth = read_names(answer, among), compute()
        if names - truth:
            raise Wrong(extra.format(f"`%{min(names - truth)}`"))
        if count := len(truth - names):
            raise Wrong(f"No name is wrong, but {count} {'is' if count == 1 else 'are'} missing. {missing}".strip())
        return "That is what irlab computes."

    return judge


def predict_runs(ir: str, *calls: Sequence[object]) -> Judge:
    """The answer lists how `@f` ends on each list of arguments: a value, "poison" or "undefined"."""

    def judge(answer: object) -> str:
        advice = f'Give a list of {len(calls)} outcomes, each a number, `"poison"` or `"undefined"`.'
        guesses = [POISON if guess == "poison" else guess for guess in read_list(answer, advice, len(calls))]
        if any(isinstance(guess, str | None) and guess != "undefined" for guess in guesses):
            raise WrongForm(advice)
        for guess, arguments in zip(guesses, calls, strict=True):
            result = run(parse(ir)["f"], *arguments)
            if guess != (result.value if result.outcome == "returned" else result.outcome):
                raise Wrong(f"You said {guess}, but {result.title} {result.ending}. {result.poison_story}".strip())
        return "That is how each run ends."

    return judge


def breaking_input(ir: str) -> Judge:
    """The answer is an argument, or a list of them, on which `@tgt` does what `@src` does not allow."""

    def judge(answer: object) -> str:
        module, arguments = parse(ir), answer if isinstance(answer, list | tuple) else [answer]
        source, target = (run(module[name], *arguments) for name in ("src", "tgt"))
        if found := difference(source, target):
            return f"On that input {found}."
        excused = source.outcome == "undefined" or source.value is POISON
        reason = "The source allows that." if excused else "That shows no fault."
        raise Wrong(f"{source.title} {source.ending}, and {target.title} {target.ending}. {reason}")

    return judge


def write_ir(ir: str, goal: Goal) -> Judge:
    """The answer must refine `@src` and meet the goal. It is a function, a module, or the text of either or a body."""

    def judge(answer: object) -> str:
        source = parse(ir)["src"]
        target = _read_function(answer, source)
        bounds = require_refinement(source, target, "Your function is not a correct replacement.")
        if lack := goal(target) or _hidden_work(target):
            raise Wrong(f"Your function is a correct replacement, but not what the task asks for. {lack}")
        return f"Proved: your function refines `@src`.{spell_bounds(bounds)}"

    return judge


def _hidden_work(function: Function) -> str:
    """A goal looks at one function, so the work must not move to another."""
    operands = {value for instruction in function.instructions() for value in instruction.operands}
    return next((f"It leaves work to `{f.ref}`." for f in function.module.definitions if f.address in operands), "")


def _read_function(answer: object, source: Function) -> Function:
    if isinstance(answer, str):
        if not re.search(r"^\s*define\b", answer, re.MULTILINE):
            header = next(line for line in str(source).splitlines() if line.startswith("define"))
            answer = f"{header}\n{answer}\n}}"
        answer = parse(answer)
    if isinstance(answer, Module) and answer.definitions:
        answer = answer["tgt"] if "tgt" in answer else answer.definitions[-1]
    if not isinstance(answer, Function):
        raise WrongForm("Give IR: the body of the function as a string, or the whole function.")
    return answer


def require_refinement(source: Function, target: Function, complaint: str, *evidence: object) -> list[str]:
    """The bounds of the proof, if there is one."""
    if not (verification := verify(target)):
        raise Wrong(f"{complaint} The IR is not valid.", *evidence, verification)
    proof = prove(source, target, timeout=30)
    if proof.counterexample:
        raise Wrong(complaint, *evidence, proof)
    if not proof:
        raise NotYet("The prover can neither prove nor refute this. Try a plainer answer.", *evidence, proof)
    if not (proof.every_trip or Loops(DominatorTree(source)).all):  # the answer's own loop may go wrong later
        raise NotYet("The prover follows your loop only part of the way. Try an answer with no loop.", *evidence, proof)
    return proof.bounds


def spell_bounds(bounds: Sequence[str]) -> str:
    return "".join(f" Bound: {bound}." for bound in dict.fromkeys(bounds))


def instances(
    write: Callable[..., str], asked: Callable[..., bool], differing: int | None = None, **choices: Sequence[object]
) -> tuple[list[str], list[str]]:
    """The IR that `write` gives for each combination of choices: where a rule is `asked` to fire, and the others.

    The first of each choice makes the task's example, and instances nearer to it come first. `differing` thins a
    large space to the near misses, which differ from the example in at most that many choices.
    """

    def distance(values: Sequence[object]) -> int:
        return sum(value != options[0] for value, options in zip(values, choices.values(), strict=True))

    fires, others = list[str](), list[str]()
    for values in sorted(product(*choices.values()), key=distance):
        if differing is not None and distance(values) > differing:
            break
        chosen = dict(zip(choices, values, strict=True))
        (fires if asked(**chosen) else others).append(write(**chosen))
    return fires, others


def write_rule(fires: Sequence[str], others: Sequence[str], goal: Goal) -> Judge:
    """The answer is a function that is given `%r` of each instance's `@f`, and returns its replacement or None.

    On `fires` it must meet the goal, once dead code is gone. On `others` it may do anything that is correct.
    `instances` makes the two lists.
    """

    def judge(rule: object) -> str:
        if not callable(rule):
            raise WrongForm("Give the rule itself: a function of one instruction.")
        bounds, fired = list[str](), set[str]()
        for number, ir in enumerate((*fires, *others)):
            if not (rewritten := _apply(rule, ir)):
                continue
            bounds += _prove_rewrite(ir, rewritten)
            fired.add(ir)
            if number < len(fires) and (lack := goal(cleaned := optimize(parse(rewritten), "dce").result["f"])):
                raise Wrong(f"The rule leaves this function, which is correct but no better. {lack}", cleaned)
        if not fired:
            raise NotYet("The rule changes none of the functions that it was tried on.")
        if missed := next((ir for ir in fires if ir not in fired), ""):
            raise Wrong("The rule leaves `%r` alone here, but should fire.", parse(missed)["f"])
        tried = f"The rule was tried on {len([*fires, *others])} functions. It fired on all {len(fires)} where it must"
        return f"{tried} and on {len(fired - set(fires))} more, and each rewrite is proved.{spell_bounds(bounds)}"

    return judge


@lru_cache(maxsize=4096)  # a learner's next attempt makes mostly the same rewrites
def _prove_rewrite(ir: str, rewritten: str) -> list[str]:
    source = parse(ir)["f"]
    complaint = f"The rule is wrong on this function, where it is given `{source['r']}`."
    return require_refinement(source, parse(rewritten)["f"], complaint, source)


def _apply(rule: Callable[[Instruction], object], ir: str) -> str:
    """The module's text after the rule, or "" if the rule left the function alone."""
    function = parse(ir)["f"]
    old, before = function["r"], str(function)
    assert isinstance(old, Instruction)
    try:
        new = rule(old)
        if isinstance(new, int):
            new = ConstantInt(old.type, new)
        if new is None or new is ...:
            new = old  # a change in place may have given it new operands
        if not isinstance(new, Value):
            raise TypeError(f"a rule returns a value of the IR, an integer or None, not a {type(new).__name__}")
        if old.block:
            replace_instruction(old, new)
        # Reading it back catches what the verifier takes for granted, such as a predicate that exists.
        return str(parse(str(function.module))) if str(function) != before else ""
    except Exception as error:
        reason = f"{describe(error).splitlines()[0]}. It was given `%r` of this function."
        raise Wrong(reason, parse(ir)["f"]) from error
