// The stepper's outline: the steps as a tree that folds, or those that a search finds. Only the rows in sight exist.

const OUTLINE_ROW = 22; // pixels, as in stepper.css
const VERDICTS = { holds: "✓ proved", wrong: "✗ wrong", unknown: "? unproved" };

/** For each step, what is inside it. */
function countInside(steps) {
  const inside = steps.map(() => ({ steps: 0, changes: 0, wrong: false }));
  for (let index = steps.length - 1; index >= 0; index--) {
    const [step, own, parent] = [steps[index], inside[index], inside[steps[index].parent]];
    if (!parent) continue;
    parent.steps += own.steps + 1;
    parent.changes += own.changes + (step.tone === "edit");
    parent.wrong ||= own.wrong || step.verdict?.status === "wrong";
  }
  return inside;
}

/** The step with that number, or else the steps whose sentences have all the words. Skipped steps count too. */
function search(steps, query) {
  const number = Number(query.match(/^(?:step\s*)?(\d+)$/i)?.[1]);
  if (steps[number - 1]) return [number - 1];
  const words = query.toLowerCase().replaceAll("`", "").split(/\s+/);
  return [...steps.keys()].filter((index) => {
    const sentence = steps[index].sentence.toLowerCase().replaceAll("`", "");
    return words.every((word) => sentence.includes(word));
  });
}

function outlinePane(section, payload, isSkipped, go) {
  const { steps } = payload;
  const [view, box, tally] = [".irlab-st-tree", "input", ".irlab-st-found"].map((name) => section.querySelector(name));
  const sheet = view.appendChild(make("div", "irlab-st-sheet"));
  const currentId = `irlab-st-${Math.random().toString(36).slice(2)}`;
  const inside = countInside(steps);
  const unfolded = new Set(inside[0].steps === steps.length - 1 ? [0] : []);
  let visible = [];
  let found = null; // while there is a search
  let current = 0;

  function makeRow(index, position) {
    const step = steps[index];
    const depth = found ? 0 : step.depth;
    const row = make("div", "irlab-st-entry");
    Object.assign(row.dataset, { index, tone: step.tone });
    row.style.top = `${position * OUTLINE_ROW}px`;
    row.setAttribute("role", "treeitem");
    row.setAttribute("aria-level", depth + 1);
    row.setAttribute("aria-selected", index === current);
    if (index === current) row.id = currentId;
    row.title = step.sentence.replaceAll("`", "");
    const number = row.appendChild(make("span", "irlab-st-number", index + 1));
    Object.assign(number.style, { width: `${String(steps.length).length}ch`, marginRight: `${depth * 10}px` });
    const { steps: count, changes, wrong } = inside[index];
    if (count && !found) {
      row.setAttribute("aria-expanded", unfolded.has(index));
      row.append(make("span", "irlab-st-fold", unfolded.has(index) ? "▾" : "▸"));
    } else row.append(make("span", "irlab-st-symbol", payload.symbols[step.tone]));
    row.append(prose(step.sentence));
    if (changes) row.append(Object.assign(make("span", "irlab-st-chip", `± ${changes}`), { title: counted(changes, "change") }));
    const status = wrong ? "wrong" : step.verdict?.status;
    if (status) row.append(make("span", `irlab-st-chip is-${status}`, VERDICTS[status]));
    return row;
  }

  function paint() {
    const first = Math.max(0, Math.floor(view.scrollTop / OUTLINE_ROW) - 2);
    const rows = visible.slice(first, first + Math.ceil(view.clientHeight / OUTLINE_ROW) + 5);
    sheet.replaceChildren(...rows.map((index, at) => makeRow(index, first + at)));
    view.setAttribute("aria-activedescendant", rows.includes(current) ? currentId : "");
  }

  function refold() {
    const onTheWay = new Set([...scopesOf(steps, current), current]);
    visible = found ?? [];
    for (let index = 0; !found && index < steps.length; index += 1 + (unfolded.has(index) ? 0 : inside[index].steps)) {
      if (!isSkipped(index) || onTheWay.has(index)) visible.push(index);
    }
    sheet.style.height = `${visible.length * OUTLINE_ROW}px`;
    paint();
  }

  function show(index) {
    current = index;
    if (section.hidden) return;
    for (const scope of scopesOf(steps, index)) unfolded.add(scope);
    refold();
    const top = visible.indexOf(index) * OUTLINE_ROW;
    if (top >= 0) view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + OUTLINE_ROW - view.clientHeight));
    paint();
  }

  function toggle(index) {
    if (!unfolded.delete(index)) unfolded.add(index);
    refold();
  }

  const down = () => go(visible.find((index) => index > current) ?? current);
  const up = () => go(visible.findLast((index) => index < current) ?? current);
  const canFold = () => !found && inside[current].steps > 0;
  takeKeys(view, {
    ArrowDown: down,
    ArrowUp: up,
    ArrowRight: () => (canFold() && !unfolded.has(current) ? toggle(current) : down()),
    ArrowLeft: () => (canFold() && unfolded.has(current) ? toggle(current) : go(steps[current].parent ?? current)),
    Enter: () => canFold() && toggle(current),
  });
  takeKeys(box, {
    ArrowDown: down,
    ArrowUp: up,
    Enter: () => go(visible.find((index) => index > current) ?? visible[0] ?? current),
  });
  // What is typed here is text, and no shortcut.
  box.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !["Enter", "Escape"].includes(event.key)) event.stopPropagation();
  });
  box.addEventListener("input", () => {
    found = box.value.trim() ? search(steps, box.value.trim()) : null;
    tally.textContent = found ? `${found.length} found` : "";
    view.scrollTop = 0;
    show(current);
  });
  view.addEventListener("scroll", paint);
  view.addEventListener("click", ({ target }) => {
    const row = target.closest(".irlab-st-entry");
    if (!row) return;
    const index = Number(row.dataset.index);
    if (target.matches(".irlab-st-fold")) return toggle(index);
    unfolded.add(index);
    go(index);
  });
  return { show };
}
