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
_ANSWERS = (verification_html, explanation_html, divergence_html, proof_html, known_bits_html, answer_html)
for _view in (listing_html, summary_html, *_ANSWERS):
    to_html.register(_view)
