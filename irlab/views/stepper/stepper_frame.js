// The stepper's empty frame, and the helpers that its panes share.

const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  previous: "M10.5 2.5 12 4 8 8l4 4-1.5 1.5L5 8z",
  next: "M5.5 2.5 4 4l4 4-4 4 1.5 1.5L11 8z",
  last: "M11 3h2v10h-2zM3 3v10l7-5z",
  play: "M4 2.5v11L13 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
  fullScreen: "M2 2h5v2H4v3H2zM14 2v5h-2V4H9V2zM2 14V9h2v3h3v2zM14 14H9v-2h3V9h2z",
};

const iconButton = (action, label) =>
  `<button type="button" data-action="${action}" aria-label="${label}" title="${label}">
    <svg viewBox="0 0 16 16" aria-hidden="true"><path d="${ICONS[action]}"/></svg></button>`;

const SKELETON = `
  <div class="irlab-st-bar">
    <span class="irlab-st-buttons">
      ${iconButton("first", "First step")}${iconButton("previous", "Previous step")}
      ${iconButton("next", "Next step")}${iconButton("last", "Last step")}${iconButton("play", "Play")}
    </span>
    <button type="button" data-action="nextChange" title="Shift+→ (Shift+← goes back)">Next change</button>
    <span class="irlab-st-place">
      <span class="irlab-st-track"><span class="irlab-st-ticks"></span><input type="range" min="1" aria-label="Step"></span>
      <span class="irlab-st-count"></span>
    </span>
    <label class="irlab-st-skip" title="Tries that never came close. The other steps keep their numbers.">
      <input type="checkbox"><span></span>
    </label>
    <button type="button" data-action="outline" aria-expanded="false" title="List and search the steps">Outline</button>
    ${iconButton("fullScreen", "Full screen")}
  </div>
  <div class="irlab-st-say">
    <nav class="irlab-st-crumbs" aria-label="Enclosing steps"></nav>
    <div class="irlab-st-said" aria-live="polite" aria-atomic="true">
      <span class="irlab-st-badge" aria-hidden="true"></span>
      <div><div class="irlab-st-sentence"></div><div class="irlab-st-verdict"></div></div>
    </div>
  </div>
  <div class="irlab-st-body">
    <section class="irlab-st-outline" aria-label="Outline" hidden>
      <div class="irlab-st-head">
        <input type="search" aria-label="Search the steps" placeholder="Search, or a step's number">
        <span class="irlab-st-found" aria-live="polite"></span>
      </div>
      <div class="irlab-st-tree" role="tree" aria-label="Steps" tabindex="0"></div>
    </section>
    <div class="irlab-st-stage">
      <section class="irlab-st-left">
        <div class="irlab-st-head">
          <span class="irlab-st-function"></span><span class="irlab-st-hint" aria-live="polite"></span>
          <label class="irlab-st-metadata"><input type="checkbox"> Metadata</label>
        </div>
        <div class="irlab-st-listing" tabindex="0" role="group" aria-label="Listing. The up and down keys pick a value."></div>
      </section>
      <section class="irlab-st-right">
        <div class="irlab-st-head">
          <button type="button" data-graph="cfg">Control flow</button>
          <button type="button" data-graph="dominators">Dominator tree</button>
          <span class="irlab-st-zoom">
            <button type="button" data-zoom="out" aria-label="Zoom out" title="Zoom out (−, or Ctrl and the wheel)">−</button>
            <button type="button" data-zoom="in" aria-label="Zoom in" title="Zoom in (+, or Ctrl and the wheel)">+</button>
            <button type="button" data-zoom="fit" title="Show the whole graph, or go back (0)">Fit</button>
          </span>
        </div>
        <div class="irlab-st-graph" tabindex="0" role="group" aria-label="Graph. The arrow keys move it, plus and minus zoom."></div>
      </section>
      <div class="irlab-st-panels" tabindex="0" role="group" aria-label="State"></div>
    </div>
  </div>
  <div class="irlab-st-failure" hidden></div>`;

function make(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** A sentence, with the code that it quotes in backticks set as code. */
function prose(text) {
  const sentence = make("span", "irlab-st-words");
  sentence.append(...text.split(/`([^`]*)`/).map((piece, at) => (at % 2 ? make("code", "", piece) : piece)));
  return sentence;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** The scopes around step `index`, outermost first. */
function scopesOf(steps, index) {
  const scopes = [];
  for (let at = steps[index].parent; at !== undefined; at = steps[at].parent) scopes.unshift(at);
  return scopes;
}

/** Scroll `pane` if anything from `first` to `last` is out of sight. `scrollIntoView` would move the page as well. */
function reveal(pane, first, last = first) {
  const [outer, inner, { bottom }] = [pane, first, last].map((element) => element.getBoundingClientRect());
  if (inner.top < outer.top || bottom > outer.top + pane.clientHeight) {
    pane.scrollTop += inner.top - outer.top - Math.max(0, pane.clientHeight - (bottom - inner.top)) / 2;
  }
  if (inner.left < outer.left || inner.right > outer.left + pane.clientWidth) {
    pane.scrollLeft += inner.left - outer.left - (pane.clientWidth - inner.width) / 2;
  }
}

/** Give `element` the keys in `actions`, such as "Shift+ArrowLeft". All others go on, to JupyterLab for one. */
function takeKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    // Shift is part of typing a character such as "+", so it counts only with a named key.
    const name = event.shiftKey && event.key.length > 1 ? `Shift+${event.key}` : event.key;
    if (!Object.hasOwn(actions, name) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.stopPropagation();
    if (actions[name] === BROWSER) return;
    event.preventDefault();
    actions[name]();
  });
}

// The action of a key that the browser handles, with neither the stepper nor JupyterLab acting on it too.
const BROWSER = Symbol();
const SCROLLING_KEYS = { ArrowLeft: BROWSER, ArrowRight: BROWSER, ArrowUp: BROWSER, ArrowDown: BROWSER };
