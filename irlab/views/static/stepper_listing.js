// The stepper's listing: the function as it is at one step, replayed from the recorded edits.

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
  let drawn, rows, fn, picked;

  function makeRow({ html, label, serial, defines }, sign) {
    const element = make("div", "irlab-st-row");
    element.classList.toggle("is-label", Boolean(label));
    element.classList.toggle("is-added", sign === "+");
    element.classList.toggle("is-removed", sign === "−");
    const code = make("span", "irlab-st-code");
    code.innerHTML = html;
    element.append(make("span", "irlab-st-sign", sign), code);
    return { element, serial, defines, sign };
  }

  function draw(index) {
    const step = payload.steps[index];
    const edits = editsOf[step.fn].filter((edit) => edit <= index);
    const key = [step.fn, edits.length, Boolean(step.added)].join();
    if (key === drawn) return;
    if (fn !== payload.functions[step.fn]) [fn, picked, pane.scrollTop] = [payload.functions[step.fn], null, 0];
    drawn = key;
    let block;
    const body = replay(payload, fn, edits, Boolean(step.added)).map(({ line, sign }) => {
      if (payload.lines[line].label) block = payload.lines[line].serial;
      return { ...makeRow(payload.lines[line], sign), block };
    });
    rows = [makeRow({ html: fn.header, label: true }, ""), ...body, makeRow({ html: "}", label: true }, "")];
    pane.replaceChildren(...rows.map((row) => row.element));
    light();
  }

  function light() {
    for (const span of pane.querySelectorAll(".is-use, .is-definition")) span.classList.remove("is-use", "is-definition");
    if (!picked) return;
    for (const row of rows) {
      const spans = [...row.element.querySelectorAll(".irlab-v")].filter((span) => span.dataset.v === picked);
      const defines = row === rows[0] || row.defines === picked;
      spans.forEach((span, at) => span.classList.add(defines && at === 0 ? "is-definition" : "is-use"));
    }
  }

  function rowsOf(serials = []) {
    const rowOf = (serial) => (fn.arguments.includes(serial) ? rows[0] : rows.findLast((row) => row.serial === serial));
    return serials.map(rowOf).filter(Boolean);
  }

  return {
    /** Light up the definition and uses of a value, or put them out if they are lit. */
    pick(name) {
      picked = name === picked ? null : name;
      light();
    },

    /** Show step `index`, inside `scopes`, and return the serial of the block that it is in. */
    show(index, scopes) {
      draw(index);
      const current = rowsOf(payload.steps[index].about);
      const around = scopes.map((scope) => rowsOf(payload.steps[scope].about)).findLast((found) => found.length) ?? [];
      for (const row of rows) {
        row.element.classList.toggle("is-current", current.includes(row));
        row.element.classList.toggle("is-around", around.includes(row));
      }
      const changed = rows.filter((row) => row.sign);
      const focus = current.find((row) => row.sign) ?? changed[0] ?? current[0] ?? around[0];
      if (focus) reveal(pane, focus.element);
      return [focus, ...current, ...around].find((row) => row?.block)?.block;
    },
  };
}
