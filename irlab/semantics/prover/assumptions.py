"""Promises in the IR that the prover does not model, and what they do to a verdict."""

from irlab.errors import Unsupported
from irlab.ir.function import Function
from irlab.semantics.prover.refinement import reachable

# Breaking one of these is undefined behaviour that the semantics here would not notice.
_UNCHECKED_ATTRIBUTES = (
    "noalias", "captures", "nocapture", "readonly", "readnone", "writeonly", "writable", "initializes", "returned",
    "dead_on_unwind", "dead_on_return", "memory", "argmemonly", "nounwind", "willreturn", "mustprogress", "nofree",
    "nosync", "norecurse", "speculatable", "vscale_range",
)  # fmt: skip
_ALIAS_METADATA = ("tbaa", "alias.scope", "noalias", "invariant.load", "invariant.group")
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


def alias_metadata(function: Function) -> str:
    """The first kind of alias metadata that the function has, if any."""
    kinds = (kind for f in reachable(function) for i in f.instructions() for kind in i.metadata)
    return next((f"!{kind}" for kind in kinds if kind in _ALIAS_METADATA), "")
