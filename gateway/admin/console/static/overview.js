// Figures and charts, for the whole gateway or for one user.

import { get } from "./api.js";
import { chart } from "./charts.js";
import { h, href, ms, number, percent } from "./dom.js";
import { memoryLink } from "./memories.js";
import { bar } from "./scores.js";
import { firstRequest } from "./setup.js";
import { card, empty, heading, said, table } from "./widgets.js";

const PERIODS = ["7", "30", "90"];

export async function overview(who, { days = "30" }) {
  const report = await get("/analytics", { ...who, days });
  const { daily, tokens_added: tokens, latency_ms: latency, cache, feedback } = report;
  const periods = h(
    "div.periods",
    PERIODS.map((period) =>
      h(
        "a",
        { href: href("overview", { ...who, days: period }), "aria-current": period === days && "true" },
        `${period} days`,
      ),
    ),
  );
  const top = who.user
    ? heading("Usage", ["What memory costs and does for ", said(who.user), "."], periods)
    : heading("Overview", "What memory costs and does, across all users.", periods);
  if (!report.requests && !daily.some((one) => one.memories)) {
    return [top, h("div.card", firstRequest(`No requests in the last ${days} days`))];
  }

  const tile = (name, value, note) => h("div.card.pad", h("dt", name), h("dd", h("strong", value), h("p.hint", note)));
  return [
    top,
    h(
      "dl.tiles",
      tile("Requests", number(report.requests), `in ${days} days`),
      tile("Time added", ms(latency.p50), `median; p95 ${ms(latency.p95)}`),
      tile("Tokens added", number(tokens.mean), `mean; ${number(tokens.total)} in all`),
      tile("Cache hit rate", percent(cache.hit_rate), "all users, since start-up"),
      tile(
        "Rated helpful",
        percent(feedback.up + feedback.down ? feedback.up / (feedback.up + feedback.down) : null),
        `${number(feedback.up)} up, ${number(feedback.down)} down`,
      ),
    ),
    h(
      "div.charts",
      chart(
        "Latency added, ms",
        daily,
        [
          { key: "latency_p50", label: "Median", tone: "relevance" },
          { key: "latency_p95", label: "p95", tone: "recency" },
        ],
        "lines",
      ),
      chart("Tokens added", daily, [{ key: "tokens_added", label: "Tokens", tone: "confidence" }], "bars"),
      chart("Memories held", daily, [{ key: "memories", label: "Memories", tone: "usage" }], "area"),
      chart("Requests", daily, [{ key: "requests", label: "Requests", tone: "relevance" }], "bars"),
    ),
    who.user && [
      card(
        "Memories in use",
        effectiveness("Memory", report.memories, (one) => memoryLink(who, one)),
      ),
      card(
        "Instructions in use",
        effectiveness("Instruction", report.instructions, (one) => said(one.text)),
      ),
    ],
  ];
}

function effectiveness(title, rows, text) {
  if (!rows.length)
    return empty("None shown in this period", "Each is counted here once a request has shown it to the model.");
  const columns = {
    [title]: "wide",
    Shown: "figure",
    Used: "figure",
    Up: "figure",
    Down: "figure",
    Effectiveness: "figure",
  };
  return table(
    columns,
    rows.map((one) => [
      text(one),
      number(one.shown),
      number(one.used),
      number(one.up),
      number(one.down),
      h("span.gauge", bar(one.effectiveness ?? 0, "usage"), h("span", percent(one.effectiveness))),
    ]),
  );
}
