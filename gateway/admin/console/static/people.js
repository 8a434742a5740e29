// Whom and what a user has named, and the projects that they work in.

import { h, href, number, when } from "./dom.js";
import { note, userOfApp } from "./items.js";
import { memoryLink } from "./memories.js";
import { empty, heading, listing, said } from "./widgets.js";

const MEMORIES_SHOWN = 5;

export async function people(who) {
  const row = ({ name, relations, memories, messages }) => [
    [
      h("strong", said(name)),
      relations.length > 0 && h("span.hint", " ", said(relations.join(", "))),
      h(
        "ul",
        memories.slice(0, MEMORIES_SHOWN).map((one) => h("li", memoryLink(who, one))),
      ),
      memories.length > MEMORIES_SHOWN &&
        note(h("a", { href: href("memories", { ...who, q: name }) }, "More memories")),
    ],
    number(memories.length),
    number(messages.length),
  ];
  const nothing = () =>
    empty("No one named yet", "They appear as the user names them: “My sister Inês lives in Porto.”");
  const list = listing("/people", () => who, { Name: "wide", Memories: "figure", Messages: "figure" }, row, nothing);
  await list.load();
  return [
    heading("People and things", ["Whom and what ", userOfApp(who), " has named, the latest first."]),
    h("div.card", list.box),
  ];
}

export async function projects(who) {
  const row = ({ id, name, marks, memories, created_at }) => [
    [
      h("a", { href: href("memories", { ...who, project: id }) }, said(name)),
      note(...[...new Set([id, ...marks])].filter((mark) => mark !== name && mark !== `${id}/`).map(said)),
    ],
    number(memories),
    when(created_at),
  ];
  const nothing = () =>
    empty(
      "No projects yet",
      "One appears when a coding agent works in a repository, or a request sends X-Memory-Project.",
    );
  const columns = { Project: "wide", Memories: "figure", "First seen": "figure" };
  const list = listing("/projects", () => who, columns, row, nothing);
  await list.load();
  return [
    heading("Projects", ["Where ", userOfApp(who), " works. Each has a memory of its own."]),
    h("div.card", list.box),
  ];
}
