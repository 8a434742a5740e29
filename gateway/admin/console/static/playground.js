// Trying ranking weights on a real query. The gateway does the ranking, so there is no second copy of it here.

import { call, get } from "./api.js";
import { fill, h, href } from "./dom.js";
import { keptFirst, rankedMemories, rankedQuotes } from "./scores.js";
import { button, card, code, copyButton, empty, heading, said } from "./widgets.js";

const LIMIT = 20;
const MEANINGS = {
  relevance: "How far the topic outweighs importance",
  confidence: "How sure the gateway is of it",
  recency: "How lately it was said",
  usage: "How often replies drew on it",
  category: "Priorities and decisions first",
  source: "How it was learned",
};

export async function playground(who, { q }) {
  const search = (query, ranking) => call("POST", "/search", who, { query, ranking, limit: LIMIT });
  const first = (
    q ??
    (await get("/requests", { ...who, limit: 10 })).data.find((one) => one.query)?.query ??
    ""
  ).trim();
  // Only a search tells the ranking in force, so one is made even with nothing to look for.
  const opening = await search(first || "memory");
  const inForce = { relevance: opening.ranking.relevance, ...opening.ranking.weights };
  const values = { ...inForce };
  let baseline = { query: first, ids: opening.memories.map(({ id }) => id) };

  const [memories, quotes, yaml] = [h("div"), h("div"), code("", "YAML")];
  const fault = h("p.error", { role: "alert" });

  function moved({ id }, found) {
    const before = baseline.ids.indexOf(id);
    const places = before - found.memories.findIndex((one) => one.id === id);
    if (before < 0) return h("span.badge.good", "new");
    return (
      places !== 0 &&
      h(places > 0 ? "span.badge.good" : "span.badge.bad", `${places > 0 ? "up" : "down"} ${Math.abs(places)}`)
    );
  }

  function draw(found) {
    const waiting = () => empty("Ask something", "Type what this user might say, then move a weight.");
    fill(
      memories,
      !found
        ? waiting()
        : found.memories.length
          ? rankedMemories(who, found.memories, (one) => moved(one, found))
          : empty(
              "No memories found",
              "Try other words, or ",
              h("a", { href: href("memories", who) }, "add a memory"),
              ".",
            ),
    );
    fill(
      quotes,
      found?.quotes.length > 0 &&
        card("Quotes", keptFirst(found.quotes, rankedQuotes), h("span.hint", "The weights do not move these")),
    );
  }

  async function rank() {
    const query = input.value.trim();
    const { relevance, ...weights } = values;
    if (!query) return draw(null);
    if (!Object.values(weights).some(Boolean)) throw new Error("At least one weight must be above 0.");
    if (baseline.query !== query) baseline = { query, ids: (await search(query)).memories.map(({ id }) => id) };
    draw(await search(query, { relevance, weights }));
  }

  // One search at a time, then one more if anything moved: a drag re-ranks as fast as the gateway answers.
  let [running, stale] = [false, false];
  async function update() {
    showValues();
    stale = true;
    if (running) return;
    running = true;
    while (stale) {
      stale = false;
      await rank().then(
        () => fill(fault),
        (error) => fill(fault, error.message),
      );
    }
    running = false;
  }

  const sliders = Object.keys(values).map((name) => {
    const oninput = () => {
      values[name] = range.valueAsNumber;
      update();
    };
    const max = Math.max(1, values[name]);
    const range = h(`input.${name}`, { type: "range", min: 0, max, step: 0.01, "aria-label": name, oninput });
    const shown = h("span.value");
    return {
      name,
      range,
      shown,
      element: h("label.slider", h("strong", name), shown, range, h("span.hint", MEANINGS[name])),
    };
  });

  function showValues() {
    for (const { name, range, shown } of sliders) {
      range.value = values[name];
      range.style.setProperty("--filled", `${(100 * values[name]) / range.max}%`);
      fill(shown, values[name].toFixed(2));
    }
    const { relevance, ...weights } = values;
    const lines = Object.entries(weights).map(([name, value]) => `    ${name}: ${value}`);
    fill(yaml, ["ranking:", `  relevance: ${relevance}`, "  weights:", ...lines].join("\n"));
  }

  const input = h("input.query", {
    type: "search",
    value: first,
    "aria-label": "Query",
    placeholder: "What might this user say?",
    oninput: update,
  });
  const reset = () => {
    Object.assign(values, inForce);
    update();
  };
  showValues();
  draw(first ? opening : null);
  return [
    heading("Playground", ["Move a weight and watch the memories of ", said(who.user), " re-rank. Nothing is saved."]),
    h(
      "div.split.narrow",
      h(
        "div.stack",
        input,
        fault,
        card("Memories", memories, h("span.hint", "Up and down compare with your settings")),
        quotes,
      ),
      h(
        "div.stack.sticky",
        card(
          "Weights",
          h(
            "div.pad.sliders",
            sliders.map(({ element }) => element),
          ),
          button("Reset", reset, "quiet"),
        ),
        card("Paste into gateway.yaml", yaml, copyButton(yaml)),
      ),
    ),
  ];
}
