"""Matplotlib figures as images that follow the notebook's theme."""

from __future__ import annotations

import io
from base64 import b64encode
from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING, Any

from irlab.views.page import fragment

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK = "#212121"  # whatever is drawn in this colour turns light in a dark theme

# An image cannot see the page's variables, but browsers tell it the page's colour scheme.
_THEME = f"<style>svg{{color:{INK}}}@media(prefers-color-scheme:dark){{svg{{color:#e8e8e8}}}}</style>"
_SETTINGS: dict[Any, Any] = {
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
    "font.size": 10,
    "legend.frameon": False,
    "text.parse_math": False,  # names may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "irlab",  # the same ids on every run
}


def figure_html(draw: Callable[[Figure], None], size: tuple[float, float], alt: str, caption: str = "") -> str:
    """A cell's output: what `draw` puts on a figure of `size` inches. `alt` says the same in words."""
    import matplotlib.style  # slow to import
    from matplotlib.figure import Figure

    text = io.StringIO()
    with matplotlib.style.context(["default", _SETTINGS]):
        figure = Figure(figsize=size)
        draw(figure)
        figure.savefig(text, format="svg", transparent=True, bbox_inches="tight", metadata={"Date": None})
    svg = text.getvalue().replace(INK, "currentColor").replace("</svg>", f"{_THEME}</svg>")
    image = f'<img alt="{escape(alt)}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'
    below = f'<p class="irlab-caption">{escape(caption)}</p>' * bool(caption)
    return fragment(f'<div class="irlab-figure">{image}</div>{below}')
