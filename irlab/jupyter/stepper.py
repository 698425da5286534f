"""The stepper as a Jupyter widget."""

import anywidget
import traitlets

from irlab.trace.steps import Recording
from irlab.views.display import to_html
from irlab.views.stepper.payload import css, payload_json, script

_ENTRY = """export default {
  render: ({ model, el }) => mount(el, JSON.parse(model.get("payload")), model.get("at_end")),
};"""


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
            "application/vnd.jupyter.widget-view+json": view,
            "text/html": to_html(self.recording),
            "text/plain": repr(self.recording),
        }
