"""Verdicts as HTML: a proof, the check of a trace's edits, and irlab's result beside the real LLVM's."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from irlab.ir import Line
from irlab.semantics.prover.proof import LEGEND, Moment, Proof, Row, fold_summary, folded
from irlab.views.listing import highlight, listing_html
from irlab.views.page import fold_html, fragment, prose_html, styles
from irlab.views.steps import diff_html, steps_fragment

if TYPE_CHECKING:  # these load the prover
    from irlab.llvm.tools import Comparison
    from irlab.semantics.prover.prove import Check

_SYMBOLS = {"holds": "✓", "wrong": "✗", "unknown": "?"}
_FOLDED_ROWS_KEPT = 60  # at each end of a fold, since a notebook stores them all
# An untrusted notebook loses its style sheets, so what the table cannot do without is inline.
_TABLE = '<table style="width:100%;table-layout:fixed">{}</table>'
_MARK, _HALF = 'style="width:1.5em"', 'style="text-align:left"'


def verdict_html(tone: str, headline: str, lines: Sequence[str] = (), body: str = "") -> str:
    """A headline under the symbol of its tone, then sentences, then `body`, which is HTML."""
    text = "".join(f"<div>{prose_html(line)}</div>" for line in lines)
    title = f"<div><b><span>{_SYMBOLS[tone]}</span> {prose_html(headline)}</b></div>"
    return fragment(f'<style>{styles("proof.css")}</style><div class="irlab-proof is-{tone}">{title}{text}{body}</div>')


def proof_html(proof: Proof) -> str:
    lines = proof.caveats + proof.explain()
    if not (found := proof.counterexample):
        return verdict_html("holds" if proof and not proof.unproved else "unknown", proof.headline, lines)
    setting = "; ".join(f"<code>{escape(line)}</code>" for line in found.setting)
    parts = [_TABLE.format(f"<tr><th {_MARK}></th><th {_HALF}>Source</th><th {_HALF}>Target</th></tr>")]
    parts += [_rows_html(rows, is_shown) for is_shown, rows in folded(found.rows)]
    runs = f'<div class="irlab-runs">{"".join(parts)}</div><p class="irlab-caption">{LEGEND}</p>'
    return verdict_html("wrong", proof.headline, lines, f"<div>With {setting}</div>{runs}" if setting else runs)


def check_html(check: "Check") -> str:
    headline, *lines = check.headline.splitlines()
    tone = "holds" if check else "unknown" if check.first_bad is None else "wrong"
    return verdict_html(tone, headline, lines) + ("" if check.proof is None else proof_html(check.proof))


def _rows_html(rows: Sequence[Row], is_shown: bool = True) -> str:
    if is_shown:
        return _TABLE.format("".join(map(_row_html, rows)))
    if (left_out := len(rows) - 2 * _FOLDED_ROWS_KEPT) <= 0:
        return fold_html(fold_summary(rows), _rows_html(rows))
    note = f'<p class="irlab-caption">{left_out} more are in <code>proof.counterexample.rows</code></p>'
    start, end = _rows_html(rows[:_FOLDED_ROWS_KEPT]), _rows_html(rows[-_FOLDED_ROWS_KEPT:])
    return fold_html(fold_summary(rows), start + note + end)


def _row_html(row: Row) -> str:
    classes = f"is-{row.role} is-same" if row.source == row.target else f"is-{row.role}"
    return f'<tr class="{classes}"><td {_MARK}>{row.mark}</td>{_cell_html(row.source)}{_cell_html(row.target)}</tr>'


def _cell_html(moment: Moment | None) -> str:
    if moment is None:
        return "<td></td>"
    outcome = f" <b>→&nbsp;{escape(moment.outcome)}</b>" if moment.outcome else ""
    return f"<td {_HALF}>{highlight(moment.instruction)}{outcome}</td>"


def comparison_html(comparison: "Comparison") -> str:
    parts = [fragment(f"<p>{escape(comparison.version)}, run as <code>{escape(comparison.command)}</code></p>")]
    if comparison.trace.error:
        parts.append(fragment(f"<p>irlab stopped early: {escape(comparison.trace.error)}</p>"))
    for theirs, diff, proof in comparison.pairs():
        rows = diff_html([(row[0].replace("-", "−"), Line(0, row[2:], is_label=True)) for row in diff])
        marked = steps_fragment(f"<p>They differ: − is irlab's, + is LLVM's.</p>{rows}")
        parts.append(marked if diff else fragment("<p>Both give:</p>") + listing_html(theirs))
        parts.append(fragment(f"<p>Does LLVM's {escape(theirs.ref)} refine the input?</p>") + proof_html(proof))
    return "".join(parts)
