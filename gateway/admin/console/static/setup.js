// What an empty console says.

import { code, empty } from "./widgets.js";

export function firstRequest(title) {
  const command = [
    `curl ${new URL("../v1/chat/completions", import.meta.url)} \\`,
    `  -H "Authorization: Bearer $OPENAI_API_KEY" -H "X-User-Id: ana" \\`,
    `  -H "Content-Type: application/json" \\`,
    `  -d '{"model": "YOUR_MODEL", "messages": [{"role": "user", "content": "I live in Lisbon."}]}'`,
  ];
  const advice = empty(title, "Send a chat request through the gateway that names its user, then reload.");
  advice.append(code(command.join("\n"), "Example request"));
  return advice;
}
