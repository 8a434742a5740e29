// What was forgotten and what the mining model changed, each with its undo.

import { call, item } from "./api.js";
import { h, when } from "./dom.js";
import { control, note, userOfApp } from "./items.js";
import { badge, card, empty, heading, listing, said, toast } from "./widgets.js";

const quoted = (label, text) => text && [label, " “", said(text), "”"];

export async function undoing(who) {
  const removals = undoable(
    who,
    "removals",
    "Removed",
    empty("Nothing forgotten", "The user can ask in chat: “Forget my address.”"),
    (one) => ({
      text: one.texts.join("\n") || one.asked || "Erased since",
      notes: [one.texts.length > 0 && quoted("On the message", one.asked)],
      kind: one.texts.length ? "forgotten" : "message",
    }),
  );
  const edits = undoable(
    who,
    "edits",
    "Item",
    empty("No changes", "They appear once a mining model is set and has reviewed a chat."),
    (one) => ({
      text: one.text ?? "Erased since",
      notes: [quoted("Was", one.earlier.text), quoted("On the words", one.quote), one.model],
      kind: one.action,
    }),
  );
  await Promise.all([removals.load(), edits.load()]);
  return [
    heading("Changes", ["What was taken out of the memory of ", userOfApp(who), ", or changed in it."]),
    card("Forgotten or removed", removals.box),
    card("Changed by the mining model", edits.box),
  ];
}

function undoable(who, collection, title, nothing, describe) {
  const row = (one) => {
    const { text, notes, kind } = describe(one);
    const undo = async () => {
      Object.assign(one, await call("POST", `${item(collection, one.id)}/undo`, who));
      list.draw();
      toast("Undone.");
    };
    return [
      [said(text), note(...notes)],
      badge(kind),
      when(one.created_at),
      one.status === "undone" ? badge("undone") : control("Undo", text, undo),
    ];
  };
  const columns = { [title]: "wide", Change: "tight", When: "figure", Actions: "actions" };
  const list = listing(
    `/${collection}`,
    () => ({ ...who, status: "all", order: "newest" }),
    columns,
    row,
    () => nothing,
  );
  return list;
}
