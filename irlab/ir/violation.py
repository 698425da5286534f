"""What the verifier reports."""

from dataclasses import dataclass

from irlab.errors import IRLabError
from irlab.ir.function import Block, Function
from irlab.ir.instruction import Instruction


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
