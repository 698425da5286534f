"""Judges for a whole analysis or pass. `kept_back` programs are left out of the students' copy of a course."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from irlab.course.answers import WrongForm, ask
from irlab.course.exercise import Judge, NotYet, Wrong, describe
from irlab.course.judges import spell_bounds
from irlab.ir import Function, Module, Value
from irlab.ir.parser import parse
from irlab.passes.pipeline import Trace, optimize
from irlab.passes.registry import Pass, function_pass
from irlab.trace.steps import counted


def write_analysis(
    programs: Sequence[str], reference: Callable[[Function], object], kept_back: Sequence[str] = ()
) -> Judge:
    """The answer, like `reference`, maps a function to a dict of facts, such as a set of values for each block."""

    def judge(analysis: object) -> str:
        places = [(ir, function.name) for ir in (*programs, *kept_back) for function in parse(ir).definitions]
        for ir, name in places:
            function = parse(ir)[name]  # the answer gets a copy of its own, which it may spoil
            truth, found = _spell_facts(reference(function)), _spell_facts(ask(analysis, parse(ir)[name]))
            for key, fact in truth.items():
                if found.get(key) != fact:
                    said = f"`{found[key]}`" if key in found else "nothing"
                    raise Wrong(f"For `{key}` in `@{name}` your analysis gives {said}, not `{fact}`.", function)
        return f"Your analysis agrees with the reference on {counted(len(places), 'function')}."

    return judge


def _spell_facts(facts: object) -> dict[str, str]:
    def spell(fact: object) -> str:
        if isinstance(fact, Value):
            return fact.ref
        if isinstance(fact, Iterable) and not isinstance(fact, str):
            return "{" + ", ".join(sorted(set(map(spell, fact)))) + "}"
        return str(fact)

    if not isinstance(facts, Mapping):
        raise WrongForm(f"The function must return a dict, not a {type(facts).__name__}.")
    return {spell(key): spell(fact) for key, fact in facts.items()}


def write_pass(programs: Sequence[str], reference: str, kept_back: Sequence[str] = (), share: float = 1) -> Judge:
    """The answer is `def my_pass(function, trace)`, and each of its edits must be proved.

    Once dead code is gone, it must have saved that `share` of the instructions that the pipeline `reference` saves.
    """

    def judge(run: object) -> str:
        if not callable(run):
            raise WrongForm("Give the pass itself: `def my_pass(function, trace)`.")
        modules = [parse(ir) for ir in (*programs, *kept_back)]
        traces = [_run(run, module) for module in modules]
        checks = [trace.check() for trace in traces]
        for trace, check in sorted(zip(traces, checks, strict=True), key=lambda pair: pair[1].first_bad is None):
            if check.first_bad is not None:
                reason = f"Your pass is wrong on `@{trace.steps[check.first_bad].function}`. {check.headline}"
                raise Wrong(reason, *([check.proof] if check.proof is not None else []), trace)
            if not check:
                raise NotYet("The prover can neither prove nor refute an edit. Try smaller edits.", check, trace)
        if not (edits := sum(len(trace.verdicts) for trace in traces)):
            raise NotYet("The pass changes none of the programs that it was tried on.")
        yours = [_saved(module, trace.result) for module, trace in zip(modules, traces, strict=True)]
        theirs = [_saved(module, optimize(module, reference).result) for module in modules]
        report = f"It made {counted(edits, 'edit')} in {counted(len(modules), 'program')}, and each is proved. "
        report += f"It saves {counted(sum(yours), 'instruction')}, and `{reference}` saves {sum(theirs)}."
        if sum(yours) < share * sum(theirs):
            behind = next(trace for trace, one, other in zip(traces, yours, theirs, strict=True) if one < other)
            raise NotYet(f"{report} The task asks for {share:.0%} of that. Here yours leaves more:", behind.result)
        return report + spell_bounds([bound for check in checks for bound in check.bounds])

    return judge


def _run(run: Pass, module: Module) -> Trace:
    function_pass("your-answer")(run)
    try:
        trace = optimize(module, "your-answer")
    except Exception as error:
        raise Wrong(f"{describe(error).splitlines()[0]}. It was given this program.", module) from error
    if trace.error:
        raise Wrong(f"The pass stopped: {trace.error.splitlines()[0]}", trace)
    return trace


def _saved(before: Module, after: Module) -> int:
    def size(module: Module) -> int:
        return sum(len(list(function.instructions())) for function in optimize(module, "dce").result.definitions)

    return size(before) - size(after)
