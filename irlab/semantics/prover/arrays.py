"""A counterexample's memory as a C programmer would write it: each object is an array, and a pointer is `&tab[65]`."""

from collections import defaultdict
from collections.abc import Iterator

from irlab.ir import IntType, Type
from irlab.semantics.interpreter.history import History
from irlab.semantics.interpreter.python_values import Address, spell, to_python
from irlab.semantics.interpreter.run import Run
from irlab.semantics.prover.scenario import Scenario

_BYTE = IntType(8)
_ELEMENTS_SHOWN = 8
_Elements = dict[str, Type]  # by the name of the array


def name_as_in_c(scenario: Scenario, *runs: Run) -> _Elements:
    """Rename the objects of finished runs. Elements have the type of the accesses if those agree, else i8."""
    first, layout = runs[0], runs[0].module.layout
    pairs = zip(first.function.arguments, scenario.arguments, strict=True)
    passed = {f"*{argument.ref}": to_python(argument.type, cells, first.machine) for argument, cells in pairs}
    objects = [object for run in runs for number, object in run.machine.memory.objects.items() if number]
    for object in objects:
        if object.name[0] != "@":
            name, pointer = object.name.lstrip("*%"), passed.get(object.name)
            name = ("arg" if object.name in passed else "local") * name.isdigit() + name
            object.name = name + "_array" * (isinstance(pointer, Address) and pointer.offset != 0)
    types = defaultdict[str, set[Type]](set)
    for run in runs:
        for address, type in _accesses(run):
            is_plain = type.is_int or type.is_pointer or type.is_float
            fits = is_plain and layout.width(type) == 8 * layout.size(type) and address.offset % layout.size(type) == 0
            types[address.memory[address.object].name].add(type if fits else _BYTE)
    elements = {name: found.pop() for name, found in types.items() if len(found) == 1}
    for object in objects:
        if object.name[0] != "@" or object.name[1:] not in first.module:  # a function is no array
            object.element_size = layout.size(elements.setdefault(object.name, _BYTE))
    return elements


def _accesses(run: Run) -> Iterator[tuple[Address, Type]]:
    history = run.machine.watcher
    assert isinstance(history, History)
    for step in history.steps:
        if step.instruction and step.instruction.opcode in ("load", "store"):
            for object, offsets, _ in step.accesses:
                yield Address(run.machine.memory, object, offsets.start), step.instruction.access_type.scalar
    if run.guilty and run.guilty.opcode in ("load", "store"):
        address = history.value_of(run.guilty.operands[-1])
        if isinstance(address, Address):
            yield address, run.guilty.access_type.scalar


def describe(scenario: Scenario, run: Run, elements: _Elements) -> Iterator[str]:
    """A sentence on each array of the input, with the first values of the elements that the runs needed."""
    for number in scenario.objects:
        array = run.machine.memory[number]
        if not array.element_size:
            continue
        indices = sorted({offset // array.element_size for owner, offset in scenario.consulted if owner == number})
        if array.name[0] == "@" and not indices:
            continue
        values = {index: _element(scenario, run, number, index, elements[array.name]) for index in indices}
        listed = [index for index in indices if len(indices) <= _ELEMENTS_SHOWN or values[index] != "0"]
        words = [f"{array.name}[{index}] = {values[index]}" for index in listed[: 4 * _ELEMENTS_SHOWN]]
        if len(words) < len(indices):
            words.append("…" if len(words) < len(listed) else f"every {'other ' * bool(words)}element needed is 0")
        size = f"{array.size} {'read-only ' * array.read_only}byte{'s' * (array.size != 1)}"
        sentence = f"{array.name} is an array of {size} at address {array.base}, indexed as {elements[array.name]}"
        yield sentence + f": {', '.join(words)}" * bool(words)


def _element(scenario: Scenario, run: Run, number: int, index: int, type: Type) -> str:
    memory, size = run.machine.memory, run.machine.memory[number].element_size
    data, poisons, owners = zip(*(scenario.objects[number][index * size + n] for n in range(size)), strict=True)
    bits = int.from_bytes(bytes(data), "big" if run.module.layout.big_endian else "little")
    if type.is_pointer:
        owner = owners[0] if len(set(owners)) == 1 else 0
        bits = owner << 8 * size | (bits - memory[owner].base) % (1 << 8 * size)
    return spell(to_python(type, ((bits, any(poisons)),), run.machine))
