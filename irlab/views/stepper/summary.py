"""A recording as static HTML: what stands in for the stepper where no script runs."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from html import escape
from itertools import islice

from irlab.ir.names import quote
from irlab.ir.printer import Line
from irlab.trace.steps import Change, Listing, Recording
from irlab.views.steps import diff_html, prose_html, steps_fragment, steps_html

# The summary is saved in the notebook, so it stays small however long the recording is.
STEPS_SHOWN = 40
DIFF_LINES_SHOWN = 60
FUNCTIONS_SHOWN = 4

_GAP = (" ", Line(0, "⋮"))


def summary_html(recording: Recording) -> str:
    steps = recording.steps
    changed = _changed_listings(recording)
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
    parts.append(f"<details><summary>Steps: {len(steps)}</summary>{listed}</details>")
    return steps_fragment("".join(parts))


def _changed_listings(recording: Recording) -> dict[str, Listing]:
    edits: dict[str, list[tuple[Change, ...]]] = {}
    for step in recording.steps:
        if step.changes:
            edits.setdefault(step.function, []).append(step.changes)
    listings = {name: recording.listings[name].edited(*own) for name, own in edits.items()}
    return {name: after for name, after in listings.items() if after != recording.listings[name]}


def _diff(before: Listing, after: Listing) -> Iterator[tuple[str, Line]]:
    for number, hunk in enumerate(SequenceMatcher(None, before.lines, after.lines).get_grouped_opcodes(2)):
        if number:
            yield _GAP
        for tag, old_start, old_end, new_start, new_end in hunk:
            yield from ((" " if tag == "equal" else "−", line) for line in before.lines[old_start:old_end])
            if tag != "equal":
                yield from (("+", line) for line in after.lines[new_start:new_end])


def _more(count: int, things: str) -> str:
    return f"<p>… more {things}: {count}</p>" if count > 0 else ""
