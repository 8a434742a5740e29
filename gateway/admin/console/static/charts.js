// Charts of one value a day, as inline SVG.

import { h, number, svg } from "./dom.js";
import { card, table } from "./widgets.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [520, 180, 44, 20, 10, 24];
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
export const day = (date) =>
  new Date(date).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });

/** The smallest round step of which four reach `most`. */
function stepFor(most) {
  const least = Math.max(most / 4, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 3, 5, 10].find((factor) => factor * power >= least);
}

/** `series` lists { key, label, tone }; `shape` is "bars" (one over another), "lines" or "area". No value is a gap. */
export function chart(title, days, series, shape) {
  const step = stepFor(Math.max(0, ...days.flatMap((one) => series.map(({ key }) => one[key] ?? 0))));
  const slot = (WIDTH - LEFT - RIGHT) / days.length;
  const x = (at) => LEFT + slot * (at + 0.5);
  const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * value) / (4 * step);

  const grid = [0, 1, 2, 3, 4].map((at) => [
    svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(at * step), y2: y(at * step) }),
    svg("text", { x: LEFT - 8, y: y(at * step) + 4, "text-anchor": "end" }, compact.format(at * step)),
  ]);
  const dates = days.map(
    (one, at) =>
      (days.length - 1 - at) % Math.ceil(days.length / 5) === 0 &&
      svg("text", { x: x(at), y: HEIGHT - 5, "text-anchor": "middle" }, day(one.date)),
  );

  const marks = series.map(({ key, tone }) => {
    const has = (at) => typeof days[at]?.[key] === "number";
    const each = (draw) => days.map((one, at) => (has(at) ? draw(one[key], at) : ""));
    if (shape === "bars") {
      return svg(
        `g.${tone}`,
        each((value, at) =>
          svg("rect", { x: x(at) - slot * 0.35, width: slot * 0.7, y: y(value), height: y(0) - y(value), rx: 1.5 }),
        ),
      );
    }
    const path = each((value, at) => `${has(at - 1) ? "L" : "M"}${x(at)} ${y(value)}`).join("");
    return svg(
      `g.${tone}`,
      svg("path.line", { d: path }),
      shape === "area"
        ? svg("path.area", { d: `${path}V${y(0)}H${x(0)}Z` })
        : each((value, at) => svg("circle", { cx: x(at), cy: y(value), r: 2.2 })),
    );
  });
  const tips = days.map((one, at) =>
    svg(
      "rect.tip",
      { x: x(at) - slot / 2, width: slot, y: TOP, height: y(0) - TOP },
      svg("title", [day(one.date), ...series.map(({ key, label }) => `${label}: ${number(one[key], 1)}`)].join("\n")),
    ),
  );

  const columns = { Day: "wide", ...Object.fromEntries(series.map(({ label }) => [label, "figure"])) };
  const rows = days.map((one) => [day(one.date), ...series.map(({ key }) => number(one[key], 1))]).reverse();
  return card(
    title,
    [
      svg(
        "svg.chart",
        { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}, by day` },
        grid,
        dates,
        marks,
        tips,
      ),
      h("details", h("summary", "Show the figures"), table(columns, rows)),
    ],
    series.length > 1 && series.map(({ label, tone }) => h("span.legend", h(`i.${tone}`), label)),
  );
}
