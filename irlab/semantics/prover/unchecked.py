"""Attributes and metadata whose violation is undefined behaviour that irlab would not notice.

irlab does not check that a `readonly` argument is never written, for example. A target that adds
`readonly` may be wrong though no run differs. So it is "unsupported", unless promises.py shows that it is kept.
"""

from collections import defaultdict

from irlab.analysis.values import promised_alignment
from irlab.errors import Unsupported
from irlab.ir import Function, GlobalVariable, Instruction, Module
from irlab.ir.attributes import CONVENTION, Attributes
from irlab.semantics.opcodes.globals import (
    globals_in,
    live_instructions,
    named_globals,
    reachable,
    reachable_instructions,
)
from irlab.semantics.prover.promises import is_kept

# Breaking one of these is undefined behaviour that the semantics here would not notice.
_UNCHECKED_ATTRIBUTES = (
    "noalias", "captures", "nocapture", "readonly", "readnone", "writeonly", "writable", "initializes", "returned",
    "dead_on_unwind", "dead_on_return", "memory", "argmemonly", "inaccessiblemem", "nounwind", "willreturn",
    "mustprogress", "nofree", "nosync", "norecurse", "nocallback", "nocreateundeforpoison", "speculatable",
    "vscale_range", "allocsize", "allockind", "allocalign", "sret", "byref",
)  # fmt: skip
_NOT_MODELLED = ("byval", "inalloca", "preallocated", "null_pointer_is_valid", "strictfp")
_ALIAS_METADATA = ("tbaa", "alias.scope", "noalias", "invariant.load", "invariant.group", "captures")
_TRUE_OF_INTRINSICS = ("nounwind", "willreturn", "mustprogress", "nofree", "nosync", "norecurse", "nocallback")
_ROOT = "the function"

Promises = set[tuple[int, str]]  # each attribute, after its argument's number from 1, or 0 if it is on the whole


def require_no_new_promises(source: Function, target: Function) -> None:
    """Raise `Unsupported` if the target has a new unchecked attribute that it cannot be shown to keep."""
    old = _promises_by_place(source, source.module)
    # A callee is held to its caller's promises, so one that only the target calls may repeat the source's.
    inherited: Promises = {(number, attribute) for number, attribute in old[_ROOT][0] if not number}
    for place, made in _promises_by_place(target, source.module).items():
        allowed = old.get(place) or [inherited if place.startswith("@") else set()]
        if len(allowed) != len(made):  # no telling which call is which, so only what all of them promise counts
            allowed = [set.intersection(*allowed)] * len(made)
        added = set[tuple[int, str]]().union(*map(set.difference, made, allowed))
        added -= inherited & {(0, "nounwind")}  # a throw would leave the source too
        if function := target if place == _ROOT else next((f for f in reachable(target) if f.ref == place), None):
            added = {(n, a) for n, a in added if not is_kept(function, a, function.arguments[n - 1] if n else None)}
        if added:
            number, attribute = min(added)
            where = f"argument {number} of {place}" if number else place
            raise Unsupported(f"the attribute {attribute}, which the target adds to {where}")


def _promises_by_place(root: Function, trusted: Module) -> dict[str, list[Promises]]:
    """The unchecked attributes of each function, and of the calls of each callee in order.

    Those that the callee already has in the `trusted` module are left out of a call's.
    """
    places = defaultdict(list)
    for function in reachable(root):
        places[_ROOT if function is root else function.ref].append(_of_function(function))
        for call in live_instructions(function):
            if call.intrinsic:
                places[f"the call of {call.operands[-1].ref}"].append(_of_call(call) - _of_intrinsic(call))
            elif call.call:
                callee = call.callee and trusted.functions.get(call.callee.name, call.callee)
                declared = _of_function(callee) if callee else set()
                places[f"the call of {callee.ref if callee else 'a pointer'}"].append(_of_call(call) - declared)
    return places


def _of_function(function: Function) -> Promises:
    return _unchecked(function.attributes + function.prefix, *(argument.attributes for argument in function.arguments))


def _of_intrinsic(call: Instruction) -> Promises:
    """What holds of an intrinsic anyway. LLVM replaces the attributes of its declaration with its own."""
    always = {(0, attribute) for attribute in _TRUE_OF_INTRINSICS}
    if call.intrinsic.startswith("mem"):
        always |= {(1, "writeonly"), (2, "readonly"), (1, "captures(none)"), (2, "captures(none)")}
    return always | (_of_function(call.callee) if call.callee else set())


def _of_call(call: Instruction) -> Promises:
    on_arguments = map(call.argument_attributes, range(len(call.arguments)))
    promises = _unchecked(call.call_attributes() + call.result_attributes(), *on_arguments)
    used = next(filter(CONVENTION.fullmatch, call.call.result if call.call else ()), "ccc")
    if not call.callee or used != next(filter(CONVENTION.fullmatch, call.callee.prefix), "ccc"):
        promises.add((0, used))  # a call with another convention than its callee's is undefined
    return promises


def _unchecked(*groups: Attributes) -> Promises:
    numbered = [(number, attribute) for number, attributes in enumerate(groups) for attribute in attributes]
    for _, attribute in numbered:
        if attribute.startswith(_NOT_MODELLED):
            raise Unsupported(f"the attribute {attribute}")
    return {(number, attribute) for number, attribute in numbered if attribute.startswith(_UNCHECKED_ATTRIBUTES)}


def require_same_globals(source: Function, target: Function) -> None:
    """Functions from two modules share their globals by name, so the modules must agree on them."""
    if source.module is target.module:
        return
    names = named_globals(source, target)
    seen = set(names)
    for name in names:  # the list grows by the globals that initializers name
        old, new = (function.module.globals.get(name) for function in (source, target))
        if not (isinstance(old, GlobalVariable) and isinstance(new, GlobalVariable)):
            continue
        if _definition(old, source.module) != _definition(new, target.module):
            raise Unsupported(f"@{name}, which the two modules define differently")
        if old.initializer:
            further = sorted(set(globals_in(old.initializer)) - seen)
            names += further
            seen.update(further)


def _definition(variable: GlobalVariable, module: Module) -> tuple[object, ...]:
    contents = variable.initializer and variable.initializer.ref
    return variable.kind, variable.value_type, contents, promised_alignment(variable.address, module)


def alias_metadata(function: Function) -> str:
    """The first kind of alias metadata that the function has, if any."""
    kinds = (kind for instruction in reachable_instructions(function) for kind in instruction.metadata)
    return next((f"!{kind}" for kind in kinds if kind in _ALIAS_METADATA), "")
