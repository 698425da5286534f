"""Any result as HTML. A type that is registered with `to_html` displays itself in a notebook."""

from functools import singledispatch
from typing import Any

from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.known_bits.query import KnownBitsAnswer
from irlab.ir import Function, Module
from irlab.ir.verifier import Verification
from irlab.semantics.prover.proof import Proof
from irlab.trace.divergence import Divergence
from irlab.trace.explanation import Explanation
from irlab.trace.steps import Recording
from irlab.views.bits import answer_html, known_bits_html
from irlab.views.graphs.violation import verification_html
from irlab.views.listing import listing_html
from irlab.views.proof import proof_html
from irlab.views.steps import divergence_html, explanation_html, summary_html


@singledispatch
def to_html(result: Any) -> str:
    """HTML that needs no script. An object of an unregistered type must have an `html` method."""
    return str(result.html())


to_html.register(Function, listing_html)
to_html.register(Module, listing_html)
to_html.register(Verification, verification_html)
to_html.register(Explanation, explanation_html)
to_html.register(Divergence, divergence_html)
to_html.register(Recording, summary_html)
to_html.register(Proof, proof_html)
to_html.register(KnownBits, known_bits_html)
to_html.register(KnownBitsAnswer, answer_html)
