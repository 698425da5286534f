"""The trace that comes of running passes."""

from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING

from irlab.errors import IRLabError
from irlab.files import write_file
from irlab.ir.module import Module
from irlab.ir.values import Local
from irlab.passes.names import plain_passes
from irlab.trace.filecheck import as_test
from irlab.trace.steps import Recording
from irlab.trace.why_not import Explanation, why_apart, why_not
from irlab.trace.wording import counted

if TYPE_CHECKING:
    from irlab.semantics.prover.edits import Check


@dataclass(repr=False, eq=False)
class Trace(Recording):
    """What the passes asked and did. As a cell's last value it is the stepper."""

    printed: str = ""  # the output of `print<...>` passes
    warnings: list[str] = field(default_factory=list)
    error: str = ""  # why the passes stopped early, if they did

    @property
    def result(self) -> Module:
        """The module after the last step."""
        return self.module

    def why_not(self, instruction: Local | str, other: Local | str | None = None) -> Explanation:
        """The guard that stopped a transform of an instruction, or kept two loads or stores apart.

        An instruction is given itself, or by a name such as "%x" or "store %p".
        """
        return why_not(self, instruction) if other is None else why_apart(self, instruction, other)

    def check(self, *, unroll: int = 8, timeout: float = 10) -> "Check":
        """Verify and prove each edit, and mark the steps for the stepper. `timeout` is for each edit."""
        from irlab.semantics.prover.edits import check_edits  # Z3 is slow to import

        return check_edits(self, unroll, timeout)

    def save_test(self, path: str | PathLike[str]) -> str:
        """Write the input with CHECK lines for the result, as a regression test in LLVM's style. Returns the text."""
        if self.error:
            raise IRLabError(f"there is no result to test: {self.error}")
        text = as_test(self, plain_passes(self.title))
        write_file(path, text)
        return text

    def explain(self) -> str:
        """Every step as text, with the lines that each edit changed."""
        lines = []
        for step in self.steps:
            indent = "  " * step.depth
            lines.append(indent + step.sentence)
            for old, new, _ in step.changes:
                lines += [f"{indent}  {sign} {line.text}" for sign, line in (("-", old), ("+", new)) if line]
        return "\n".join(lines)

    def __repr__(self) -> str:
        edits = sum(step.kind == "edit" for step in self.steps)
        lines = [f"{self.title}: {len(self.steps)} steps, {counted(edits, 'edit')}", *self.warnings]
        changed = dict.fromkeys(step.function for step in self.steps if step.changes)
        lines += [str(self.module[name]) for name in changed]
        return "\n".join(filter(None, [*lines, self.printed.rstrip(), self.error]))
