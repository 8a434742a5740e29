// The parts that pages are made of.

import { get } from "./api.js";
import { fill, h, words } from "./dom.js";

const TONES = {
  active: "good",
  injected: "good",
  shown: "good",
  waiting: "accent",
  kept: "accent",
  deleted: "bad",
  degraded: "bad",
  superseded: "warn",
  expired: "warn",
};

export const badge = (text, tone = TONES[text] ?? "plain") => text && h(`span.badge.${tone}`, words(text));
export const said = (text) => h("span.said", { dir: "auto" }, text);
export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p", advice));
export const offer = (text, control) => h("div.pad.offer", h("p", text), control);
export const field = (label, control) => h("label.field", label, control);
export const facts = (pairs) =>
  h(
    "dl.facts",
    Object.entries(pairs).map(([name, value]) => h("div", h("dt", name), h("dd", value ?? "–"))),
  );

export const heading = (title, lead, ...actions) =>
  h("header.page", h("div", h("h1", { tabindex: -1, dir: "auto" }, title), h("p.hint", lead)), h("div.row", actions));

export const card = (title, body, ...actions) =>
  h("section.card", { "aria-label": title }, h("header", h("h2", title), h("div.row", actions)), body);

export const select = (attributes, choices, chosen) =>
  h(
    "select",
    attributes,
    choices.map((value) => h("option", { value, selected: value === chosen }, words(value))),
  );

let fading;

export function toast(text, failed = false) {
  const box = fill(document.getElementById("toast"), h(failed ? "p.failed" : "p", text));
  clearTimeout(fading);
  fading = setTimeout(() => fill(box), failed ? 10_000 : 4000);
}

/** A handler that reports its failure, and ignores a second press while the first is under way. */
export function action(work) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    try {
      await work(event);
    } catch (error) {
      toast(error.message, true);
    } finally {
      busy = false;
    }
  };
}

// A double click or a held key is one press: by its second half, Delete may have become Restore.
const ONE_PRESS = {
  onclick: (event) => event.detail > 1 && event.preventDefault(),
  onkeydown: (event) => event.repeat && event.key === "Enter" && event.preventDefault(),
};

export function button(label, work, kind = "plain", attributes = {}) {
  const element = h(`button.${kind}`, { type: "button", ...ONE_PRESS, ...attributes }, label);
  const press = action(work);
  element.addEventListener("click", (event) => event.defaultPrevented || press(event));
  return element;
}

/** Runs `load` and passes on its result, unless a later run has started: answers can overtake each other. */
export function latest(load, show) {
  let runs = 0;
  return async () => {
    const run = ++runs;
    const result = await load();
    if (run === runs) show(result);
  };
}

/** An input handler that waits for a pause in the typing. */
export function afterTyping(work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(() => work().catch((error) => toast(error.message, true)), 150);
  };
}

/** `columns` maps each title to the class of its cells. In a narrow window each cell shows its own title. */
export function table(columns, rows) {
  const [titles, kinds] = [Object.keys(columns), Object.values(columns)];
  const head = titles.map((title, at) => h(`th.${kinds[at]}`, { scope: "col" }, h("span", title)));
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell, at) => h(`td.${kinds[at]}`, { "data-title": titles[at] }, [cell])),
    ),
  );
  return h("div.scroll", h("table", h("thead", h("tr", head)), h("tbody", body)));
}

/** Redraws `box`, and keeps what was unfolded, and the keyboard's place if that was inside it. */
export function redraw(box, ...children) {
  const controls = () => [...box.querySelectorAll("a, button")];
  const place = controls().indexOf(document.activeElement);
  const unfolded = [...box.querySelectorAll("details[data-key][open]")].map((one) => one.dataset.key);
  fill(box, children);
  for (const one of box.querySelectorAll("details[data-key]")) one.open ||= unfolded.includes(one.dataset.key);
  if (place >= 0) (controls()[place] ?? controls().at(-1) ?? document.querySelector("#view h1"))?.focus();
}

/** A paged list. `draw` turns the rows loaded so far into elements, and may change those rows and call `draw()`. */
export function paged(path, query, draw, limit = 50) {
  const list = { box: h("div"), rows: [], more: false };
  const page = (after) => get(path, { ...query(), limit, after });
  const accept = (rows, more) => Object.assign(list, { rows, more }).draw();
  list.loadMore = async () => {
    const before = list.rows;
    const next = await page(before.at(-1).id);
    if (list.rows === before) accept([...before, ...next.data], next.has_more);
  };
  list.draw = () => redraw(list.box, draw(list.rows), list.more && h("div.more", button("Show more", list.loadMore)));
  list.load = latest(page, (first) => accept(first.data, first.has_more));
  // As far as was shown, so that the page keeps its place.
  list.reload = async () => {
    let [rows, more] = [[], true];
    while (more && rows.length < Math.max(list.rows.length, 1)) {
      const next = await page(rows.at(-1)?.id);
      [rows, more] = [[...rows, ...next.data], next.has_more];
    }
    accept(rows, more);
  };
  return list;
}

/** A paged table. `row` gives an item's cells, and `nothing` what to show in place of an empty table. */
export const listing = (path, query, columns, row, nothing) =>
  paged(path, query, (rows) => (rows.length ? table(columns, rows.map(row)) : nothing()));

/** A modal form. It stays open, with the reason, if `submit` fails. Resolves once it has closed. */
export function ask(title, body, verb, submit, kind = "primary") {
  const fault = h("p.error", { role: "alert" });
  const confirm = h(`button.${kind}`, ONE_PRESS, verb);
  const onsubmit = action(async () => {
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close("done");
    } catch (error) {
      fill(fault, error.message);
    }
  });
  const cancel = button("Cancel", () => dialog.close());
  const form = h("form.stack", { onsubmit }, h("h2", title), body, fault, h("div.row.end", cancel, confirm));
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    }),
  );
}

/** The fields of `edited` that differ, so that saving one does not rewrite the others. */
export const changes = (before, edited) =>
  Object.fromEntries(Object.entries(edited).filter(([name, value]) => value !== before[name]));

export function code(text, label) {
  return h("pre", { tabindex: 0, role: "region", "aria-label": label }, text);
}

export function copyButton(element) {
  return button(
    "Copy",
    async () => {
      // Browsers give no clipboard to a page on plain HTTP, except on localhost.
      if (!navigator.clipboard) {
        getSelection().selectAllChildren(element);
        return toast("Selected. Copy it with your keyboard.");
      }
      await navigator.clipboard.writeText(element.textContent);
      toast("Copied.");
    },
    "quiet",
  );
}
