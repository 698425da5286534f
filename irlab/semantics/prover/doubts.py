"""Reasons why a difference between two runs may be no fault of the target's."""

from irlab.analysis.effects import call_access
from irlab.ir.function import Function
from irlab.semantics.interpreter.machine import FROZEN
from irlab.semantics.interpreter.run import Run
from irlab.semantics.prover.reach import reachable

_ALIAS_METADATA = ("tbaa", "alias.scope", "noalias", "invariant.load", "invariant.group", "captures")
_LIMITS_ON_CALLEES = ("noalias", "readonly", "readnone", "writeonly", "initializes", "dead_on", "allockind")


def doubt(source: Run) -> str:
    """Why a difference from this run of the source may be no fault of the target's; empty if it surely is."""
    machine, functions = source.machine, reachable(source.function)
    if chosen := machine.liberties.keys() - {FROZEN}:
        return f"the source's depends on {min(chosen)}"
    instructions = [instruction for function in functions for instruction in function.instructions()]
    sees_bits = any(i.opcode in ("bitcast", "store") or i.intrinsic == "copysign" for i in instructions)
    if machine.made_nan and sees_bits:
        return "perhaps only in the bits of a NaN, which the LangRef leaves open"
    if machine.memory.visible_writes() and (promise := alias_metadata(source.function) or _unmodelled_aliasing(source)):
        return f"perhaps on an input that {promise} rules out"
    if promise := _own_promise(source, functions):
        return f"perhaps only in a way that the source's {promise} excuses"
    return ""


def _own_promise(source: Run, functions: list[Function]) -> str:
    """An attribute that the outside may have broken in this run, or that makes the run's stores needless."""
    attributes = [attribute for function in functions for attribute in function.attributes]
    if source.outcome == "halted" and "willreturn" in attributes:
        return "willreturn"
    if not source.machine.memory.visible_writes():
        return ""
    if any("dead_on_return" in argument.attributes for f in functions for argument in f.arguments):
        return "dead_on_return"
    accesses = (call_access(event.instruction) for event in source.machine.events if event.instruction.call)
    if any("w" in access["other"] or "w" in access["argmem"] for access in accesses):
        return next((attribute for attribute in attributes if attribute.startswith("memory(")), "")
    return ""


def _unmodelled_aliasing(source: Run) -> str:
    """The solver keeps noalias arguments apart from other arguments and from globals, and knows no more."""
    function = source.function
    calls = [event.instruction for event in source.machine.events if event.instruction.call]
    promises = [a for callee in reachable(function)[1:] for argument in callee.arguments for a in argument.attributes]
    for call in calls:
        promises += call.result_attributes() + call.call_attributes()
        promises += [a for index in range(len(call.arguments)) for a in call.argument_attributes(index)]
    loads_pointer = any(i.opcode == "load" and i.type.is_pointer for i in function.instructions())
    if calls or loads_pointer:
        promises += [a for argument in function.arguments for a in argument.attributes if a == "noalias"]
    return next((promise for promise in promises if promise.startswith(_LIMITS_ON_CALLEES)), "")


def alias_metadata(function: Function) -> str:
    """The first kind of alias metadata that the function has, if any."""
    kinds = (kind for f in reachable(function) for i in f.instructions() for kind in i.metadata)
    return next((f"!{kind}" for kind in kinds if kind in _ALIAS_METADATA), "")
