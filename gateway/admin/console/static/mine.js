// The lists on a user's own page.

import { call, get, item } from "./api.js";
import { fill, h, when } from "./dom.js";
import { control, projectName } from "./items.js";
import { afterTyping, ask, badge, card, empty, field, paged, said, toast } from "./widgets.js";

const AUTHORS = { miner: "From a chat", agent: "Saved by an assistant", user: "Your own words", operator: "Added by the app" };
const PAST = { superseded: "replaced", expired: "out of date", deleted: "deleted" };
const SHOWN = 20;

const entry = (text, one, notes, controls) =>
  h(
    one.status in PAST ? "li.gone" : "li",
    said(text),
    h("p.hint.row", notes, one.project && h("span", "(only in ", said(projectName(one.project)), ")"), badge(PAST[one.status])),
    h("div.row.controls", controls),
  );

/** `row` is given each item, and the list. */
async function loaded(path, query, row, nothing) {
  const draw = (rows) => (rows.length ? h("ul.kept", rows.map((one) => row(one, list))) : nothing?.());
  const list = paged(path, query, draw, SHOWN);
  await list.load();
  return list;
}

/** A control that shows messages below itself, and hides them again. */
function reader(verb, text, load) {
  const box = h("div.told", { hidden: true });
  const bubble = ({ role, content, created_at }) => {
    const [kind, who] = role === "user" ? ["li.mine", "You"] : ["li", "Assistant"];
    return h(kind, h("p.hint", who, ", ", when(created_at)), said(content));
  };
  const toggle = control(verb, text, async () => {
    const spoken = box.hidden ? (await load()).filter((one) => one.role !== "tool" && one.content) : [];
    fill(box, spoken.length ? h("ol.messages", spoken.map(bubble)) : h("p.hint", "Its words are no longer kept."));
    box.hidden = !box.hidden;
    toggle.ariaExpanded = !box.hidden;
  });
  toggle.ariaExpanded = false;
  return [toggle, box];
}

async function messagesOf(conversation) {
  const found = [];
  for (let page = { has_more: true }; page.has_more; found.push(...page.data)) {
    page = await get("/conversations/-/messages", { conversation, limit: 1000, after: found.at(-1)?.id });
  }
  return found;
}

/** A deleted item stays in its place, so that a slip is one press to undo. */
function removal(path, text, one, list) {
  // An app chooses a conversation's id, and not every id fits in a path.
  const [url, query] = path === "conversations" ? [item(path, "-"), { conversation: one.id }] : [item(path, one.id), {}];
  const erase = async () => {
    const also = path === "conversations" ? "What was learned from it alone goes" : "The messages that it came from go";
    const body = [h("p", said(text)), h("p", `${also} too. It cannot be undone.`)];
    const submit = () => call("DELETE", url, { ...query, erase: true });
    if (!(await ask("Erase this for good?", body, "Erase for good", submit, "danger"))) return;
    // With a conversation, rows of the other lists may have gone.
    await (path === "conversations" ? dispatchEvent(new Event("erased")) : list.load());
  };
  const setStatus = (status, done) => async () => {
    Object.assign(one, await call("PATCH", url, query, { status }));
    list.draw();
    toast(done);
  };
  if (one.status === "active") return control("Delete", text, setStatus("deleted", "Deleted. It is no longer used."));
  // To restore what was replaced would push out what holds now.
  const mayRestore = one.status === "deleted" && !one.superseded_by;
  return [mayRestore && control("Restore", text, setStatus("active", "Restored.")), control("Erase for good", text, erase)];
}

function correction(path, one, list) {
  const text = () => field("What is right?", h("textarea", { name: "text", rows: 4, required: true, dir: "auto" }, one.text));
  const submit = async (values) => Object.assign(one, await call("PATCH", item(path, one.id), {}, values));
  const correct = async () => {
    if (!(await ask("Correct it", text(), "Save", submit))) return;
    list.draw();
    toast("Saved.");
  };
  return one.status === "active" && control("Correct", one.text, correct);
}

function source(path, one) {
  const load = async () =>
    one.given_in
      ? (await messagesOf(one.given_in.conversation)).filter(({ id }) => id === one.given_in.message)
      : ((await get(item(path, one.id))).sources ?? []);
  return one.messages.length > 0 && reader("Where from?", one.text, load);
}

/** An instruction from another product's chats is off until someone wants it. */
function switchOn(one, list) {
  const work = async () => {
    Object.assign(one, await call("PATCH", item("instructions", one.id), {}, { enabled: true }));
    list.draw();
  };
  return one.status === "active" && one.enabled === false && control("Switch on", one.text, work);
}

const statement = (path) => (one, list) => {
  const marks = [one.sensitive && badge("private"), one.enabled === false && badge("off")];
  const notes = [h("span", AUTHORS[one.author], ", ", when(one.updated_at)), marks];
  const controls = [correction(path, one, list), removal(path, one.text, one, list), switchOn(one, list)];
  return entry(one.text, one, notes, [controls, source(path, one)]);
};

export async function memories() {
  const reload = afterTyping(() => list.load());
  const search = h("input.grow", { type: "search", placeholder: "Search", "aria-label": "Search memories", oninput: reload });
  const past = h("input", { type: "checkbox", onchange: reload });
  const query = () => ({ q: search.value.trim(), status: past.checked ? "all" : "active", order: "newest" });
  const nothing = () => empty(search.value ? "Nothing matches" : "Nothing is remembered yet");
  const list = await loaded("/memories", query, statement("memories"), nothing);
  return card("What is remembered", [h("div.toolbar", search, h("label.row", past, "Also old and deleted")), list.box]);
}

export async function instructions() {
  const list = await loaded("/instructions", () => ({ status: "all" }), statement("instructions"));
  return list.rows.length > 0 && card("What you asked it always to do", list.box);
}

export async function orders() {
  const row = (one, list) => {
    const submit = () => call("DELETE", item("orders", one.id));
    const withdraw = async () => (await ask("Withdraw this?", h("p", said(one.text)), "Withdraw", submit)) && list.load();
    return entry(one.text, one, h("span", "Asked ", when(one.created_at)), control("Withdraw", one.text, withdraw));
  };
  const list = await loaded("/orders", () => ({}), row, () => empty("Nothing is waiting"));
  return list.rows.length > 0 && card("What you asked it to do later", list.box);
}

export async function conversations() {
  const row = (one, list) => {
    const title = one.title || "A conversation";
    const read = reader("Read", title, () => messagesOf(one.id));
    return entry(title, one, when(one.updated_at), [removal("conversations", title, one, list), read]);
  };
  const list = await loaded("/conversations", () => ({ status: "all", order: "newest" }), row, () => empty("None is kept"));
  const note = "Parts of these can be quoted later. Deleting one leaves what was learned from it.";
  return card("Your conversations", [list.rows.length > 0 && h("p.hint", note), list.box]);
}
