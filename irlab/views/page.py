"""The style sheets, and the wrapper that makes a piece of HTML stand alone in a cell's output."""

import re
from functools import cache
from importlib.resources import files


@cache
def styles(name: str, folder: str = "static") -> str:
    """A style sheet without comments and spare spaces, because a notebook stores a copy with every output."""
    text = (files("irlab.views") / folder / name).read_text(encoding="utf-8")
    text = re.sub(r"\s+", " ", re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL))
    return re.sub(r" ?([{};,]) ?|(:) ", r"\1\2", text).strip()


def stylesheet() -> str:
    """Every rule that listings and inline graphs need."""
    return styles("views.css") + styles("graph.css")


def fragment(html: str) -> str:
    """`html` with its styles. An untrusted notebook drops them, so it must be legible without."""
    rules = stylesheet() if "<svg" in html else styles("views.css")
    # Names may hold dollar signs, which JupyterLab would typeset as mathematics.
    return f'<div class="irlab mathjax_ignore"><style>{rules}</style>{html}</div>'


def more_note(count: int) -> str:
    """What a panel says of the items that it has no room for."""
    return f'<div class="irlab-panel-note">and {count} more</div>' if count else ""
