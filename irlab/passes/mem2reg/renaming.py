"""With the phis in place, each load of a slot takes the nearest definition up the dominator tree."""

import dataclasses
from itertools import takewhile

from irlab.ir import I1, PTR, Block, DebugRecord, DominatorTree, Function, Instruction, Metadata, Value, build
from irlab.ir.constants import ConstantInt, Poison, Undef
from irlab.passes.mem2reg.placement import Slot
from irlab.trace import Recorder

_FEW_DEFINITIONS = 8  # asking each of so few is quicker than climbing a tall dominator tree
_MOST_EDGE_STEPS = 16  # each step spells the whole phi, so a wider one is filled in a single step


class Declarations:
    """The `#dbg_declare` records of a function: each says that a source variable lives in a slot."""

    def __init__(self, function: Function) -> None:
        self._records: dict[Value, list[DebugRecord]] = {}
        for instruction in function.instructions():
            for record in instruction.records:
                if record.kind == "#dbg_declare" and record.operands and record.operands[0].values:
                    self._records.setdefault(record.operands[0].values[0], []).append(record)

    def track_values(self, slot: Slot) -> None:
        """Add a `#dbg_value` after each store and phi, so that a debugger still sees the variable.

        LLVM: `ConvertDebugDeclareToDebugValue`.
        """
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


class _Definitions:
    """A definition is a store, a phi or a `lifetime.start`; None stands for a slot that nothing has written yet."""

    def __init__(self, slot: Slot, tree: DominatorTree) -> None:
        self.slot, self.tree = slot, tree
        self._at_end: dict[Block, Instruction | None] = {**slot.phis, **slot.last_store}

    def at_end(self, block: Block) -> Instruction | None:
        if len(self._at_end) <= _FEW_DEFINITIONS and self.tree.is_reachable(block):
            above = [home for home in self._at_end if self.tree.dominates(home, block)]
            return self._at_end[max(above, key=self.tree.depth.__getitem__)] if above else None
        found = next((self._at_end[home] for home in self.tree.dominators(block) if home in self._at_end), None)
        passed = takewhile(lambda home: home not in self._at_end, self.tree.dominators(block))
        self._at_end.update(dict.fromkeys(passed, found))
        return found

    def read(self, definition: Instruction | None, block: Block) -> tuple[Value, str]:
        """The value that a load in `block` gets from this definition, and why."""
        if not self.tree.is_reachable(block):
            return Poison(self.slot.type), f"{block.ref} never runs"
        if definition is None or definition.call:
            return Undef(self.slot.type), "nothing has been stored yet"
        value = definition.operands[0] if definition.opcode == "store" else definition
        return value, f"the nearest definition is the {definition.opcode} in {definition.parent.ref}"


def rename(slot: Slot, tree: DominatorTree, declarations: Declarations, trace: Recorder) -> None:
    """Fill in the phis, replace each load with the value that reaches it, and erase the slot.

    LLVM: `PromoteMem2Reg::RenamePass`.
    """
    definitions = _Definitions(slot, tree)
    for phi in slot.phis.values():
        _complete_phi(phi, definitions, trace)
    for block, accesses in slot.accesses.items():
        definition = slot.phis.get(block)
        if not definition and accesses[0].opcode == "load" and block in tree.parent:
            definition = definitions.at_end(tree.parent[block])
        for access in accesses:
            if access.opcode != "load":
                definition = access
                continue
            value, origin = definitions.read(definition, block)
            sentence = f"replace the load {access.ref} with {value.ref}"
            if "noundef" in access.metadata and isinstance(value, Undef | Poison):
                # The load was undefined behaviour. A store to poison keeps that fact for later passes.
                build.store(ConstantInt(I1, 1), Poison(PTR), 1).insert_before(access)
            access.replace_all_uses_with(value)
            access.erase()
            trace.edit(sentence, [access, definition or block], origin)
    name = slot.alloca.ref
    declarations.track_values(slot)
    _erase_with_users(slot.alloca)
    trace.edit(f"erase {name} and its stores", slot.alloca, "nothing loads it any more")


def _complete_phi(phi: Instruction, definitions: _Definitions, trace: Recorder) -> None:
    one_by_one = len(phi.incoming) <= _MOST_EDGE_STEPS
    for index, source in enumerate(phi.incoming):
        definition = definitions.at_end(source)
        value, origin = definitions.read(definition, source)
        phi.set_operand(index, value)
        if one_by_one and source not in phi.incoming[index + 1 :]:  # edges from one block must agree at every step
            trace.edit(f"let {phi.ref} take {value.ref} from {source.ref}", [phi, definition or source], origin)
    if not one_by_one:
        trace.edit(f"let {phi.ref} take the nearest definition on each of its {len(phi.incoming)} edges", phi)


def _erase_with_users(address: Instruction) -> None:
    for user, index in address.uses:
        if user.intrinsic == "assume":
            _drop_bundle_operand(user, index)
        else:
            _erase_with_users(user)
    address.erase()


def _drop_bundle_operand(assume: Instruction, index: int) -> None:
    """Rename the bundle to "ignore", which is how the LangRef withdraws one."""
    assert assume.call
    bundles, first = [], len(assume.arguments)
    for tag, count in assume.call.bundles:
        bundles.append(('"ignore"' if first <= index < first + count else tag, count))
        first += count
    assume.call = dataclasses.replace(assume.call, bundles=tuple(bundles))
    assume.set_operand(index, Poison(assume.operands[index].type))
