// A user's memories, and one memory with where it came from.

import { call, get, item } from "./api.js";
import { h, href, number, percent, when, words } from "./dom.js";
import {
  author,
  control,
  conversationLink,
  erased,
  limits,
  note,
  projectName,
  sensitivity,
  userId,
  userOfApp,
} from "./items.js";
import {
  afterTyping,
  ask,
  badge,
  button,
  card,
  changes,
  empty,
  facts,
  field,
  heading,
  listing,
  redraw,
  said,
  select,
  table,
  toast,
} from "./widgets.js";

const STATUSES = ["active", "superseded", "expired", "deleted", "all"];
const CATEGORIES = [
  "fact",
  "priority",
  "decision",
  "goal",
  "preference",
  "identity",
  "constraint",
  "event",
  "action",
  "insight",
];

export const memoryLink = (who, { id, text }) => h("a.text", { href: href("memory", { ...who, id }) }, said(text));

export async function memories(who, { q = "", status = "active", project = "", sensitive }) {
  const filter = afterTyping(() => {
    // In the address, so that Back returns to the same search.
    if (search.isConnected) history.replaceState(null, "", href("memories", query()));
    return list.load();
  });
  const search = h("input.grow", {
    type: "search",
    value: q,
    placeholder: "Search memories",
    "aria-label": "Search memories",
    oninput: filter,
  });
  const statuses = select({ "aria-label": "Status", onchange: filter }, STATUSES, status);
  const known = new Set([...(await get("/projects", { ...who, limit: 1000 })).data.map(({ id }) => id), project]);
  known.delete("");
  const projects = h(
    "select.verbatim",
    { "aria-label": "Project", onchange: filter, hidden: !known.size },
    h("option", { value: "" }, "Any project, or none"),
    [...known].map((id) => h("option", { value: id, selected: id === project }, shortest(id, known))),
  );
  const onlySensitive = h("input", { type: "checkbox", checked: Boolean(sensitive), onchange: filter });
  const narrowed = () => ({ q: search.value.trim(), project: projects.value, sensitive: onlySensitive.checked });
  const query = () => ({ ...who, ...narrowed(), status: statuses.value, order: "newest" });

  const columns = {
    Memory: "wide",
    Category: "tight",
    Status: "tight",
    Author: "tight",
    Confidence: "figure",
    Uses: "figure",
    Updated: "figure",
    Actions: "actions",
  };
  const changed = ({ superseded }) => (superseded ? list.reload() : list.draw());
  const row = (one) => [
    [memoryLink(who, one), note(sensitivity(one), limits(who, one))],
    badge(one.category),
    badge(one.status),
    author(one),
    percent(one.confidence),
    number(one.uses),
    when(one.updated_at),
    controls(who, one, changed, "quiet"),
  ];
  const nothing = () =>
    Object.values(narrowed()).some(Boolean) || !["active", "all"].includes(statuses.value)
      ? empty("No memory matches", "Try other words, or the status “all”. The playground searches by meaning.")
      : empty("No memories yet", "They appear as this user chats through the gateway. You can also add one yourself.");
  const list = listing("/memories", query, columns, row, nothing);
  await list.load();

  const add = async () => {
    if (!(await ask("Add a memory", fields({}), "Add", (values) => call("POST", "/memories", who, values)))) return;
    toast("Memory added.");
    await list.load();
  };
  return [
    heading(
      "Memories",
      ["What the gateway remembers about ", userOfApp(who), "."],
      button("Add memory", add, "primary"),
    ),
    h(
      "div.card",
      h("div.toolbar", search, statuses, projects, h("label.row", onlySensitive, "Sensitive only")),
      list.box,
    ),
  ];
}

/** A project's name, or its id where another has the same name. */
const shortest = (id, ids) =>
  [...ids].some((other) => other !== id && projectName(other) === projectName(id)) ? id : projectName(id);

export async function memory(who, { id }) {
  const [path, body, actions] = [item("memories", id), h("div.stack"), h("div.row")];
  const draw = async () => {
    const one = await get(path, who);
    const erase = async () => {
      const consequence = "Its earlier wordings go too, and the text of the turns that stated or mention it.";
      if (await erased("memory", one.text, consequence, () => call("DELETE", path, { ...who, erase: true }))) {
        location.hash = href("memories", who);
      }
    };
    const reword = (text) => call("PATCH", path, who, { text }).then(draw);
    redraw(actions, controls(who, one, draw, "plain"), control("Erase", one.text, erase, "plain"));
    redraw(body, summary(who, one), wordings(one, reword), sources(who, one), versions(who, one));
  };
  await draw();
  return [heading("Memory", h("a", { href: href("memories", who) }, "← All memories of ", userId(who.user)), actions), body];
}

function summary(who, one) {
  const within = limits(who, one);
  return h(
    "div.card.pad.stack",
    h("p.lead", said(one.text)),
    facts({
      Status: [badge(one.status), " ", sensitivity(one)],
      Category: one.category,
      Author: author(one),
      Source: words(one.source),
      Confidence: percent(one.confidence),
      Uses: number(one.uses),
      Holds: within.length ? within : "Everywhere",
      Created: when(one.created_at),
      Updated: when(one.updated_at),
      ...(one.expires_at && { Expires: when(one.expires_at) }),
    }),
  );
}

function wordings(one, reword) {
  const rows = one.wordings
    .toReversed()
    .map((text) => [said(text), control("Go back to this", text, () => reword(text))]);
  return rows.length > 0 && card("Earlier wordings", table({ Wording: "wide", Actions: "actions" }, rows));
}

function sources(who, one) {
  const rows = one.sources.map((source) => [
    source.content ? said(source.content) : h("span.hint", "Erased"),
    source.name || source.role,
    when(source.created_at),
    conversationLink(who, source.conversation, source.id, "Open conversation"),
  ]);
  return card(
    "Source",
    rows.length
      ? table({ Message: "wide", From: "tight", Said: "figure", Conversation: "actions" }, rows)
      : empty("No source message", "This memory was added or imported directly, or its conversation is gone."),
  );
}

function versions(who, one) {
  const rows = one.history.map((other) => [memoryLink(who, other), badge(other.status), when(other.created_at)]);
  return card(
    "History",
    rows.length
      ? table({ Memory: "wide", Status: "tight", Created: "figure" }, rows)
      : empty("No other version", "A memory that this one replaces, or that replaces it, will be listed here."),
  );
}

const fields = ({ text, category }) => [
  field("Text", h("textarea", { name: "text", rows: 3, required: true, dir: "auto" }, text)),
  field("Category", select({ name: "category" }, CATEGORIES, category)),
];

// A deleted row stays where it is until the list is next loaded, so that a slip is one press to undo.
function controls(who, one, changed, kind) {
  const path = item("memories", one.id);
  let answer;
  const patch = async (values) => Object.assign(one, (answer = await call("PATCH", path, who, values)));
  const done = async (text) => {
    await changed(answer);
    toast(text);
  };
  const set = (values, text) => patch(values).then(() => done(text));
  const edit = async () => {
    const range = { type: "number", min: 0, max: 1, step: "any", required: true };
    const body = [
      fields(one),
      field("Confidence, 0 to 1", h("input", { name: "confidence", value: one.confidence, ...range })),
    ];
    const save = (values) => patch(changes(one, { ...values, confidence: Number(values.confidence) }));
    if (await ask("Edit memory", body, "Save", save)) await done("Memory saved.");
  };
  const restore = async () => {
    if (!one.superseded_by) return set({ status: "active" }, "Memory restored.");
    const warning = [
      h("p.lead", said(one.text)),
      h("p", "A newer memory replaced it. That one will step back, as superseded."),
    ];
    if (await ask("Restore this memory?", warning, "Restore", () => patch({ status: "active" })))
      await done("Memory restored.");
  };
  const undo = () => set({ text: one.wordings.at(-1) }, "The previous wording is back.");
  const remove = () => set({ status: "deleted" }, "Memory deleted. You can restore it.");
  return [
    control("Edit", one.text, edit, kind),
    one.wordings.length > 0 && control("Undo edit", one.text, undo, kind),
    one.status !== "active" && control("Restore", one.text, restore, kind),
    one.status !== "deleted" && control("Delete", one.text, remove, kind),
  ];
}
