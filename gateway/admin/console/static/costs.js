// What the mining model cost, against its daily caps.

import { chart, day } from "./charts.js";
import { clip, count, h, href, number, percent } from "./dom.js";
import { bar } from "./scores.js";
import { card, facts, table } from "./widgets.js";

const FIRST_ROWS = 8;

function against(tokens, cap) {
  const share = cap ? tokens / cap : 1;
  return h("span.gauge", bar(share, share < 0.9 ? "usage" : "against"), h("span", percent(share)));
}

export function miningCost(who, mining) {
  if (!mining.model && !mining.calls) {
    return card("Mining cost", h("p.pad.hint", "None: mining.model is not set, so all mining is local."));
  }
  const { daily, daily_tokens: cap, daily_tokens_per_user: usersCap } = mining;
  const columns = { User: "wide", Day: "figure", Calls: "figure", Tokens: "figure", "Of the cap": "figure" };
  const rows = daily.map((one) => [
    h("a", { href: href("overview", { ...who, user: one.user }) }, clip(one.user, 40)),
    day(one.date),
    number(one.calls),
    number(one.tokens),
    against(one.tokens, usersCap),
  ]);
  const [first, rest] = [rows.slice(0, FIRST_ROWS), rows.slice(FIRST_ROWS)];
  const figures = facts({
    Model: mining.model,
    "In this period": `${count(mining.tokens, "token")} in ${count(mining.calls, "call")}`,
    "Today, all apps": [`${number(mining.tokens_today)} of ${count(cap, "token")}`, against(mining.tokens_today, cap)],
    "A user's cap": `${count(usersCap, "token")} a day`,
  });
  return h(
    "div.charts",
    card(
      "Mining cost",
      [
        h("div.pad", figures),
        first.length > 0 && table(columns, first),
        rest.length > 0 && h("details", h("summary", `${rest.length} more`), table(columns, rest)),
      ],
      h("span.hint", "Days in UTC, as the caps are"),
    ),
    chart("Mining tokens", mining.totals, [{ key: "tokens", label: "Tokens", tone: "category" }], "bars"),
  );
}
