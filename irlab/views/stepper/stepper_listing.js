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

function listingPane(pane, hint, payload) {
  const editsOf = payload.functions.map(() => []);
  payload.steps.forEach((step, index) => step.added && editsOf[step.fn].push(index));
  let replayed, rows, rowOfSerial, fn, picked, current, around;
  let drawn = []; // the rows that have an element in the pane
  let isFolded = false; // whether rows are left out to bring a step's rows together

  function makeElement({ html, label }, sign, source) {
    const element = make("div", "irlab-st-row");
    element.classList.toggle("is-label", Boolean(label));
    element.classList.toggle("is-added", sign === "+");
    element.classList.toggle("is-removed", sign === "−");
    const code = make("span", "irlab-st-code");
    code.innerHTML = html;
    element.append(make("span", "irlab-st-sign", sign), code);
    if (source) element.append(make("span", "irlab-st-source", source));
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
    let source; // a line of C stands once above each run of its instructions
    for (const row of body) {
      if (row.line.label) source = null;
      else if (row.line.source && row.line.source !== source) row.source = source = row.line.source;
    }
    const frame = (html) => ({ line: { html, label: true }, sign: "" });
    const header = edits.map((edit) => payload.steps[edit].header).findLast(Boolean) ?? fn.header;
    rows = [frame(header), ...body, frame("}")];
    rows.forEach((row, position) => (row.position = position));
    rowOfSerial = new Map(body.map((row) => [row.line.serial, row]));
    for (const [serial] of fn.arguments) rowOfSerial.set(serial, rows[0]);
    drawn = [];
  }

  /** A button that stands for the rows from `first` up to `end`, and draws the rows around the nearest of them. */
  function moreRows(first, end) {
    if (first === end) return [];
    const button = Object.assign(make("button", "irlab-st-more", `⋮ ${counted(end - first, "more line")}`), { type: "button" });
    button.addEventListener("click", () => {
      const nearest = first ? first : end - 1;
      drawAround(nearest);
      reveal(pane, rows[nearest].element);
    });
    return [button];
  }

  /** Draw the rows at these positions, in order. */
  function draw(positions, folded) {
    [drawn, isFolded] = [positions.map((at) => rows[at]), folded];
    const elements = positions.flatMap((at, n) => [
      ...moreRows(n ? positions[n - 1] + 1 : 0, at),
      (rows[at].element ??= makeElement(rows[at].line, rows[at].sign, rows[at].source)),
    ]);
    pane.replaceChildren(...elements, ...moreRows(positions.at(-1) + 1, rows.length));
    mark();
    light();
  }

  function drawAround(middle) {
    const first = Math.max(0, Math.min(middle - LISTING_ROWS_DRAWN / 2, rows.length - LISTING_ROWS_DRAWN));
    draw([...rows.keys()].slice(first, first + LISTING_ROWS_DRAWN), false);
  }

  /** Draw the rows at `wanted`, each with `context` rows on both sides, and with its block's label if there is context. */
  function drawOnly(wanted, context) {
    const kept = new Set(wanted.slice(0, LISTING_ROWS_DRAWN));
    for (const at of [...kept]) {
      for (let near = at - context; near <= at + context; near++) if (rows[near]) kept.add(near);
      if (context && rowOfSerial.has(rows[at].block)) kept.add(rowOfSerial.get(rows[at].block).position);
    }
    for (const at of [...kept]) if (kept.has(at + 2)) kept.add(at + 1); // a button would take the same room
    draw([...kept].sort((a, b) => a - b), true);
  }

  /** Scroll to all the rows at `wanted`. If they are too far apart, leave out the rows between them. */
  function bringTogether(wanted) {
    const [first, last] = [rows[wanted[0]], rows[wanted.at(-1)]];
    const areDrawn = () => drawn.includes(first) && drawn.includes(last);
    const height = () => last.element.getBoundingClientRect().bottom - first.element.getBoundingClientRect().top;
    if (isFolded || !areDrawn()) drawAround(first.position);
    for (const context of [3, 1, 0]) {
      if (first === last || (areDrawn() && height() <= pane.clientHeight)) break;
      drawOnly(wanted, context);
    }
    reveal(pane, first.element, areDrawn() ? last.element : first.element);
  }

  function mark() {
    for (const row of drawn) {
      row.element.classList.toggle("is-current", current.has(row));
      row.element.classList.toggle("is-around", around.has(row));
    }
  }

  function light() {
    for (const span of pane.querySelectorAll(".is-use, .is-definition")) span.classList.remove("is-use", "is-definition");
    const words = picked ? `${picked} and its uses are marked` : "click a value to see its uses";
    if (hint.textContent !== words) hint.textContent = words;
    if (!picked) return;
    for (const row of drawn) {
      const spans = [...row.element.querySelectorAll(".irlab-v")].filter((span) => span.dataset.v === picked);
      const defines = row === rows[0] ? fn.arguments.some(([, name]) => name === picked) : row.line.defines === picked;
      spans.forEach((span, at) => span.classList.add(defines && at === 0 ? "is-definition" : "is-use"));
    }
  }

  const rowsOf = (serials = []) => serials.map((serial) => rowOfSerial.get(serial)).filter(Boolean);

  /** Pick the value that is defined next, above or below, starting from the step's own row. */
  function pickNext(direction) {
    const values = [
      ...fn.arguments.map(([, name]) => ({ name, row: rows[0] })),
      ...rows.filter((row) => row.line.defines && row.sign !== "−").map((row) => ({ name: row.line.defines, row })),
    ];
    const at = values.findIndex(({ name }) => name === picked);
    const value = at < 0 ? (values.find(({ row }) => current.has(row)) ?? values[0]) : values[at + direction];
    picked = value?.name;
    if (value) bringTogether([value.row.position]);
    light();
  }
  takeKeys(pane, { ArrowDown: () => pickNext(1), ArrowUp: () => pickNext(-1) });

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
      const signed = rows.filter((row) => row.sign);
      const wanted = own.length || signed.length ? [...own, ...signed] : outer.slice(0, 1);
      if (wanted.length) bringTogether([...new Set(wanted.map((row) => row.position))].sort((a, b) => a - b));
      else if (isFolded || !drawn.length) drawAround(0);
      mark();
      return [own.find((row) => row.sign), signed[0], ...own, ...outer].find((row) => row?.block)?.block;
    },
  };
}
