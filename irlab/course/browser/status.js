// Shows what the kernels of this page are loading. Each is a worker, and says so with `say` in kernel.js.

const lines = document.createElement("div");
lines.id = "irlab-status";
lines.role = "status";
lines.style.cssText = `position: fixed; bottom: 40px; left: 50%; translate: -50%; z-index: 1000; pointer-events: none;
  font: 15px var(--jp-ui-font-family); color: white; background: #1565c0; border-radius: 4px`;
document.body.append(lines);

window.Worker = class extends Worker {
  #line = Object.assign(document.createElement("p"), { style: "margin: 10px 16px" });

  constructor(...parameters) {
    super(...parameters);
    this.addEventListener("message", (event) => {
      if (event.data?.irlabStatus === undefined) return;
      event.stopImmediatePropagation(); // it is not for JupyterLite
      this.#line.textContent = event.data.irlabStatus;
      if (event.data.irlabStatus) lines.append(this.#line);
      else this.#line.remove();
    });
  }

  terminate() {
    this.#line.remove();
    super.terminate();
  }
};
