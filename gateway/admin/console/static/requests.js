// Recent requests, and the trace of one: why the model saw what it saw.

import { call, get, item } from "./api.js";
import { clip, h, href, icon, ms, number, when, words } from "./dom.js";
import { bar, keptFirst, rankedMemories, rankedQuotes } from "./scores.js";
import { firstRequest } from "./setup.js";
import {
  badge,
  button,
  card,
  code,
  copyButton,
  empty,
  facts,
  heading,
  paged,
  said,
  table,
  toast,
} from "./widgets.js";

const NOT_STORED = "Message not stored";

export async function requests(who) {
  const columns = {
    Message: "wide",
    User: "tight",
    Status: "tight",
    "Tokens added": "figure",
    "Time added": "figure",
    When: "figure",
    Feedback: "actions",
  };
  const row = (one) => {
    const whose = { ...who, user: one.user };
    return [
      h("a.text", { href: href("request", { ...whose, id: one.id }) }, said(clip(one.query || NOT_STORED, 140))),
      h("a", { href: href("memories", whose) }, clip(one.user, 24)),
      badge(one.status),
      number(one.tokens),
      ms(one.added_ms),
      when(one.created_at),
      thumbs(whose, one.id, one),
    ];
  };
  const list = paged(
    "/requests",
    () => who,
    (rows) => (rows.length ? table(columns, rows.map(row)) : firstRequest("No requests yet")),
  );
  await list.load();

  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = href("request", { app: who.app, id: id.value.trim() });
  };
  const id = h("input", { "aria-label": "Request id", placeholder: "X-Memory-Request-Id", required: true });
  return [
    heading(
      "Requests",
      "Newest first. Open one to see what was added, and why.",
      h("form.row", { onsubmit }, id, h("button", "Find")),
    ),
    h("div.card", list.box),
  ];
}

export async function request(asked, { id }) {
  const trace = await get(item("requests", id), asked);
  const who = { ...asked, user: trace.user };
  const { identified, memories, quotes } = trace;
  const added = code(trace.added, "Text added");
  const rate = (one) => one.shown && one.text !== null && thumbs(who, id, one, one.id);
  const conversation =
    trace.conversation &&
    h("a", { href: href("conversation", { ...who, id: trace.conversation }) }, clip(trace.conversation, 24));
  return [
    heading(
      "Request",
      [h("a", { href: href("requests", asked) }, "← Requests"), " · ", h("code", id)],
      h("span.hint", "Did memory help?"),
      thumbs(who, id, trace),
    ),
    h(
      "div.card.pad.stack",
      h("p.lead", said(trace.query || NOT_STORED)),
      facts({
        User: h("a", { href: href("memories", who) }, said(trace.user)),
        "Named by": identified.named_by,
        Conversation: conversation,
        Turn: identified.turn,
        Agent: identified.agent || null,
        Scope: identified.scope || null,
        Mode: words(identified.mode),
        Model: trace.model,
        Status: badge(trace.status),
        When: when(trace.created_at),
      }),
    ),
    h(
      "div.split",
      h(
        "div.stack",
        card(
          "Memories",
          memories.length
            ? keptFirst(memories, (some) => rankedMemories(who, some, rate))
            : empty("No candidates", "The search found no memory for this request."),
          trace.query && h("a", { href: href("playground", { ...who, q: trace.query }) }, "Try in the playground"),
        ),
        card(
          "Quotes",
          quotes.length
            ? keptFirst(quotes, rankedQuotes)
            : empty("No candidates", "The search found no earlier message for this request."),
        ),
      ),
      h(
        "div.stack",
        trace.added
          ? card("Text added", added, h("span.hint", `${number(trace.tokens)} tokens`), copyButton(added))
          : card(
              "Text added",
              empty("Nothing to show", "Nothing was added, or the text went when part of it was erased."),
            ),
        card("Timings", timings(trace.timings), h("span.hint", `${ms(trace.added_ms)} added`)),
        card("Mined afterwards", mined(trace.mined)),
      ),
    ),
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

function mined(found) {
  const kinds = { memories: "memory", instructions: "instruction", orders: "order" };
  const lines = Object.entries(kinds).flatMap(([list, kind]) =>
    (found?.[list] ?? []).map((one) => h("li", badge(kind), " ", said(one.text))),
  );
  return lines.length
    ? h("ul.pad.stack", lines)
    : empty("Nothing", "This message gave no memory, instruction or order.");
}

/** Rates the request, or with `memory` one memory's place in it. `rated` keeps the verdict across redraws. */
function thumbs(who, id, rated, memory) {
  const buttons = ["up", "down"].map((rating) => {
    const label = memory ? `Thumbs ${rating}: ${clip(rated.text)}` : `Thumbs ${rating}`;
    const rate = async (event) => {
      const pressed = event.currentTarget;
      await call("POST", `${item("requests", id)}/feedback`, who, { rating, memory });
      rated.rating = rating;
      for (const one of buttons) one.setAttribute("aria-pressed", one === pressed);
      toast("Feedback recorded.");
    };
    return button(icon(rating), rate, `quiet.thumb.${rating}`, {
      "aria-label": label,
      title: `Thumbs ${rating}`,
      "aria-pressed": String(rated.rating === rating),
    });
  });
  return h("span.thumbs", buttons);
}
