// The stepper. `mount(element, payload)` needs no kernel and no library; views/stepper.py makes the
// payload and joins this file to stepper_listing.js and stepper_outline.js.
// The payload's `html` is escaped already. All other text goes in through `textContent`.

const PLAY_INTERVAL = 900; // milliseconds
const SMALLEST_GRAPH_SCALE = 0.72; // below this a graph's text is unreadable, so it scrolls instead
const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  previous: "M10.5 2.5 12 4 8 8l4 4-1.5 1.5L5 8z",
  next: "M5.5 2.5 4 4l4 4-4 4 1.5 1.5L11 8z",
  last: "M11 3h2v10h-2zM3 3v10l7-5z",
  play: "M4 2.5v11L13 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
};

const iconButton = (action, label) =>
  `<button type="button" data-action="${action}" aria-label="${label}" title="${label}">
    <svg viewBox="0 0 16 16" aria-hidden="true"><path d="${ICONS[action]}"/></svg></button>`;

const SKELETON = `
  <div class="irlab-st-bar">
    <span class="irlab-st-buttons">
      ${iconButton("first", "First step")}${iconButton("previous", "Previous step")}
      ${iconButton("next", "Next step")}${iconButton("last", "Last step")}
    </span>
    ${iconButton("play", "Play")}
    <button type="button" data-action="nextChange" title="Shift+→ (Shift+← goes back)">Next change</button>
    <span class="irlab-st-track"><span class="irlab-st-ticks"></span><input type="range" min="1" aria-label="Step"></span>
    <span class="irlab-st-count"></span>
  </div>
  <div class="irlab-st-say">
    <nav class="irlab-st-crumbs" aria-label="Enclosing steps"></nav>
    <div class="irlab-st-said" aria-live="polite">
      <span class="irlab-st-badge" aria-hidden="true"></span>
      <div><div class="irlab-st-sentence"></div><div class="irlab-st-verdict"></div></div>
    </div>
  </div>
  <div class="irlab-st-stage">
    <section class="irlab-st-left" aria-label="Listing">
      <div class="irlab-st-head">
        <span class="irlab-st-function"></span><span class="irlab-st-hint">click a value to see its uses</span>
        <label><input type="checkbox"> Metadata</label>
      </div>
      <div class="irlab-st-listing"></div>
    </section>
    <section class="irlab-st-right" aria-label="Graph and state">
      <div class="irlab-st-head">
        <button type="button" data-graph="cfg">Control flow</button>
        <button type="button" data-graph="dominators">Dominator tree</button>
      </div>
      <div class="irlab-st-graph"></div>
      <div class="irlab-st-panels"></div>
    </section>
  </div>
  <details class="irlab-st-outline">
    <summary>Outline</summary><div class="irlab-st-tree" role="tree" aria-label="Steps"></div>
  </details>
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

/** Scroll `pane` to `element` if it is out of sight. `scrollIntoView` would move the page as well. */
function reveal(pane, element) {
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.top + pane.clientHeight) {
    pane.scrollTop += inner.top - outer.top - pane.clientHeight / 3;
  }
  if (inner.left < outer.left || inner.right > outer.right) {
    pane.scrollLeft += inner.left - outer.left - (pane.clientWidth - inner.width) / 2;
  }
}

function graphPane(pane) {
  let drawn;
  return {
    show(html, block, tags) {
      if (html !== drawn) pane.innerHTML = drawn = html;
      const svg = pane.querySelector("svg");
      if (!svg) return;
      const { width, height } = svg.viewBox.baseVal;
      const fit = Math.min(1, (pane.offsetWidth - 12) / width, (pane.offsetHeight - 12) / height);
      const scale = Math.max(SMALLEST_GRAPH_SCALE, fit);
      Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
      for (const node of svg.querySelectorAll(".irlab-node")) {
        const serial = Number(node.dataset.block);
        const tag = node.querySelector(".irlab-tag");
        if (tag) tag.textContent = tags.filter(([tagged]) => tagged === serial).map(([, text]) => text).join(", ");
        if (node.classList.toggle("is-current", serial === block)) reveal(pane, node);
      }
    },
  };
}

/** Marks above the slider, where the changes are. Those that would overlap are drawn once. */
function drawTicks(element, steps) {
  const places = steps.flatMap((step, index) => (step.tone === "edit" ? [index / (steps.length - 1)] : []));
  for (const percent of new Set(places.map((place) => Math.round(place * 200) / 2))) {
    element.appendChild(make("i", "")).style.left = `${percent}%`;
  }
}

/** Draw a stepper in `element`, on its last step if `atEnd`. Returns a function that takes it away. */
function mount(element, payload, atEnd = false) {
  const { steps } = payload;
  const root = element.appendChild(make("div", "irlab irlab-stepper"));
  if (!steps.length) {
    root.append(make("p", "irlab-st-empty", `${payload.title}: there are no steps to show.`));
    return () => root.remove();
  }
  root.innerHTML = SKELETON;
  root.tabIndex = 0;
  root.setAttribute("role", "group");
  root.setAttribute("aria-label", `Steps of ${payload.title}. The left and right arrow keys step.`);
  root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the arrow keys

  const part = (name) => root.querySelector(`.irlab-st-${name}`);
  const button = (action) => root.querySelector(`[data-action=${action}]`);
  const slider = root.querySelector("[type=range]");
  const listing = listingPane(part("listing"), payload);
  const graph = graphPane(part("graph"));
  const outline = outlinePane(part("outline"), payload, jump);
  const last = steps.length - 1;
  const changes = steps.flatMap((step, index) => (step.tone === "edit" ? [index] : []));
  let [current, graphKind, timer] = [0, "cfg", null];

  const targets = {
    first: () => 0,
    previous: () => Math.max(0, current - 1),
    next: () => Math.min(last, current + 1),
    last: () => last,
    nextChange: () => changes.find((index) => index > current) ?? current,
    previousChange: () => changes.findLast((index) => index < current) ?? current,
  };

  function say(step, scopes) {
    const crumbs = scopes.map((scope) => {
      const text = steps[scope].sentence.replace(/`|\.$/g, "");
      return Object.assign(make("button", "", text), { type: "button", title: text, value: scope, tabIndex: -1 });
    });
    part("crumbs").replaceChildren(...(crumbs.length ? crumbs : [payload.title]));
    part("say").dataset.tone = step.tone;
    part("badge").textContent = payload.symbols[step.tone];
    part("sentence").replaceChildren(prose(step.sentence));
    part("verdict").replaceChildren();
    if (step.verdict) {
      const { status, text } = step.verdict;
      part("verdict").append(make("span", `irlab-st-chip is-${status}`, VERDICTS[status]), " ", prose(text));
    }
  }

  function show(index) {
    current = index;
    const [step, scopes] = [steps[index], scopesOf(steps, index)];
    slider.value = index + 1;
    slider.style.setProperty("--done", `${(100 * index) / (last || 1)}%`);
    part("count").textContent = `${index + 1} / ${steps.length}`;
    // Not `disabled`: a disabled button loses the focus, and the arrow keys with it.
    for (const [action, target] of Object.entries(targets)) button(action)?.setAttribute("aria-disabled", target() === index);
    for (const tab of root.querySelectorAll("[data-graph]")) tab.setAttribute("aria-pressed", tab.dataset.graph === graphKind);
    say(step, scopes);
    part("function").textContent = payload.functions[step.fn].name;
    const panels = (step.panels ?? []).map((panel) => payload.panels[panel]);
    part("panels").innerHTML = panels.map((panel) => panel.html).join("");
    const block = listing.show(index, scopes);
    graph.show(payload.graphs[step.graphs][graphKind], block, panels.flatMap((panel) => panel.tags));
    outline.show(index);
    part("failure").hidden = !(payload.failure && index === last);
  }

  function play(playing) {
    clearInterval(timer);
    timer = playing ? setInterval(advance, PLAY_INTERVAL) : null;
    button("play").querySelector("path").setAttribute("d", playing ? ICONS.pause : ICONS.play);
    for (const name of ["aria-label", "title"]) button("play").setAttribute(name, playing ? "Pause" : "Play");
    if (playing && current === last) show(0);
  }

  function advance() {
    show(targets.next());
    if (current === last) play(false);
  }

  function jump(index) {
    play(false);
    show(index);
  }

  root.addEventListener("click", ({ target }) => {
    const { action, graph: kind } = target.closest("button")?.dataset ?? {};
    if (action === "play") play(!timer);
    else if (action) jump(targets[action]());
    else if (kind) {
      graphKind = kind;
      show(current);
    } else if (target.matches(".irlab-st-crumbs button")) jump(Number(target.value));
    else if (target.closest(".irlab-st-stage")) listing.pick(target.closest(".irlab-v")?.dataset.v);
    // JupyterLab moves the focus to the cell, and a step may replace what was clicked.
    if (!root.contains(document.activeElement)) root.focus({ preventScroll: true });
  });
  root.addEventListener("keydown", (event) => {
    const keys = event.shiftKey
      ? { ArrowLeft: "previousChange", ArrowRight: "nextChange" }
      : { ArrowLeft: "previous", ArrowRight: "next", Home: "first", End: "last" };
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    jump(targets[keys[event.key]]());
  });
  slider.addEventListener("input", () => jump(slider.value - 1));
  root.querySelector("[type=checkbox]").addEventListener("change", ({ target }) => {
    root.classList.toggle("irlab-show-meta", target.checked);
  });

  // Whatever any step needs is given its room now, so that nothing moves later.
  slider.max = steps.length;
  part("count").style.minWidth = `${2 * String(steps.length).length + 3}ch`;
  button("nextChange").hidden = !changes.length;
  part("panels").hidden = !payload.panels.some((panel) => panel.html);
  root.classList.toggle("has-panels", !part("panels").hidden);
  root.classList.toggle("has-verdicts", steps.some((step) => step.verdict));
  root.style.setProperty("--irlab-st-lines", Math.max(...payload.functions.map((fn) => fn.lines.length)));
  part("failure").innerHTML = payload.failure;
  part("outline").firstElementChild.textContent =
    `Outline: ${counted(steps.length, "step")}` + (changes.length ? `, ${counted(changes.length, "change")}` : "");
  drawTicks(part("ticks"), steps);
  root.classList.toggle("has-strips", payload.hasStrips);
  root.classList.toggle("is-answer", payload.isAnswer);
  root.classList.toggle("is-one-block", payload.functions[0].lines.filter((line) => payload.lines[line].label).length < 2);
  show(payload.isAnswer || atEnd ? last : 0);

  // A widget is drawn before it is in the page, where nothing has a size yet.
  const resizing = new ResizeObserver(() => show(current));
  resizing.observe(part("stage"));
  return () => {
    play(false);
    resizing.disconnect();
    root.remove();
  };
}
