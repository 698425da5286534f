"""Running passes on each function in turn, with the verifier after each pass, and the trace that comes of it."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby
from os import PathLike
from typing import TYPE_CHECKING
from warnings import warn

from irlab.arguments import checks
from irlab.errors import IRLabError, UnknownName
from irlab.files import write_file
from irlab.ir import Function, Local, Module, clone_module, collector_paused, require_valid, verify
from irlab.passes.registry import OWN, PASSES, Pass, only_looks, plain_passes, resolve, split_passes
from irlab.trace import Recorder, Recording, Step, counted, first_few, listing_of
from irlab.trace.explanation import Explanation, locate
from irlab.trace.filecheck import as_test
from irlab.trace.why_not import why_apart, why_not

if TYPE_CHECKING:
    from irlab.semantics.prover.prove import Check

_OPTNONE_REMEDY = (
    'to optimize one all the same, name it: `module["f"]`, or `--function f` on the command line. '
    "clang leaves the mark out when given `-Xclang -disable-O0-optnone`"
)


@checks("why_not inside check save_test")
@dataclass(repr=False, eq=False)
class Trace(Recording):
    """What the passes asked and did. As a cell's last value it is the stepper."""

    printed: str = ""  # the output of `print<...>` passes
    warnings: list[str] = field(default_factory=list)
    error: str = ""  # why the passes stopped early, if they did
    is_pipeline: bool = False  # whether the title names passes, and not a log or a reduction
    llvm_remarks: list[tuple[str, str]] = field(default_factory=list)  # a function, and what a real pass said

    @property
    def result(self) -> Module:
        """The module after the last step."""
        return self.module

    def why_not(self, instruction: Local | str, other: Local | str | None = None, *, llvm: bool = False) -> Explanation:
        """What was done to an instruction, or what refused it; or what kept two loads or stores apart.

        An instruction is given itself, or by a name such as "%x" or "store %p". `llvm` asks the real opt too.
        """
        answer = why_not(self, instruction) if other is None else why_apart(self, instruction, other)
        if self.error:
            answer.caveats.append(f"The passes stopped early: {self.error.splitlines()[0]}")
        function, real = locate(self, instruction)[0], self
        if llvm and not any(step.given for step in self.steps):
            given = clone_module(self.listings[function].module)
            given.add(self.rebuild(self.listings[function]))  # the function as it was before irlab's passes
            real = optimize(clone_module(given)[function], f"opt:module({plain_passes('verify,' + self.title)})")
            fates = (real.error or why_not(real, value).headline for value in (instruction, other) if value)
            answer.answer += "".join(f"\nIn the real opt: {fate}" for fate in fates)
        remarks = (text for owner, text in dict.fromkeys(real.llvm_remarks) if owner == function)
        answer.answer += "".join(f"\nLLVM, on something in @{function}: {text}" for text in remarks)
        return answer

    def inside(self, step: int | str) -> "Trace":
        """Run irlab's own pass on the input of a real one. The last step says whether the two agree."""
        from irlab.llvm.tools import differences

        real = self.steps[self._edit(step)]
        if not (real.given and real.listing and real.name in PASSES):
            raise IRLabError(f"{real.name or f'step {step}'} is not a real pass that irlab models")
        inner = optimize(real.given.module[real.function], real.name)
        diff = differences(inner.result[real.function], real.listing.module[real.function])
        verdict = "the result is not the same as LLVM's" if diff else "the result is the same as LLVM's"
        note = Step("note", verdict, real.function, None, 0)
        inner.steps.append(note)
        inner.printed = "\n".join([f"{note} - is irlab, + is LLVM:", *diff]) if diff else str(note)
        return inner

    def _edit(self, step: int | str) -> int:
        """The index of an edit, given by its number in the stepper, or as the first of a real pass."""
        edits = {index: each for index, each in enumerate(self.steps) if each.changes}
        if not (found := [index for index, each in edits.items() if step in (index + 1, *each.name.split(" + "))]):
            raise UnknownName("edit", str(step), dict.fromkeys(e.name or str(n + 1) for n, e in edits.items()))
        if len({edits[index].function for index in found}) > 1:
            raise IRLabError(f"{step} changed several functions; give the step's number, or follow one function")
        return found[0]

    def check(
        self, step: int | str | None = None, *, unroll: int = 8, timeout: float = 10, induction: bool = True
    ) -> "Check":
        """Verify and prove each edit, or one, and mark the steps for the stepper. `timeout` is for each edit."""
        from irlab.semantics.prover.prove import check_edits  # the prover is slow to import

        return check_edits(self, unroll, timeout, induction, None if step is None else self._edit(step))

    def save_test(self, path: str | PathLike[str]) -> str:
        """Write the input with CHECK lines for the result, as a regression test in LLVM's style. Returns the text."""
        if self.error:
            raise IRLabError(f"there is no result to test: {self.error}")
        if not self.is_pipeline:
            raise IRLabError("this trace has no pipeline for a RUN line; save the test of `irlab.optimize` instead")
        text = as_test(self, plain_passes(self.title))
        fired = {self.steps[step.parent].name for step in self.steps if step.kind == "edit" and step.parent}
        for name in {name for name in re.split("[,<;>]", self.title) if hasattr(OWN.get(name), "rewrite")} - fired:
            warn(f"the rule {name} never fired, so no CHECK line tests it; its prove() may say why", stacklevel=3)
        write_file(path, text)
        return text

    def explain(self) -> str:
        """Every step as text, with the lines that each edit changed."""
        lines = []
        for number, step in enumerate(self.steps, 1):
            indent = "  " * step.depth
            lines.append(f"Step {number}. {step}" if step.given else indent + step.sentence)
            if step.given and step.listing and step.given.header != step.listing.header:
                lines += [f"  - {step.given.header}", f"  + {step.listing.header}"]
            for old, new, _ in (change for change in step.changes if change.old is not change.new):
                lines += [f"{indent}  {sign} {line.text}" for sign, line in (("-", old), ("+", new)) if line]
        return "\n".join(lines)

    def __repr__(self) -> str:
        edits = sum(step.kind == "edit" for step in self.steps)
        lines = [f"{self.title}: {len(self.steps)} steps, {counted(edits, 'edit')}", *self.warnings]
        lines += [f"Step {number}. {step}" for number, step in enumerate(self.steps, 1) if step.given]
        changed = dict.fromkeys(step.function for step in self.steps if step.changes)
        lines += [str(self.module[name]) for name in changed if name in self.module]
        return "\n".join(filter(None, [*lines, self.printed.rstrip(), self.error]))


def optimize(ir: Module | Function, passes: str) -> Trace:
    """Run passes, such as "mem2reg,instcombine", on a copy of a module, or of one function in it."""
    return run_passes(ir, passes, record=True)


@collector_paused()
def run_passes(ir: Module | Function, passes: str, record: bool) -> Trace:
    """Without `record` the trace has a result but no steps, which is faster."""
    require_valid(ir)
    if isinstance(ir, Function) and not ir.blocks:
        raise IRLabError(f"{ir.ref} is only declared: it has no body to optimize")
    trace = Trace(passes, clone_module(ir if isinstance(ir, Module) else ir.module), is_pipeline=True)
    printed: list[str] = []
    names = split_passes(passes) or ["verify"]
    own = {name: resolve(name, printed.append) for name in names if not name.startswith("opt:")}
    for is_own, group in groupby(names, key=own.__contains__):
        functions = [each for each in trace.module.definitions if isinstance(ir, Module) or each.name == ir.name]
        if is_own and not trace.error:
            _run_own(trace, functions, isinstance(ir, Function), [(name, own[name]) for name in group], record)
        elif not trace.error:
            from irlab.llvm.replay import run_opt

            run_opt(trace, plain_passes(",".join(group)), functions, isinstance(ir, Function))
    for function in trace.module.definitions:
        function.touched = function.slots = None
    if trace.failure is not None:  # the result is numbered anew, and the message must name its values as it does
        trace.error += f" {verify(trace.module)}"
    trace.printed = "".join(printed)
    return trace


def _run_own(trace: Trace, chosen: list[Function], named: bool, stages: list[tuple[str, Pass]], record: bool) -> None:
    recorder = Recorder(trace if record else None)
    skipped = []
    for function in chosen:
        function.renumber(function.slots)
        function.touched = {}  # from here on edits are noted, and numbers such as %7 stay put
        start, anew = len(trace.steps), listing_of(function) if function.name in trace.listings else None
        recorder.focus(function)
        wanted = stages
        if "optnone" in function.attributes and not all(only_looks(name) for name, _ in stages):
            if not named:
                recorder.stop(f"skip {function.ref}, which is marked optnone", detail=_OPTNONE_REMEDY)
                skipped.append(function.ref)
                wanted = [(name, stage) for name, stage in stages if only_looks(name)]
            else:
                trace.warnings.append(f"LLVM would skip {function.ref}, which is marked optnone.")
                recorder.note(f"{function.ref} is marked optnone", detail="LLVM would skip it, but you named it")
        for name, stage in wanted:
            if not trace.error:
                _run_stage(name, stage, function, recorder, trace)
        if anew and trace.steps[start:]:  # opt has numbered the metadata anew
            trace.steps[start] = replace(trace.steps[start], listing=anew)
        if trace.error:
            break
    trace.warnings += recorder.warnings
    if skipped:
        names = first_few(skipped[:3], len(skipped))
        trace.warnings.append(f"Like LLVM, irlab skips what is marked optnone ({names}); {_OPTNONE_REMEDY}.")


def _run_stage(name: str, stage: Pass, function: Function, recorder: Recorder, trace: Trace) -> None:
    with recorder.scope(f"run {name} on {function.ref}", name=name):
        try:
            stage(function, recorder)
        except IRLabError as error:
            trace.error = str(error)
        if name in OWN:
            recorder.notice_assignments(function)
        if function.touched:
            recorder.edit("the pass made these further changes")
        if not (verification := verify(function)):
            trace.failure, trace.error = verification, f"{name} made invalid IR."
            first = verification.violations[0]
            culprits = [culprit for culprit in (first.instruction, first.definition) if culprit]
            recorder.stop("the verifier rejects the result", culprits, first.explanation.removesuffix("."), role="fact")
        elif trace.error:
            recorder.stop("the pass stopped", detail=trace.error)
        else:
            recorder.note(f"the verifier accepts {function.ref}")
