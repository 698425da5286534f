"""Steps as HTML that needs no script: a list, a summary of a recording, and the answers of `why_not` and `diverge`."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from html import escape
from itertools import islice

from irlab.ir import Line, quote
from irlab.trace import Divergence, Explanation, Listing, Recording, Step
from irlab.views.listing import highlight
from irlab.views.page import fold_html, fragment, prose_html, styles

# The symbol of each tone, so that no view tells steps apart by colour alone.
SYMBOLS = {"scope": "↳", "yes": "✓", "no": "✗", "note": "•", "edit": "±", "stop": "■"}

# The summary is saved in the notebook, so it stays small however long the recording is.
STEPS_SHOWN = 40
DIFF_LINES_SHOWN = 60
FUNCTIONS_SHOWN = 4


def tone(step: Step) -> str:
    """The step's kind, except that a check goes by its answer."""
    return {True: "yes", False: "no", None: step.kind}[step.answer]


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
    classes = f"irlab-step is-{tone(step)}" + (" is-marked" if marked else "")
    symbol = f'<span class="irlab-st-symbol">{SYMBOLS[tone(step)]}</span>'
    return f'<div class="{classes}" style="margin-left: {depth * 16}px">{symbol} {sentence}{diff}</div>'


def diff_html(lines: Sequence[tuple[str, Line]]) -> str:
    """Lines that are each signed with "+", "−" or a space."""
    classes = {"+": "is-added", "−": "is-removed", " ": "is-kept"}
    texts = ((sign, ("" if line.is_label else "  ") + highlight(line.text)) for sign, line in lines)
    rows = "".join(f'<span class="{classes[sign]}">{sign} {text}\n</span>' for sign, text in texts)
    return f'<pre class="irlab-diff highlight">{rows}</pre>'


def summary_html(recording: Recording) -> str:
    """What a notebook shows in place of the stepper where no script runs: the diff and the first steps."""
    steps = recording.steps
    last_edits = {step.function: index for index, step in enumerate(steps) if step.changes}
    results = {name: recording.listing_at(index) for name, index in last_edits.items()}
    changed = {name: after for name, after in results.items() if after.lines != recording.listings[name].lines}
    parts = [f"<p><b>{escape(recording.title)}</b> (run this cell to step through it)</p>"]
    for name, after in islice(changed.items(), FUNCTIONS_SHOWN):
        lines = list(_diff(recording.listings[name], after))
        parts += [f"<div><code>@{escape(quote(name))}</code></div>", diff_html(lines[:DIFF_LINES_SHOWN])]
        parts.append(_more(len(lines) - DIFF_LINES_SHOWN, "lines"))
    parts.append(_more(len(changed) - FUNCTIONS_SHOWN, "changed functions"))
    if steps and not changed:  # with no diff to show, as for a run, say how it ended
        parts.append(f"<p>Last step: {prose_html(steps[-1].sentence)}</p>")
    if recording.failure is not None:
        parts.append(f"<pre>{escape(str(recording.failure))}</pre>")
    for index, verdict in recording.verdicts.items():
        if verdict.status == "wrong":
            parts.append(f"<p><b>✗ Step {index + 1} is wrong.</b> {escape(verdict.text)}</p>")
    listed = steps_html(steps[:STEPS_SHOWN]) + _more(len(steps) - STEPS_SHOWN, "steps")
    return steps_fragment("".join(parts) + fold_html(f"Steps: {len(steps)}", listed))


def _diff(before: Listing, after: Listing) -> Iterator[tuple[str, Line]]:
    for number, hunk in enumerate(SequenceMatcher(None, before.lines, after.lines).get_grouped_opcodes(2)):
        if number:
            yield " ", Line(0, "⋮")
        for tag, old_start, old_end, new_start, new_end in hunk:
            yield from ((" " if tag == "equal" else "−", line) for line in before.lines[old_start:old_end])
            if tag != "equal":
                yield from (("+", line) for line in after.lines[new_start:new_end])


def _more(count: int, things: str) -> str:
    return f"<p>… more {things}: {count}</p>" if count > 0 else ""


def explanation_html(explanation: Explanation) -> str:
    answer = "".join(map(_headline, explanation.answer.splitlines()))
    caveats = "".join(f"<p>⚠ {prose_html(caveat)}</p>" for caveat in explanation.caveats)
    return steps_fragment(answer + caveats + steps_html(explanation.steps))


def divergence_html(divergence: Divergence) -> str:
    """The steps that two traces share, then each one's own, side by side."""
    parts = [_headline(divergence.headline)]
    if divergence.shared:
        parts += ['<div class="irlab-panel-title">Both</div>', steps_html(divergence.shared)]
    if any(divergence.branches):
        titles = (f'<div class="irlab-panel-title">{escape(title)}</div>' for title in divergence.titles)
        bodies = (steps_html(steps, marked=0) if steps else "No more steps." for steps in divergence.branches)
        columns = (f"<div>{title}{body}</div>" for title, body in zip(titles, bodies, strict=True))
        parts.append(f'<div class="irlab-branches">{"".join(columns)}</div>')
    return steps_fragment("".join(parts))


def _headline(text: str) -> str:
    return f'<div class="irlab-headline">{prose_html(text)}</div>'
