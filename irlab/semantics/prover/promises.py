"""Does a function keep the promise of an attribute on every run? Its text alone decides, so "no" means "not shown".

LLVM: FunctionAttrs.cpp, which infers such attributes in much the same way.
"""

import re
from collections.abc import Iterator

from irlab.analysis.effects import allowed_access, call_access
from irlab.analysis.loops import Loops
from irlab.ir import Argument, DominatorTree, Function, GlobalRef, Instruction, Value, Zero
from irlab.ir.opcodes import OPCODES
from irlab.semantics.opcodes.globals import live_instructions

# What each attribute of a pointer forbids: to read through it, to write through it, or to capture it.
FORBIDDEN = {"readonly": "w", "writeonly": "r", "readnone": "rw", "captures(none)": "c", "nocapture": "c"}
# Each holds of a function if every call in it has this attribute.
_OF_CALLS = {"nounwind": "nounwind", "nofree": "nofree", "nosync": "nosync", "norecurse": "nocallback"}
_OF_CALLS |= {"willreturn": "willreturn", "mustprogress": "willreturn"}
_FORWARDS = ("getelementptr", "phi", "select")


def is_kept(function: Function, attribute: str, argument: Argument | None = None) -> bool:
    live = live_instructions(function)
    if any(OPCODES[i.opcode].form == "kept" or i.flags & {"volatile", "atomic"} for i in live):
        return False
    if argument and attribute == "returned":
        return all(i.operands[0] is argument for i in live if i.opcode == "ret")
    if argument and attribute.startswith("captures("):
        named = re.findall(r"address\w*", attribute.partition("ret:")[0])
        named += ["address_is_null"] * ("address" in named) + ["ret"] * attribute.endswith("ret: address, provenance)")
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
                derived += [user] * (user not in derived)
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
            yield from ["other"] * (getattr(function.module.globals[value.name], "kind", "") != "constant")
        elif not (isinstance(value, Instruction) and value.opcode == "alloca"):
            yield from ["argmem"] if isinstance(value, Argument) else ["argmem", "other"]
