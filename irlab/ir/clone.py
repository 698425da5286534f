"""Copying a module. Types and constants never change, so the copy shares them."""

import copy

from irlab.ir.function import Block, Function
from irlab.ir.instruction import DebugRecord
from irlab.ir.module import Module
from irlab.ir.values import Argument, Local, Metadata, Value


def clone_module(module: Module) -> Module:
    """A copy that keeps serials and the order of use lists."""
    new = copy.copy(module)
    new.types, new.kept, new.metadata = dict(module.types), list(module.kept), dict(module.metadata)
    new.attribute_groups, new.globals, new.functions = dict(module.attribute_groups), {}, {}
    for definition in module.globals.values():
        new.add(clone_function(definition, new) if isinstance(definition, Function) else definition)
    return new


def clone_function(old: Function, module: Module) -> Function:
    new = Function(module, old.address, old.result)
    new.variadic, new.prefix, new.suffix = old.variadic, old.prefix, old.suffix
    new.last_serial = old.last_serial
    new.constants, new.metadata = dict(old.constants), list(old.metadata)
    new.arguments = [Argument(a.type, a.name, a.attributes, new) for a in old.arguments]
    blocks = {block: Block(new) for block in old.blocks}
    instructions = {instruction: instruction.clone(operands=()) for instruction in old.instructions()}
    twins: dict[Local, Local] = {}
    for pairs in (zip(old.arguments, new.arguments, strict=True), blocks.items(), instructions.items()):
        twins.update(pairs)

    def metadata_twin(metadata: Metadata) -> Metadata:
        return Metadata(metadata.text, [twin_of(value) for value in metadata.values])

    def twin_of(value: Value) -> Value:
        if isinstance(value, Local):
            return twins[value]
        return metadata_twin(value) if isinstance(value, Metadata) else value

    for value, twin in twins.items():
        twin.serial, twin._name = value.serial, value.name
        twin._uses = {(instructions[user], index): None for user, index in value._uses if user in instructions}
        new.adopt(twin)
    for instruction, twin in instructions.items():
        twin.operands = [twin_of(operand) for operand in instruction.operands]
        twin.incoming = tuple(blocks[block] for block in instruction.incoming)
        twin.records = tuple(DebugRecord(kind, tuple(map(metadata_twin, of))) for kind, of in instruction.records)
        block = blocks[instruction.parent]
        block.link(twin, block.last, None)
    new.blocks = list(blocks.values())
    new.address_taken = {label: blocks[block] for label, block in old.address_taken.items()}
    return new
