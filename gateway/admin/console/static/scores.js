// Ranked candidates with their score bars, for traces and the playground.

import { h, words } from "./dom.js";
import { memoryLink } from "./memories.js";
import { badge, said } from "./widgets.js";

const FACTORS = ["relevance", "confidence", "recency", "usage", "category", "source"];
const MEASURES = ["importance", "similarity", "keyword"];

const share = (value) => `${Math.min(Math.max(value, 0), 1) * 100}%`;
const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;

export const bar = (value, tone = "relevance") =>
  h("span.bar", { "aria-hidden": "true" }, h(`span.${tone}`, { style: { width: share(value) } }));

/** Grows left or right from the middle. `value` is from -1 to 1. */
function signedBar(value) {
  const style = { width: share(Math.abs(value) / 2), marginLeft: share(0.5 + Math.min(value, 0) / 2) };
  return h("span.bar.signed", { "aria-hidden": "true" }, h(value < 0 ? "span.against" : "span.usage", { style }));
}

const part = (name, text, picture) =>
  h("div", h("dt", { title: words(name) }, words(name)), h("dd", h("span", text), picture));

function verdict({ kept, shown, carried, reason }) {
  const state = shown ? "shown" : kept ? "kept" : "dropped";
  if (carried) return [badge(state), h("span", "carried over")];
  return [badge(state), h("span", reason, kept && !shown && ", but not shown")];
}

function candidate(one, text, score, notes, parts) {
  const about = h("div", one.text === null ? h("em.hint", "Erased since") : text, h("p.row.hint", verdict(one), notes));
  const top = h("div.candidate", about, h("div.score", score));
  return h(one.kept || one.shown ? "li" : "li.dropped", top, parts && h("dl.parts", parts));
}

function rankedMemories(who, memories, extra) {
  return h(
    "ol.ranked",
    memories.map((one) => {
      const { parts } = one;
      if (!parts) return candidate(one, memoryLink(who, one), null, extra(one));
      const raw = MEASURES.map((name) => `${name}\u00a0${parts[name].toFixed(2)}`).join(" · ");
      return candidate(
        one,
        memoryLink(who, one),
        [h("strong", one.score.toFixed(2)), bar(one.score)],
        [h("span.faint", raw), extra(one)],
        FACTORS.filter((name) => name in parts).map((name) =>
          part(name, parts[name].toFixed(2), bar(parts[name], name)),
        ),
      );
    }),
  );
}

export function rankedQuotes(quotes) {
  // Similarity is reported beside the log-odds, and is not one of them.
  const odds = ({ parts }) => Object.entries(parts).filter(([name]) => name !== "similarity");
  const widest = Math.max(1, ...quotes.flatMap(odds).map(([, value]) => Math.abs(value)));
  const best = Math.max(1, ...quotes.map(({ score }) => Math.abs(score)));
  return h(
    "ol.ranked.quotes",
    quotes.map((one) =>
      candidate(
        one,
        said(one.text),
        [h("strong", signed(one.score)), signedBar(one.score / best)],
        h("span.faint", `similarity ${one.parts.similarity.toFixed(2)}`),
        odds(one)
          .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]))
          .map(([name, value]) => part(name, signed(value), signedBar(value / widest))),
      ),
    ),
  );
}

/** The candidates that the model saw, with the rest folded away beneath them. */
export function shownFirst(candidates, draw) {
  const [shown, rest] = [true, false].map((wanted) => candidates.filter((one) => one.shown === wanted));
  return [
    shown.length > 0 && draw(shown),
    rest.length > 0 && h("details", h("summary", `${rest.length} not shown`), draw(rest)),
  ];
}

/** A trace's memories, if it has any. `extra` gives more to put beside each one's verdict. */
export function memoriesWeighed(who, { memories, also_shown: unranked = [] }, extra) {
  const all = [...memories, ...unranked.map((one) => ({ ...one, shown: true, reason: "not ranked for this request" }))];
  return all.length > 0 && shownFirst(all, (some) => rankedMemories(who, some, extra));
}
