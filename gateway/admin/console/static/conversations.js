// A user's conversations, and the messages of one.

import { get, item } from "./api.js";
import { h, href, when } from "./dom.js";
import { badge, empty, heading, paged, said, table } from "./widgets.js";

export async function conversations(who) {
  const row = ({ id, title, summary, agent, updated_at }) => [
    [
      h("a", { href: href("conversation", { ...who, id }) }, said(title || id)),
      // A short conversation's summary is its title again.
      summary && summary.replace(/\.$/, "") !== title && h("p.hint", said(summary)),
    ],
    agent || "–",
    when(updated_at),
  ];
  const list = paged(
    "/conversations",
    () => ({ ...who, order: "newest" }),
    (rows) =>
      rows.length
        ? table({ Conversation: "wide", Agent: "tight", Updated: "figure" }, rows.map(row))
        : empty("No conversations yet", "They appear as this user chats through the gateway, or after an import."),
  );
  await list.load();
  return [heading("Conversations", ["What ", said(who.user), " and the model said."]), h("div.card", list.box)];
}

export async function conversation(who, { id, message: source }) {
  const bubble = (message) => {
    const marked = message.id === source;
    return h(
      message.role === "user" ? "li.mine" : "li",
      { tabindex: marked && -1, "data-start": marked, "aria-current": marked && "true" },
      h(
        "p.row.hint",
        h("strong", message.name || message.role),
        h("span", `turn ${message.turn}`),
        when(message.created_at),
        marked && h("span.badge.accent", "source of the memory"),
        message.hidden ? badge("hidden from recall") : null,
      ),
      message.content ? said(message.content) : h("span.hint", "No text"),
    );
  };
  const path = item("conversations", id);
  const list = paged(
    `${path}/messages`,
    () => who,
    (rows) =>
      rows.length
        ? h("ol.messages", rows.map(bubble))
        : empty("No messages", "They appear once the model has answered."),
    200,
  );
  const [{ title }] = await Promise.all([get(path, who), list.load()]);
  while (source && list.more && !list.rows.some((message) => message.id === source)) await list.loadMore();
  return [
    heading(title || id, h("a", { href: href("conversations", who) }, "← All conversations")),
    h("div.card", list.box),
  ];
}
