// Signing in, navigation, and which page an address shows.

import { get, key } from "./api.js";
import { conversation, conversations } from "./conversations.js";
import { fill, h, href, icon } from "./dom.js";
import { drawHealth } from "./health.js";
import { instructions } from "./instructions.js";
import { userId } from "./items.js";
import { memories, memory } from "./memories.js";
import { moving } from "./moving.js";
import { overview } from "./overview.js";
import { people, projects } from "./people.js";
import { playground } from "./playground.js";
import { request, requests } from "./requests.js";
import { undoing } from "./undoing.js";
import { data, users } from "./users.js";
import { button, empty, heading, latest } from "./widgets.js";

const PAGES = new Map(
  Object.entries({
    overview,
    users,
    requests,
    request,
    memories,
    memory,
    instructions,
    conversations,
    conversation,
    people,
    projects,
    changes: undoing,
    playground,
    data,
    import: moving,
  }),
);
const SECTION_OF = { request: "requests", memory: "memories", conversation: "conversations" };
const FOR_ALL = [
  ["overview", "Overview", "chart"],
  ["users", "Users", "users"],
  ["requests", "All requests", "pulse"],
  ["instructions", "App instructions", "list"],
  ["import", "Import", "upload"],
];
const FOR_ONE = [
  ["memories", "Memories", "note"],
  ["instructions", "Instructions", "list"],
  ["conversations", "Conversations", "chat"],
  ["people", "People and things", "person"],
  ["projects", "Projects", "folder"],
  ["changes", "Changes", "undo"],
  ["requests", "Requests", "pulse"],
  ["playground", "Playground", "sliders"],
  ["overview", "Usage", "chart"],
  ["import", "Import", "upload"],
  ["data", "Export and erase", "download"],
];

const byId = (id) => document.getElementById(id);
// The last user opened stays in the menu while the operator looks at everyone.
let chosen = null;
let apps = [];

function address() {
  const [, page, query] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  const { user, app, ...rest } = Object.fromEntries(new URLSearchParams(query));
  // Where there is only the keyless app, no page names it.
  const first = apps.length === 1 && apps[0] === "default" ? undefined : apps[0];
  return { page: PAGES.has(page) ? page : "overview", who: { user: user || undefined, app: app || first }, rest };
}

function appPicker(current) {
  // With the address's app even if the gateway has none of that name, or the picker would show another.
  const options = [...new Set([...apps, current])].map((app) =>
    h("option", { value: app, selected: app === current }, app),
  );
  const onchange = (event) => (location.hash = href("overview", { app: event.target.value }));
  return current && h("label.field.app", "App", h("select.verbatim", { onchange }, options));
}

function drawMenu({ page, who }) {
  if (who.user) chosen = who;
  if (chosen?.app !== who.app) chosen = null;
  const links = (entries, whose) =>
    entries.map(([name, label, picture]) => {
      const current = name === (SECTION_OF[page] ?? page) && whose.user === who.user;
      return h("a", { href: href(name, whose), "aria-current": current && "page" }, icon(picture), label);
    });
  fill(
    byId("nav"),
    appPicker(who.app),
    links(FOR_ALL, { app: who.app }),
    h("p.group", "User", chosen && h("strong", { title: chosen.user }, userId(chosen.user))),
    chosen ? links(FOR_ONE, chosen) : h("p.hint", "Open a user to see their memories and tune the ranking."),
  );
}

const unfoldMenu = (open) => byId("menu").setAttribute("aria-expanded", open);
const isUnfolded = () => byId("menu").getAttribute("aria-expanded") === "true";

async function load() {
  const { page, who, rest } = address();
  try {
    return await PAGES.get(page)(who, rest);
  } catch (error) {
    return [heading("This page could not be loaded"), h("div.card", empty(error.message, button("Try again", show)))];
  }
}

const drawPage = latest(load, (content) => {
  if (!key.get()) return;
  const view = fill(byId("view"), content);
  view.removeAttribute("aria-busy");
  document.title = `${view.querySelector("h1").textContent} · Memory Gateway`;
  scrollTo(0, 0);
  (view.querySelector("[data-start]") ?? view.querySelector("h1")).focus();
});

async function show() {
  // Pages stop their timers on this.
  dispatchEvent(new Event("page-left"));
  const signedIn = Boolean(key.get());
  byId("gate").hidden = signedIn;
  byId("shell").hidden = !signedIn;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  if (!signedIn) return byId("key").focus();
  byId("view").setAttribute("aria-busy", "true");
  unfoldMenu(false);
  if (!apps.includes(address().who.app ?? "default")) {
    apps = (await get("/apps").catch(() => null))?.data.map((app) => app.id) ?? apps;
  }
  if (!key.get()) return;
  drawMenu(address());
  drawHealth();
  return drawPage();
}

function signOut(reason) {
  key.forget();
  chosen = null;
  apps = [];
  document.title = "Memory Gateway";
  fill(byId("view"));
  fill(byId("nav"));
  fill(byId("refusal"), reason);
  show();
}

const REFUSED = "That is not this gateway's admin key.";

byId("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  const typed = byId("key").value.trim();
  byId("key").value = "";
  // Other characters cannot be sent in a header.
  if (!/^[ -~]+$/.test(typed)) return signOut(REFUSED);
  key.set(typed);
  try {
    await get("/status");
    show();
  } catch (error) {
    if (key.get()) signOut(error.message);
  }
});
byId("sign-out").addEventListener("click", () => signOut(""));
byId("menu").addEventListener("click", () => unfoldMenu(!isUnfolded()));
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !isUnfolded()) return;
  unfoldMenu(false);
  byId("menu").focus();
});
byId("skip").addEventListener("click", () => byId("view").querySelector("h1")?.focus());
// A link to the page that is open changes no address, and should still refresh it.
byId("nav").addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && show());
addEventListener("key-refused", () => signOut(REFUSED));
addEventListener("user-erased", () => (chosen = null));
addEventListener("hashchange", show);
show();
