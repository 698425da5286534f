"""Running passes on each function in turn, with the verifier after each pass."""

from irlab.errors import IRLabError
from irlab.ir.clone import clone_module
from irlab.ir.collector import collector_paused
from irlab.ir.function import Function
from irlab.ir.module import Module
from irlab.ir.verifier import require_valid, verify
from irlab.passes.names import only_looks, resolve, split_passes
from irlab.passes.registry import Pass
from irlab.passes.result import Trace
from irlab.trace.recorder import Recorder
from irlab.trace.wording import first_few

_OPTNONE_REMEDY = (
    'to optimize one all the same, name it: `module["f"]`, or `--function f` on the command line. '
    "clang leaves the mark out when given `-Xclang -disable-O0-optnone`"
)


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
    with recorder.scope(f"run {name} on {function.ref}"):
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
            recorder.stop("the verifier rejects the result", culprits, first.explanation.removesuffix("."))
        elif trace.error:
            recorder.stop("the pass stopped", detail=trace.error)
        else:
            recorder.note(f"the verifier accepts {function.ref}")
