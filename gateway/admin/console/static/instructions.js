// Standing instructions, and orders that wait for a turn, a time or a condition.

import { call, item } from "./api.js";
import { clip, h, when, words } from "./dom.js";
import { ask, badge, button, card, changes, empty, field, heading, paged, said, table, toast } from "./widgets.js";

export async function instructions(who) {
  const [standing, waiting] = [instructionList(who), orderList(who)];
  await Promise.all([standing.load(), waiting.load()]);
  const add = async () => {
    const submit = (values) => call("POST", "/instructions", who, typed(values));
    if (!(await ask("Add an instruction", fields({ priority: 5 }), "Add", submit))) return;
    toast("Instruction added.");
    await standing.load();
  };
  return [
    heading(
      "Instructions",
      ["What the model is told to do for ", said(who.user), "."],
      button("Add instruction", add, "primary"),
    ),
    card("Standing instructions", standing.box),
    card("Orders", waiting.box),
  ];
}

const fields = ({ text, priority }) => [
  field("Text", h("textarea", { name: "text", rows: 3, required: true, dir: "auto" }, text)),
  field("Priority, highest first", h("input", { name: "priority", type: "number", value: priority, required: true })),
];
const typed = ({ text, priority }) => ({ text, priority: Number(priority) });
const control = (verb, { text }, work) => button(verb, work, "quiet", { "aria-label": `${verb}: ${clip(text)}` });

function instructionList(who) {
  const row = (one) => {
    const patch = async (values) => Object.assign(one, await call("PATCH", item("instructions", one.id), who, values));
    const set = (values) => () => patch(values).then(list.draw);
    const save = (values) => patch(changes(one, typed(values)));
    return [
      said(one.text),
      badge(one.category),
      badge(one.status === "active" && !one.enabled ? "paused" : one.status),
      one.priority,
      [
        control("Edit", one, () => ask("Edit instruction", fields(one), "Save", save).then(list.draw)),
        control(one.enabled ? "Pause" : "Resume", one, set({ enabled: !one.enabled })),
        one.status === "deleted"
          ? control("Restore", one, set({ status: "active" }))
          : control("Delete", one, set({ status: "deleted" })),
      ],
    ];
  };
  const columns = { Instruction: "wide", Category: "tight", Status: "tight", Priority: "figure", Actions: "actions" };
  const list = paged(
    "/instructions",
    () => ({ ...who, status: "all" }),
    (rows) =>
      rows.length
        ? table(columns, rows.map(row))
        : empty("No instructions", "Add one, or the user can give one in chat: “From now on, answer in French.”"),
  );
  return list;
}

function orderList(who) {
  const row = (one) => {
    const submit = () => call("DELETE", item("orders", one.id), who);
    const cancel = async () => {
      if (await ask("Withdraw this order?", h("p", said(one.text)), "Withdraw", submit, "danger")) await list.load();
    };
    return [
      said(one.text),
      words(one.kind),
      badge(one.status),
      one.due_turn ? `turn ${one.due_turn}` : when(one.due_at),
      one.status === "waiting" && control("Withdraw", one, cancel),
    ];
  };
  const columns = { Order: "wide", Kind: "tight", Status: "tight", Due: "figure", Actions: "actions" };
  const list = paged(
    "/orders",
    () => ({ ...who, status: "all" }),
    (rows) =>
      rows.length
        ? table(columns, rows.map(row))
        : empty("No orders", "The user gives them in chat: “In 5 turns, remind me to save.”"),
  );
  return list;
}
