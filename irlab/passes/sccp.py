"""Sparse conditional constant propagation: find constants, and the edges that can run, together.

    loop:  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
           %y = mul i32 %x, %x                            =>      %x and %y are both 1

The solver is an optimist: at first no edge runs and each value is unknown. A value only moves down the lattice,
from unknown to a constant to overdefined, so the search ends. Only then are its guesses sure to be true.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Literal, NamedTuple

from irlab.analysis.conditions import edge_condition
from irlab.analysis.effects import may_read_memory, reason_to_keep
from irlab.analysis.ranges import Range
from irlab.analysis.values import is_well_defined
from irlab.ir import VOID, Argument, Block, DominatorTree, Function, Instruction, Value
from irlab.ir.constants import Constant, ConstantInt, Poison, Undef, Zero
from irlab.passes.simplifycfg import erase_unreachable, fold_branch, possible_targets
from irlab.passes.worklist import Worklist
from irlab.semantics.folding import fold
from irlab.trace.recorder import Recorder, spell_fact

Fact = Constant | Literal["unknown", "overdefined"]


def meet(a: Fact, b: Fact) -> Fact:
    """The highest fact that covers both. LLVM: `ValueLatticeElement::mergeIn`."""
    for high, low in ((a, b), (b, a)):
        if high in ("unknown", low):
            return low
        # Poison may stand for any value, and undef for any but poison.
        if isinstance(low, Constant) and isinstance(high, Poison | Undef if is_well_defined(low) else Poison):
            return low
    return "overdefined"


def _passing(predicate: str, bound: object) -> Range | None:
    """The values for which a compare with an integer or with null is true. For null, any width will do."""
    if isinstance(bound, Zero) and bound.type.is_pointer:
        return Range.satisfying(predicate, 0, 64)
    return Range.satisfying(predicate, bound.value, bound.type.width) if isinstance(bound, ConstantInt) else None


class Decisions(NamedTuple):
    """The decisions that a variant may replace."""

    start: Callable[["Solver"], None] = lambda solver: None  # an optimist assumes nothing but that the entry runs
    merge: Callable[[Fact, Fact], Fact] = meet  # from what a phi has so far, and what the next edge brings
    update: Callable[[Fact, Fact], Fact] = meet  # from the old fact and the one just computed


class Solver:
    """LLVM: `SCCPInstVisitor`."""

    def __init__(self, function: Function, trace: Recorder, decisions: Decisions) -> None:
        self.function, self.trace, self.decisions = function, trace, decisions
        self.facts: dict[Value, Fact] = {}
        self.reasons: dict[Instruction, str] = {}  # why each value that was visited has its fact
        self.sources = defaultdict[Block, set[Block]](set)  # for each block, the edges into it that can run
        self.worklist, self.tree = Worklist(trace, function.entry), DominatorTree(function)
        self.tested = defaultdict[Value, list[tuple[Block, Block, Range]]](list)  # LLVM: `PredicateInfo`
        for source, target in ((block, target) for block in function.blocks for target in block.successors):
            match edge_condition(source, target):
                case Instruction(opcode="icmp", operands=[Instruction() | Argument() as value, bound]) as test, holds:
                    if passing := _passing(test.predicate, bound):
                        self.tested[value].append((source, target, passing if holds else passing.complement()))

    def ranges(self, value: Value, block: Block, bound_for: Block | None = None) -> Iterator[Range]:
        """What each branch on the way to a block, or to an edge out of it, has shown of a value."""
        for source, target, possible in self.tested[value]:
            if (source, target) == (block, bound_for) or self.tree.edge_dominates(source, target, block):
                yield possible

    def fact(self, value: Value, block: Block, bound_for: Block | None = None) -> Fact:
        """What is known of a value in a block, or on an edge out of it. After `if (x == 3)`, x is 3."""
        for possible in self.ranges(value, block, bound_for):
            if possible.size == 1 and value.type.is_int:
                return ConstantInt(value.type, possible.low)
        if isinstance(value, Instruction):
            return self.facts.get(value, "unknown")
        return value if isinstance(value, Constant) else "overdefined"

    def runs(self, block: Block) -> bool:
        return block is self.function.entry or bool(self.sources[block])

    def solve(self) -> None:
        self.decisions.start(self)
        while self.worklist:
            instruction = self.worklist.pop()
            if instruction.type != VOID:
                self.visit_value(instruction)
            if instruction.is_terminator:
                self.visit_terminator(instruction)

    def visit_value(self, instruction: Instruction) -> None:
        old, (found, reason) = self.facts.get(instruction, "unknown"), self.evaluate(instruction)
        new = self.facts[instruction] = self.decisions.update(old, found)
        self.reasons[instruction] = reason if new == found else f"it was {spell_fact(old)} at an earlier visit"
        self.trace.show_facts("Lattice values", self.facts)
        question, detail = f"Does {instruction.ref} change?", f"{self.reasons[instruction]}, so it is {spell_fact(new)}"
        if self.trace.check(new != old, question, instruction, detail, name="changed", role="fact"):
            self.worklist.push(user for user in instruction.users if self.runs(user.parent))

    def evaluate(self, instruction: Instruction) -> tuple[Fact, str]:
        """The fact that follows from the operands' facts so far, and why."""
        block = instruction.parent
        if instruction.opcode == "phi":
            taken = {b: self.fact(v, b, block) for v, b in instruction.incoming_pairs if b in self.sources[block]}
            listed = " and ".join(f"{spell_fact(fact)} from {source.ref}" for source, fact in taken.items())
            return reduce(self.decisions.merge, taken.values(), "unknown"), f"its edges bring {listed or 'nothing'}"
        if may_read_memory(instruction) or instruction.opcode in ("alloca", "freeze"):
            return "overdefined", f"the solver does not follow this {instruction.opcode}"
        facts = {operand: self.fact(operand, block) for operand in instruction.operands}
        listed = " and ".join(f"{v.ref} is {spell_fact(fact)}" for v, fact in facts.items() if v is not fact)
        if "unknown" in facts.values():
            return "unknown", listed
        if instruction.opcode == "select":
            test, if_true, if_false = (facts[operand] for operand in instruction.operands)
            chosen = (if_true if test.value else if_false) if isinstance(test, ConstantInt) else meet(if_true, if_false)
            return chosen, listed or "its operands are constants"
        known = {operand: fact for operand, fact in facts.items() if isinstance(fact, Constant)}
        if constant := fold(instruction, known):
            return constant, listed or "its operands are constants"
        if instruction.opcode == "icmp" and (decided := self.decide(instruction, facts[instruction.operands[1]])):
            return decided, f"a branch above has tested {instruction.operands[0].ref}"
        return "overdefined", listed if len(known) < len(facts) else "irlab cannot fold it"

    def decide(self, compare: Instruction, bound: Fact) -> ConstantInt | None:
        """After `if (x > 5)`, `x > 0` is true; and after `if (p)`, `p == NULL` is false."""
        if passing := _passing(compare.predicate, bound):
            for possible in self.ranges(compare.operands[0], compare.parent):
                for answer, ruled_out in ((0, passing), (1, passing.complement())):
                    if not ruled_out.clip(possible.low, possible.low + possible.size - 1):
                        return ConstantInt(compare.type, answer)
        return None

    def visit_terminator(self, branch: Instruction) -> None:
        block = branch.parent
        test = self.fact(branch.condition, block) if branch.condition else "overdefined"
        taken = set() if test == "unknown" else possible_targets(branch, test)
        detail = f"the condition is {spell_fact(test)}" if branch.condition and self.runs(block) else ""
        for target in reversed(dict.fromkeys(branch.successors)):
            sources, can_run = self.sources[target], self.runs(block) and target in taken
            question = f"Can the edge from {block.ref} to {target.ref} run, as far as is known?"
            self.trace.check(can_run, question, branch, detail, name="feasible", role="fact")
            if can_run != (block in sources):
                sources ^= {block}  # the edge is added; only the pessimist ever takes one away
                self.worklist.push(reversed(target.phis if len(sources) > 1 else list(target)))


def sccp(function: Function, trace: Recorder, decisions: Decisions) -> None:
    """LLVM: `runSCCP`."""
    gap = "tracks ranges, learns more from branches, reads constant globals, and folds more, such as `mul %x, 0`"
    trace.leaves_out(f"LLVM's sccp also {gap}. So opt may do more", checks=["constant", "one-target"])
    solver = Solver(function, trace, decisions)
    solver.solve()
    trace.skips("its block can never run", (each for each in function.instructions() if not solver.runs(each.parent)))
    trace.skips("it has no value, and sccp replaces only values and conditional branches")
    trace.note("the worklist is empty, so the constants can be put in place")
    running = list(filter(solver.runs, solver.tree.reverse_postorder))
    for instruction in [each for block in running for each in block if each in solver.facts]:
        fact, name, reason = solver.facts[instruction], instruction.ref, solver.reasons[instruction]
        trace.check(isinstance(fact, Constant), f"Has {name} ended as a constant?", instruction, reason, "constant")
        if isinstance(fact, Constant):
            instruction.replace_all_uses_with(fact)
            if not reason_to_keep(instruction):
                instruction.erase()
            trace.edit(f"replace {name} with {fact.ref}", instruction)
    for block in (each for each in running if not each.erased):
        fold_branch(block, trace)
    erase_unreachable(function, trace)


def assume_the_worst(solver: Solver) -> None:
    """`sccp<pessimistic>`: start with every edge running and every value overdefined, and improve on that.

    Each fact is true at every step. But a constant that depends on itself, around a loop, is never found.
    """
    for block in solver.tree.reverse_postorder:
        solver.facts |= {instruction: "overdefined" for instruction in block if instruction.type != VOID}
        for target in block.successors:
            solver.sources[target].add(block)
    solver.worklist = Worklist(solver.trace, (each for block in solver.tree.reverse_postorder for each in block))


VARIANTS: dict[str, dict[str, object]] = {
    "pessimistic": {"start": assume_the_worst, "update": lambda old, new: new if old == "overdefined" else old},
    # A phi takes overdefined to mean "nothing known yet". The mistake is our own, for teaching.
    "ignore-overdefined": {"merge": lambda so_far, fact: so_far if fact == "overdefined" else meet(so_far, fact)},
}
