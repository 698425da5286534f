// The stepper's listing: the function as it is at one step, replayed from the recorded edits.

const LISTING_ROWS_DRAWN = 300; // of a longer function, only this many rows around the step exist

/** The rows of `fn` after `edits`, each as { line, sign }. With `diff`, the last edit's are signed. */
function replay(payload, fn, edits, diff) {
  const top = {};
  const rows = new Map([[0, top]]); // by serial; linked by `next`, so that an edit costs only its size
  const insert = (line, above, sign) => {
    while (above.next?.gone) above = above.next; // a new line goes below the ones that it replaces
    above.next = { line, sign, next: above.next };
    rows.set(payload.lines[line].serial, above.next);
    return above.next;
  };
  fn.lines.reduce((above, line) => insert(line, above, ""), top);
  edits.forEach((index, at) => {
    const { removed, added } = payload.steps[index];
    const signed = diff && at === edits.length - 1;
    for (const serial of removed) Object.assign(rows.get(serial), { gone: true, sign: signed ? "−" : "" });
    for (const [line, after] of added) insert(line, rows.get(after), signed ? "+" : "");
  });
  const shown = [];
  for (let row = top.next; row; row = row.next) if (!row.gone || row.sign) shown.push(row);
  return unsignUnchanged(shown);
}

/** An edit also names lines that stay where they are and read as before, such as a replaced value's users. */
function unsignUnchanged(rows) {
  const removedHere = new Map();
  const redundant = new Set();
  for (const row of rows) {
    if (!row.sign) removedHere.clear();
    else if (row.gone) removedHere.set(row.line, row);
    else if (removedHere.has(row.line)) {
      redundant.add(removedHere.get(row.line));
      row.sign = "";
    }
  }
  return rows.filter((row) => !redundant.has(row));
}

function listingPane(pane, payload) {
  const editsOf = payload.functions.map(() => []);
  payload.steps.forEach((step, index) => step.added && editsOf[step.fn].push(index));
  let replayed, rows, rowOfSerial, fn, picked, current, around;
  let drawn = []; // the rows that have an element in the pane

  function makeElement({ html, label }, sign) {
    const element = make("div", "irlab-st-row");
    element.classList.toggle("is-label", Boolean(label));
    element.classList.toggle("is-added", sign === "+");
    element.classList.toggle("is-removed", sign === "−");
    const code = make("span", "irlab-st-code");
    code.innerHTML = html;
    element.append(make("span", "irlab-st-sign", sign), code);
    return element;
  }

  function findRows(index) {
    const step = payload.steps[index];
    const edits = editsOf[step.fn].filter((edit) => edit <= index);
    const key = [step.fn, edits.length, Boolean(step.added)].join();
    if (key === replayed) return;
    if (fn !== payload.functions[step.fn]) [fn, picked, pane.scrollTop] = [payload.functions[step.fn], null, 0];
    replayed = key;
    let label, livingLabel; // a line that stays is not in an erased block, even if it is drawn below its label
    const body = replay(payload, fn, edits, Boolean(step.added)).map(({ line: place, sign }) => {
      const line = payload.lines[place];
      if (line.label) label = line.serial;
      if (line.label && sign !== "−") livingLabel = line.serial;
      return { line, sign, block: sign === "−" ? label : livingLabel };
    });
    const frame = (html) => ({ line: { html, label: true }, sign: "" });
    rows = [frame(fn.header), ...body, frame("}")];
    rowOfSerial = new Map(body.map((row) => [row.line.serial, row]));
    for (const serial of fn.arguments) rowOfSerial.set(serial, rows[0]);
    drawn = [];
  }

  /** A button that stands for rows that are not drawn, and moves the window to the row at `middle`. */
  function moreRows(count, middle) {
    if (!count) return [];
    const button = Object.assign(make("button", "irlab-st-more", `⋮ ${counted(count, "more line")}`), { type: "button" });
    button.addEventListener("click", () => {
      drawAround(middle);
      mark();
      reveal(pane, rows[middle].element);
    });
    return [button];
  }

  function drawAround(middle) {
    const first = Math.max(0, Math.min(middle - LISTING_ROWS_DRAWN / 2, rows.length - LISTING_ROWS_DRAWN));
    drawn = rows.slice(first, first + LISTING_ROWS_DRAWN);
    const end = first + drawn.length;
    const elements = drawn.map((row) => (row.element ??= makeElement(row.line, row.sign)));
    pane.replaceChildren(...moreRows(first, first), ...elements, ...moreRows(rows.length - end, end));
    light();
  }

  function mark() {
    for (const row of drawn) {
      row.element.classList.toggle("is-current", current.has(row));
      row.element.classList.toggle("is-around", around.has(row));
    }
  }

  function light() {
    for (const span of pane.querySelectorAll(".is-use, .is-definition")) span.classList.remove("is-use", "is-definition");
    if (!picked) return;
    for (const row of drawn) {
      const spans = [...row.element.querySelectorAll(".irlab-v")].filter((span) => span.dataset.v === picked);
      const defines = row === rows[0] || row.line.defines === picked;
      spans.forEach((span, at) => span.classList.add(defines && at === 0 ? "is-definition" : "is-use"));
    }
  }

  const rowsOf = (serials = []) => serials.map((serial) => rowOfSerial.get(serial)).filter(Boolean);

  return {
    /** Light up the definition and uses of a value, or put them out if they are lit. */
    pick(name) {
      picked = name === picked ? null : name;
      light();
    },

    /** Show step `index`, inside `scopes`, and return the serial of the block that it is in. */
    show(index, scopes) {
      findRows(index);
      const own = rowsOf(payload.steps[index].about);
      const outer = scopes.map((scope) => rowsOf(payload.steps[scope].about)).findLast((found) => found.length) ?? [];
      [current, around] = [new Set(own), new Set(outer)];
      const focus = own.find((row) => row.sign) ?? rows.find((row) => row.sign) ?? own[0] ?? outer[0];
      if (focus ? !drawn.includes(focus) : !drawn.length) drawAround(rows.indexOf(focus));
      mark();
      if (focus) reveal(pane, focus.element);
      return [focus, ...own, ...outer].find((row) => row?.block)?.block;
    },
  };
}
