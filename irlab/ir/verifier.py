"""The verifier: terminators, types, the place and edges of each phi, and dominance."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from irlab.errors import IRLabError
from irlab.ir import EXCEPTION_PADS, Block, DominatorTree, Function, Instruction, Local, Module, Value, collector_paused
from irlab.ir.typing_rules import type_error


@dataclass(frozen=True)
class Violation:
    """One broken rule of the IR."""

    message: str  # for the rules on structure, the words of LLVM's verifier
    explanation: str
    function: Function
    block: Block
    instruction: Instruction | None = None  # the one at fault; for dominance, the use
    definition: Instruction | None = None  # for dominance
    # For dominance: blocks from the entry to the use, along which the definition has not run.
    # It ends in the use's block, or for a phi in the block that the operand comes from.
    path: tuple[Block, ...] = ()

    def __repr__(self) -> str:
        culprits = [f"  {culprit}" for culprit in (self.definition, self.instruction) if culprit]
        return "\n".join([self.message, *culprits, f"In {self.function.ref}: {self.explanation}"])


@dataclass(frozen=True)
class Verification:
    """The verifier's answer: true if the IR is valid."""

    violations: tuple[Violation, ...]

    def __bool__(self) -> bool:
        return not self.violations

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self.violations)) or "The IR is valid."


class InvalidIR(IRLabError):
    """The IR breaks a rule that whatever was asked of it relies on."""

    def __init__(self, verification: Verification) -> None:
        super().__init__(f"the IR is not valid. {verification}")
        self.verification = verification


@collector_paused()
def verify(ir: Module | Function) -> Verification:
    """Check a module or one function. The answer is true if it is valid, and else lists what is not."""
    functions = ir.functions.values() if isinstance(ir, Module) else [ir]
    return Verification(tuple(found for function in functions if function.blocks for found in _violations(function)))


def require_valid(ir: Module | Function) -> None:
    if not (verification := verify(ir)):
        raise InvalidIR(verification)


def _violations(function: Function) -> list[Violation]:
    # Without its terminators a function has no CFG, and without a CFG no dominance.
    if broken := [violation for block in function.blocks for violation in _check_shape(block)]:
        return broken
    tree = DominatorTree(function)
    found: list[Violation] = []
    for block in function.blocks:
        found += _check_phis(block)
        found += _check_exception_edges(block)
        for instruction in block:
            if complaint := type_error(instruction):
                found.append(_at(instruction, "Instruction has operands of the wrong type!", f"{complaint}."))
            found += _check_dominance(instruction, tree)
    return found


def _at(instruction: Instruction, message: str, explanation: str) -> Violation:
    return Violation(message, explanation, instruction.parent.function, instruction.parent, instruction)


def _check_shape(block: Block) -> Iterator[Violation]:
    function = block.function
    if block.last is None or not block.last.is_terminator:
        explanation = f"{block.ref} must end in an instruction that says where control goes, such as br or ret."
        yield Violation("Basic Block does not have terminator!", explanation, function, block, block.last)
    if block is function.entry and block.predecessors:
        message = "Entry block to function must not have predecessors!"
        branch = next(user for user in block.users if user.block)
        yield _at(branch, message, f"{block.ref} runs once, first, so nothing may jump to it.")
    for instruction in block:
        if instruction.is_terminator and instruction.next:
            message = "Terminator found in the middle of a basic block!"
            yield _at(instruction, message, f"control leaves {block.ref} here, yet `{instruction.next}` follows.")
        for operand in (*instruction.operands, *instruction.incoming):
            if isinstance(operand, Local) and (operand.function is not function or operand.erased):
                message = "Instruction referencing a value that is not in this function!"
                yield _at(instruction, message, f"its operand {operand.ref} was never inserted here, or was erased.")


def _check_phis(block: Block) -> Iterator[Violation]:
    edges = Counter(block.predecessors)
    for phi in [instruction for instruction in block if instruction.opcode == "phi"]:
        if phi.previous and phi.previous.opcode != "phi":
            explanation = f"a block's phis all choose at once, on entry, but `{phi.previous}` is above {phi.ref}."
            yield _at(phi, "PHI nodes not grouped at top of basic block!", explanation)
        if Counter(phi.incoming) != edges:
            message = "PHINode should have one entry for each predecessor of its parent basic block!"
            if len(phi.incoming) == edges.total():
                message = "PHI node entries do not match predecessors!"
            sources = ", ".join(source.ref for source in edges.elements()) or "nowhere"
            listed = ", ".join(source.ref for source in phi.incoming) or "none"
            yield _at(phi, message, f"control reaches {block.ref} from {sources}, but {phi.ref} lists {listed}.")
        chosen: dict[Block, Value] = {}
        for value, source in zip(phi.operands, phi.incoming, strict=True):
            if chosen.setdefault(source, value) != value:
                message = "PHI node has multiple entries for the same basic block with different incoming values!"
                yield _at(phi, message, f"{phi.ref} cannot tell two edges from {source.ref} apart.")


def _check_exception_edges(block: Block) -> Iterator[Violation]:
    first = next(instruction for instruction in block if instruction.opcode != "phi")
    for instruction in block:
        if instruction.opcode in EXCEPTION_PADS and instruction is not first:
            message = "Exception pad not the first non-PHI instruction in the block."
            yield _at(instruction, message, f"only phis may stand above a {instruction.opcode}.")
    for jump, index in (use for use in block.uses if use[0].block):
        unwinds = jump.opcode == "invoke" and index == len(jump.operands) - 2
        if unwinds and first.opcode not in EXCEPTION_PADS:
            message = "The unwind destination does not have an exception handling instruction!"
            yield _at(jump, message, f"{block.ref} must start with a landingpad.")
        elif not unwinds and first.opcode == "landingpad":
            message = "Block containing LandingPadInst must be jumped to only by the unwind edge of an invoke."
            yield _at(jump, message, f"only an exception may lead to {block.ref}.")


def _check_dominance(user: Instruction, tree: DominatorTree) -> Iterator[Violation]:
    for index, definition in enumerate(user.operands):
        if not isinstance(definition, Instruction) or tree.dominates_use(definition, user, index):
            continue
        if definition is user and user.opcode != "phi":
            yield _at(user, "Only PHI nodes may reference their own value!", f"{user.ref} needs its own result.")
            continue
        goal = user.incoming[index] if user.opcode == "phi" else user.parent
        path = _path_avoiding(definition, goal, tree)
        if goal is definition.parent:
            explanation = f"{definition.ref} is used before it is defined, in {goal.ref}."
        else:
            route = " → ".join(block.ref for block in path)
            explanation = f"the path {route} reaches the use of {definition.ref} without defining it."
        message = "Instruction does not dominate all uses!"
        yield Violation(message, explanation, tree.function, user.parent, user, definition, path)


def _path_avoiding(definition: Instruction, goal: Block, tree: DominatorTree) -> tuple[Block, ...]:
    """A shortest path from the entry to `goal` on which `definition` gives no value."""
    import networkx as nx

    # Past its own block the definition has run, unless it is an invoke that threw.
    home, unwinding = definition.parent, definition.successors[1:]
    defined = [(home, successor) for successor in home.successors if successor not in unwinding]
    came_from = dict(nx.bfs_predecessors(nx.restricted_view(tree.graph, [], defined), tree.function.entry))
    path = [goal]
    while previous := came_from.get(path[-1]):
        path.append(previous)
    return tuple(reversed(path))
