// Importing files: sending each, then waiting until what it held is mined and searchable.

import { BASE, get, key, queryString } from "./api.js";
import { count, fill, h, href, number } from "./dom.js";
import { action, card, facts, field, heading, said, table } from "./widgets.js";

const KINDS = { conversation: "Conversations", message: "Messages", memory: "Memories", instruction: "Instructions" };
const SOURCES = {
  ChatGPT: "The zip from Settings, Data controls, Export data.",
  Claude: "The conversations and memories zips that the export's manifest links to.",
  Gemini: "Google Takeout's zip of My Activity, Gemini Apps, with JSON as the format.",
  "Open WebUI": "The file from Settings, Data Controls, Export Chats.",
  LibreChat: "Conversations exported as JSON.",
  Mem0: "The result of get_all or add, as JSON. By default get_all gives only 20 rows: raise its top_k.",
  "This gateway": "An export, as it is.",
};
const LOOK_EVERY = 500;
const USERS_SHOWN = 100;

export async function moving(who) {
  const id = h("input", { required: true, maxlength: 256, autocomplete: "off" });
  const idField = field("User id", id);
  const eachUser = h("input", { type: "checkbox", onchange: () => (idField.hidden = id.disabled = eachUser.checked) });
  const picker = h("input", { type: "file", multiple: true, required: true, style: { width: "100%" } });
  const start = h("button.primary", "Import");
  const outcome = h("div.stack");
  const onsubmit = action(async () => {
    const whose = who.user ? who : { app: who.app, user: eachUser.checked ? undefined : id.value.trim() };
    if (whose.user === "") throw new Error("Give the user's id.");
    start.disabled = true;
    await importAll([...picker.files], whose, outcome).finally(() => (start.disabled = false));
  });
  const form = h(
    "form.pad.stack",
    { onsubmit },
    !who.user && h("label", eachUser, " The file is of several users: import each under the id that it gives them"),
    !who.user && idField,
    field("Files", picker),
    h("div.row", start, h("span.hint", "Importing a file twice adds nothing.")),
  );
  const sources = Object.entries(SOURCES).map(([name, text]) => h("div", h("dt", name), h("dd", text)));
  const help = h("dl.pad.stack", sources);
  return [
    heading("Import", ["Bring chats and memories from another product", who.user && [" to ", said(who.user)], "."]),
    h("div.split", h("div.stack", card("What to import", form), outcome), card("What is read", help)),
  ];
}

async function importAll(files, who, outcome) {
  const tallies = [];
  fill(outcome);
  const { failed_jobs: failedBefore } = await get("/status", { imports: true });
  for (const file of files) {
    const body = h("div.pad.stack");
    outcome.append(card(file.name, body));
    outcome.lastChild.querySelector("h2").classList.add("said");
    try {
      tallies.push(await upload(file, who, meter(body)));
      fill(body, result(tallies.at(-1), who));
    } catch (error) {
      fill(body, h("p.error.said", { role: "alert" }, error.message));
    }
  }
  if (!tallies.length) return;
  const body = h("div.pad.stack");
  outcome.append(card("Mining and indexing", body));
  try {
    const failed = (await settled(body)) - failedBefore;
    if (!body.isConnected) return;
    const users = who.user ? [who.user] : [...new Set(tallies.flatMap((tally) => Object.keys(tally.users)))];
    fill(body, await done(users.slice(0, USERS_SHOWN), who, failed));
  } catch (error) {
    fill(body, h("p.error", { role: "alert" }, `All is stored, but its progress is not known. ${error.message}`));
  }
}

/** Draws a bar in `box`, and gives the function that moves it. With no share, the bar only shows that work goes on. */
function meter(box) {
  const text = h("span");
  const bar = h("progress", { style: { width: "100%", accentColor: "var(--accent)" } });
  fill(box, h("label.field", text, bar));
  return (label, share) => {
    fill(text, label);
    if (share === undefined) bar.removeAttribute("value");
    else bar.value = share;
  };
}

/** Not with fetch, which does not tell how much has been sent. */
function upload(file, who, show) {
  const request = new XMLHttpRequest();
  request.open("POST", `${BASE}/import${who.user ? "" : "/users"}?${queryString(who)}`);
  request.setRequestHeader("Authorization", `Bearer ${key.get()}`);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => total && show("Uploading", loaded / total);
  request.upload.onload = () => show("Checking and storing");
  show("Uploading", 0);
  return new Promise((resolve, reject) => {
    request.onerror = () => reject(new Error("Not sent. Is the gateway running, and the file still there?"));
    request.onload = () => {
      if (request.status === 200 && request.response) return resolve(request.response);
      if (request.status === 401) dispatchEvent(new Event("key-refused"));
      reject(new Error(request.response?.error?.message ?? `The gateway answered ${request.status}.`));
    };
    request.send(file);
  });
}

function result(tally, { app }) {
  const named = Object.entries(KINDS).map(([kind, label]) => [label, tally.by_kind[kind] ?? 0]);
  const figures = [
    ...named,
    ["Other records", named.reduce((rest, [, value]) => rest - value, tally.imported)],
    ["Changed or deleted in Mem0", tally.retired],
    ["Already there", tally.already_there],
    ["Left out", tally.left_out],
  ].filter(([, value]) => value);
  const users = Object.entries(tally.users ?? {});
  const row = ([user, its]) => [h("a", { href: href("memories", { user, app }) }, said(user)), number(its.imported)];
  return [
    h("strong", tally.imported ? `Imported ${count(tally.imported, "record")}.` : "Nothing new was in this file."),
    figures.length > 0 && facts(Object.fromEntries(figures.map(([label, value]) => [label, number(value)]))),
    tally.left_out && h("p.hint", "What is left out is another user's or nobody's, or was marked not to be remembered."),
    users.length > 0 && table({ User: "grow", Imported: "figure" }, users.slice(0, USERS_SHOWN).map(row)),
    users.length > USERS_SHOWN && h("p.hint", `And ${count(users.length - USERS_SHOWN, "more user")}.`),
  ];
}

/** Resolves, with the number of failed jobs, once no work is left or the page is. */
async function settled(box) {
  const show = meter(box);
  box.append(h("p.hint", "The gateway goes on with this if you leave the page."));
  let [finished, before] = [0, 0];
  while (box.isConnected) {
    const { pending_jobs: left, failed_jobs: failed } = await get("/status", { imports: true });
    if (!left) return failed;
    // Mining adds rows to index, so the total grows.
    [finished, before] = [finished + Math.max(0, before - left), left];
    show(`${count(left, "job")} to go`, finished / (finished + left));
    await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY));
  }
}

async function done(users, who, failed) {
  const reviews = [];
  for (const user of users) {
    const whose = { user, app: who.app };
    const offered = await awaitingReview(whose);
    const text = [`Review ${count(offered, "instruction")}`, !who.user && [" of ", said(user)]];
    if (offered) reviews.push(h("a", { href: href("instructions", whose) }, text));
  }
  const verdict = failed > 0 ? "Done, but not all could be mined." : "Done. What was imported can be recalled.";
  return [
    h("strong", { role: "status" }, verdict),
    failed > 0 && h("p.error", `${count(failed, "job")} failed. The gateway's log says why.`),
    reviews.length > 0 && h("p", "Instructions that were found in the chats stay off until they are accepted."),
    reviews,
    who.user && h("a", { href: href("memories", who) }, "See the memories"),
  ];
}

async function awaitingReview(who) {
  let [offered, page] = [0, { has_more: true, data: [] }];
  while (page.has_more) {
    page = await get("/instructions", { ...who, limit: 1000, after: page.data.at(-1)?.id });
    offered += page.data.filter((one) => one.offered).length;
  }
  return offered;
}
