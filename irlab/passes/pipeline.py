"""Running passes on each function in turn, with the verifier after each pass, and the trace that comes of it."""

from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING

from irlab.arguments import checks
from irlab.errors import IRLabError
from irlab.files import write_file
from irlab.ir import Function, Local, Module, clone_module, collector_paused
from irlab.ir.verifier import require_valid, verify
from irlab.passes.registry import Pass, only_looks, plain_passes, resolve, split_passes
from irlab.trace.explanation import Explanation
from irlab.trace.filecheck import as_test
from irlab.trace.groups import why_apart
from irlab.trace.recorder import Recorder
from irlab.trace.steps import Recording, counted, first_few
from irlab.trace.why_not import why_not

if TYPE_CHECKING:
    from irlab.semantics.prover.edits import Check


_OPTNONE_REMEDY = (
    'to optimize one all the same, name it: `module["f"]`, or `--function f` on the command line. '
    "clang leaves the mark out when given `-Xclang -disable-O0-optnone`"
)


@checks("why_not check save_test")
@dataclass(repr=False, eq=False)
class Trace(Recording):
    """What the passes asked and did. As a cell's last value it is the stepper."""

    printed: str = ""  # the output of `print<...>` passes
    warnings: list[str] = field(default_factory=list)
    error: str = ""  # why the passes stopped early, if they did

    @property
    def result(self) -> Module:
        """The module after the last step."""
        return self.module

    def why_not(self, instruction: Local | str, other: Local | str | None = None) -> Explanation:
        """What was done to an instruction, or what refused it; or what kept two loads or stores apart.

        An instruction is given itself, or by a name such as "%x" or "store %p".
        """
        answer = why_not(self, instruction) if other is None else why_apart(self, instruction, other)
        if self.error:
            answer.caveats.append(f"The passes stopped early: {self.error.splitlines()[0]}")
        return answer

    def check(self, *, unroll: int = 8, timeout: float = 10) -> "Check":
        """Verify and prove each edit, and mark the steps for the stepper. `timeout` is for each edit."""
        from irlab.semantics.prover.edits import check_edits  # Z3 is slow to import

        return check_edits(self, unroll, timeout)

    def save_test(self, path: str | PathLike[str]) -> str:
        """Write the input with CHECK lines for the result, as a regression test in LLVM's style. Returns the text."""
        if self.error:
            raise IRLabError(f"there is no result to test: {self.error}")
        text = as_test(self, plain_passes(self.title))
        write_file(path, text)
        return text

    def explain(self) -> str:
        """Every step as text, with the lines that each edit changed."""
        lines = []
        for step in self.steps:
            indent = "  " * step.depth
            lines.append(indent + step.sentence)
            for old, new, _ in step.changes:
                lines += [f"{indent}  {sign} {line.text}" for sign, line in (("-", old), ("+", new)) if line]
        return "\n".join(lines)

    def __repr__(self) -> str:
        edits = sum(step.kind == "edit" for step in self.steps)
        lines = [f"{self.title}: {len(self.steps)} steps, {counted(edits, 'edit')}", *self.warnings]
        changed = dict.fromkeys(step.function for step in self.steps if step.changes)
        lines += [str(self.module[name]) for name in changed]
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
    trace = Trace(passes, clone_module(ir if isinstance(ir, Module) else ir.module))

    def write(text: str) -> None:
        trace.printed += text

    stages = [(name, resolve(name, write)) for name in split_passes(passes)]
    recorder = Recorder(trace if record else None)
    skipped = []
    for function in trace.module.definitions if isinstance(ir, Module) else [trace.module[ir.name]]:
        function.renumber()
        function.touched = {}  # from here on edits are noted, and numbers such as %7 stay put
        recorder.focus(function)
        wanted = stages
        if "optnone" in function.attributes and not all(only_looks(name) for name, _ in stages):
            if isinstance(ir, Module):
                recorder.stop(f"skip {function.ref}, which is marked optnone", detail=_OPTNONE_REMEDY)
                skipped.append(function.ref)
                wanted = [(name, stage) for name, stage in stages if only_looks(name)]
            else:
                trace.warnings.append(f"LLVM would skip {function.ref}, which is marked optnone.")
                recorder.note(f"{function.ref} is marked optnone", detail="LLVM would skip it, but you named it")
        for name, stage in wanted:
            if not trace.error:
                _run_stage(name, stage, function, recorder, trace)
        function.touched = function.slots = None
        if trace.error:
            break
    trace.warnings += recorder.warnings
    if skipped:
        names = first_few(skipped[:3], len(skipped))
        trace.warnings.append(f"Like LLVM, irlab skips what is marked optnone ({names}); {_OPTNONE_REMEDY}.")
    return trace


def _run_stage(name: str, stage: Pass, function: Function, recorder: Recorder, trace: Trace) -> None:
    with recorder.scope(f"run {name} on {function.ref}", name=name):
        try:
            stage(function, recorder)
        except IRLabError as error:
            trace.error = str(error)
        if function.touched:
            recorder.edit("the pass made these further changes")
        if not (verification := verify(function)):
            trace.failure, trace.error = verification, f"{name} made invalid IR. {verification}"
            first = verification.violations[0]
            culprits = [culprit for culprit in (first.instruction, first.definition) if culprit]
            recorder.stop("the verifier rejects the result", culprits, first.explanation.removesuffix("."), role="fact")
        elif trace.error:
            recorder.stop("the pass stopped", detail=trace.error)
        else:
            recorder.note(f"the verifier accepts {function.ref}")
