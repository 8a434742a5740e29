// The trace of one request: why the model saw what it saw.

import { get, item } from "./api.js";
import { clip, count, h, href, ms, when, words } from "./dom.js";
import { jobState, retryJob } from "./health.js";
import { onChange, thisPage } from "./polling.js";
import { bar, memoriesWeighed, rankedQuotes, shownFirst } from "./scores.js";
import { thumbs } from "./thumbs.js";
import { badge, button, card, code, copyButton, empty, facts, heading, redraw, said } from "./widgets.js";

const APIS = { chat: "Chat completions", responses: "Responses", messages: "Messages" };
const NO_SEARCH = {
  repeated: "A retry, a regeneration or a tool step is sent what its turn was sent before.",
  "write-only": "The request was write-only.",
  housekeeping: "This is one of the client's own calls, such as for a title.",
  overloaded: "Too many requests were open, and this one went on without memory.",
  failed: "Recall failed, and the request went on without it.",
};
// By the part of the gateway that a trace names.
const LACKS = {
  identify: "The user or the conversation could not be looked up",
  recall: "Recall did not finish",
  store: "Not all could be read from the database",
  embedder: "The search was by keyword only",
  index: "The search index did not give all its results",
  rewrite: "What was found could not be added to the request",
  tools: "The model's own search of memory failed",
  record: "The turn was not stored before the reply ended",
  reply: "The reply could not be read",
  "earlier turns": "Earlier turns were missing",
  mining: "The newest memories were missing",
  import: "Imported history was missing",
  storage: "Memory is full",
  memory: "Memory was left out",
};

/** The address of the list of requests as it was last left. */
export const lastList = { hash: "" };

export const hasFailed = (one) => one.provider_status >= 400;
export const asked = (one) => one.query || (hasFailed(one) ? "Not stored: the provider failed" : "Message not stored");

/** What memory did is no success if the provider then failed. */
export const outcome = (one) => (hasFailed(one) ? badge(`provider ${one.provider_status}`, "bad") : badge(one.status));

export async function request(named, { id }) {
  const page = thisPage();
  // By its id alone, since it may be another app's.
  const load = () => get(item("requests", id));
  const trace = await load();
  const isElsewhere = trace.app !== (named.app ?? "default") || (named.user && named.user !== trace.user);
  if (isElsewhere) location.replace(href("request", { app: trace.app, user: trace.user, id }));
  const who = { ...named, user: trace.user };

  const afterwards = h("div");
  const drawMined = onChange((found) => redraw(afterwards, mined(...found, refresh)));
  async function refresh(fresh) {
    fresh ??= await load();
    drawMined([fresh.mined, fresh.jobs]);
    return fresh.jobs.length > 0;
  }
  if (await refresh(trace)) page.poll(refresh);

  return [
    heading(
      "Request",
      [h("a", { href: lastList.hash || href("requests", named) }, "← Requests"), " · ", h("code", id)],
      h("span.hint", "Did memory help?"),
      thumbs(who, id, trace),
    ),
    h("div.card.pad.stack", h("p.lead", said(asked(trace))), circumstances(who, trace)),
    lacking(trace),
    h(
      "div.split",
      h("div.stack", candidates(who, trace)),
      h(
        "div.stack",
        texts(trace),
        card("Timings", timings(trace.timings), h("span.hint", `${ms(trace.added_ms)} added`)),
        card("Mined afterwards", afterwards),
      ),
    ),
  ];
}

function lacking({ lacks }) {
  const line = ([part, cause]) => h("li", h("strong", `${LACKS[part] ?? words(part)}: `), said(cause));
  const lines = Object.entries(lacks).map(line);
  return lines.length > 0 && card("Why it was degraded", h("ul.pad.stack", lines));
}

function circumstances(who, { identified, conversation, ...trace }) {
  const link = (page, query, text) => h("a", { href: href(page, { ...who, ...query }) }, text);
  return facts({
    User: link("memories", {}, said(trace.user)),
    "Named by": identified.named_by,
    // A conversation is made with its first stored turn.
    Conversation:
      conversation && (trace.query || identified.turn > 1)
        ? link("conversation", { id: conversation }, clip(conversation, 24))
        : null,
    Turn: identified.turn,
    Agent: identified.agent || null,
    Scope: identified.scope || null,
    Project: identified.project || null,
    Mode: words(identified.mode),
    API: APIS[trace.api],
    Model: trace.model,
    Memory: badge(trace.status),
    Provider: badge(trace.provider_status, hasFailed(trace) ? "bad" : "good"),
    When: when(trace.created_at),
  });
}

function candidates(who, trace) {
  const { mode, scope, project, agent } = trace.identified;
  const ratings = new Map(Object.entries(trace.memory_ratings));
  const rate = (one) =>
    one.shown && one.text !== null && thumbs(who, trace.id, { ...one, rating: ratings.get(one.id) }, one.id);
  const none = (what) =>
    trace.search in NO_SEARCH
      ? empty("No search ran", NO_SEARCH[trace.search])
      : empty("No candidates", `No ${what} was weighed for this request.`);
  const again = href("playground", { ...who, q: trace.query, mode, scope, project, agent, model: trace.model });
  return [
    card(
      "Memories",
      [memoriesWeighed(who, trace, rate), !trace.memories.length && none("memory")],
      trace.query && h("a", { href: again }, "Try in the playground"),
    ),
    card("Quotes", trace.quotes.length ? shownFirst(trace.quotes, rankedQuotes) : none("earlier message")),
  ];
}

function texts({ added, tokens, carried }) {
  const shown = (title, text, size, gone) => {
    if (!size) return card(title, empty("Nothing", "Nothing was added on this turn."));
    const [block, note] = [code(text, title), h("span.hint", count(size, "token"))];
    return text ? card(title, block, note, copyButton(block)) : card(title, empty("No longer kept", gone), note);
  };
  return [
    shown("Text added", added, tokens, "The text went when something of this user's was erased."),
    carried &&
      shown("Carried over", carried.text, carried.tokens, "The earlier turns were not stored, or have changed since."),
  ];
}

// The model's own time gets no bar, since it would flatten all the others.
function timings({ upstream, ...stages }) {
  const longest = Math.max(...Object.values(stages), 0.001);
  const line = (stage, time, picture) => h("div", h("dt", words(stage)), h("dd", picture, h("span", ms(time))));
  return h(
    "dl.timings.pad",
    Object.entries(stages).map(([stage, time]) => line(stage, time, bar(time / longest))),
    upstream !== undefined && line("upstream", upstream, h("span")),
  );
}

function mined(found, jobs, refresh) {
  const kinds = { memories: "memory", instructions: "instruction", orders: "order" };
  const lines = Object.entries(kinds).flatMap(([list, kind]) =>
    found[list].map((one) => h("li", badge(kind), " ", said(one.text))),
  );
  const troubled = jobs.filter((job) => job.status !== "waiting");
  if (troubled.length) {
    const retry = () => Promise.all(troubled.map(retryJob)).finally(refresh);
    lines.push(h("li", jobState(troubled[0]), " ", said(troubled[0].error), " ", button("Retry", retry, "quiet")));
  } else if (jobs.length) {
    const what = jobs.every((job) => job.kind === "review") ? "reviewed by the mining model" : "mined";
    lines.push(h("li", badge("waiting"), ` This turn is still to be ${what}.`));
  }
  return lines.length
    ? h("ul.pad.stack", lines)
    : empty("Nothing", "This message gave no memory, instruction or order.");
}
