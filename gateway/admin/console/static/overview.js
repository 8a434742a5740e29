// Figures and charts, for the whole gateway or for one user.

import { get } from "./api.js";
import { chart } from "./charts.js";
import { miningCost } from "./costs.js";
import { h, href, ms, number, percent } from "./dom.js";
import { trouble } from "./health.js";
import { memoryLink } from "./memories.js";
import { keepingFolds, onChange, thisPage } from "./polling.js";
import { bar } from "./scores.js";
import { firstRequest } from "./setup.js";
import { card, empty, heading, said, table } from "./widgets.js";

const PERIODS = ["7", "30", "90"];
const UNUSUAL = { "no-user": "with no user", off: "with memory off", skipped: "skipped", degraded: "degraded" };
const REFRESH_SECONDS = 30;

/** In the browser's days, unless the gateway does not know its time zone. */
export function usage(who, days) {
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return get("/analytics", { ...who, days, timezone }).catch(() => get("/analytics", { ...who, days }));
}

export async function overview(who, { days = "30" }) {
  const [page, box] = [thisPage(), h("div.stack")];
  const draw = onChange((report) => keepingFolds(box, figures(who, days, report)));
  let report;
  async function refresh() {
    report = await usage(who, days);
    draw(report);
  }
  // The notices are wanted most when the figures cannot be had.
  await refresh().catch((error) => keepingFolds(box, h("div.card", empty("No figures", error.message))));
  page.poll(refresh, REFRESH_SECONDS);
  page.poll(async () => !report?.requests && refresh());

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
  return [top, !who.user && trouble, box];
}

function tiles(days, { requests, statuses, failed, tokens_added: tokens, latency_ms: latency, cache, ...report }) {
  const tile = (name, value, ...notes) =>
    h("div.card.pad", h("dt", name), h("dd", h("strong", value), h("p.hint", notes.filter(Boolean).join("; "))));
  const unusual = Object.entries(UNUSUAL).map(([name, as]) => statuses[name] && `${number(statuses[name])} ${as}`);
  const [up, down] = ["up", "down"].map((rating) => report.feedback[rating] + report.memory_feedback[rating]);
  const votes = (given, what) => `${what}: ${number(given.up)} up, ${number(given.down)} down`;
  return h(
    "dl.tiles",
    tile("Requests", number(requests), `in ${days} days`, failed && `${number(failed)} failed`, ...unusual),
    tile("Time added", ms(latency.p50), "median", `p95 ${ms(latency.p95)}`),
    tile("Tokens added", number(tokens.mean), "mean", `${number(tokens.total)} in all`),
    tile("Cache hit rate", percent(cache.hit_rate), "its own cache of all users, since this gateway started"),
    tile(
      "Rated helpful",
      percent(up + down ? up / (up + down) : null),
      votes(report.feedback, "replies"),
      votes(report.memory_feedback, "memories"),
    ),
  );
}

function figures(who, days, report) {
  const { daily } = report;
  const advice = !report.requests && h("div.card", firstRequest(`No requests in the last ${days} days`));
  if (advice && !daily.some((one) => one.memories) && !report.mining.calls) return advice;
  return [
    tiles(days, report),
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
      chart(
        "Requests",
        daily,
        [
          { key: "requests", label: "Requests", tone: "relevance" },
          { key: "failed", label: "Failed", tone: "against" },
        ],
        "bars",
      ),
    ),
    h("p.hint", `Time zone: ${report.timezone}`),
    miningCost(who, report.mining),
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
    advice,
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
