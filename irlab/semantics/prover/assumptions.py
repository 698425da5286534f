"""Promises in the IR that the prover does not model, and what they do to a verdict."""

from irlab.errors import Unsupported
from irlab.ir.function import Function
from irlab.ir.module import GlobalVariable
from irlab.semantics.interpreter.machine import FROZEN
from irlab.semantics.interpreter.run import Run
from irlab.semantics.prover.refinement import named_globals, reachable

# Breaking one of these is undefined behaviour that the semantics here would not notice.
_UNCHECKED_ATTRIBUTES = (
    "noalias", "captures", "nocapture", "readonly", "readnone", "writeonly", "writable", "initializes", "returned",
    "dead_on_unwind", "dead_on_return", "memory", "argmemonly", "nounwind", "willreturn", "mustprogress", "nofree",
    "nosync", "norecurse", "speculatable", "vscale_range",
)  # fmt: skip
_ALIAS_METADATA = ("tbaa", "alias.scope", "noalias", "invariant.load", "invariant.group")
_LIMITS_ON_CALLEES = ("noalias", "readonly", "readnone", "writeonly", "initializes", "dead_on", "allockind")
_NOT_MODELLED = ("byval", "inalloca", "preallocated", "null_pointer_is_valid", "strictfp")


def _unchecked(function: Function) -> set[tuple[str, str]]:
    """Each such attribute, with what it is attached to."""
    places = [("the function", function.attributes + function.prefix)]
    places += [(f"argument {n + 1}", argument.attributes) for n, argument in enumerate(function.arguments)]
    for call in (instruction for instruction in function.instructions() if instruction.call):
        if call.call and not call.intrinsic:
            own = call.call_attributes() + sum(call.call.arguments, call.call.result)
            places.append((f"the call of {call.operands[-1].ref}", own))
    for _, attributes in places:
        for attribute in attributes:
            if attribute.startswith(_NOT_MODELLED):
                raise Unsupported(f"the attribute {attribute}")
    return {(where, a) for where, attributes in places for a in attributes if a.startswith(_UNCHECKED_ATTRIBUTES)}


def require_no_new_promises(source: Function, target: Function) -> None:
    old = set().union(*map(_unchecked, reachable(source)))
    called = {where for where, _ in old}
    for where, attribute in sorted(set().union(*map(_unchecked, reachable(target))) - old):
        if where in called or not where.startswith("the call") or not _is_declared(attribute, where, target):
            raise Unsupported(f"the attribute {attribute}, which the target adds to {where}")


def _is_declared(attribute: str, where: str, function: Function) -> bool:
    """A call that only the target makes may have the attributes of the callee's declaration."""
    return any(where.endswith(f" {f.ref}") and attribute in f.attributes for f in function.module.functions.values())


def require_same_globals(source: Function, target: Function) -> None:
    """Functions from two modules share their globals by name, so the modules must agree on them."""
    if source.module is target.module:
        return
    for name in named_globals(source) + named_globals(target):
        old, new = (function.module.globals.get(name) for function in (source, target))
        if isinstance(old, GlobalVariable) and isinstance(new, GlobalVariable):
            facts = [(g.kind, g.value_type, g.initializer and g.initializer.ref) for g in (old, new)]
            if facts[0] != facts[1]:
                raise Unsupported(f"@{name}, which the two modules define differently")


def doubt(source: Run) -> str:
    """Why a difference from this run of the source may be no fault of the target's; empty if it surely is."""
    machine, functions = source.machine, reachable(source.function)
    if chosen := machine.liberties.keys() - {FROZEN}:
        return f"the source's depends on {min(chosen)}"
    instructions = [instruction for function in functions for instruction in function.instructions()]
    sees_bits = any(i.opcode in ("bitcast", "store") or i.intrinsic == "copysign" for i in instructions)
    if machine.made_nan and sees_bits:
        return "perhaps only in the bits of a NaN, which the LangRef leaves open"
    if promise := alias_metadata(source.function) if machine.memory.visible_writes() else "":
        return f"perhaps on an input that {promise} rules out"
    if promise := _unmodelled_aliasing(source):
        return f"perhaps on an input that {promise} rules out"
    return ""


def _unmodelled_aliasing(source: Run) -> str:
    """The solver keeps noalias arguments apart from other arguments and from globals, and knows no more."""
    function, memory = source.function, source.machine.memory
    if not memory.visible_writes():
        return ""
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
