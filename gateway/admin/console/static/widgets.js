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

export const badge = (text) => text && h(`span.badge.${TONES[text] ?? "plain"}`, words(text));
export const said = (text) => h("span.said", { dir: "auto" }, text);
export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p", advice));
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

export const button = (label, work, kind = "plain", attributes = {}) =>
  h(`button.${kind}`, { type: "button", onclick: action(work), ...attributes }, label);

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

/** `columns` maps each title to the class of its cells. */
export function table(columns, rows) {
  const kinds = Object.values(columns);
  const head = Object.keys(columns).map((title, at) => h(`th.${kinds[at]}`, { scope: "col" }, h("span", title)));
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell, at) => h(`td.${kinds[at]}`, [cell])),
    ),
  );
  return h("div.scroll", h("table", h("thead", h("tr", head)), h("tbody", body)));
}

/** Redraws `box`, and keeps the keyboard's place if that was inside it. */
export function redraw(box, ...children) {
  const controls = () => [...box.querySelectorAll("a, button")];
  const place = controls().indexOf(document.activeElement);
  fill(box, children);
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
  return list;
}

/** A modal form. It stays open, with the reason, if `submit` fails. Resolves once it has closed. */
export function ask(title, body, verb, submit, kind = "primary") {
  const fault = h("p.error", { role: "alert" });
  const confirm = h(`button.${kind}`, verb);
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
