"""May an instruction run where the program would not have run it? Poison is harmless; undefined behaviour is not."""

from irlab.analysis.addresses import global_variable, strip_constant_offsets
from irlab.analysis.values import promised_alignment
from irlab.ir import Argument, ConstantInt, Instruction, intrinsics
from irlab.ir.attributes import find
from irlab.ir.layout import is_scalable
from irlab.ir.opcodes import OPCODES


def speculation_hazard(instruction: Instruction) -> str:
    """What could go wrong if it ran unasked; empty if nothing. LLVM: `isSafeToSpeculativelyExecute`."""
    match instruction:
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
    is_aligned = offset % load.alignment == promised_alignment(base, module) % load.alignment == 0
    return is_aligned and not is_scalable(load.type) and 0 <= offset <= size - module.layout.store_size(load.type)


def speculate(instruction: Instruction, before: Instruction) -> None:
    """Move it up, without metadata such as !noundef, which held only below. LLVM: `dropUBImplyingAttrsAndMetadata`."""
    harmless = ("dbg", "range", "nonnull", "align")  # like flags, the last three give poison at worst
    instruction.metadata = {kind: node for kind, node in instruction.metadata.items() if kind in harmless}
    instruction.insert_before(before)
