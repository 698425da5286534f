"""A wiring diagram: where each lane of a chain of inserts, extracts and shuffles comes from."""

from typing import NamedTuple, TypeGuard

from irlab.errors import IRLabError
from irlab.ir import ConstantInt, Instruction, Poison, Value, VectorType, is_scalable, require_valid
from irlab.views.page import CHARACTER_WIDTH, View, clip, fragment, svg_element, svg_figure, svg_text

CELL_HEIGHT = 26
TOP, BOTTOM = 28, 130  # of the sources' cells, and of the result's
GAP = 32
NAME_CHARACTERS = 24


class Lane(NamedTuple):
    """One element of a vector. A scalar counts as a vector of one lane."""

    value: Value
    number: int

    def __str__(self) -> str:
        return _name(self.value) + (f"[{self.number}]" if isinstance(self.value.type, VectorType) else "")


def _name(value: Value) -> str:
    return clip(value.ref, NAME_CHARACTERS)


def _is_wiring(value: Value) -> TypeGuard[Instruction]:
    """Whether the instruction only moves lanes, in a way that is known before it runs."""
    if not isinstance(value, Instruction) or any(is_scalable(operand.type) for operand in value.operands):
        return False
    has_index = value.opcode in ("insertelement", "extractelement")
    return isinstance(value.operands[-1], ConstantInt) if has_index else value.opcode == "shufflevector"


def _step_back(instruction: Instruction, number: int) -> Lane | None:
    first, second, index = instruction.operands[0], instruction.operands[1], instruction.operands[-1]
    count = first.type.lane_count
    if instruction.opcode == "shufflevector":
        if (chosen := instruction.mask[number]) is None:
            return None
        return Lane(first, chosen) if chosen < count else Lane(second, chosen - count)
    assert isinstance(index, ConstantInt)
    if index.value >= count:
        return None
    if instruction.opcode == "extractelement":
        return Lane(first, index.value)
    return Lane(second, 0) if number == index.value else Lane(first, number)


def _origin(lane: Lane | None) -> Lane | None:
    """The lane that this one is a copy of, or None if it is poison."""
    seen = set()  # code that never runs may use its own result
    while lane and lane not in seen and _is_wiring(lane.value):
        seen.add(lane)
        lane = _step_back(lane.value, lane.number)
    return None if lane is None or isinstance(lane.value, Poison) else lane


def _cell(left: float, top: float, width: float, text: str, style: str = "") -> str:
    box = f'<rect class="irlab-box" x="{left:g}" y="{top:g}" width="{width:g}" height="{CELL_HEIGHT}"/>'
    return f'<g class="{style}">{box}{svg_text("", left + width / 2, top + 17, text, "middle")}</g>'


def _wire(start: float, end: float) -> str:
    top, tip = TOP + CELL_HEIGHT, BOTTOM - 7
    middle = (top + tip) / 2
    curve = f'<path d="M{start:g} {top}C{start:g} {middle:g} {end:g} {middle:g} {end:g} {tip}"/>'
    return f'<g class="irlab-edge">{curve}<polygon points="{end - 4:g},{tip} {end + 4:g},{tip} {end:g},{BOTTOM}"/></g>'


def _draw(result: Instruction, origins: list[Lane | None], labels: list[str]) -> str:
    """The sources side by side, and under them the result, with a wire to each of its lanes."""
    cell = round(max(6, *map(len, labels)) * CHARACTER_WIDTH) + 14
    lefts, width = {}, GAP // 2
    # In order of name, so that they stay put while a learner changes the mask.
    for source in sorted(dict.fromkeys(origin.value for origin in origins if origin), key=_name):
        lefts[source], width = width, width + source.type.lane_count * cell + GAP
    width = max(width - GAP // 2, len(origins) * cell + GAP, round(len(_name(result)) * CHARACTER_WIDTH) + GAP)
    height, start = BOTTOM + CELL_HEIGHT + TOP, (width - len(origins) * cell) / 2
    parts = [f'<rect width="{width}" height="{height}" rx="6" style="fill:var(--paper)"/>']
    for source, left in lefts.items():
        parts.append(svg_text("irlab-name", left + source.type.lane_count * cell / 2, TOP - 8, _name(source), "middle"))
        for n in range(source.type.lane_count):
            label = f"lane {n}" if isinstance(source.type, VectorType) else "scalar"
            parts.append(_cell(left + n * cell, TOP, cell, label))
    for number, (origin, label) in enumerate(zip(origins, labels, strict=True)):
        parts.append(_cell(start + number * cell, BOTTOM, cell, label, "" if origin else "irlab-virtual"))
        if origin:
            parts.append(_wire(lefts[origin.value] + (origin.number + 0.5) * cell, start + (number + 0.5) * cell))
    parts.append(svg_text("irlab-name", width / 2, height - 10, _name(result), "middle"))
    return svg_element(width, height, f"Lanes of {result.ref}", parts)


def lanes(instruction: Instruction) -> View:
    """Follow each lane back through inserts, extracts and shuffles, to the first value that is none of them."""
    if not _is_wiring(instruction):
        kinds = "a shufflevector, or an insertelement or extractelement with a constant index"
        raise IRLabError(f'lanes are drawn for {kinds}, on vectors of fixed length; give one such as module["f"]["x"]')
    if instruction.function:
        require_valid(instruction.function)
    origins = [_origin(Lane(instruction, number)) for number in range(instruction.type.lane_count)]
    labels = [str(origin or "poison") for origin in origins]
    text, drawing = f"{instruction.ref} = <{', '.join(labels)}>", _draw(instruction, origins, labels)
    return View(text, lambda: fragment(svg_figure(drawing, text)))
