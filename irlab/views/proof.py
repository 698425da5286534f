"""Verdicts as HTML: a proof, the check of a trace's edits, and irlab's result beside the real LLVM's."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from irlab.semantics.interpreter.narrator import Moment
from irlab.semantics.prover.proof import Counterexample, Proof
from irlab.views.listing import highlight, listing_html
from irlab.views.page import fragment, prose_html, styles, table_html

if TYPE_CHECKING:  # these load Z3
    from irlab.llvm.tools import Comparison
    from irlab.semantics.prover.edits import Check

_SYMBOLS = {"holds": "✓", "wrong": "✗", "unknown": "?"}

_ROW = '<div style="display:flex;flex-wrap:wrap;gap:1em">{}</div>'
_COLUMN = '<div style="flex:1 1 26em;min-width:0;overflow-x:auto"><p><b>{}</b></p>{}</div>'


def verdict_html(tone: str, headline: str, lines: Sequence[str] = (), body: str = "") -> str:
    """A headline under the symbol of its tone, then sentences, then `body`, which is HTML."""
    text = "".join(f"<div>{prose_html(line)}</div>" for line in lines)
    title = f"<div><b><span>{_SYMBOLS[tone]}</span> {prose_html(headline)}</b></div>"
    return fragment(f'<style>{styles("proof.css")}</style><div class="irlab-proof is-{tone}">{title}{text}{body}</div>')


def proof_html(proof: Proof) -> str:
    lines = [f"Bound: {bound}." for bound in proof.bounds] + [f"Warning: {warning}." for warning in proof.warnings]
    if found := proof.counterexample:
        return verdict_html("wrong", proof.headline, lines, _counterexample_html(found))
    return verdict_html("holds" if proof else "unknown", proof.headline, lines)


def check_html(check: "Check") -> str:
    headline, *lines = check.headline.splitlines()
    tone = "holds" if check else "unknown" if check.first_bad is None else "wrong"
    return verdict_html(tone, headline, lines) + ("" if check.proof is None else proof_html(check.proof))


def _counterexample_html(found: Counterexample) -> str:
    setting = ", ".join(f"<code>{escape(line)}</code>" for line in found.setting)
    runs = _run_html("Source", found.source) + _run_html("Target", found.target)
    return f"<div>With {setting}</div>" * bool(setting) + f'<div class="irlab-runs">{runs}</div>'


def _run_html(title: str, moments: Sequence[Moment]) -> str:
    rows = ([highlight(instruction), "→ " * bool(outcome) + escape(outcome)] for instruction, outcome in moments)
    return table_html([title], rows, style="text-align: left")  # an untrusted notebook loses its style sheets


def comparison_html(comparison: "Comparison") -> str:
    parts = [fragment(f"<p>{escape(comparison.version)}, run as <code>{escape(comparison.command)}</code></p>")]
    if comparison.trace.error:
        parts.append(fragment(f"<p>irlab stopped early: {escape(comparison.trace.error)}</p>"))
    for ours, theirs, proof in comparison.pairs():
        parts.append(
            _ROW.format(_COLUMN.format("irlab", listing_html(ours)) + _COLUMN.format("LLVM", listing_html(theirs)))
        )
        parts.append(fragment(f"<p>Does LLVM's {escape(theirs.ref)} refine the input?</p>") + proof_html(proof))
    return "".join(parts)
