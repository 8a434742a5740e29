// Who the gateway knows, and exporting or erasing one of them.

import { call, send } from "./api.js";
import { h, href, number, when } from "./dom.js";
import { firstRequest } from "./setup.js";
import { ask, button, card, field, heading, paged, said, table, toast } from "./widgets.js";

export async function users({ app }) {
  const columns = { User: "wide", Memories: "figure", Conversations: "figure", "Last seen": "figure" };
  const row = (user) => [
    h("a", { href: href("memories", { user: user.id, app }) }, said(user.id)),
    number(user.memories),
    number(user.conversations),
    when(user.last_seen),
  ];
  const list = paged(
    "/users",
    () => ({ app }),
    (rows) => (rows.length ? table(columns, rows.map(row)) : firstRequest("No users yet")),
  );
  await list.load();

  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = href("memories", { user: id.value, app });
  };
  const id = h("input", { "aria-label": "User id", placeholder: "User id", required: true, maxlength: 256 });
  return [
    heading("Users", "Everyone the gateway holds something on.", h("form.row", { onsubmit }, id, h("button", "Open"))),
    h("div.card", list.box),
  ];
}

export function data(who) {
  if (!who.user) throw new Error("Open a user first.");
  const offer = (text, control) => h("div.pad.offer", h("p", text), control);
  return [
    heading("Export and erase", ["All that the gateway holds on ", said(who.user), "."]),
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
        button("Erase this user…", () => erase(who), "danger"),
      ),
    ),
  ];
}

async function download(who) {
  const url = URL.createObjectURL(await (await send("GET", "/export", who)).blob());
  h("a", { href: url, download: `memory-${who.user.replace(/[^\p{L}\p{N}@._-]/gu, "_")}.jsonl` }).click();
  // The browser reads the file after the click has returned.
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

async function erase(who) {
  const body = [
    h("p", "Everything held on ", h("strong", said(who.user)), " goes for good."),
    field("Type the user's id to confirm", h("input", { name: "id", required: true, autocomplete: "off" })),
  ];
  const submit = ({ id }) => {
    if (id.trim() !== who.user.trim()) throw new Error("That is not this user's id.");
    return call("DELETE", "/users", who);
  };
  if (!(await ask("Erase this user?", body, "Erase for good", submit, "danger"))) return;
  dispatchEvent(new Event("user-erased"));
  toast("User erased.");
  location.hash = href("users", { app: who.app });
}
