// A user's memories, and one memory with where it came from.

import { call, get, item } from "./api.js";
import { clip, h, href, number, percent, when, words } from "./dom.js";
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
  paged,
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

export async function memories(who, { q = "", status = "active" }) {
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
  const query = () => ({ ...who, q: search.value.trim(), status: statuses.value, order: "newest" });

  const columns = {
    Memory: "wide",
    Category: "tight",
    Status: "tight",
    Confidence: "figure",
    Uses: "figure",
    Updated: "figure",
    Actions: "actions",
  };
  const row = (one) => [
    memoryLink(who, one),
    badge(one.category),
    badge(one.status),
    percent(one.confidence),
    number(one.uses),
    when(one.updated_at),
    controls(who, one, list.draw, "quiet"),
  ];
  const nothing = () =>
    search.value || !["active", "all"].includes(statuses.value)
      ? empty("No memory matches", "Try other words, or the status “all”. The playground searches by meaning.")
      : empty("No memories yet", "They appear as this user chats through the gateway. You can also add one yourself.");
  const list = paged("/memories", query, (rows) => (rows.length ? table(columns, rows.map(row)) : nothing()));
  await list.load();

  const add = async () => {
    if (!(await ask("Add a memory", fields({}), "Add", (values) => call("POST", "/memories", who, values)))) return;
    toast("Memory added.");
    await list.load();
  };
  return [
    heading(
      "Memories",
      ["What the gateway remembers about ", said(who.user), "."],
      button("Add memory", add, "primary"),
    ),
    h("div.card", h("div.toolbar", search, statuses), list.box),
  ];
}

export async function memory(who, { id }) {
  const one = await get(item("memories", id), who);
  const [summary, actions] = [h("div.pad.stack"), h("div.row")];
  const draw = () => {
    redraw(actions, controls(who, one, draw, "plain"));
    redraw(
      summary,
      h("p.lead", said(one.text)),
      facts({
        Status: badge(one.status),
        Category: one.category,
        Source: words(one.source),
        Confidence: percent(one.confidence),
        Uses: number(one.uses),
        Scope: one.scope || "any",
        Created: when(one.created_at),
        Updated: when(one.updated_at),
      }),
    );
  };
  draw();

  const sources = one.sources.map((source) => [
    said(source.content),
    source.role,
    when(source.created_at),
    h(
      "a",
      { href: href("conversation", { ...who, id: source.conversation, message: source.id }) },
      "Open conversation",
    ),
  ]);
  const versions = one.history.map((other) => [memoryLink(who, other), badge(other.status), when(other.created_at)]);
  return [
    heading("Memory", h("a", { href: href("memories", who) }, "← All memories"), actions),
    h("div.card", summary),
    card(
      "Source",
      sources.length
        ? table({ Message: "wide", From: "tight", Said: "figure", Conversation: "actions" }, sources)
        : empty("No source message", "This memory was added or imported directly, or its conversation is gone."),
    ),
    card(
      "History",
      versions.length
        ? table({ Memory: "wide", Status: "tight", Created: "figure" }, versions)
        : empty("No other version", "A memory that this one replaces, or that replaces it, will be listed here."),
    ),
  ];
}

const fields = ({ text, category }) => [
  field("Text", h("textarea", { name: "text", rows: 3, required: true, dir: "auto" }, text)),
  field("Category", select({ name: "category" }, CATEGORIES, category)),
];

// A deleted row stays where it is until the list is next loaded, so that a slip is one press to undo.
function controls(who, one, changed, kind) {
  const patch = async (values) => Object.assign(one, await call("PATCH", item("memories", one.id), who, values));
  const edit = async () => {
    const limits = { type: "number", min: 0, max: 1, step: "any", required: true };
    const body = [
      fields(one),
      field("Confidence, 0 to 1", h("input", { name: "confidence", value: one.confidence, ...limits })),
    ];
    const save = (values) => patch(changes(one, { ...values, confidence: Number(values.confidence) }));
    if (await ask("Edit memory", body, "Save", save)) done("Memory saved.");
  };
  const done = (text) => {
    changed();
    toast(text);
  };
  const setStatus = (status, text) => () => patch({ status }).then(() => done(text));
  const control = (verb, work) => button(verb, work, kind, { "aria-label": `${verb}: ${clip(one.text)}` });
  return [
    control("Edit", edit),
    one.status !== "active" && control("Restore", setStatus("active", "Memory restored.")),
    one.status !== "deleted" && control("Delete", setStatus("deleted", "Memory deleted. You can restore it.")),
  ];
}
