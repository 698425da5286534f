"""Judges for a whole analysis or pass. `kept_back` programs are left out of the students' copy of a course."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from irlab.course.exercise import Judge, NotYet, Wrong, describe
from irlab.course.judges import WrongForm, ask, spell_bounds
from irlab.ir import Function, Module, Value, parse
from irlab.passes.pipeline import optimize
from irlab.passes.registry import function_pass
from irlab.trace import counted, spell_fact
from irlab.views.graphs.control_flow import cfg


def write_analysis(
    programs: Sequence[str], reference: Callable[[Function], object], kept_back: Sequence[str] = ()
) -> Judge:
    """The answer, like `reference`, maps a function to a dict of facts, such as a set of values for each block."""
    places = [(ir, function.name) for ir in (*programs, *kept_back) for function in parse(ir).definitions]

    def judge(analysis: object) -> str:
        for ir, name in places:
            function = parse(ir)[name]  # the answer gets a copy of its own, which it may spoil
            truth, found = _spell_facts(reference(function)), _spell_facts(ask(analysis, parse(ir)[name]))
            for key, fact in truth.items():
                if found.get(key) != fact:
                    said = f"`{found[key]}`" if key in found else "nothing"
                    reason = f"For `{key}` in `@{name}` your analysis gives {said}, not `{fact}`."
                    raise Wrong(reason, function, cfg(function, instructions=False))
        return f"Your analysis agrees with the reference on {counted(len(places), 'function')}."

    return judge


def _spell_facts(facts: object) -> dict[str, str]:
    def spell(fact: Any) -> str:
        is_collection = isinstance(fact, Iterable) and not isinstance(fact, str | Value | Mapping)
        return spell_fact(set(map(spell, fact)) if is_collection else fact)

    if not isinstance(facts, Mapping):
        raise WrongForm(f"The function must return a dict, not a {type(facts).__name__}.")
    return {spell(key): spell(fact) for key, fact in facts.items()}


def write_pass(programs: Sequence[str], reference: str, kept_back: Sequence[str] = (), share: float = 1) -> Judge:
    """The answer is `def my_pass(function, trace)`, and each of its edits must be proved.

    Once dead code is gone, it must have saved that `share` of the instructions that the pipeline `reference` saves.
    """
    modules = [parse(ir) for ir in (*programs, *kept_back)]
    optimize(Module(), reference)  # a mistake in either must stop the teacher, not fail the student

    def judge(run: object) -> str:
        if not callable(run):
            raise WrongForm("Give the pass itself: `def my_pass(function, trace)`.")
        function_pass("your-answer")(run)
        traces, checks = [], []
        for module in modules:
            try:
                traces.append(trace := optimize(module, "your-answer"))
            except Exception as error:
                raise Wrong(f"{describe(error).splitlines()[0]}. It was given this program.", module) from error
            checks.append(check := trace.check())
            if check.first_bad is not None:
                reason = f"Your pass is wrong on `@{trace.steps[check.first_bad].function}`. {check.headline}"
                raise Wrong(reason, *([check.proof] if check.proof is not None else []), trace)
            if trace.error:
                raise Wrong(f"The pass stopped: {trace.error.splitlines()[0]}", trace)
        for trace, check in zip(traces, checks, strict=True):
            if not check:
                reason = "The prover can neither prove nor refute an edit. It may be wrong, or too large."
                raise NotYet(reason, check, trace)
        if not (edits := sum(len(trace.verdicts) for trace in traces)):
            raise NotYet("The pass changes none of the programs that it was tried on.")
        yours = [_size(module) - _size(trace.result) for module, trace in zip(modules, traces, strict=True)]
        theirs = [_size(module) - _size(optimize(module, reference).result) for module in modules]
        report = f"It made {counted(edits, 'edit')} in {counted(len(modules), 'program')}, and each is proved. "
        report += f"After `dce`, it saves {counted(sum(yours), 'instruction')}, and `{reference}` saves {sum(theirs)}."
        if sum(map(min, yours, theirs)) < share * sum(theirs):  # a gain on one program hides no miss on another
            one, other, trace = next(each for each in zip(yours, theirs, traces, strict=True) if each[0] < each[1])
            gap = f"On this program yours saves {one}, and `{reference}` {other}. After `dce`, yours leaves:"
            left = optimize(trace.result, "dce").result
            raise NotYet(f"{report} The task asks for {share:.0%} of what that saves. {gap}", left)
        return report + spell_bounds([bound for check in checks for bound in check.bounds])

    return judge


def _size(module: Module) -> int:
    return sum(len(list(function.instructions())) for function in optimize(module, "dce").result.definitions)
