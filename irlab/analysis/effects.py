"""What an instruction may do besides computing its value. Where irlab cannot tell, it may do anything."""

from irlab.analysis.addresses import global_variable, is_operator, strip_constant_offsets
from irlab.analysis.values import promised_alignment
from irlab.ir import OPCODES, Argument, Attributes, ConstantInt, Instruction, find, intrinsics, is_scalable

_ACCESS = {"none": "", "read": "r", "write": "w", "readwrite": "rw"}
_OLD_SPELLINGS = {
    "readnone": "none", "readonly": "read", "writeonly": "write", "argmemonly": "argmem: readwrite",
    "inaccessiblememonly": "inaccessiblemem: readwrite",
    "inaccessiblemem_or_argmemonly": "argmem: readwrite, inaccessiblemem: readwrite",
}  # fmt: skip
_LOCATIONS = ("argmem", "inaccessiblemem", "other")


def call_access(call: Instruction) -> dict[str, set[str]]:
    """For each kind of memory ("argmem", "inaccessiblemem", "other"), which of "r" and "w" a call may do.

    LLVM: `CallBase::getMemoryEffects`.
    """
    if call.intrinsic in intrinsics.PURE:
        return {location: set() for location in _LOCATIONS}
    has_bundles = call.call and call.call.bundles and call.intrinsic != "assume"
    return allowed_access(() if has_bundles else call.call_attributes())


def allowed_access(attributes: Attributes) -> dict[str, set[str]]:
    """The same, from the attributes of a call or of a function."""
    allowed = {location: {"r", "w"} for location in _LOCATIONS}
    for attribute in attributes:
        if promise := _OLD_SPELLINGS.get(attribute) or find((attribute,), "memory"):
            granted = {location: set[str]() for location in _LOCATIONS}
            for part in promise.split(","):
                location, _, kind = (word.strip() for word in part.rpartition(":"))
                access = set(_ACCESS.get(kind, "rw"))
                if location in _LOCATIONS:
                    granted[location] = access
                elif location:  # such as errno, which a pointer can reach
                    granted["other"] = granted["other"] | access
                else:
                    granted = dict.fromkeys(_LOCATIONS, access)
            allowed = {location: allowed[location] & granted[location] for location in _LOCATIONS}
    return allowed


def may_write_memory(instruction: Instruction) -> bool:
    """LLVM: `Instruction::mayWriteToMemory`."""
    if instruction.call:
        return any("w" in access for access in call_access(instruction).values())
    if instruction.opcode == "load":  # a volatile or ordered load is seen from outside, as a write is
        return "volatile" in instruction.flags or instruction.ordering not in ("", "unordered")
    return instruction.opcode == "store" or OPCODES[instruction.opcode].form == "kept"


def may_read_memory(instruction: Instruction) -> bool:
    """LLVM: `Instruction::mayReadFromMemory`."""
    if instruction.call:
        return any("r" in access for access in call_access(instruction).values())
    if instruction.opcode == "store":  # a volatile or ordered store counts as a read too
        return "volatile" in instruction.flags or instruction.ordering not in ("", "unordered")
    return instruction.opcode == "load" or OPCODES[instruction.opcode].form == "kept"


def has_side_effects(instruction: Instruction) -> bool:
    """Whether it may write memory, throw or never return. LLVM: `Instruction::mayHaveSideEffects`."""
    if instruction.opcode in ("ret", "unreachable"):
        return False
    return may_write_memory(instruction) or not falls_through(instruction)


def falls_through(instruction: Instruction) -> bool:
    """Whether control is sure to go on to a successor: no exception, no exit, no endless loop.

    LLVM: `isGuaranteedToTransferExecutionToSuccessor`.
    """
    if instruction.call:
        if instruction.intrinsic in intrinsics.PURE or instruction.intrinsic in intrinsics.RETURNING:
            return True
        attributes = instruction.call_attributes()
        reads_only = "mustprogress" in attributes and not may_write_memory(instruction)
        return "nounwind" in attributes and ("willreturn" in attributes or reads_only)
    if instruction.opcode == "store":
        return "volatile" not in instruction.flags  # the LangRef lets a volatile store trap
    return instruction.opcode not in ("ret", "unreachable", "resume", "catchswitch", "cleanupret", "catchpad")


def reason_to_keep(instruction: Instruction) -> str:
    """Why the instruction cannot just be erased; empty if it can. LLVM: `isInstructionTriviallyDead`."""
    if instruction.is_terminator:
        return "it ends its block"
    if instruction.use_count:
        return "it is used once" if instruction.use_count == 1 else f"it has {instruction.use_count} uses"
    if OPCODES[instruction.opcode].form == "kept":
        return f"irlab does not model {instruction.opcode} and assumes that it has an effect"
    if may_write_memory(instruction):
        return "it is volatile or atomic" if instruction.opcode == "load" else "it may write memory"
    return "" if falls_through(instruction) else "it may not return"


def speculation_hazard(instruction: Instruction) -> str:
    """What could go wrong if it ran unasked; empty if nothing. LLVM: `isSafeToSpeculativelyExecute`."""
    match instruction:  # poison is harmless; undefined behaviour is not
        case Instruction(opcode="udiv" | "urem" | "sdiv" | "srem" as opcode, operands=[_, divisor]):
            if not (isinstance(divisor, ConstantInt) and divisor.value):
                return f"irlab cannot rule out that the divisor {divisor.ref} is 0"
            return "irlab cannot rule out that it overflows" if opcode[0] == "s" and divisor.signed == -1 else ""
        case Instruction(opcode="load") if not instruction.flags:
            doubt = f"{instruction.pointer.ref} is not known to be dereferenceable and aligned"
            return "" if _is_dereferenceable(instruction) else doubt
        case Instruction(opcode="call") if instruction.intrinsic in intrinsics.PURE:
            promises = instruction.call_attributes() + instruction.result_attributes()
            promises = sum(map(instruction.argument_attributes, range(len(instruction.arguments))), promises)
            is_strict = any(promise.startswith(("noundef", "dereferenceable", "noreturn")) for promise in promises)
            return "to break one of its attributes is undefined behaviour" if is_strict else ""
    is_tied = OPCODES[instruction.opcode].form in ("call", "load", "store", "alloca", "phi", "kept")
    return f"irlab does not speculate this {instruction.opcode}" if is_tied else ""


def _is_dereferenceable(load: Instruction) -> bool:
    """Whether it reads, aligned, within a variable or a `dereferenceable` argument."""
    module = load.module
    base, offset = strip_constant_offsets(load.pointer, module.layout)
    size = int(find(base.attributes, "dereferenceable") or 0) if isinstance(base, Argument) else 0
    type = base.element_type if isinstance(base, Instruction) and not base.operands else None  # an alloca's
    if (variable := global_variable(base, module)) and "extern_weak" not in variable.prefix:
        type = variable.value_type
    if type and type.is_sized:
        size = module.layout.store_size(type)
    step = load.pointer
    while step != base and is_operator(step, "getelementptr", "bitcast", "addrspacecast"):
        step, *indices = step.operands
        if not all(isinstance(index, ConstantInt) and 0 <= index.signed <= size for index in indices):
            return False  # an inbounds step that leaves the object gives poison, even if a later one comes back
    is_aligned = offset % load.alignment == promised_alignment(base, module) % load.alignment == 0
    return is_aligned and not is_scalable(load.type) and 0 <= offset <= size - module.layout.store_size(load.type)


def speculate(instruction: Instruction, before: Instruction) -> None:
    """Move it up, without metadata such as !noundef, which held only below. LLVM: `dropUBImplyingAttrsAndMetadata`."""
    harmless = ("dbg", "range", "nonnull", "align")  # like flags, the last three give poison at worst
    instruction.metadata = {kind: node for kind, node in instruction.metadata.items() if kind in harmless}
    instruction.insert_before(before)
