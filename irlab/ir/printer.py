"""IR objects to text, spelled as LLVM spells it."""

from itertools import islice
from typing import NamedTuple

from irlab.ir import VOID, Block, Function, GlobalVariable, Instruction, Module, PointerType, StructType
from irlab.ir.constants import listed, typed
from irlab.ir.opcodes import OPCODES, spell_flags


class Line(NamedTuple):
    """One block label or instruction of a listing, with what a reader may want hidden kept apart."""

    serial: int
    text: str  # without indentation; a switch or an invoke has line breaks in it
    is_label: bool = False
    metadata: str = ""  # such as ", !dbg !7"
    records: tuple[str, ...] = ()  # the debug records above it
    source: str = ""  # in a trace, the line of C that it came from

    def __str__(self) -> str:
        if self.is_label:
            return self.text
        return "".join(f"    {record}\n" for record in self.records) + f"  {self.text}{self.metadata}"


def line_of(value: Block | Instruction) -> Line:
    if isinstance(value, Block):
        return Line(value.serial, value.ref[1:] + ":", is_label=True)
    module = value.module
    records = tuple(f"{kind}({', '.join(each.spell(module) for each in parts)})" for kind, parts in value.records)
    metadata = "".join(f", !{kind} {node}" for kind, node in value.metadata.items())
    return Line(value.serial, instruction_text(value), False, metadata, records)


def body_lines(function: Function) -> list[Line]:
    """Every label and instruction, the label of an unnamed entry block included."""
    return [line_of(value) for value in function.values() if isinstance(value, Block | Instruction)]


def instruction_text(instruction: Instruction) -> str:
    """The instruction without its metadata."""
    result = "" if instruction.type == VOID else f"{instruction.ref} = "
    tail = f"{instruction.call.tail} " if instruction.call and instruction.call.tail else ""
    head = f"{result}{tail}{instruction.opcode}{spell_flags(instruction.opcode, instruction.flags)}"
    if instruction.erased:
        return f"{head} (erased)"
    return head + _operand_text(instruction, instruction.module if instruction.block else None)


def _operand_text(instruction: Instruction, module: Module | None) -> str:
    operands = instruction.operands
    align = f", align {instruction.align}" if instruction.align else ""
    predicate = f" {instruction.predicate}" if instruction.predicate else ""
    ordering = f" {instruction.ordering}" if instruction.ordering else ""
    match OPCODES[instruction.opcode].form:
        case "binary" | "compare":
            return f"{predicate} {typed(operands[0], module)}, {operands[1].spell(module)}"
        case "cast":
            return f" {listed(operands, module)} to {instruction.type}"
        case "load":
            return f" {instruction.type}, {listed(operands, module)}{ordering}{align}"
        case "store":
            return f" {listed(operands, module)}{ordering}{align}"
        case "getelementptr":
            return f" {instruction.element_type}, {listed(operands, module)}"
        case "alloca":
            count = f", {listed(operands, module)}" if operands else ""
            space = instruction.type.space if isinstance(instruction.type, PointerType) else 0
            return f" {instruction.element_type}{count}{align}" + (f", addrspace({space})" if space else "")
        case "phi":
            pairs = (f"[ {value.spell(module)}, {block.ref} ]" for value, block in instruction.incoming_pairs)
            return f" {instruction.type} {', '.join(pairs)}"
        case "call":
            return _call_text(instruction, module)
        case "switch":
            cases = "".join(f"\n    {listed(operands[at : at + 2], module)}" for at in range(2, len(operands), 2))
            return f" {listed(operands[:2], module)} [{cases}\n  ]"
        case "ret" if not operands:
            return " void"
        case "unreachable":
            return ""
        case "kept":
            spelled = [operand.spell(module) for operand in operands] + [""]
            return "".join(piece + operand for piece, operand in zip(instruction.pieces, spelled, strict=True))
        case _:
            return f" {listed(operands, module)}" + "".join(f", {index}" for index in instruction.indices)


def _call_text(instruction: Instruction, module: Module | None) -> str:
    call = instruction.call
    assert call
    rest = iter(instruction.operands[:-1])
    passed = zip(call.arguments, rest, strict=False)
    arguments = ", ".join(" ".join([str(value.type), *attributes, value.spell(module)]) for attributes, value in passed)
    callee = f"{instruction.operands[-1].spell(module)}({arguments})"
    type = call.type if call.type.variadic else call.type.result
    text = " ".join(["", *call.result, str(type), callee, *call.function])
    if call.bundles:
        bundles = (f"{tag}({listed(islice(rest, count), module)})" for tag, count in call.bundles)
        text += f" [ {', '.join(bundles)} ]"
    labels = [typed(block, module) for block in rest]
    if instruction.opcode == "invoke":
        text += f"\n          to {labels[0]} unwind {labels[1]}"
    elif instruction.opcode == "callbr":
        text += f"\n          to {labels[0]} [{', '.join(labels[1:])}]"
    return text


def header_text(function: Function) -> str:
    """A declaration, or a definition's first line with its opening brace."""
    defined = bool(function.blocks)
    parameters = [" ".join([a.type.text, *a.attributes, *([a.ref] if defined else [])]) for a in function.arguments]
    signature = f"{function.result} {function.ref}({', '.join(parameters + (['...'] if function.variadic else []))})"
    constants = [f"{word} {typed(value, function.module)}" for word, value in function.constants.items()]
    middle = [*function.prefix, signature, *function.suffix, *constants]
    metadata = [f"!{kind} {node}" for kind, node in function.metadata]
    return " ".join(["define", *middle, *metadata, "{"] if defined else ["declare", *metadata, *middle])


def function_text(function: Function) -> str:
    if not function.blocks:
        return header_text(function)
    if function.touched is None:
        function.renumber()
    lines = body_lines(function)
    body = [f"\n{line}" if line.is_label else str(line) for line in lines[1:]]
    entry = [lines[0].text] if function.entry.name else []  # LLVM leaves an unnamed entry's label out
    return "\n".join([header_text(function), *entry, *body, "}"])


def _variable_text(variable: GlobalVariable, module: Module) -> str:
    words = [variable.address.ref, "=", *variable.prefix, variable.kind, str(variable.value_type)]
    if variable.kind in ("alias", "ifunc") and variable.initializer:
        words[-1] += f", {typed(variable.initializer, module)}"
    elif variable.initializer:
        words.append(variable.initializer.spell(module))
    return " ".join([", ".join([" ".join(words), *variable.suffix]), *variable.attributes])


def module_text(module: Module) -> str:
    header = [
        module.source_filename and f"source_filename = {module.source_filename}",
        module.layout.text and f'target datalayout = "{module.layout.text}"',
        module.triple and f'target triple = "{module.triple}"',
    ]
    bodies = {type.text: type.body for type in module.types.values() if isinstance(type, StructType)}
    types = [f"{name} = type {bodies.get(name, type)}" for name, type in module.types.items()]
    paragraphs = [[line for line in header if line], types, module.kept, []]
    for definition in module.globals.values():  # numbered globals must stay in their order
        if isinstance(definition, Function):
            paragraphs += [[function_text(definition)], []]
        else:
            paragraphs[-1].append(_variable_text(definition, module))
    groups = module.attribute_groups.items()
    paragraphs.append([f"attributes {name} = {{ {' '.join(members)} }}" for name, members in groups])
    paragraphs.append([f"{name} = {node}" for name, node in module.metadata.items()])
    return "\n".join("\n".join(lines) + "\n" for lines in paragraphs if lines)
