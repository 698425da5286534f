"""Steps as a plain list, for the views that have no script."""

import re
from collections.abc import Sequence
from html import escape

from irlab.ir.printer import Line
from irlab.trace.steps import Step
from irlab.views.listing import highlight
from irlab.views.page import fragment, styles

# The symbol of each tone, so that no view tells steps apart by colour alone.
SYMBOLS = {"scope": "↳", "yes": "✓", "no": "✗", "note": "•", "edit": "±", "stop": "■"}


def tone(step: Step) -> str:
    """The step's kind, except that a check goes by its answer."""
    if step.kind == "check":
        return "yes" if step.answer else "no"
    return step.kind


def prose_html(text: str) -> str:
    """A sentence, with the code that it quotes in backticks set as code."""
    return re.sub("`([^`]*)`", r"<code>\1</code>", escape(text))


def steps_fragment(html: str) -> str:
    """A cell's output that has steps or diffs in it."""
    return fragment(f"<style>{styles('steps.css')}</style>{html}")


def steps_html(steps: Sequence[Step], marked: int | None = None) -> str:
    """Steps indented by their depth, with the one at position `marked` standing out."""
    top = min((step.depth for step in steps), default=0)
    rows = (_step_html(step, step.depth - top, at == marked) for at, step in enumerate(steps))
    return f'<div class="irlab-steps">{"".join(rows)}</div>'


def _step_html(step: Step, depth: int, marked: bool) -> str:
    sentence = f"<b>{prose_html(step.sentence)}</b>" if marked else prose_html(step.sentence)
    # A line that reads as before is worth showing only if moving it was the whole edit.
    changes = [change for change in step.changes if change.old != change.new] or step.changes
    signed = [("−", old) for old, _, _ in changes if old] + [("+", new) for _, new, _ in changes if new]
    diff = diff_html(signed) if signed else ""
    classes = f"irlab-step is-{tone(step)}" + " is-marked" * marked
    return (
        f'<div class="{classes}" style="margin-left: {depth * 16}px">'
        f'<span class="irlab-st-symbol">{SYMBOLS[tone(step)]}</span> {sentence}{diff}</div>'
    )


def diff_html(lines: Sequence[tuple[str, Line]]) -> str:
    """Lines that are each signed with "+", "−" or a space."""
    classes = {"+": "is-added", "−": "is-removed", " ": "is-kept"}
    rows = "".join(
        f'<span class="{classes[sign]}">{sign} {"" if line.is_label else "  "}{highlight(line.text)}\n</span>'
        for sign, line in lines
    )
    return f'<pre class="irlab-diff">{rows}</pre>'
