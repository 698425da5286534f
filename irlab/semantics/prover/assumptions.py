"""Promises in the IR that the prover does not check. The source may make them, but the target may add none."""

from collections import defaultdict

from irlab.analysis.values import promised_alignment
from irlab.errors import Unsupported
from irlab.ir.attributes import Attributes
from irlab.ir.function import Function
from irlab.ir.instruction import Instruction
from irlab.ir.module import GlobalVariable, Module
from irlab.semantics.opcodes.globals import globals_in
from irlab.semantics.prover.reach import named_globals, reachable

# Breaking one of these is undefined behaviour that the semantics here would not notice.
_UNCHECKED_ATTRIBUTES = (
    "noalias", "captures", "nocapture", "readonly", "readnone", "writeonly", "writable", "initializes", "returned",
    "dead_on_unwind", "dead_on_return", "memory", "argmemonly", "inaccessiblemem", "nounwind", "willreturn",
    "mustprogress", "nofree", "nosync", "norecurse", "nocallback", "nocreateundeforpoison", "speculatable",
    "vscale_range", "allocsize", "allockind", "allocalign", "sret", "byref",
)  # fmt: skip
_NOT_MODELLED = ("byval", "inalloca", "preallocated", "null_pointer_is_valid", "strictfp")
_ROOT = "the function"

Promises = set[tuple[int, str]]  # each attribute, after its argument's number from 1, or 0 if it is on the whole


def require_no_new_promises(source: Function, target: Function) -> None:
    old = _promises_by_place(source, source.module)
    # A callee is held to its caller's promises, so one that only the target calls may repeat the source's.
    inherited: Promises = {(number, attribute) for number, attribute in old[_ROOT][0] if not number}
    for place, made in _promises_by_place(target, source.module).items():
        allowed = old.get(place) or [inherited if place.startswith("@") else set()]
        if len(allowed) != len(made):  # no telling which call is which, so only what all of them promise counts
            allowed = [set.intersection(*allowed)] * len(made)
        if added := set().union(*map(set.difference, made, allowed)):
            number, attribute = min(added)
            where = f"argument {number} of {place}" if number else place
            raise Unsupported(f"the attribute {attribute}, which the target adds to {where}")


def _promises_by_place(root: Function, trusted: Module) -> dict[str, list[Promises]]:
    """Those of each function, and of each call in order, less what the callee promises in the `trusted` module."""
    places = defaultdict(list)
    for function in reachable(root):
        places[_ROOT if function is root else function.ref].append(_of_function(function))
        for call in function.instructions():
            if call.call and not call.intrinsic:
                callee = call.callee and trusted.functions.get(call.callee.name, call.callee)
                declared = _of_function(callee) if callee else set()
                places[f"the call of {call.operands[-1].ref}"].append(_of_call(call) - declared)
    return places


def _of_function(function: Function) -> Promises:
    return _unchecked(function.attributes + function.prefix, *(argument.attributes for argument in function.arguments))


def _of_call(call: Instruction) -> Promises:
    on_arguments = map(call.argument_attributes, range(len(call.arguments)))
    return _unchecked(call.call_attributes() + call.result_attributes(), *on_arguments)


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
    names = named_globals(source) + named_globals(target)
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
