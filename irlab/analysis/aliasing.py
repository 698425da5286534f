"""May another instruction touch the bytes that a load or store accesses? Each answer comes with its reason."""

import re
from typing import NamedTuple

from irlab.analysis.addresses import address_space, as_sum, global_variable, is_operator, underlying_object
from irlab.analysis.effects import call_access, may_read_memory, may_write_memory
from irlab.ir import Argument, GlobalRef, Instruction, Local, Module, Value, is_scalable

_HINTS = ("assume", "sideeffect", "pseudoprobe", "donothing")
_MOST_SELECTS = 3
_MOST_USES = 100  # LLVM: `capture-tracking-max-uses-to-explore`


class Answer(NamedTuple):
    independent: bool  # False is "may depend", not "does"
    reason: str


class AddressSpaces(NamedTuple):
    """What a target promises about its address spaces."""

    separate: tuple[int, ...] = ()  # no two of these share memory
    constant: tuple[int, ...] = ()  # nothing writes to these while the program runs


_NO_PROMISES = AddressSpaces()


def touches_memory(instruction: Instruction) -> bool:
    """Hints such as `llvm.assume` do not count. LLVM: `Instruction::mayReadOrWriteMemory`."""
    return instruction.intrinsic not in _HINTS and (may_read_memory(instruction) or may_write_memory(instruction))


def can_cross(access: Instruction, other: Instruction, spaces: AddressSpaces = _NO_PROMISES) -> Answer:
    """Whether a plain load or store may change places with an instruction that touches memory.

    LLVM: `AAResults::getModRefInfo`, as `Vectorizer::isSafeToMove` uses it.
    """
    if access.opcode == "load" and "invariant.load" in access.metadata:
        return Answer(True, f"{access.ref} is marked as reading memory that never changes")
    if access.opcode == "load" and address_space(access.pointer) in spaces.constant:
        return Answer(True, f"{access.ref} reads the target's constant memory")
    if other.call:
        return _cross_call(access, other, spaces)
    if other.opcode not in ("load", "store"):
        return Answer(False, f"irlab assumes that `{other.opcode}` may do anything to memory")
    both_read = access.opcode == other.opcode == "load"
    if other.ordering and not other.ordering.endswith(("unordered", "monotonic") if both_read else "unordered"):
        return Answer(False, f"it is atomic and `{other.ordering}`, and another thread may rely on the order")
    if both_read:
        return Answer(True, "both only read")
    if other.opcode == "load" and "invariant.load" in other.metadata:  # but LLVM moves no store past constant memory
        return Answer(True, f"{other.ref} is marked as reading memory that never changes")
    if _is_outside_scopes(access, other) or _is_outside_scopes(other, access):
        return Answer(True, "their !alias.scope and !noalias metadata promise that they do not meet")
    return _are_apart(access, other.pointer, _size(other), spaces)


def _is_outside_scopes(inside: Instruction, outside: Instruction) -> bool:
    """Whether, in some domain, the !noalias list of `outside` has every !alias.scope of `inside`.

    LLVM: `ScopedNoAliasAAResult::mayAliasInScopes`, negated.
    """

    def members(node: str) -> list[str]:
        return re.findall(r'!\d+|!"[^"]*"', inside.module.node(node))

    if "noalias" not in outside.metadata:
        return False
    by_domain: dict[str, set[str]] = {}
    for scope in members(inside.metadata.get("alias.scope", "")):
        for domain in members(scope)[1:2]:
            by_domain.setdefault(domain, set()).add(scope)
    return any(scopes.issubset(members(outside.metadata["noalias"])) for scopes in by_domain.values())


def _size(access: Instruction) -> int | None:
    return None if is_scalable(access.access_type) else access.module.layout.store_size(access.access_type)


def _cross_call(access: Instruction, call: Instruction, spaces: AddressSpaces) -> Answer:
    if call.intrinsic == "experimental.noalias.scope.decl" and {"alias.scope", "noalias"} & access.metadata.keys():
        return Answer(False, "it starts a noalias scope anew, as in each iteration of a loop")
    harmful = {"w"} if access.opcode == "load" else {"r", "w"}
    verb = "write" if access.opcode == "load" else "read or write"
    does = call_access(call)
    if does["other"] & harmful:
        object = underlying_object(access.pointer)
        if _is_local_object(object) and not _escapes(object):
            return Answer(True, f"the callee cannot know of {object.ref}")
        return Answer(False, f"it may {verb} any memory")
    for index, argument in enumerate(call.arguments) if does["argmem"] & harmful else ():
        if access.opcode == "load" and "readonly" in call.argument_attributes(index):
            continue
        if argument.type.is_pointer and not _are_apart(access, argument, None, spaces).independent:
            return Answer(False, f"it may {verb} through {argument.ref}")
    return Answer(True, f"its attributes say that it does not {verb} this memory")


def _are_apart(access: Instruction, pointer: Value, size: int | None, spaces: AddressSpaces) -> Answer:
    """Whether the access surely misses the `size` bytes at `pointer`. None stands for any bytes of its object.

    LLVM: `BasicAAResult::aliasCheck` and `aliasGEP`.
    """
    module, layout, own = access.module, access.module.layout, access.pointer
    a, b = underlying_object(own), underlying_object(pointer)
    if a != b:
        # A generic pointer that was cast from a specific address space still points there.
        actual = {address_space(p if address_space(p) in spaces.separate else o) for p, o in ((own, a), (pointer, b))}
        if len(actual) == 2 and actual.issubset(spaces.separate):
            return Answer(True, "the two address spaces share no memory on this target")
        reasons = dict.fromkeys(_why_distinct(x, y, module) for x in _choices(a) for y in _choices(b))
        if all(reasons):
            return Answer(True, "; ".join(reasons))
        return Answer(False, f"{a.ref} and {b.ref} may point into one object")
    (base, start, terms), (other_base, other_start, other_terms) = (as_sum(p, a, layout) for p in (own, pointer))
    own_size = _size(access)
    if size is None or own_size is None or (base, terms) != (other_base, other_terms):
        return Answer(False, f"both are somewhere in {a.ref}")
    circle = 1 << layout.index_width(own.type)
    gap = (other_start - start) % circle
    apart = own_size <= gap <= circle - size
    return Answer(apart, f"they are {min(gap, circle - gap)} bytes apart" if apart else "their bytes overlap")


def _choices(object: Value, depth: int = 0) -> list[Value]:
    """The objects among which a select picks."""
    if depth == _MOST_SELECTS or not is_operator(object, "select"):
        return [object]
    return [choice for arm in object.operands[1:] for choice in _choices(underlying_object(arm), depth + 1)]


def _why_distinct(a: Value, b: Value, module: Module) -> str:
    """Why two underlying objects are different allocations, or one of them is never written; empty if not known."""
    if a == b:
        return ""
    for one, other in ((a, b), (b, a)):
        if (variable := global_variable(one, module)) and variable.kind == "constant":
            return f"{one.ref} is a constant"
        is_unrelated = isinstance(other, Argument | GlobalRef) or _is_local_object(other)
        comes_from_outside = is_operator(other, "load", "call")
        if _is_local_object(one) and (is_unrelated or (comes_from_outside and not _escapes(one))):
            kind = "noalias" if isinstance(one, Argument) else "an object of this call alone"
            return f"{one.ref} is {kind}, so {other.ref} does not point into it"
    are_globals = global_variable(a, module) and global_variable(b, module)
    return f"{a.ref} and {b.ref} are different globals" if are_globals else ""


def _is_local_object(value: Value) -> bool:
    """An alloca, a noalias argument, or what a function like malloc returns."""
    if isinstance(value, Instruction):
        return value.opcode == "alloca" or (bool(value.call) and "noalias" in value.result_attributes())
    return isinstance(value, Argument) and "noalias" in value.attributes


def _escapes(object: Value) -> bool:
    """Whether its address may be used for anything but loads and stores. LLVM: `PointerMayBeCaptured`."""
    addresses, count = [object], 0
    for address in addresses:
        for user, index in address.uses if isinstance(address, Local) else ():
            if (count := count + 1) > _MOST_USES:
                return True
            if user.opcode in ("getelementptr", "bitcast", "addrspacecast"):
                addresses.append(user)
            elif (user.opcode, index) not in (("load", 0), ("store", 1)):
                return True
    return False
