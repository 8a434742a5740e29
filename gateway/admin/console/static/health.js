// How the gateway is doing: a badge on every page.

import { get } from "./api.js";
import { count, fill, h } from "./dom.js";

export async function drawHealth() {
  const status = await get("/status").catch(() => null);
  let [tone, text] = ["good", "Up to date"];
  if (!status) [tone, text] = ["bad", "No answer"];
  else if (status.failed_jobs) [tone, text] = ["bad", count(status.failed_jobs, "failed job")];
  else if (status.pending_jobs) [tone, text] = ["warn", `${count(status.pending_jobs, "job")} waiting`];
  fill(document.getElementById("jobs"), h(`span.badge.${tone}`, text));
}
