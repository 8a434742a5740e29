// Trying ranking weights on a message. It is the gateway's own preview of a request, so nothing is ranked here.

import { call, get } from "./api.js";
import { fill, h, href } from "./dom.js";
import { keepingFolds, thisPage } from "./polling.js";
import { memoriesWeighed, rankedQuotes, shownFirst } from "./scores.js";
import { badge, button, card, code, copyButton, empty, field, heading, said, select } from "./widgets.js";

const MODES = ["as_configured", "prompt_injection", "semantic", "session_recovery", "agent"];
const MEANINGS = {
  relevance: "How far the topic outweighs importance",
  confidence: "How sure the gateway is of it",
  recency: "How lately it was said",
  usage: "How often replies drew on it",
  category: "Priorities and decisions first",
  source: "How it was learned",
};
const LEFT_OUT = {
  off: "This user has paused memory.",
  skipped: "A rule in the settings keeps memory out of this request.",
  degraded: "Recall failed or took too long, so this may not be all.",
};

export async function playground(who, { q, model = "", ...given }) {
  const page = thisPage();
  q ??= (await get("/requests", { ...who, limit: 10 })).data.find((one) => one.query)?.query ?? "";
  const input = h("input.query", {
    type: "search",
    value: q.replace(/\s+/g, " ").trim(),
    "aria-label": "Query",
    placeholder: "What might this user say?",
    oninput: update,
  });
  const text = (name) => h("input", { value: given[name], placeholder: "None", oninput: update });
  const controls = {
    Mode: select({ oninput: update }, MODES, given.mode),
    Scope: text("scope"),
    Project: text("project"),
    Agent: text("agent"),
  };
  const asking = () => ({
    q: input.value.trim(),
    ...Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name.toLowerCase(), value.trim()])),
    mode: controls.Mode.selectedIndex && controls.Mode.value,
  });
  const preview = ({ q, ...how }, ranking) =>
    call("POST", "/preview", { ...who, ...how }, { model, messages: q ? [{ role: "user", content: q }] : [], ranking });

  const opening = await preview({});
  const inForce = { relevance: opening.ranking.relevance, ...opening.ranking.weights };
  const values = { ...inForce };
  for (const name in values) if (given[name] && given[name] >= 0) values[name] = Number(given[name]);

  const changed = () => Object.entries(values).filter(([name, value]) => value !== inForce[name]);
  const remember = () => {
    const moves = Object.fromEntries(changed().map(([name, value]) => [name, String(value)]));
    page.remember(address(who, { ...asking(), model, ...moves }));
  };

  const [memories, more, yaml] = [h("div"), h("div.stack"), code("", "YAML")];
  const fault = h("p.error", { role: "alert" });
  // What the settings in force give for the same request.
  let baseline = {};

  function draw(trace) {
    const ids = trace ? shownIn(trace) : [];
    const advice = !trace
      ? empty("Ask something", "Type what this user might say, then move a weight.")
      : empty("No memories found", "Try other words, or ", h("a", { href: href("memories", who) }, "add one"), ".");
    const weighed = trace && memoriesWeighed(who, trace, ({ id }) => moved(baseline.ids.indexOf(id), ids.indexOf(id)));
    keepingFolds(memories, weighed || advice);
    keepingFolds(more, [
      trace?.quotes.length > 0 &&
        card("Quotes", shownFirst(trace.quotes, rankedQuotes), h("span.hint", "The weights do not move these")),
      trace?.added && card("Text added", code(trace.added, "Text added")),
    ]);
  }

  async function rank() {
    const [asked, { relevance, ...weights }] = [asking(), values];
    const isAsSet = !changed().length;
    if (!asked.q) return draw(null);
    if (!Object.values(weights).some(Boolean)) throw new Error("At least one weight must be above 0.");
    const { trace } = await preview(asked, { relevance, weights });
    const key = JSON.stringify(asked);
    if (isAsSet) baseline = { key, ids: shownIn(trace) };
    else if (baseline.key !== key) baseline = { key, ids: shownIn((await preview(asked)).trace) };
    draw(trace);
    return LEFT_OUT[trace.status];
  }

  // One preview at a time, then one more if anything moved: a drag re-ranks as fast as the gateway answers.
  let [running, stale] = [false, false];
  async function update() {
    showValues();
    stale = true;
    if (running) return;
    running = true;
    while (stale) {
      stale = false;
      fill(fault, await rank().catch((error) => error.message));
    }
    running = false;
  }

  const sliders = Object.keys(values).map((name) =>
    slider(name, Math.max(1, values[name], inForce[name]), (value) => {
      values[name] = value;
      update();
    }),
  );

  function showValues() {
    for (const { name, show } of sliders) show(values[name]);
    const { relevance, ...weights } = values;
    const lines = Object.entries(weights).map(([name, value]) => `    ${name}: ${value}`);
    fill(yaml, ["ranking:", `  relevance: ${relevance}`, "  weights:", ...lines].join("\n"));
  }

  const reset = () => {
    Object.assign(values, inForce);
    remember();
    update();
  };
  await update();
  const fields = Object.entries(controls).map(([name, control]) => field(name, control));
  const weights = h(
    "div.pad.sliders",
    // At the end of a drag: browsers limit how often the address may change.
    { onchange: remember },
    sliders.map(({ element }) => element),
  );
  const where = h("p.pad.hint", "If your file has a ranking section already, change these values there.");
  return [
    heading("Playground", ["What the model would see in a new chat with ", said(who.user), ". Nothing is saved."]),
    h(
      "div.split.narrow.playground",
      h(
        "div.stack",
        { oninput: remember },
        input,
        h("div.asking", fields),
        fault,
        card("Memories", memories, h("span.hint", "Up and down compare with your settings")),
        more,
      ),
      h(
        "div.stack.sticky",
        card("Weights", weights, button("Reset", reset, "quiet")),
        card("For gateway.yaml", [yaml, where], copyButton(yaml)),
      ),
    ),
  ];
}

// An empty query stays in the address, or Back would fill it with the user's last message.
const address = (who, state) => href("playground", { ...who, ...state }) + (state.q ? "" : "&q=");

const shownIn = (trace) => trace.memories.filter((one) => one.shown).map(({ id }) => id);

/** From one place among the shown to another; -1 is none. */
function moved(from, to) {
  if (from === to) return null;
  if (from < 0 || to < 0) return to < 0 ? badge("out", "bad") : badge("new", "good");
  return to < from ? badge(`up ${from - to}`, "good") : badge(`down ${to - from}`, "bad");
}

function slider(name, max, onMove) {
  const oninput = () => onMove(range.valueAsNumber);
  const range = h(`input.${name}`, { type: "range", min: 0, max, step: 0.01, "aria-label": name, oninput });
  const shown = h("span.value");
  const show = (value) => {
    range.value = value;
    range.style.setProperty("--filled", `${(100 * value) / max}%`);
    fill(shown, value.toFixed(2));
  };
  return { name, show, element: h("label.slider", h("strong", name), shown, range, h("span.hint", MEANINGS[name])) };
}
