// Recent requests.

import { get } from "./api.js";
import { clip, fill, h, href, ms, number, when } from "./dom.js";
import { userOfApp } from "./items.js";
import { usage } from "./overview.js";
import { thisPage } from "./polling.js";
import { firstRequest } from "./setup.js";
import { thumbs } from "./thumbs.js";
import { asked, lastList, outcome } from "./trace.js";
import { afterTyping, button, empty, heading, listing, said, select } from "./widgets.js";

export { request } from "./trace.js";

const STATUSES = ["all", "injected", "skipped", "degraded", "failed"];
const COLUMNS = {
  Message: "wide",
  User: "tight",
  Status: "tight",
  "Tokens added": "figure",
  "Time added": "figure",
  When: "figure",
  Feedback: "actions",
};
// How far down the list Back looks for the request that was opened from it.
const MOST_RESTORED = 1000;

export async function requests(who, { q = "", status = "all", opened }) {
  const page = thisPage();
  const query = () => ({ ...who, q: search.value.trim(), status: state.value.replace("all", "") });
  const remember = (more) => page.remember((lastList.hash = href("requests", { ...query(), ...more })));
  const newer = h("div");
  const reload = () => list.load().then(() => fill(newer));
  const filter = () => {
    remember();
    return reload();
  };
  const oninput = afterTyping(filter);
  const search = h("input.grow", { type: "search", value: q, "aria-label": "Search", placeholder: "Search", oninput });
  const state = select({ "aria-label": "Status", oninput }, STATUSES, status);

  const row = (one) => {
    const whose = { ...who, user: one.user };
    const link = {
      href: href("request", { ...whose, id: one.id }),
      onclick: () => remember({ opened: one.id }),
      "data-start": one.id === opened,
    };
    return [
      h("a.text", link, said(clip(asked(one), 140))),
      h("a", { href: href("memories", whose) }, clip(one.user, 24)),
      outcome(one),
      number(one.tokens),
      ms(one.added_ms),
      when(one.created_at),
      thumbs(whose, one.id, one),
    ];
  };
  const list = listing("/requests", query, COLUMNS, row, () =>
    query().q || query().status
      ? empty("No request matches", "Words are looked for in the messages that were stored.")
      : firstRequest("No requests yet"),
  );

  const untraced = h("p.hint");
  const countUntraced = () => who.user || usage(who, 1).then(({ statuses }) => fill(untraced, withoutMemory(statuses)));
  await Promise.all([list.load(), countUntraced()]);
  while (opened && list.more && list.rows.length < MOST_RESTORED && !list.rows.some(({ id }) => id === opened)) {
    await list.loadMore();
  }
  remember({ opened });

  // Rows do not move under the pointer by themselves.
  page.poll(async () => {
    const [newest] = (await get("/requests", { ...query(), limit: 1 })).data;
    if (!newest || newest.id === list.rows[0]?.id || newer.firstChild) return;
    if (list.rows.length) fill(newer, h("div.newer", button("Show newer requests", showNewer, "quiet")));
    else await reload();
  });
  const showNewer = () => Promise.all([reload(), countUntraced()]).then(() => list.box.querySelector("a")?.focus());

  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = href("request", { app: who.app, id: id.value.trim() });
  };
  const id = h("input", { "aria-label": "Request id", placeholder: "X-Memory-Request-Id", required: true });
  return [
    heading(
      "Requests",
      [who.user && ["Of ", userOfApp(who), ". "], "Newest first. Open one to see what was added, and why."],
      h("form.row", { onsubmit }, id, h("button", "Find")),
    ),
    h("div.card", h("div.toolbar", search, state), newer, list.box),
    untraced,
  ];
}

function withoutMemory({ "no-user": unnamed, off }) {
  const kinds = [unnamed && `${number(unnamed)} with no user`, off && `${number(off)} with memory off`].filter(Boolean);
  return kinds.length > 0 && `Counted today, and not listed: ${kinds.join(", ")}.`;
}
