"""Attributes and metadata whose violation is undefined behaviour that irlab would not notice.

irlab does not check that a `readonly` argument is never written, for example. A target that adds
`readonly` may be wrong though no run differs. So it is "unsupported", unless `is_kept` shows that it is kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from irlab.analysis.effects import allowed_access, call_access
from irlab.analysis.loops import Loops
from irlab.analysis.values import promised_alignment
from irlab.errors import Unsupported
from irlab.ir import Argument, DominatorTree, Function, GlobalRef, GlobalVariable, Instruction, Module, Value, Zero
from irlab.ir.attributes import CONVENTION, Attributes
from irlab.ir.opcodes import OPCODES
from irlab.semantics.opcodes.globals import globals_in, live_instructions, named_globals, reachable

# Breaking one of these is undefined behaviour that the semantics here would not notice.
_UNCHECKED_ATTRIBUTES = (
    "noalias", "captures", "nocapture", "readonly", "readnone", "writeonly", "writable", "initializes", "returned",
    "dead_on_unwind", "dead_on_return", "memory", "argmemonly", "inaccessiblemem", "nounwind", "willreturn",
    "mustprogress", "nofree", "nosync", "norecurse", "nocallback", "nocreateundeforpoison", "speculatable",
    "vscale_range", "allocsize", "allockind", "allocalign", "sret", "byref", "signext", "zeroext", "inreg",
)  # fmt: skip
_NOT_MODELLED = ("byval", "inalloca", "preallocated", "null_pointer_is_valid", "strictfp")
_ALIAS_METADATA = ("tbaa", "alias.scope", "noalias", "invariant.load", "invariant.group", "captures")
_TRUE_OF_INTRINSICS = ("nounwind", "willreturn", "mustprogress", "nofree", "nosync", "norecurse", "nocallback")
_ROOT = "the function"

Promises = set[tuple[int, str]]  # each attribute, after its argument's number from 1, or 0 if it is on the whole
# What each attribute of a pointer forbids: to read through it, to write through it, or to capture it.
FORBIDDEN = {"readonly": "w", "writeonly": "r", "readnone": "rw", "captures(none)": "c", "nocapture": "c"}
# Each holds of a function if every call in it has this attribute.
_OF_CALLS = {"nounwind": "nounwind", "nofree": "nofree", "nosync": "nosync", "norecurse": "nocallback"}
_OF_CALLS |= {"willreturn": "willreturn", "mustprogress": "willreturn"}
_FORWARDS = ("getelementptr", "phi", "select")


def require_no_new_promises(source: Function, target: Function) -> None:
    """Raise `Unsupported` if the target has a new unchecked attribute that it cannot be shown to keep."""
    old = _promises_by_place(source, source.module)
    # A callee is held to its caller's promises, so one that only the target calls may repeat the source's.
    # Not those on memory, though: to the callee, its caller's allocas are memory too.
    inherited: Promises = {(0, attribute) for attribute in (*_OF_CALLS, "nocallback")} & old[_ROOT][0]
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
    declared = call.callee and next(filter(CONVENTION.fullmatch, call.callee.prefix), "ccc")
    if used != declared and not call.intrinsic:
        promises.add((0, used))  # a call with another convention than its callee's is undefined
    return promises


def _unchecked(*groups: Attributes) -> Promises:
    numbered = [(number, attribute) for number, attributes in enumerate(groups) for attribute in attributes]
    for _, attribute in numbered:
        if attribute.startswith(_NOT_MODELLED):
            raise Unsupported(f"the attribute {attribute}")
    return {(number, attribute) for number, attribute in numbered if attribute.startswith(_UNCHECKED_ATTRIBUTES)}


def require_same_globals(source: Function, target: Function) -> None:
    """Functions from two modules share their globals and struct types by name, so the modules must agree on them."""
    if source.module is target.module:
        return
    for name, ours in source.module.types.items():
        if getattr(ours, "body", ours) != getattr(theirs := target.module.types.get(name, ours), "body", theirs):
            raise Unsupported(f"the type {ours}, which the two modules define differently")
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
    kinds = (kind for each in reachable(function) for i in live_instructions(each) for kind in i.metadata)
    return next((f"!{kind}" for kind in kinds if kind in _ALIAS_METADATA), "")


def is_kept(function: Function, attribute: str, argument: Argument | None = None) -> bool:
    """Whether its text shows that every run keeps the promise. "No" means "not shown". LLVM: FunctionAttrs.cpp."""
    live = live_instructions(function)
    if any(OPCODES[i.opcode].form == "kept" or i.flags & {"volatile", "atomic"} for i in live):
        return False
    if argument and attribute == "returned":
        return all(i.operands[0] is argument for i in live if i.opcode == "ret")
    if argument and attribute.startswith("captures("):
        named = re.findall(r"address\w*", attribute.partition("ret:")[0])
        named += ["address_is_null"] if "address" in named else []
        named += ["ret"] if attribute.endswith("ret: address, provenance)") else []
        return set(_uses(argument, live)) <= {"r", "w", *named}
    if argument:
        return attribute in FORBIDDEN and {"c", *FORBIDDEN[attribute]}.isdisjoint(_uses(argument, live))
    if attribute.startswith("memory("):  # `allowed_access` takes the rarer kinds of memory for "other"
        return not re.search(r"errnomem|target_mem\d: [rw]", attribute) and stays_within(function, (attribute,))
    if not (needed := _OF_CALLS.get(attribute)) or (needed == "willreturn" and Loops(DominatorTree(function)).all):
        return False
    return all(needed in i.call_attributes() for i in live if i.call and not i.intrinsic)


def _uses(argument: Argument, live: list[Instruction]) -> Iterator[str]:
    """What may be done with a pointer. After "c", a capture, anything may."""
    derived: list[Value] = [argument]
    for pointer in derived:  # the list grows
        for user, index in (use for use in getattr(pointer, "uses", ()) if use[0] in live):
            if user.opcode in _FORWARDS:
                derived += [] if user in derived else [user]
            elif user.opcode == "icmp":
                tests_null = user.predicate in ("eq", "ne") and isinstance(user.operands[1 - index], Zero)
                yield "address_is_null" if tests_null and pointer is argument else "address"
            else:
                yield from ["ret"] if user.opcode == "ret" else _access(user, index)


def _access(user: Instruction, index: int) -> set[str]:
    """Whether it may read through, write through or capture that operand."""
    if user.opcode in ("load", "store") and index == len(user.operands) - 1:
        return {"r" if user.opcode == "load" else "w"}
    if not user.call or index >= len(user.arguments):
        return {"c"}
    promises = () if "returned" in user.argument_attributes(index) else user.argument_attributes(index)
    return {"c", *call_access(user)["argmem"]}.difference("".join(FORBIDDEN.get(word, "") for word in promises))


def stays_within(function: Function, attributes: tuple[str, ...]) -> bool:
    """Whether it accesses only the memory that the attributes allow."""
    allowed = allowed_access(attributes)
    for i in live_instructions(function):
        if i.call and not i.intrinsic:  # the callee may reach an argument that was captured
            access = call_access(i) | {"argmem": call_access(i)["other"]}
            if any(kinds - allowed[where] for where, kinds in access.items()):
                return False
        for index, pointer in enumerate(i.operands):
            kinds = _access(i, index) - {"c"} if pointer.type.is_pointer else set()
            if kinds and any(kinds - allowed[where] for where in _places(pointer, function)):
                return False
    return True


def _places(pointer: Value, function: Function) -> Iterator[str]:
    """The kinds of memory that it may point into. Allocas and constants are no one else's concern."""
    sources = [pointer]
    for value in sources:  # the list grows
        if isinstance(value, Instruction) and value.opcode in _FORWARDS:
            sources += [operand for operand in value.operands if operand.type.is_pointer and operand not in sources]
        elif isinstance(value, GlobalRef):
            yield from [] if getattr(function.module.globals[value.name], "kind", "") == "constant" else ["other"]
        elif not (isinstance(value, Instruction) and value.opcode == "alloca"):
            yield from ["argmem"] if isinstance(value, Argument) else ["argmem", "other"]
