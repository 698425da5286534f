"""Any result as HTML. A type that is registered with `to_html` displays itself in a notebook.

A stepper, as a cell's output or a page, needs no kernel and no network: each holds its script and its steps.
"""

import re
from functools import singledispatch
from html import escape
from importlib.resources import files
from os import PathLike
from typing import Any

from irlab.files import write_file
from irlab.trace import Recording
from irlab.views.bits import answer_html, known_bits_html
from irlab.views.graphs.violation import verification_html
from irlab.views.listing import code_block, listing_html
from irlab.views.page import fragment, styles
from irlab.views.proof import proof_html
from irlab.views.stepper.payload import payload_json
from irlab.views.steps import divergence_html, explanation_html, summary_html

_SCRIPTS = ("stepper_frame.js", "stepper_listing.js", "stepper_graph.js", "stepper_outline.js", "stepper.js")
_TRUST = "To step without running the cell, choose Trust Notebook in JupyterLab's command palette."


@singledispatch
def to_html(result: Any) -> str:
    """HTML that needs no script. An object of an unregistered type is shown as text."""
    return fragment(code_block(escape(str(result))))


# Each view is registered for the type in its annotation.
_ANSWERS = (verification_html, explanation_html, divergence_html, proof_html, known_bits_html, answer_html)
for _view in (listing_html, summary_html, *_ANSWERS):
    to_html.register(_view)


def _script(root: str) -> str:
    """JavaScript that mounts each stepper within the element `root`. Notebooks store it, so it has few comments."""
    folder = files("irlab.views.stepper")
    *parts, mount = ((folder / name).read_text("utf-8") for name in (*_SCRIPTS, "mount_within.js"))
    return re.sub(r"(?m)^ *(//.*\n|/\*\*.*\*/\n)?", "", "\n".join(parts)) + f"\n{mount}\nmountWithin({root});"


def css() -> str:
    """Every rule that a mounted stepper needs."""
    own = styles("stepper.css", "strips.css", folder="stepper")
    return styles("views.css", "graph.css", "steps.css") + own + styles("bits.css")


def stepper_html(recording: Recording, still: str, at_end: bool = False) -> str:
    """A place for a stepper. It shows the HTML in `still` until a script mounts one, if one ever does."""
    attributes = f'class="irlab-payload" type="application/json" data-opens="{"last" if at_end else "first"}"'
    return f'<div class="mathjax_ignore">{still}<script {attributes}>{payload_json(recording)}</script></div>'


def cell_script(code: str) -> str:
    """JavaScript for a cell's output. It runs again whenever a trusted notebook is opened."""
    return f'<script class="irlab-cell">(() => {{"use strict";\n{code}\n}})()</script>'


def cell_html(recording: Recording, at_end: bool = False) -> str:
    """A cell's output. Each has its own copy of the script, since any other output may be cleared."""
    printed = getattr(recording, "printed", "")  # by `print<...>` passes
    above = fragment(code_block(escape(printed))) if printed else ""
    stepper = stepper_html(recording, f'{to_html(recording)}<p class="irlab-cell"><em>{_TRUST}</em></p>', at_end)
    script = cell_script(_script("document.currentScript.parentElement"))
    return f'{above}{stepper}<style class="irlab-cell">{css()}</style>{script}'


def without_scripts(html: str, *, keep_steps: bool = False) -> str:
    """A cell's output with only its still picture. With `keep_steps`, `document` can mount the stepper."""
    classes = "irlab-cell" if keep_steps else "irlab-(?:cell|payload)"
    return re.sub(rf'<(script|style|p) class="{classes}".*?</\1>', "", html, flags=re.DOTALL)


def document(title: str, body: str) -> str:
    """A page around the HTML in `body`. It is light or dark as the reader's system is."""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{styles("document.css")}{css()}</style>
</head>
<body>
<main>{body}</main>
<script type="module">{_script("document")}</script>
</body>
</html>
"""


def save(recording: Recording, path: str | PathLike[str]) -> None:
    heading = f"<h1>{escape(recording.title)}</h1>"
    advice = '<p class="irlab-aside">Use the buttons, or click the stepper and press the arrow keys.</p>'
    stepper = stepper_html(recording, "<noscript>The stepper needs JavaScript.</noscript>")
    write_file(path, document(f"{recording.title} · irlab", heading + advice + stepper))
