"""Keeping a variable visible to the debugger once its slot is gone."""

from irlab.ir.function import Function
from irlab.ir.instruction import DebugRecord, Instruction
from irlab.ir.values import Metadata, Value
from irlab.passes.mem2reg.slot import Slot


class Declarations:
    """The `#dbg_declare` records of a function: each says that a source variable lives in a slot."""

    def __init__(self, function: Function) -> None:
        self._records: dict[Value, list[DebugRecord]] = {}
        for instruction in function.instructions():
            for record in instruction.records:
                if record.kind == "#dbg_declare" and record.operands and record.operands[0].values:
                    self._records.setdefault(record.operands[0].values[0], []).append(record)

    def track_values(self, slot: Slot) -> None:
        """Say instead, at each store and phi, which value the variable has from there on."""
        stores = [user for user in slot.alloca.users if user.opcode == "store"]
        places: list[tuple[Instruction | None, Value]] = [(store.next, store.operands[0]) for store in stores]
        places += [(block.first_insertion_point, phi) for block, phi in slot.phis.items()]
        for declaration in self._records.get(slot.alloca, ()):
            for below, value in places:
                if below:
                    record = DebugRecord("#dbg_value", (Metadata("", [value]), *declaration.operands[1:]))
                    below.records = (record, *below.records)
                    below.parent.function.touch(below)

    def remove_stale(self, function: Function) -> None:
        """Drop the declarations of the slots that were promoted."""
        gone = [slot for slot in self._records if isinstance(slot, Instruction) and not slot.block]
        stale = {record for slot in gone for record in self._records[slot]}
        for instruction in function.instructions() if stale else ():
            if not stale.isdisjoint(instruction.records):
                instruction.records = tuple(record for record in instruction.records if record not in stale)
                function.touch(instruction)
