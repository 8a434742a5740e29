// A user's conversations, and the messages of one.

import { call, get, item } from "./api.js";
import { count, fill, h, href, when } from "./dom.js";
import { control, conversationLink, erased, limits, note, sensitivity, userId, userOfApp } from "./items.js";
import { badge, empty, heading, listing, paged, redraw, said, select, toast } from "./widgets.js";

// The id goes in the query, since a path cannot carry every id that a client may choose.
const PATH = "/conversations/-";

export async function conversations(who, { status = "active" }) {
  const row = (one) => [
    [
      conversationLink(who, one.id, undefined, said(nameOf(one))),
      // A short conversation's summary is its title again.
      one.summary && one.summary.replace(/\.$/, "") !== one.title && h("p.hint.summary", said(one.summary)),
      note(one.agent && ["With ", said(one.agent)], limits(who, one)),
    ],
    badge(one.status),
    when(one.updated_at),
    deleteOrRestore(who, one, list.draw),
  ];
  const query = () => ({ ...who, status: statuses.value, order: "newest" });
  const onchange = () => {
    history.replaceState(null, "", href("conversations", query()));
    list.load().catch((error) => toast(error.message, true));
  };
  const statuses = select({ "aria-label": "Status", onchange }, ["active", "deleted", "all"], status);
  const nothing = () =>
    statuses.value === "deleted"
      ? empty("No deleted conversations")
      : empty("No conversations yet", "They appear as this user chats through the gateway, or after an import.");
  const columns = { Conversation: "wide", Status: "tight", Updated: "figure", Actions: "actions" };
  const list = listing("/conversations", query, columns, row, nothing);
  await list.load();
  return [
    heading("Conversations", ["What ", userOfApp(who), " and the model said."], statuses),
    h("div.card", list.box),
  ];
}

export async function conversation(who, { id, message: source }) {
  const query = { ...who, conversation: id };
  const one = await get(PATH, query);
  const draw = (rows) =>
    rows.length
      ? thread(rows, [source, one.head], (message) => bubble(message, message.id === source, controls(message)))
      : empty("No messages", "They appear once the model has answered.");
  const list = paged(`${PATH}/messages`, () => query, draw, 200);

  const controls = (message) => {
    const [path, text] = [item("messages", message.id), message.content || message.role];
    const after = (done, work) => async () => {
      await work();
      await list.reload();
      toast(done);
    };
    const remove = after("Deleted, with its turn. You can restore it.", () => call("DELETE", path, who));
    const restore = after("Restored.", () => call("POST", `${item("removals", message.removal)}/undo`, who));
    const erase = async () => {
      const consequence = "Its whole turn loses its text, on every branch, and what was mined from it alone goes too.";
      if (!(await erased("message", text, consequence, () => call("DELETE", path, { ...who, erase: true })))) return;
      // The title may have gone with it.
      fill(top.querySelector("h1"), nameOf(Object.assign(one, await get(PATH, query))));
      await list.reload();
    };
    return [
      message.removal ? control("Restore", text, restore) : !message.hidden && control("Delete", text, remove),
      !isErased(message) && control("Erase", text, erase),
    ];
  };
  await list.load();
  while (source && list.more && !list.rows.some((message) => message.id === source)) await list.loadMore();

  const erase = async () => {
    const submit = () => call("DELETE", PATH, { ...query, erase: true });
    if (await erased("conversation", nameOf(one), "Its messages go, and what was mined from it alone.", submit)) {
      location.hash = href("conversations", who);
    }
  };
  const actions = h("div.row");
  const drawActions = () =>
    redraw(
      actions,
      one.status === "deleted" && badge("deleted"),
      deleteOrRestore(who, one, () => list.reload().then(drawActions), "plain"),
      control("Erase", "this conversation", erase, "plain"),
    );
  drawActions();
  const top = heading(nameOf(one), h("a", { href: href("conversations", who) }, "← All conversations of ", userId(who.user)), actions);
  return [top, h("div.card", h("div.toolbar", note(["Id ", said(id)], limits(who, one))), list.box)];
}

const nameOf = ({ title, id }) => title.trim() || id.trim() || "Untitled";
const isErased = ({ hidden, content, tool_calls }) => hidden && !content && !tool_calls.length;

function deleteOrRestore(who, one, changed, kind) {
  const [verb, status, done] =
    one.status === "deleted"
      ? ["Restore", "active", "Conversation restored."]
      : ["Delete", "deleted", "Conversation deleted. What was mined from it stays."];
  const work = async () => {
    Object.assign(one, await call("PATCH", PATH, { ...who, conversation: one.id }, { status }));
    await changed();
    toast(done);
  };
  return control(verb, kind ? "this conversation" : nameOf(one), work, kind);
}

/** One branch as a list: the one that leads to the first of `ends`, or else the newest. The others are folded at their forks. */
function thread(rows, ends, draw) {
  const byId = new Map(rows.map((message) => [message.id, message]));
  const children = Map.groupBy(rows, (message) => message.parent);
  const ways = ends.map((end) => {
    const way = new Set();
    for (let at = byId.get(end); at && !way.has(at); at = byId.get(at.parent)) way.add(at);
    return way;
  });
  const follow = (siblings) => {
    const items = [];
    while (siblings) {
      const taken = ways.map((way) => siblings.find((one) => way.has(one))).find(Boolean) ?? siblings.at(-1);
      const others = siblings.filter((one) => one !== taken).map((one) => h("ol.messages", follow([one])));
      if (others.length) {
        const summary = h("summary", `${count(others.length, "other version")} of the next message`);
        items.push(h("li.fork", h("details", { "data-key": taken.id }, summary, others)));
      }
      items.push(draw(taken));
      siblings = children.get(taken.id);
    }
    return items;
  };
  // Pruning can leave a conversation in several pieces.
  const starts = [...children].filter(([parent]) => !byId.has(parent));
  return h(
    "ol.messages",
    starts.map(([, siblings]) => follow(siblings)),
  );
}

function bubble(message, marked, controls) {
  const calls = message.tool_calls.map((one) =>
    h("p.call", "Calls ", h("strong", one.name), " ", h("code.said", one.arguments)),
  );
  return h(
    message.role === "user" ? "li.mine" : "li",
    { tabindex: marked && -1, "data-start": marked, "aria-current": marked && "true" },
    h(
      "p.row.hint",
      h("strong", message.role === "tool" ? "tool result" : message.name || message.role),
      h("span", `turn ${message.turn}`),
      when(message.created_at),
      marked && badge("source", "accent"),
      sensitivity(message),
      message.hidden && !isErased(message) && badge("hidden from recall"),
    ),
    message.content ? said(message.content) : !calls.length && h("span.hint", isErased(message) ? "Erased" : "No text"),
    calls,
    h("p.row.end", controls),
  );
}
