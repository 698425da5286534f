"""Any result as HTML. A type that is registered with `to_html` displays itself in a notebook."""

from functools import singledispatch
from html import escape
from typing import Any

from irlab.views.bits import answer_html, known_bits_html
from irlab.views.graphs.violation import verification_html
from irlab.views.listing import code_block, listing_html
from irlab.views.page import fragment
from irlab.views.proof import proof_html
from irlab.views.steps import divergence_html, explanation_html, summary_html


@singledispatch
def to_html(result: Any) -> str:
    """HTML that needs no script. An object of an unregistered type is drawn by its `html` method, or as text."""
    return str(result.html()) if hasattr(result, "html") else fragment(code_block(escape(str(result))))


# Each view is registered for the type in its annotation.
to_html.register(listing_html)
to_html.register(verification_html)
to_html.register(explanation_html)
to_html.register(divergence_html)
to_html.register(summary_html)
to_html.register(proof_html)
to_html.register(known_bits_html)
to_html.register(answer_html)
