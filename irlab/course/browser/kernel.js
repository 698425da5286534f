// JupyterLite's kernel imports this in place of pyodide.mjs, in its worker.
// It starts Pyodide, and gives Python the module `irlab_browser`: downloads, and Graphviz.

const DOWNLOAD_TIMEOUT = 180_000; // milliseconds
const unreachable = new Set(); // other hosts that failed. Behind a firewall, each try could take a minute
const here = (name) => new URL(name, import.meta.url);

/** Put a line on the page, or take it away with "". status.js shows it. */
function say(text) {
  postMessage({ irlabStatus: text });
}

/** The file's bytes, or none. It blocks, because Python cannot await anything inside an `import`. */
function download(name) {
  if (unreachable.has(here(name).origin)) return new Uint8Array();
  const request = Object.assign(new XMLHttpRequest(), { responseType: "arraybuffer", timeout: DOWNLOAD_TIMEOUT });
  say(`Loading ${name.split("/").at(-1).split("-")[0]}, which this cell needs…`);
  try {
    request.open("GET", here(name), false);
    request.send();
  } catch (error) {
    console.warn(error);
    if (here(name).origin !== location.origin) unreachable.add(here(name).origin);
  }
  say("");
  return new Uint8Array(request.status === 200 ? request.response : 0);
}

export async function loadPyodide(options) {
  say("Loading Python into your browser. Cells run when it is ready.");
  try {
    const [runtime, viz, lock] = await Promise.all([
      import("./pyodide.mjs"),
      import("./viz.js").then((module) => module.instance()),
      fetch(here("pyodide-lock.json"), { cache: "no-cache" }), // a rebuilt site has another irlab
    ]);
    const pyodide = await runtime.loadPyodide({
      ...options,
      lockFileContents: await lock.text(),
      packageBaseUrl: here(".").href,
    });
    const dot = (source) => viz.renderString(source, { format: "json0" });
    pyodide.registerJsModule("irlab_browser", { download, dot });
    // The kernel comes first, so that irlab finds IPython running.
    pyodide.runPython("import pyodide_kernel, irlab.jupyter.browser");
    say("");
    return pyodide;
  } catch (error) {
    say("Python did not load. Check your connection, and reload the page.");
    throw error;
  }
}
