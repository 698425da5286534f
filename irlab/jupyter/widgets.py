"""`irlab.explore`, which shows a result again whenever a control changes."""

import html
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import ipywidgets
from IPython.core.formatters import format_display_data
from IPython.display import DisplayHandle, display

from irlab.errors import IRLabError
from irlab.trace import Recording
from irlab.views.display import cell_html, cell_script

_WIDGET = "application/vnd.jupyter.widget-view+json"


class Explorer:
    """Unlike `ipywidgets.interact`, it has a text form for nbval, and a saved notebook keeps its last picture.

    It makes two outputs: the widget, and a still copy that still.js shows when the widget does not work.
    """

    _opens_at_end = True  # a stepper's first step looks the same under every setting

    def __init__(self, show: Callable[..., object], choices: dict[str, Any]) -> None:
        self._show = show
        self._still: Any = None
        self.controls = {name: _control(name, choice) for name, choice in choices.items()}
        self._output = ipywidgets.Output()
        row = ipywidgets.HBox(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        self._box = ipywidgets.VBox([row, self._output]).add_class("irlab-controls")
        for control in self.controls.values():
            control.observe(self._update, "value")
        self._update()

    def _update(self, change: object = None) -> None:
        metadata: dict[str, object] = {}
        try:
            result = self._show(**{name: control.value for name, control in self.controls.items()})
            if isinstance(result, Recording):
                self._data = {"text/plain": repr(result), "text/html": cell_html(result, self._opens_at_end)}
            else:
                self._data, metadata = format_display_data(result)  # type: ignore[no-untyped-call]
        except Exception as error:
            if change is None and not isinstance(error, IRLabError):
                raise
            # An error in a widget's callback would only reach the log, where nobody looks.
            self._data = {"text/plain": f"{type(error).__name__}: {error}"}
        self._output.outputs = ({"output_type": "display_data", "data": self._data, "metadata": metadata},)
        self._update_still()

    def _update_still(self) -> None:
        if self._still:
            self._still.update(self._still_bundle(), raw=True)

    def _settings(self) -> str:
        return ", ".join(f"{name} = {getattr(c, 'label', c.value)}" for name, c in self.controls.items())

    def __repr__(self) -> str:
        return f"With {self._settings()}:\n{self._data['text/plain']}"

    def _picture(self) -> str:
        if png := self._data.get("image/png"):
            return f'<img alt="{html.escape(self._data["text/plain"])}" src="data:image/png;base64,{png}">'
        return self._data.get("text/html") or f"<pre>{html.escape(self._data['text/plain'])}</pre>"

    def _still_bundle(self) -> dict[str, str]:
        script = cell_script((files("irlab.jupyter") / "still.js").read_text(encoding="utf-8"))
        advice = "The controls need a kernel: run the cells above, then this one."
        caption = f"<p><em>Shown with {html.escape(self._settings())}. {advice}</em></p>"
        still = f'<div class="irlab-still mathjax_ignore">{caption}{self._picture()}</div>'
        return {"text/plain": repr(self), "text/html": f"<div>{script}{still}</div>"}

    def _ipython_display_(self) -> None:
        view = self._box._repr_mimebundle_()[_WIDGET]
        display({_WIDGET: view, "text/html": ""}, raw=True)  # type: ignore[no-untyped-call]
        self._still = self._still or DisplayHandle()  # type: ignore[no-untyped-call]
        self._still.display(self._still_bundle(), raw=True)


def _control(name: str, choice: Any) -> Any:
    label = {"description": name.replace("_", " "), "style": {"description_width": "initial"}}
    if isinstance(choice, ipywidgets.ValueWidget):
        return choice
    if isinstance(choice, bool):
        return ipywidgets.Checkbox(value=choice, indent=False, **label)
    if isinstance(choice, tuple) and len(choice) == 3:
        least, first, most = choice
        return ipywidgets.IntSlider(value=first, min=least, max=most, continuous_update=False, **label)
    if isinstance(choice, list | dict):
        options = list(choice.items()) if isinstance(choice, dict) else choice
        return ipywidgets.Dropdown(options=options, layout={"width": "max-content"}, **label)
    raise IRLabError(f"the control '{name}' must be a list, a dict, a bool, (least, first, most) or a widget")


def explore(show: Callable[..., object], **choices: Any) -> Explorer:
    """Show what `show` returns, with a control for each of its arguments.

    A list or a dict makes a menu, a bool a checkbox, and `(least, first, most)` a slider.
    """
    return Explorer(show, choices)
