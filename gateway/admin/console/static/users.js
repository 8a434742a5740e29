// Who the gateway knows; and for one of them, their own page, their export and their erasure.

import { call, get, save } from "./api.js";
import { count, fill, h, href, number, when } from "./dom.js";
import { userId, userOfApp } from "./items.js";
import { firstRequest } from "./setup.js";
import {
  action,
  afterTyping,
  ask,
  badge,
  button,
  card,
  code,
  copyButton,
  empty,
  field,
  heading,
  offer,
  listing,
  toast,
} from "./widgets.js";

const LINK_SECONDS = 900;

export async function users({ app }, { q = "" }) {
  const pageOf = (user) => href("memories", { user, app });
  const row = (user) => [
    h("a", { href: pageOf(user.id) }, userId(user.id)),
    number(user.memories),
    number(user.conversations),
    when(user.last_seen),
  ];
  const filter = () => {
    if (search.isConnected) history.replaceState(null, "", href("users", { app, q: search.value }));
    return list.load();
  };
  const label = "Search by user id";
  const attributes = { type: "search", value: q, maxlength: 256, placeholder: label, "aria-label": label };
  const search = h("input.grow", { ...attributes, oninput: afterTyping(filter) });
  const nothing = () =>
    search.value.trim()
      ? empty(
          "No such user",
          h("a", { href: pageOf(search.value.trim()) }, "Open this id all the same"),
          ", to add to it.",
        )
      : firstRequest("No users yet");
  const columns = { User: "wide", Memories: "figure", Conversations: "figure", "Last seen": "figure" };
  const list = listing("/users", () => ({ app, q: search.value }), columns, row, nothing);
  await list.load();

  // Enter opens the user, unless several match and none exactly.
  const onsubmit = action(async () => {
    const typed = search.value;
    const ids = (await get("/users", { app, q: typed })).data.map((user) => user.id);
    const id = [typed, typed.trim()].find((one) => ids.includes(one)) ?? (ids.length < 2 && (ids[0] ?? typed.trim()));
    if (id) location.hash = pageOf(id);
  });
  return [
    heading("Users", "Everyone the gateway holds something on."),
    h("div.card", h("form.toolbar", { onsubmit, role: "search" }, search), list.box),
  ];
}

export async function data(who) {
  if (!who.user) throw new Error("Open a user first.");
  const about = await get("/users/about", who);
  const top = heading("Export and erase", ["All that the gateway holds on ", userOfApp(who), "."]);
  if (!about.exists) {
    const search = h("a", { href: href("users", { app: who.app, q: who.user.trim() }) }, "Look for a similar id");
    return [
      top,
      h("div.card", empty("No such user", "Nothing is held under this id. Case and spaces count. ", search, ".")),
    ];
  }
  const held = `${count(about.memories, "current memory", "current memories")} and ${count(about.conversations, "conversation")}`;
  const link = h("div");
  return [
    top,
    card(
      "The user's own page",
      [
        offer(
          "Whoever has the link can see, correct, pause, export and erase this user's memory, for 15 minutes.",
          button("Make a link", () => makeLink(who, link)),
        ),
        link,
      ],
      about.paused ? badge("Memory paused by the user", "warn") : badge("Memory is on", "good"),
    ),
    card(
      "Export",
      offer(
        "Conversations, memories, instructions and orders as JSON Lines. Importing the file restores them.",
        button("Download export", () => download(who)),
      ),
    ),
    card(
      "Erase",
      offer(
        "Removes all of that, and this user's traces, from the database and the index. It cannot be undone.",
        button("Erase this user…", () => erase(who, held), "danger"),
      ),
    ),
  ];
}

async function makeLink(who, box) {
  const { url, expires_at } = await call("POST", "/links", who, { seconds: LINK_SECONDS });
  const shown = code(url, "Link");
  const until = h("span.hint", `Works until ${new Date(expires_at).toLocaleTimeString([], { timeStyle: "short" })}.`);
  const open = h("a", { href: url, target: "_blank", rel: "noreferrer" }, "Open");
  fill(box, h("div.made", shown, h("div.row", until, copyButton(shown), open)));
}

function download(who) {
  const name = ["memory", who.app, who.user].filter(Boolean).join("-");
  return save("/export", who, `${name.replace(/[^\p{L}\p{N}@._-]/gu, "_")}.jsonl`);
}

async function erase(who, held) {
  const body = [
    h("p", "Everything held on ", userOfApp(who), ` goes for good, with ${held}.`),
    field("Type the user's id to confirm", h("input", { name: "id", required: true, autocomplete: "off" })),
  ];
  const submit = async ({ id }) => {
    if (id.trim() !== who.user.trim()) throw new Error("That is not this user's id.");
    if (!(await call("DELETE", "/users", who)).existed) throw new Error("No such user: there was nothing to erase.");
  };
  if (!(await ask("Erase this user?", body, "Erase for good", submit, "danger"))) return;
  dispatchEvent(new Event("user-erased"));
  toast("User erased.");
  location.hash = href("users", { app: who.app });
}
