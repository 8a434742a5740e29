// What an empty console says.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { code, copyButton, empty } from "./widgets.js";

const url = (path) => new URL(`../${path}`, import.meta.url).href;

function examples(needsKey) {
  const command = [
    `curl ${url("v1/chat/completions")} \\`,
    needsKey && `  -H "X-Gateway-Key: $GATEWAY_KEY" \\`,
    `  -H "Authorization: Bearer $OPENAI_API_KEY" -H "X-User-Id: ana" \\`,
    `  -H "Content-Type: application/json" \\`,
    `  -d '{"model": "YOUR_MODEL", "messages": [{"role": "user", "content": "I live in Lisbon."}]}'`,
  ];
  const example = (label, text) => {
    const shown = code(text, label);
    return h("div", h("div.row", h("span.grow.hint", label), copyButton(shown)), shown);
  };
  return [
    example("Base URL for an SDK, as the user ana", url("u/ana/v1")),
    example("Example request", command.filter(Boolean).join("\n")),
    needsKey &&
      h("p", "Each request also needs the app's key from auth.keys, as X-Gateway-Key. Put it in GATEWAY_KEY for curl."),
  ];
}

export function firstRequest(title) {
  const [advice, box] = [empty(title, "Send a chat request through the gateway that names its user."), h("div.setup")];
  get("/apps").then(
    ({ data }) => fill(box, examples(data.some((app) => app.has_key))),
    (error) => fill(box, h("p.error", error.message)),
  );
  advice.append(box);
  return advice;
}
