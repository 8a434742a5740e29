// Standing instructions, a user's or the whole app's, and orders that wait for a turn, a time or a condition.

import { call, item } from "./api.js";
import { h, href, when, words } from "./dom.js";
import { author, control, conversationLink, erased, limits, note, userOfApp } from "./items.js";
import {
  ask,
  badge,
  button,
  card,
  changes,
  empty,
  field,
  heading,
  listing,
  paged,
  said,
  table,
  toast,
} from "./widgets.js";

export async function instructions(who) {
  const whose = who.user ? who : { app: who.app, all_users: true };
  const [standing, waiting] = [instructionList(whose), who.user && orderList(who)];
  await Promise.all([standing.load(), waiting?.load()]);
  const add = async () => {
    const submit = (values) => call("POST", "/instructions", whose, typed(values));
    if (!(await ask("Add an instruction", fields({ priority: 5 }), "Add", submit))) return;
    toast("Instruction added.");
    await standing.reload();
  };
  const forAll = h("a", { href: href("instructions", { app: who.app }) }, "Those for all users");
  const [title, lead] = who.user
    ? ["Instructions", [userOfApp(who), ". ", forAll, " hold too."]]
    : ["Instructions for all users", ["every user", who.app && [" of the app ", h("strong", said(who.app))], "."]];
  return [
    heading(title, ["What the model is told to do for ", lead], button("Add instruction", add, "primary")),
    standing.box,
    waiting && card("Orders", waiting.box),
  ];
}

const fields = ({ text, priority }) => [
  field("Text", h("textarea", { name: "text", rows: 3, required: true, dir: "auto" }, text)),
  field("Priority, highest first", h("input", { name: "priority", type: "number", value: priority, required: true })),
];
const typed = ({ text, priority }) => ({ text, priority: Number(priority) });
const awaitsReview = (one) => one.offered && one.status === "active";

function described(who, one) {
  const [place, within] = [one.given_in, limits(who, one)];
  const source = place && conversationLink(who, place.conversation, place.message, "Where it was said");
  return [said(one.text), note(within.length ? within : "In every conversation", source)];
}

function stateOf({ status, offered, enabled }) {
  if (status === "deleted" && offered) return "dismissed";
  return status === "active" && !enabled ? "paused" : status;
}

function instructionList(who) {
  const patch = async (one, values) =>
    Object.assign(one, await call("PATCH", item("instructions", one.id), who, values));
  const setter = (verb, one, values) => control(verb, one.text, () => patch(one, values).then(list.draw));
  const controls = (one) => {
    const save = (values) => patch(one, changes(one, typed(values)));
    const erase = async () => {
      const submit = () => call("DELETE", item("instructions", one.id), { ...who, erase: true });
      if (await erased("instruction", one.text, "The turn that gave it loses its text too.", submit))
        await list.reload();
    };
    if (one.status === "active") {
      return [
        control("Edit", one.text, () => ask("Edit instruction", fields(one), "Save", save).then(list.draw)),
        setter(one.enabled ? "Pause" : "Resume", one, { enabled: !one.enabled }),
        setter("Delete", one, { status: "deleted" }),
      ];
    }
    // A superseded one would hold beside what replaced it.
    return [
      control("Erase", one.text, erase),
      one.status === "deleted" && setter("Restore", one, { status: "active" }),
    ];
  };
  const review = (rows) => [
    h(
      "p.toolbar.hint",
      "Found in another product's chats, where many were meant for one reply. They are off until accepted.",
    ),
    table(
      { Instruction: "wide", Actions: "actions" },
      rows.map((one) => [
        described(who, one),
        [setter("Accept", one, { enabled: true }), setter("Dismiss", one, { status: "deleted" })],
      ]),
    ),
  ];
  const standing = (rows) =>
    table(
      {
        Instruction: "wide",
        Category: "tight",
        Status: "tight",
        Author: "tight",
        Priority: "figure",
        Actions: "actions",
      },
      rows.map((one) => [
        described(who, one),
        badge(one.category),
        badge(stateOf(one)),
        author(one),
        one.priority,
        controls(one),
      ]),
    );
  const advice = who.user ? "Add one, or the user can give one in chat: “Always keep it short.”" : "Add one.";
  const draw = (rows) => {
    const [offered, rest] = [rows.filter(awaitsReview), rows.filter((one) => !awaitsReview(one))];
    return h(
      "div.stack",
      offered.length > 0 && card("To review", review(offered)),
      card("Standing instructions", rest.length ? standing(rest) : empty("No instructions", advice)),
    );
  };
  const list = paged("/instructions", () => ({ ...who, status: "all" }), draw, 1000);
  return list;
}

function orderList(who) {
  const row = (one) => {
    const submit = () => call("DELETE", item("orders", one.id), who);
    const cancel = async () => {
      if (await ask("Withdraw this order?", h("p", said(one.text)), "Withdraw", submit, "danger")) await list.reload();
    };
    return [
      described(who, one),
      words(one.kind),
      badge(one.status),
      one.due_turn ? `turn ${one.due_turn}` : when(one.due_at),
      one.status === "waiting" && control("Withdraw", one.text, cancel),
    ];
  };
  const columns = { Order: "wide", Kind: "tight", Status: "tight", Due: "figure", Actions: "actions" };
  const nothing = () => empty("No orders", "The user gives them in chat: “In 5 turns, remind me to save.”");
  const list = listing("/orders", () => ({ ...who, status: "all" }), columns, row, nothing);
  return list;
}
