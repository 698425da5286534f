"""A proof, and the check of a trace's edits, as HTML."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from irlab.semantics.interpreter.narrator import Moment
from irlab.semantics.prover.proof import Counterexample, Proof
from irlab.views.listing import highlight
from irlab.views.page import fragment, styles
from irlab.views.steps import prose_html

if TYPE_CHECKING:
    from irlab.semantics.prover.edits import Check

_SYMBOLS = {"holds": "✓", "wrong": "✗", "unknown": "?"}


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
    left = 'style="text-align: left"'  # inline, because an untrusted notebook loses its style sheets
    rows = "".join(
        f"<tr><td {left}>{highlight(instruction)}</td><td {left}>{'→ ' * bool(outcome)}{escape(outcome)}</td></tr>"
        for instruction, outcome in moments
    )
    return f'<table><tr><th colspan="2" {left}>{title}</th></tr>{rows}</table>'
