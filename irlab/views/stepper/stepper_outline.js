// The stepper's outline: the steps as a tree that folds. Only the rows in sight exist.

const OUTLINE_ROW = 22; // pixels, as in stepper.css
const OUTLINE_ROWS_DRAWN = 24;
const VERDICTS = { holds: "✓ proved", wrong: "✗ wrong", unknown: "? unproved" };

function outlinePane(details, payload, go) {
  const { steps } = payload;
  const view = details.querySelector(".irlab-st-tree");
  const sheet = view.appendChild(make("div", "irlab-st-sheet"));
  const unfolded = new Set();
  const inside = steps.map(() => ({ steps: 0, changes: 0, wrong: false }));
  for (let index = steps.length - 1; index >= 0; index--) {
    const [step, own, parent] = [steps[index], inside[index], inside[steps[index].parent]];
    if (!parent) continue;
    parent.steps += own.steps + 1;
    parent.changes += own.changes + (step.tone === "edit");
    parent.wrong ||= own.wrong || step.verdict?.status === "wrong";
  }
  let visible = [];
  let current = 0;

  function makeRow(index, position) {
    const step = steps[index];
    const row = make("div", "irlab-st-entry");
    Object.assign(row.dataset, { index, tone: step.tone });
    Object.assign(row.style, { top: `${position * OUTLINE_ROW}px`, paddingLeft: `${4 + step.depth * 16}px` });
    row.setAttribute("role", "treeitem");
    row.setAttribute("aria-level", step.depth + 1);
    row.setAttribute("aria-selected", index === current);
    row.title = step.sentence.replaceAll("`", "");
    const { steps: count, changes, wrong } = inside[index];
    if (count) {
      row.setAttribute("aria-expanded", unfolded.has(index));
      row.append(make("span", "irlab-st-fold", unfolded.has(index) ? "▾" : "▸"));
    } else row.append(make("span", "irlab-st-symbol", payload.symbols[step.tone]));
    row.append(prose(step.sentence));
    if (changes) row.append(make("span", "irlab-st-chip", `± ${counted(changes, "change")}`));
    const status = wrong ? "wrong" : step.verdict?.status;
    if (status) row.append(make("span", `irlab-st-chip is-${status}`, VERDICTS[status]));
    return row;
  }

  function paint() {
    const first = Math.max(0, Math.floor(view.scrollTop / OUTLINE_ROW) - 4);
    const rows = visible.slice(first, first + OUTLINE_ROWS_DRAWN);
    sheet.replaceChildren(...rows.map((index, at) => makeRow(index, first + at)));
  }

  function refold() {
    visible = [];
    for (let index = 0; index < steps.length; index += 1 + (unfolded.has(index) ? 0 : inside[index].steps)) {
      visible.push(index);
    }
    sheet.style.height = `${visible.length * OUTLINE_ROW}px`;
  }

  function show(index) {
    current = index;
    if (!details.open) return;
    for (const scope of scopesOf(steps, index)) unfolded.add(scope);
    refold();
    const top = visible.indexOf(index) * OUTLINE_ROW;
    view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + OUTLINE_ROW - view.clientHeight));
    paint();
  }

  view.addEventListener("scroll", paint);
  details.addEventListener("toggle", () => show(current));
  view.addEventListener("click", ({ target }) => {
    const row = target.closest(".irlab-st-entry");
    if (!row) return;
    const index = Number(row.dataset.index);
    if (target.matches(".irlab-st-fold")) {
      if (!unfolded.delete(index)) unfolded.add(index);
      refold();
      paint();
    } else {
      unfolded.add(index);
      go(index);
    }
  });
  return { show };
}
