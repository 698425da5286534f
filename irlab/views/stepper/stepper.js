// The stepper. `mount(element, payload, atEnd)` needs no kernel and no library. payload.py, beside this
// file, makes the payload and joins this file to stepper_frame.js and to the script of each pane.
// The payload's `html` is escaped already. All other text goes in through `textContent`.

const PLAY_INTERVAL = 900; // milliseconds
const SCROLL_DELAY = 200; // milliseconds; until then JupyterLab may scroll back
const SHORT_TRACE = 30; // with no more steps than this, none is skipped at first
const PANELS_MEASURED = 6;

/** Draw a stepper in `element`, on its last step if `atEnd`. Returns a function that takes it away. */
function mount(element, packed, atEnd = false) {
  const root = element.appendChild(make("div", "irlab irlab-stepper"));
  const stopping = unpack(packed).then((payload) => {
    if (payload.steps.length) return start(root, payload, atEnd);
    root.append(make("p", "irlab-st-empty", `${payload.title}: there are no steps to show.`));
  });
  return () => {
    root.remove();
    stopping.then((stop) => stop?.());
  };
}

/** Shift+Enter scrolls to the next cell, which can leave the buttons above the pane. A reader who has moved on is left alone. */
function showAfterRun(root) {
  const { top, bottom } = root.getBoundingClientRect();
  const wasJustRun = root.closest(".jp-Cell")?.nextElementSibling?.matches(".jp-mod-active");
  if (wasJustRun && bottom > 0 && top < innerHeight) root.scrollIntoView({ block: "nearest" });
}

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** Marks above the slider, where the changes are. Those that would overlap are drawn once. */
function drawTicks(element, changes, last) {
  for (const percent of new Set(changes.map((index) => Math.round((index / (last || 1)) * 200) / 2))) {
    element.appendChild(make("i", "")).style.left = `${percent}%`;
  }
}

/** The HTML of the few steps whose panels are longest, which stands for the room that any step's need. */
function longestPanels({ steps, panels }) {
  const size = (places) => places.reduce((sum, place) => sum + panels[place].html.length, 0);
  const longest = new Map(); // for each number of panels
  for (const { panels: places } of steps) {
    if (places && size(places) > size(longest.get(places.length) ?? [])) longest.set(places.length, places);
  }
  return [...longest.values()].slice(-PANELS_MEASURED).map((places) => places.map((place) => panels[place].html).join(""));
}

/** The functions that never have a second block, so that their graph would say nothing. */
function oneBlockFunctions({ steps, functions, lines }) {
  const labels = functions.map((fn) => new Set(fn.lines.filter((line) => lines[line].label)));
  for (const { fn, added = [] } of steps) for (const [line] of added) if (lines[line].label) labels[fn].add(line);
  return new Set([...functions.keys()].filter((fn) => labels[fn].size < 2));
}

/** Fill `root` and make it work. Returns a function that stops it. */
function start(root, payload, atEnd) {
  const { steps } = payload;
  root.innerHTML = SKELETON;
  root.tabIndex = 0;
  root.setAttribute("role", "group");
  root.setAttribute("aria-label", `Steps of ${payload.title}. The left and right arrow keys step.`);

  const part = (name) => root.querySelector(`.irlab-st-${name}`);
  const button = (action) => root.querySelector(`[data-action=${action}]`);
  const slider = root.querySelector("[type=range]");
  const skipping = part("skip").firstElementChild;
  const minor = new Set(payload.minor);
  const isSkipped = (index) => skipping.checked && minor.has(index);
  const listing = listingPane(part("listing"), part("hint"), payload);
  const graph = graphPane(part("right"));
  const outline = outlinePane(part("outline"), payload, isSkipped, jump);
  const last = steps.length - 1;
  const changes = steps.flatMap((step, index) => (step.tone === "edit" ? [index] : []));
  const [oneBlock, panelSamples] = [oneBlockFunctions(payload), longestPanels(payload)];
  let [current, said, graphKind, timer] = [0, null, "cfg", null];

  /** The first step from `index` on, in a direction, that is not skipped. The first and the last never are. */
  function nearest(index, direction) {
    while (isSkipped(index)) index += direction;
    return Math.max(0, Math.min(last, index));
  }

  const targets = {
    first: () => 0,
    previous: () => nearest(current - 1, -1),
    next: () => nearest(current + 1, 1),
    last: () => last,
    nextChange: () => changes.find((index) => index > current) ?? current,
    previousChange: () => changes.findLast((index) => index < current) ?? current,
  };

  function say(step, scopes) {
    if (step === said) return; // or a screen reader would read it again
    said = step;
    const crumbs = scopes.map((scope) => {
      const text = steps[scope].sentence.replace(/`|\.$/g, "");
      return Object.assign(make("button", "", text), { type: "button", title: text, value: scope });
    });
    part("crumbs").replaceChildren(...(crumbs.length ? crumbs : [make("span", "", payload.title)]));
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
    const hadFocus = root.contains(document.activeElement);
    const [step, scopes] = [steps[index], scopesOf(steps, index)];
    slider.value = index + 1;
    slider.style.setProperty("--done", `${(100 * index) / (last || 1)}%`);
    part("count").textContent = `${index + 1} / ${steps.length}`;
    // Not `disabled`: a disabled button loses the focus, and the arrow keys with it.
    for (const [action, target] of Object.entries(targets)) button(action)?.setAttribute("aria-disabled", target() === index);
    for (const tab of root.querySelectorAll("[data-graph]")) tab.setAttribute("aria-pressed", tab.dataset.graph === graphKind);
    say(step, scopes);
    part("function").textContent = payload.functions[step.fn].name;
    root.classList.toggle("is-one-block", oneBlock.has(step.fn));
    part("failure").hidden = !(payload.failure && index === last);
    const panels = (step.panels ?? []).map((panel) => payload.panels[panel]);
    part("panels").innerHTML = panels.map((panel) => panel.html).join("");
    const block = listing.show(index, scopes);
    graph.show(payload.graphs[step.graphs][graphKind], block, panels.flatMap((panel) => panel.tags));
    outline.show(index);
    if (hadFocus && !root.contains(document.activeElement)) root.focus({ preventScroll: true });
  }

  /** Give the panels the room that the longest need, below the listing if it leaves that much. Then nothing moves. */
  function arrange() {
    if (!root.offsetWidth) return show(current); // hidden, so there is nothing to measure
    const pane = part("panels");
    const measure = () => {
      const heights = panelSamples.map((html) => {
        pane.innerHTML = `<div style="display:flow-root">${html}</div>`;
        return pane.firstChild.offsetHeight + 8 + (pane.scrollWidth > pane.clientWidth ? 12 : 0);
      });
      root.style.setProperty("--panels", `${Math.max(0, ...heights)}px`);
      return Math.max(0, ...heights);
    };
    root.classList.toggle("is-one-block", root.classList.contains("has-no-graphs"));
    root.classList.add("has-panels-left");
    const fits = measure() + 28 + lines * 19 <= part("stage").clientHeight;
    if (!root.classList.toggle("has-panels-left", fits)) measure();
    show(current);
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

  const isFullScreen = () => document.fullscreenElement === root;
  const actions = {
    ...Object.fromEntries(Object.entries(targets).map(([name, target]) => [name, () => jump(target())])),
    play: () => play(!timer),
    fullScreen: () => (isFullScreen() ? document.exitFullscreen() : root.requestFullscreen()),
    outline() {
      part("outline").hidden = !part("outline").hidden;
      button("outline").setAttribute("aria-expanded", !part("outline").hidden);
      arrange();
      if (!part("outline").hidden) root.querySelector("[type=search]").focus({ preventScroll: true });
    },
    leave() {
      if (isFullScreen()) return document.exitFullscreen();
      document.activeElement.blur();
      root.closest(".jp-Cell")?.focus({ preventScroll: true });
    },
  };

  root.addEventListener("click", ({ target, detail: clicks }) => {
    const { action, graph: kind } = target.closest("button")?.dataset ?? {};
    if (action) actions[action]();
    else if (kind) {
      graphKind = kind;
      show(current);
    } else if (target.matches(".irlab-st-crumbs button")) jump(Number(target.value));
    else if (target.closest(".irlab-st-listing, .irlab-st-panels")) listing.pick(target.closest(".irlab-v")?.dataset.v);
    // After a click the arrow keys step, even in a pane that has its own use for them. JupyterLab may have taken the focus.
    const isInPane = clicks && document.activeElement.matches("div");
    if (isInPane || !root.contains(document.activeElement)) root.focus({ preventScroll: true });
  });
  takeKeys(root, {
    ArrowLeft: actions.previous,
    ArrowRight: actions.next,
    "Shift+ArrowLeft": actions.previousChange,
    "Shift+ArrowRight": actions.nextChange,
    Home: actions.first,
    End: actions.last,
    Escape: actions.leave,
    Enter: BROWSER,
  });
  takeKeys(part("panels"), SCROLLING_KEYS);
  takeKeys(slider, { ArrowUp: actions.next, ArrowDown: actions.previous });
  slider.addEventListener("input", () => jump(nearest(slider.value - 1, 1)));
  skipping.addEventListener("change", () => show(current));
  part("metadata").addEventListener("change", ({ target }) => {
    root.classList.toggle("irlab-show-meta", target.checked);
    show(current);
  });

  // Whatever any step needs is given its room now, so that nothing moves later.
  const lines = payload.functions.reduce((most, fn) => Math.max(most, fn.lines.length), 0) + 4;
  slider.max = steps.length;
  part("count").style.minWidth = `${2 * String(steps.length).length + 3}ch`;
  button("nextChange").hidden = !changes.length;
  button("fullScreen").hidden = !document.fullscreenEnabled;
  part("skip").hidden = !minor.size;
  part("skip").lastElementChild.textContent = `Skip ${counted(minor.size, "minor step")}`;
  // When a control makes an edit go away, the reason may well be a failed match.
  skipping.checked = steps.length > SHORT_TRACE && (changes.length > 0 || !atEnd);
  part("metadata").hidden = !payload.lines.some((line) => line.html.includes('"irlab-meta"'));
  part("panels").hidden = !panelSamples.length;
  root.classList.toggle("has-panels", panelSamples.length > 0);
  root.classList.toggle("has-no-graphs", oneBlock.size === payload.functions.length);
  root.classList.toggle("is-answer", payload.isAnswer);
  root.classList.toggle("has-verdicts", steps.some((step) => step.verdict));
  root.style.setProperty("--lines", lines);
  part("failure").innerHTML = payload.failure;
  drawTicks(part("ticks"), changes, last);
  current = payload.isAnswer || atEnd ? last : 0;
  arrange();

  // The stepper may be drawn out of the page or out of sight, where nothing has a size yet.
  const resizing = new ResizeObserver(() => requestAnimationFrame(arrange));
  resizing.observe(part("stage"));
  const appearing = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && arrange());
  appearing.observe(root);
  setTimeout(showAfterRun, SCROLL_DELAY, root);
  return () => {
    play(false);
    resizing.disconnect();
    appearing.disconnect();
  };
}
