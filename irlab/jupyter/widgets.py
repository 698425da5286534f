"""Jupyter widgets: the stepper, and `irlab.explore`, which shows a result again whenever a control changes."""

import html
from collections.abc import Callable
from typing import Any

import anywidget
import ipywidgets
import traitlets
from IPython.core.formatters import format_display_data

from irlab.errors import IRLabError
from irlab.trace.steps import Recording
from irlab.views.display import to_html
from irlab.views.stepper.payload import css, payload_json, script

_WIDGET = "application/vnd.jupyter.widget-view+json"

_ENTRY = """export default {
  render: ({ model, el }) => mount(el, JSON.parse(model.get("payload")), model.get("at_end")),
};"""


class Explorer:
    """Unlike `ipywidgets.interact`, it has a text form for nbval and a picture for where there is no kernel."""

    _opens_at_end = True  # a stepper's first step looks the same under every setting

    def __init__(self, show: Callable[..., object], choices: dict[str, Any]) -> None:
        self._show = show
        self._stepper: Any = None
        self.controls = {name: _control(name, choice) for name, choice in choices.items()}
        self._output = ipywidgets.Output()
        row = ipywidgets.HBox(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        self._box = ipywidgets.VBox([row, self._output])
        for control in self.controls.values():
            control.observe(self._update, "value")
        self._update()

    def _update(self, change: object = None) -> None:
        replaced, self._stepper = self._stepper, None
        try:
            result = self._show(**{name: control.value for name, control in self.controls.items()})
            self._data, metadata = format_display_data(result)  # type: ignore[no-untyped-call]
            if isinstance(result, Recording) and _WIDGET in self._data:
                self._stepper = _widget_shown(self._data)
                self._stepper.at_end = self._opens_at_end
        except Exception as error:
            if change is None and not isinstance(error, IRLabError):
                raise
            # An error in a widget's callback would only reach the log, where nobody looks.
            self._data, metadata = {"text/plain": f"{type(error).__name__}: {error}"}, {}
        self._output.outputs = ({"output_type": "display_data", "data": self._data, "metadata": metadata},)
        if replaced:
            replaced.close()  # or the kernel and the page would keep every trace ever shown

    def _settings(self) -> str:
        return ", ".join(f"{name} = {getattr(c, 'label', c.value)}" for name, c in self.controls.items())

    def __repr__(self) -> str:
        return f"With {self._settings()}:\n{self._data['text/plain']}"

    def _repr_mimebundle_(self, **options: object) -> dict[str, object]:
        picture = self._data.get("text/html") or f"<pre>{html.escape(self._data['text/plain'])}</pre>"
        caption = f"<p><em>Shown with {html.escape(self._settings())}. The controls need a kernel.</em></p>"
        view = self._box._repr_mimebundle_()[_WIDGET]
        return {"text/plain": repr(self), "text/html": caption + picture, _WIDGET: view}


def _widget_shown(data: dict[str, Any]) -> Any:
    return ipywidgets.widget_serialization["from_json"](f"IPY_MODEL_{data[_WIDGET]['model_id']}", None)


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


class Stepper(anywidget.AnyWidget):
    """Steps through a recording in the browser, so it works while the kernel is busy."""

    _esm = f"{script()}\n{_ENTRY}"
    _css = css()
    # One string, because ipywidgets walks every item of a dictionary that it sends.
    payload = traitlets.Unicode().tag(sync=True)
    at_end = traitlets.Bool().tag(sync=True)

    def __init__(self, recording: Recording) -> None:
        super().__init__(payload=payload_json(recording))
        self.recording = recording

    def bundle(self) -> dict[str, object]:
        """The widget, with what stands in for it where there is no kernel."""
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        return {
            _WIDGET: view,
            "text/html": to_html(self.recording),
            "text/plain": repr(self.recording),
        }
