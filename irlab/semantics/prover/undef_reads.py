"""A proof assumes that no input is undef. This warns of the usual way in which that matters:

    source: %r = mul i8 %x, 2    target: %r = add i8 %x, %x

Each read of undef may see another value, so with an undef %x only the target can give an odd number.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_

from irlab.ir import Block, DominatorTree, Function, Instruction, Value, VectorType
from irlab.semantics.opcodes.globals import dead_instructions

Reads = Counter[str]  # for each input, how much of it is read in making a value
_RISK = "each read may see another value and the target may be wrong; `freeze` or `noundef` rules that out"
_ONCE = 1 << 16  # a whole value, so that one lane can count as a part of it


def may_read_undef(source: Function, target: Function) -> bool:
    """Whether an input may be undef: an argument that is not `noundef`, or anything from memory or a call."""
    live = (i for f in (source, target) for i in set(f.instructions()).difference(dead_instructions(f)))
    reads_more = any(i.call or i.opcode in ("load", "atomicrmw", "cmpxchg", "va_arg") for i in live)
    return reads_more or any("noundef" not in argument.attributes for argument in source.arguments)


def undef_warnings(source: Function, target: Function) -> Iterator[str]:
    tested = source.entry.terminator.operands[:1] if source.entry.terminator.opcode in ("br", "switch") else []
    promised = [a for a in source.arguments for word in a.attributes if word.startswith(("noundef", "dereferenceable"))]
    inputs = [Reads() if a in tested or a in promised else Reads({a.ref: _ONCE}) for a in source.arguments]
    old, new = (_observed(function, inputs, (), [*map(str, tested)]) for function in (source, target))
    aside = ", not counting branches" if len(source.blocks) > 1 else ""
    for name in (name for name in new if new[name] > old[name] > 0):
        yield f"the target reads {name} more often than the source does{aside}. If it is undef, {_RISK}"


def _most(alternatives: Iterable[Reads]) -> Reads:
    return reduce(or_, alternatives, Reads())


def _observed(function: Function, arguments: list[Reads], callers: tuple[Function, ...], tested: list[str]) -> Reads:
    """The most reads, on any one path, that go into the result, stores and calls. A loop counts once.

    Addresses and branch conditions do not count: there, undef is undefined behaviour. Nor does an instruction
    that reads as one in `tested`, on which the source always branches.
    """
    values: dict[Value, Reads] = dict(zip(function.arguments, arguments, strict=False))  # an alloca's is its contents'
    totals: dict[Block, Reads] = {}
    dead = dead_instructions(function)
    for block in DominatorTree(function).reverse_postorder:
        total = _most(totals.get(earlier, Reads()) for earlier in block.predecessors)
        for instruction in (i for i in block if i not in dead and str(i) not in tested):
            operands = [values.get(operand, Reads()) for operand in instruction.operands]
            opcode, callee = instruction.opcode, instruction.callee
            if opcode == "store" and (slot := _slot(instruction)):
                values[slot] = operands[0] | operands[1]
            elif opcode in ("store", "ret", "freeze"):  # a freeze reads once, however often it is used
                total += sum(operands[:1], Reads())
            elif callee and callee.blocks and callee not in callers:
                values[instruction] = _observed(callee, operands, (*callers, callee), [])
            elif instruction.call and not instruction.intrinsic:
                total += sum(operands, Reads())
                places = range(len(instruction.arguments))
                returned = (n for n in places if "returned" in instruction.argument_attributes(n))
                if (same := next(returned, None)) is not None:
                    values[instruction] = operands[same]
                elif "noundef" not in instruction.result_attributes():
                    values[instruction] = Reads({f"the result of {instruction.operands[-1].ref}": _ONCE})
            else:
                values[instruction] = _reads(instruction, operands)
        totals[block] = total
    return _most(totals.values())


def _slot(access: Instruction) -> Instruction | None:
    address = access.operands[-1]
    return address if isinstance(address, Instruction) and address.opcode == "alloca" else None


def _reads(instruction: Instruction, operands: list[Reads]) -> Reads:
    match instruction.opcode:
        case "load" if not _slot(instruction):  # by size, so that merging two loads changes nothing
            size = instruction.module.layout.store_size(instruction.type, 1)
            return Reads() if "noundef" in instruction.metadata else Reads({"a value from memory": size * _ONCE})
        case "phi":
            return _most(operands)
        case "select":
            return operands[0] + _most(operands[1:])
        case "extractelement" | "shufflevector" if isinstance(vector := instruction.operands[0].type, VectorType):
            mask = instruction.mask if instruction.opcode == "shufflevector" else [0]
            for side, operand in enumerate(instruction.operands):
                lanes = min(len(mask), vector.count)
                if isinstance(operand, Instruction) and operand.opcode == "shufflevector":  # only what is picked again
                    lanes = min(lanes, sum((lane or 0) // vector.count == side for lane in mask))
                operands[side] = Reads({name: n * lanes // vector.count for name, n in operands[side].items()})
            return _most(operands) if instruction.operands[0] is instruction.operands[1] else operands[0] + operands[1]
    return sum(operands, Reads())
