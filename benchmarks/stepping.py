"""Painting a step in real JupyterLab, against an ipywidgets slider that swaps HTML. Needs Chromium.

uv run python benchmarks/stepping.py
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from scaling import diamonds

import irlab
from irlab.views.stepper.payload import payload, payload_json

sys.path.append(str(Path(__file__).parents[1] / "tools"))

from jupyterlab_driver import chromium, lab_server, open_notebook, run_all

STEPS = 40
STEPPER = "import irlab\ntrace = irlab.optimize(irlab.parse({text!r}), 'mem2reg,instcombine')\ntrace"
# The peer gets its pages ready-made, so only the round trip and the painting count against it.
SLIDER = f"""
import ipywidgets
from irlab.views.listing import listing_html

pages = [f"<p class=peer>{{n}}</p>" + listing_html(trace.function_at(n)) for n in range({STEPS + 1})]
slider, page = ipywidgets.IntSlider(max={STEPS}), ipywidgets.HTML(pages[0])
slider.observe(lambda change: setattr(page, "value", pages[change.new]), "value")
ipywidgets.VBox([slider, page])"""
# From a key press until the frame that shows the new text has been drawn.
STOPWATCH = """selector => {
    const text = () => document.querySelector(selector)?.textContent;
    const before = text();
    window.painted = 0;
    addEventListener("keydown", (event) => {
        const frame = () => text() === before
            ? requestAnimationFrame(frame)
            : setTimeout(() => (window.painted = performance.now() - event.timeStamp));
        requestAnimationFrame(frame);
    }, { once: true, capture: true });
}"""


def median_step(page, control: str, changing: str) -> float:
    page.locator(control).scroll_into_view_if_needed()
    page.locator(control).focus()
    times = []
    for _ in range(STEPS):
        page.evaluate(STOPWATCH, changing)
        page.keyboard.press("ArrowRight")
        times.append(page.wait_for_function("window.painted", timeout=5000).json_value())
        page.wait_for_timeout(100)
    return statistics.median(times)


def compare_painting() -> None:
    with tempfile.TemporaryDirectory() as folder, lab_server(Path(folder)) as lab, chromium() as browser:
        cells = [nbformat.v4.new_code_cell(code) for code in (STEPPER.format(text=diamonds(6)), SLIDER)]
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), Path(folder, "steps.ipynb"))
        page = open_notebook(browser, lab, "steps.ipynb")
        run_all(page)
        ours, peer = median_step(page, ".irlab-stepper", ".irlab-st-count"), median_step(page, ".noUi-handle", ".peer")
    print(f"a step      irlab {ours:.0f} ms, ipywidgets {peer:.0f} ms: ratio {ours / peer:.2f} (target: at most 0.5)")


def open_long_trace(blocks: int) -> None:
    trace = irlab.optimize(irlab.parse(diamonds(blocks)), "mem2reg,instcombine")
    start = time.process_time()
    size, seconds = len(payload_json(trace)), time.process_time() - start
    graphs = sum("<svg" in graph["cfg"] for graph in payload(trace)["graphs"])
    print(f"{blocks} blocks  {len(trace.steps)} steps, {graphs} CFG drawn, made in {seconds:.1f} s", end=", ")
    print(f"{size / 1e6:.1f} MB: {size / len(trace.steps):.0f} bytes a step (target: under 150)")


if __name__ == "__main__":
    compare_painting()
    open_long_trace(300)
    open_long_trace(3000)
