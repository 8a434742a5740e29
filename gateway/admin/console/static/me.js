// A user's own page: opening it, pausing, exporting and erasing.

import { call, get, key, save } from "./api.js";
import { fill, h } from "./dom.js";
import { conversations, instructions, memories, orders } from "./mine.js";
import { ask, button, card, empty, heading, offer, redraw, toast } from "./widgets.js";

const view = document.getElementById("view");

function end(title, advice) {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill(view, heading(title, advice)).querySelector("h1").focus();
}

function pause(me) {
  const box = h("section.card", { "aria-label": "Pause" });
  const toggle = async () => {
    Object.assign(me, await call("PATCH", "", {}, { paused: !me.paused }));
    draw();
    toast(me.paused ? "Memory is paused." : "Memory is on.");
  };
  const draw = () => {
    box.classList.toggle("paused", me.paused);
    const [state, meaning, verb] = me.paused
      ? ["Memory is paused.", "Nothing that you say is kept, and nothing below is used.", "Resume"]
      : ["Memory is on.", "What you say is kept, and used in later conversations.", "Pause"];
    redraw(box, offer([h("strong", state), " ", meaning], button(`${verb} memory`, toggle)));
  };
  draw();
  return box;
}

async function erase() {
  const body = [
    h("p", "All your memories, instructions and conversations go for good. It cannot be undone."),
    h("p", "Afterwards memory starts afresh, even if you have paused it."),
    h("label.row", h("input", { type: "checkbox", required: true }), "I want everything erased"),
  ];
  if (!(await ask("Erase everything?", body, "Erase for good", () => call("DELETE", ""), "danger"))) return;
  key.forget();
  end("Everything is erased", "Nothing is held on you now, and this link no longer works.");
}

async function page() {
  const me = await get("");
  const lists = await Promise.all([memories(), instructions(), orders(), conversations()]);
  const until = new Date(me.expires_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const download = button("Download everything", () => save("/export", {}, "my-memory.jsonl"));
  return [
    heading("Your memory", `What the assistant keeps about you. Anyone with this link can see it until ${until}.`),
    pause(me),
    lists,
    card("Take it with you", offer("One file with all that is held on you.", download)),
    card("Start afresh", offer("Erase all of it, for good.", button("Erase everything…", erase, "danger"))),
  ];
}

async function show() {
  // Out of the address, so that it stays out of the history and of a shared screen.
  if (location.hash) key.set(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  try {
    fill(view, await page());
  } catch (error) {
    if (key.get()) fill(view, heading("Your memory"), h("div.card", empty(error.message, button("Try again", show))));
  }
}

addEventListener("key-refused", () => {
  key.forget();
  end("This link does not work", "It has expired, or is incomplete. Ask the app for a new one.");
});
addEventListener("hashchange", show);
addEventListener("erased", show);
show();
