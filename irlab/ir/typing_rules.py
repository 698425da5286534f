"""Which operand types each opcode takes."""

from irlab.ir.constants import Constant, ConstantExpr, ConstantInt, Poison, Undef
from irlab.ir.instruction import Instruction
from irlab.ir.opcodes import OPCODES
from irlab.ir.types import I1, I32, LABEL, VOID, ArrayType, IntType, PointerType, StructType, Type, VectorType

# For each cast: the kind of its operand, the kind of its result, and whether it widens (1) or narrows (-1).
_CASTS = {
    "trunc": ("integer", "integer", -1), "zext": ("integer", "integer", 1), "sext": ("integer", "integer", 1),
    "fptrunc": ("float", "float", -1), "fpext": ("float", "float", 1),
    "fptoui": ("float", "integer", 0), "fptosi": ("float", "integer", 0),
    "uitofp": ("integer", "float", 0), "sitofp": ("integer", "float", 0),
    "ptrtoint": ("pointer", "integer", 0), "ptrtoaddr": ("pointer", "integer", 0),
    "inttoptr": ("integer", "pointer", 0), "addrspacecast": ("pointer", "pointer", 0),
}  # fmt: skip


def type_error(instruction: Instruction) -> str:
    """What is wrong with the instruction's types, or the empty string."""
    opcode, result = instruction.opcode, instruction.type
    types = [operand.type for operand in instruction.operands]
    match OPCODES[opcode].form, types:
        case ("binary", [left, right]):
            if not left == right == result:
                return "its operands and result must have one type"
            return _unless(result.is_float if opcode[0] == "f" else result.is_int, f"{opcode} cannot compute on {left}")
        case ("unary", [operand]):
            return _unless(operand == result and (opcode == "freeze" or result.is_float), "fneg takes a float")
        case ("compare", [left, right]):
            fits = left.is_float if opcode == "fcmp" else left.is_int or left.is_pointer
            return _unless(fits and left == right, f"{opcode} cannot compare {left} with {right}")
        case ("cast", [source]):
            return _unless(_is_valid_cast(opcode, source, result), f"{opcode} cannot turn {source} into {result}")
        case ("select", [condition, chosen, other]):
            fits = condition in (I1, result.with_scalar(I1))
            arms_error = _unless(chosen == other == result, "both arms must have one type")
            return arms_error or _unless(fits, "the condition must be i1, or one i1 for each lane")
        case ("phi", _):
            return _unless(all(type == result for type in types), f"each incoming value must be {result}")
        case ("extractelement", [VectorType(), IntType()]) | ("extractvalue", [_]) | ("unreachable", []):
            return ""
        case ("insertelement", [VectorType(element=element), inserted, IntType()]):
            return _unless(inserted == element, f"the new lane must be {element}")
        case ("shufflevector", [VectorType() as left, right, VectorType() as mask]):
            return _unless(left == right, "both vectors must have one type") or _mask_error(instruction, left, mask)
        case ("insertvalue", [aggregate, inserted]):
            for index in instruction.indices:
                aggregate = aggregate.member(index) or VOID
            return _unless(inserted == aggregate, f"the new member must be {aggregate}")
        case ("load", [PointerType()]) | ("store", [_, PointerType()]):
            return _unless(instruction.access_type.is_sized, f"memory cannot hold {instruction.access_type}")
        case ("alloca", [] | [IntType()]):
            return _unless(instruction.element_type and instruction.element_type.is_sized, "the type has no size")
        case ("getelementptr", [base, *_]) if base.is_pointer:
            return _index_error(instruction)
        case ("call", _) if instruction.call:
            wanted, given = instruction.call.type, [argument.type for argument in instruction.arguments]
            fixed = given[: len(wanted.parameters)] if wanted.variadic else given
            return _unless(tuple(fixed) == wanted.parameters, f"the arguments do not fit {wanted}")
        case ("ret", _):
            promised = instruction.parent.function.result
            return _unless(types == ([] if promised == VOID else [promised]), f"the function returns {promised}")
        case ("br", _):
            return _unless(types in ([LABEL], [I1, LABEL, LABEL]), "a branch's condition must be i1")
        case ("switch", [IntType() as tested, *_]):
            cases = instruction.operands[2::2]
            fit = all(isinstance(case, ConstantInt) and case.type == tested for case in cases)
            return _unless(fit and len(set(cases)) == len(cases), f"the cases must be distinct {tested} constants")
        case ("kept", _):
            return ""
    return f"{opcode} cannot take operands of type {', '.join(map(str, types))}"


def _unless(condition: object, complaint: str) -> str:
    return "" if condition else complaint


def _kind(type: Type) -> str:
    return "integer" if type.is_int else "float" if type.is_float else "pointer" if type.is_pointer else ""


def _is_valid_cast(opcode: str, source: Type, result: Type) -> bool:
    if opcode == "bitcast":
        if not (_kind(source) and _kind(result)):
            return "x86_amx" in (source.text, result.text)
        if source.is_pointer or result.is_pointer:
            return source.scalar == result.scalar and _lanes(source) == _lanes(result)
        (count, scalable), (new_count, new_scalable) = _lanes(source), _lanes(result)
        return count * source.width == new_count * result.width and scalable == new_scalable
    source_kind, result_kind, growth = _CASTS[opcode]
    if (_kind(source), _kind(result)) != (source_kind, result_kind) or source.with_scalar(result.scalar) != result:
        return False
    return growth * (result.width - source.width) > 0 if growth else source != result


def _lanes(type: Type) -> tuple[int, bool]:
    return (type.count, type.scalable) if isinstance(type, VectorType) else (1, False)


def _mask_error(shuffle: Instruction, source: VectorType, type: VectorType) -> str:
    mask = shuffle.operands[2]
    if not isinstance(mask, Constant) or isinstance(mask, ConstantExpr) or type.element != I32:
        return "the mask must be a constant vector of i32"
    if type.scalable or source.scalable:
        is_splat = isinstance(mask, Poison | Undef) or mask == ConstantInt(type, 0)
        return _unless(is_splat and type.scalable and source.scalable, "a scalable mask must be zero or poison")
    in_range = all(lane is None or lane < 2 * source.count for lane in shuffle.mask)
    return _unless(in_range, f"the mask may name lanes 0 to {2 * source.count - 1} only")


def _index_error(gep: Instruction) -> str:
    indices, type = gep.operands[1:], gep.element_type
    if not all(index.type.is_int for index in indices):
        return "indices must be integers"
    if indices and not (type and type.is_sized):
        return f"{type} has no size"
    if any(isinstance(v.type, VectorType) and _lanes(v.type) != _lanes(gep.type) for v in gep.operands):
        return "vector operands must have equally many lanes"
    for index in indices[1:]:
        if isinstance(type, ArrayType | VectorType):
            type = type.element
        elif isinstance(type, StructType) and isinstance(index, ConstantInt) and index.type.scalar == I32:
            if index.value >= len(type.fields):
                return f"{type} has no field {index.ref}"
            type = type.fields[index.value]
        else:
            return f"{index.ref} cannot index into {type}; a struct takes an i32 constant"
    return ""
