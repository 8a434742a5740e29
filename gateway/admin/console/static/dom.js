// Making elements and formatting values. A string only ever becomes a text node.

import { queryString } from "./api.js";

const present = (value) => value !== null && value !== undefined && value !== false && value !== "";

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

function build(element, classes, children) {
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  element.classList.add(...classes);
  if (!classes.length) element.removeAttribute("class");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The page's policy forbids the style attribute, but not the style object.
    else if (name === "style") Object.assign(element.style, value);
    // An option with no value would stand for its label.
    else if (present(value) || (name === "value" && value === ""))
      element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** h("a.quiet", { href }, "text", child). The attributes are optional. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

export const href = (page, query = {}) => `#/${page}?${queryString(query)}`.replace(/\?$/, "");

export const number = (value, digits = 0) =>
  present(value) ? value.toLocaleString("en", { maximumFractionDigits: digits }) : "–";
export const percent = (value) => (present(value) ? `${Math.round(value * 100)}%` : "–");
export const ms = (value) => (present(value) ? `${number(value, value < 10 ? 1 : 0)} ms` : "–");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const words = (name) => String(name ?? "").replaceAll("_", " ");
export const clip = (text, most = 60) => ([...text].length > most ? `${[...text].slice(0, most).join("")}…` : text);

const UNITS = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3600, minute: 60 };
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });

export function when(stamp) {
  if (!stamp) return "–";
  const date = new Date(stamp);
  const seconds = (date - Date.now()) / 1000;
  const unit = Object.keys(UNITS).find((name) => Math.abs(seconds) >= UNITS[name]);
  const text = unit ? relative.format(Math.trunc(seconds / UNITS[unit]), unit) : "just now";
  return h("time", { datetime: stamp, title: date.toLocaleString() }, text);
}

const ICONS = {
  chart: "M4 20V11M10 20V4M16 20v-7M21 20H3",
  users: "M9 11a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7M2 20c0-7 14-7 14 0M16 4.5c4 1 4 5 0 6M19 15c2 1 3 3 3 5",
  pulse: "M2 12h5l3-8 4 16 3-8h5",
  note: "M6 3h12v18l-6-4-6 4z",
  list: "M9 6h12M9 12h12M9 18h12M4 6h.01M4 12h.01M4 18h.01",
  chat: "M4 4h16v12H10l-6 5z",
  sliders: "M3 7h18M3 17h18M9 4v6M16 14v6",
  download: "M12 3v12M7 10l5 5 5-5M4 20h16",
  person: "M12 12a4 4 0 1 0 0-8 4 4 0 0 0 0 8M4 21c0-8 16-8 16 0",
  folder: "M3 5h7l2 3h9v11H3z",
  undo: "M9 4 4 9l5 5M4 9h10a6 6 0 0 1 0 12h-3",
  upload: "M12 15V3M7 8l5-5 5 5M4 20h16",
  up: "M7 10v11H3V10zM7 10l4-8c3 0 3 3 2 7h6c2 0 2 1 2 2l-2 8c0 1-1 2-2 2H7",
  down: "M17 14V3h4v11zM17 14l-4 8c-3 0-3-3-2-7H5c-2 0-2-1-2-2l2-8c0-1 1-2 2-2h10",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
