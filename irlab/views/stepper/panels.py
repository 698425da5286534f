"""A pass's own state as HTML. A new kind of panel registers its picture with `panel_body`."""

from functools import singledispatch
from html import escape

from irlab.trace.panels import Derivation, Items, Marks, Panel, Strips, Table
from irlab.views.bits import derivation_html
from irlab.views.listing import highlight
from irlab.views.page import more_note
from irlab.views.stepper.strips import strips_html


def panel_html(panel: Panel) -> str:
    """The panel under its title, or nothing if it is drawn elsewhere."""
    if not (body := panel_body(panel)):
        return ""
    title = f'<div class="irlab-panel-title">{escape(panel.title)}</div>'
    return f'<div class="irlab-panel">{title}{body}</div>'


@singledispatch
def panel_body(panel: Panel) -> str:
    raise TypeError(f"{type(panel).__name__} has no picture; register one with panel_body")


@panel_body.register
def _items(panel: Items) -> str:
    if not panel.items:
        return '<div class="irlab-panel-note">empty</div>'
    items = "".join(f'<li title="{escape(item)}">{highlight(item)}</li>' for item in panel.items)
    return f'<ol class="irlab-panel-items">{items}</ol>{more_note(panel.more)}'


@panel_body.register
def _table(panel: Table) -> str:
    header = "".join(f"<th>{escape(title)}</th>" for title in panel.header)
    rows = "".join(f"<tr>{''.join(f'<td>{highlight(cell)}</td>' for cell in row)}</tr>" for row in panel.rows)
    return f"<table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>{more_note(panel.more)}"


@panel_body.register
def _marks(panel: Marks) -> str:
    return ""  # the stepper writes the tags on its graph


panel_body.register(Derivation, derivation_html)
panel_body.register(Strips, strips_html)
