// Finds the places that `stepper_html` in display.py left, and puts a stepper in each.

function mountWithin(scope) {
  for (const data of scope.querySelectorAll("script.irlab-payload")) {
    const place = data.parentElement;
    // JupyterLab's rules for the tables, code and pictures in prose would restyle the stepper.
    place.closest(".jp-RenderedHTMLCommon")?.classList.remove("jp-RenderedHTMLCommon");
    place.replaceChildren();
    mount(place, JSON.parse(data.textContent), data.dataset.opens === "last");
  }
}
