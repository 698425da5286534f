// The stepper's graph: it follows the current block, and can be dragged, zoomed and fitted to its pane.

const READABLE_SCALE = 0.8; // a graph that would have to be smaller to fit opens at this scale, and scrolls
const LARGEST_SCALE = 3;
const ZOOM_FACTOR = 1.25;

function graphPane(section) {
  const pane = section.querySelector(".irlab-st-graph");
  const fitButton = section.querySelector("[data-zoom=fit]");
  let drawn, svg, currentNode;
  let chosen = null; // the reader's choice: a scale, or "fit"
  let scale = 1;

  function fittingScale() {
    const { width, height } = svg.viewBox.baseVal;
    return Math.min(1, (pane.offsetWidth - 8) / width, (pane.offsetHeight - 8) / height);
  }

  function resize() {
    const { width, height } = svg.viewBox.baseVal;
    scale = chosen === "fit" ? fittingScale() : (chosen ?? Math.max(READABLE_SCALE, fittingScale()));
    Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
    fitButton.setAttribute("aria-pressed", chosen === "fit");
  }

  function follow() {
    resize();
    if (currentNode) reveal(pane, currentNode);
  }

  /** Zoom so that what is under the pointer, or else in the middle, stays there. */
  function zoom(factor, pointer) {
    if (!svg) return;
    const [frame, before] = [pane.getBoundingClientRect(), svg.getBoundingClientRect()];
    const { x, y } = pointer ?? { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 };
    chosen = Math.min(LARGEST_SCALE, Math.max(fittingScale(), scale * factor));
    resize();
    const after = svg.getBoundingClientRect();
    const growth = after.width / before.width;
    pane.scrollBy(after.x + (x - before.x) * growth - x, after.y + (y - before.y) * growth - y);
    if (!pointer) follow();
  }

  const zooms = {
    in: () => zoom(ZOOM_FACTOR),
    out: () => zoom(1 / ZOOM_FACTOR),
    fit() {
      chosen = chosen === "fit" ? null : "fit";
      if (svg) follow();
    },
  };
  for (const button of section.querySelectorAll("[data-zoom]")) button.addEventListener("click", zooms[button.dataset.zoom]);
  takeKeys(pane, { ...SCROLLING_KEYS, "+": zooms.in, "=": zooms.in, "-": zooms.out, 0: zooms.fit });
  pane.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return; // a pinch on a touchpad comes with Ctrl too
    event.preventDefault();
    zoom(ZOOM_FACTOR ** -Math.max(-1, Math.min(1, event.deltaY / 30)), event);
  }, { passive: false });

  // A finger scrolls the pane by itself; a mouse needs help.
  let grip;
  pane.addEventListener("pointerdown", (event) => {
    const isOnScrollbar = event.target === pane && (event.offsetX >= pane.clientWidth || event.offsetY >= pane.clientHeight);
    if (event.pointerType !== "mouse" || event.button || isOnScrollbar) return;
    grip = { x: event.x + pane.scrollLeft, y: event.y + pane.scrollTop };
    pane.setPointerCapture(event.pointerId);
  });
  pane.addEventListener("pointermove", (event) => {
    if (pane.hasPointerCapture(event.pointerId) && event.pointerType === "mouse") pane.scrollTo(grip.x - event.x, grip.y - event.y);
  });

  return {
    show(html, block, tags) {
      if (html !== drawn) {
        pane.innerHTML = drawn = html;
        svg = pane.querySelector("svg");
        if (svg) {
          resize();
          reveal(pane, svg.querySelector(".irlab-node"));
        }
      }
      if (!svg) return;
      currentNode = null;
      for (const node of svg.querySelectorAll(".irlab-node")) {
        const serial = Number(node.dataset.block);
        const tag = node.querySelector(".irlab-tag");
        const words = tags.filter(([tagged]) => tagged === serial).map(([, text]) => text).join(", ");
        if (tag && tag.textContent !== words) tag.textContent = words;
        if (node.classList.toggle("is-current", serial === block)) currentNode = node;
      }
      follow();
    },
  };
}
