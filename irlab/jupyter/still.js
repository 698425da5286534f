// A notebook saves no widget, so the output after the controls holds a still copy of what they showed.
// This script, the first thing in that output, shows the copy only while the controls do not work.

const PATIENCE = 700; // milliseconds; with no kernel, JupyterLab says "Loading widget..." for ever
const holder = document.currentScript.parentElement;
const still = holder.querySelector(".irlab-still");
const output = holder.closest(".jp-OutputArea-child");
const controls = output?.previousElementSibling;

function choose() {
  const working = (controls ?? document).querySelector(".irlab-controls:not(.jupyter-widgets-disconnected)");
  if (working) still.remove();
  else if (!still.parentNode) holder.append(still);
  if (!controls) return;
  controls.style.display = working ? "" : "none";
  output.style.display = working ? "none" : "";
  const error = controls.querySelector(".jp-OutputArea-output.jupyter-widgets");
  if (error?.firstChild && !error.firstElementChild) error.textContent = ""; // "model not found"
}

if (controls?.querySelector(':scope > [data-mime-type="text/html"]')) {
  still.querySelector("em").append(" They also need ipywidgets to be installed where the Jupyter server runs.");
}
still.remove(); // a script inside it waits until it is in the page again
const timer = setTimeout(choose, PATIENCE);
if (controls) {
  const isLoading = () => !controls.querySelector(".jupyter-widgets") && controls.textContent.includes("Loading");
  const observer = new MutationObserver(() => isLoading() || choose());
  observer.observe(controls, { subtree: true, childList: true, attributeFilter: ["class"] });
  controls.irlabForget?.(); // the copy for the setting before
  controls.irlabForget = () => {
    clearTimeout(timer);
    observer.disconnect();
  };
  if (!isLoading()) choose();
}
