"""The answers to `trace.why_not(x)` and `diverge(a, b)` as HTML."""

from html import escape

from irlab.trace.divergence import Divergence
from irlab.trace.why_not import Explanation
from irlab.views.steps import prose_html, steps_fragment, steps_html


def explanation_html(explanation: Explanation) -> str:
    return steps_fragment(_headline(explanation.headline) + steps_html(explanation.steps))


def divergence_html(divergence: Divergence) -> str:
    """The steps that two traces share, then each one's own, side by side."""
    parts = [_headline(divergence.headline)]
    if divergence.shared:
        parts += ['<div class="irlab-panel-title">Both</div>', steps_html(divergence.shared)]
    if any(divergence.branches):
        columns = (
            f'<div><div class="irlab-panel-title">{escape(title)}</div>'
            f"{steps_html(steps, marked=0) if steps else 'No more steps.'}</div>"
            for title, steps in zip(divergence.titles, divergence.branches, strict=True)
        )
        parts.append(f'<div class="irlab-branches">{"".join(columns)}</div>')
    return steps_fragment("".join(parts))


def _headline(text: str) -> str:
    return f'<div class="irlab-headline">{prose_html(text)}</div>'
