"""Whole pages that need no kernel and no network: the styles, the script and the steps are all in the file."""

from html import escape
from os import PathLike

from irlab.files import write_file
from irlab.trace.steps import Recording
from irlab.views.page import styles
from irlab.views.stepper.payload import css, payload_json, script

_MOUNT_ALL = """for (const data of document.querySelectorAll("script.irlab-payload")) {
  mount(data.parentElement, JSON.parse(data.textContent));
}"""


def stepper_html(recording: Recording) -> str:
    """A place where `document` mounts a stepper."""
    data = f'<script class="irlab-payload" type="application/json">{payload_json(recording)}</script>'
    return f"<div>{data}<noscript>The stepper needs JavaScript.</noscript></div>"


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
<script type="module">{script()}
{_MOUNT_ALL}</script>
</body>
</html>
"""


def save(recording: Recording, path: str | PathLike[str]) -> None:
    heading = f"<h1>{escape(recording.title)}</h1>"
    advice = '<p class="irlab-aside">Use the buttons, or click the stepper and press the arrow keys.</p>'
    write_file(path, document(f"{recording.title} · irlab", heading + advice + stepper_html(recording)))
