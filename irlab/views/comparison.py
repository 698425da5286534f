"""irlab's result beside the real LLVM's."""

from html import escape

from irlab.llvm.tools import Comparison
from irlab.views.listing import listing_html
from irlab.views.page import fragment
from irlab.views.proof import proof_html

_ROW = '<div style="display:flex;flex-wrap:wrap;gap:1em">{}</div>'
_COLUMN = '<div style="flex:1 1 26em;min-width:0;overflow-x:auto"><p><b>{}</b></p>{}</div>'


def comparison_html(comparison: Comparison) -> str:
    parts = [fragment(f"<p>{escape(comparison.version)}, run as <code>{escape(comparison.command)}</code></p>")]
    if comparison.trace.error:
        parts.append(fragment(f"<p>irlab stopped early: {escape(comparison.trace.error)}</p>"))
    for ours, theirs, proof in comparison.pairs():
        parts.append(
            _ROW.format(_COLUMN.format("irlab", listing_html(ours)) + _COLUMN.format("LLVM", listing_html(theirs)))
        )
        parts.append(fragment(f"<p>Does LLVM's {escape(theirs.ref)} refine the input?</p>") + proof_html(proof))
    return "".join(parts)
