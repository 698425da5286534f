"""Known bits as a grid: one pattern, or each value in the derivation of a query."""

from html import escape
from itertools import groupby

from irlab.analysis.known_bits.bits import KnownBits
from irlab.analysis.known_bits.query import KnownBitsAnswer
from irlab.trace import Derivation
from irlab.views.listing import highlight
from irlab.views.page import fold_html, fragment, more_note, prose_html, styles, table_html
from irlab.views.steps import STEPS_SHOWN, steps_fragment, steps_html

_KINDS = {"0": "is-zero", "1": "is-one", "?": "is-open", "!": "is-clash"}
_WIDEST_IN_FULL = 16  # in a wider pattern, a run of more than `_LONGEST_RUN` equal bits is one cell
_LONGEST_RUN = 8
_LEVEL = "│ "
_STYLE = f"<style>{styles('bits.css')}</style>"
_CELL_STYLE = "text-align:left;white-space:pre;font-family:monospace"  # for an untrusted notebook, which drops _STYLE


def known_bits_html(known: KnownBits) -> str:
    return fragment(_STYLE + _cells(repr(known)))


def derivation_html(panel: Derivation) -> str:
    """A row for each value that was asked about, below the value that asked."""
    has_lanes = any(lanes for _, lanes, _ in panel.rows)
    branches = iter(_tree([label for label, _, _ in panel.rows]))
    rows = ([_cells(bits), *[escape(lanes)] * has_lanes, next(branches)] for _, lanes, bits in panel.rows)
    table = table_html(["bits", "demanded", "value"] if has_lanes else ["bits", "value"], rows, style=_CELL_STYLE)
    return f'<div class="irlab-derivation">{table}{more_note(panel.more)}</div>'


def answer_html(answer: KnownBitsAnswer) -> str:
    """The finished derivation, for where no stepper runs."""
    steps = answer.steps
    title = f"<p><b>{prose_html(answer.title)}</b> (run this cell to step through it)</p>"
    grid = "".join(derivation_html(panel) for panel in steps[-1].panels if isinstance(panel, Derivation))
    listed = steps_html(steps[:STEPS_SHOWN]) + ("<p>…</p>" if len(steps) > STEPS_SHOWN else "")
    return steps_fragment(_STYLE + title + grid + fold_html(f"Steps: {len(steps)}", listed))


def _cells(pattern: str) -> str:
    if not pattern or set(pattern) - set(_KINDS):  # not answered yet, or words in place of the bits
        return escape(pattern or "…")
    cells = []
    for bit, run in groupby(pattern):
        count = len(list(run))
        texts = [f"{bit} ×{count}"] if len(pattern) > _WIDEST_IN_FULL and count > _LONGEST_RUN else [bit] * count
        cells += [f'<span class="{_KINDS[bit]}">{text}</span>' for text in texts]
    return f'<span class="irlab-bits" title="{pattern}">{"".join(cells)}</span>'


def _tree(labels: list[str]) -> list[str]:
    """Indented labels, with the branches of a tree in place of the indentation."""
    drawn: list[str] = []
    continuing: set[int] = set()  # the levels at which a sibling comes further down
    for label in reversed(labels):
        text = label.lstrip(_LEVEL)
        level = (len(label) - len(text)) // len(_LEVEL)
        trunk = "".join(_LEVEL if outer in continuing else "  " for outer in range(1, level))
        twig = "" if not level else "├ " if level in continuing else "└ "
        continuing = {outer for outer in continuing if outer < level} | {level}
        drawn.append(f'<span class="irlab-twig">{trunk}{twig}</span>{highlight(text)}')
    return drawn[::-1]
