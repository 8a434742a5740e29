// How the gateway is doing: a badge on every page, and on the overview the notices and failed jobs behind it.

import { call, get, item } from "./api.js";
import { clip, count, h, href } from "./dom.js";
import { onChange, thisPage } from "./polling.js";
import { badge, button, card, redraw, said, table, toast } from "./widgets.js";

const TONES = { error: "bad", warning: "warn" };
const WORK = { mine: "Mining", review: "Mining model's review", embed: "Indexing" };
const JOBS_LISTED = 20;

/** The overview shows it. */
export const trouble = h("div.stack");
let runs = 0;

export function drawHealth() {
  thisPage().poll(refresh);
  return refresh();
}

async function refresh() {
  const run = ++runs;
  const unanswered = (error) => ({ data: [{ level: "error", title: "No answer", cause: error.message }] });
  const { data: notices, pending_jobs: pending } = await get("/notices").catch(unanswered);
  const hasJobs = notices.some(({ kind }) => kind === "jobs");
  const jobs = hasJobs && (await get("/jobs", { status: "all", limit: JOBS_LISTED }).catch(() => false));
  if (run !== runs) return;
  const app = new URLSearchParams(location.hash.split("?")[1]).get("app");
  drawBadge({ level: notices[0]?.level, text: summary(notices, pending), app });
  drawTrouble({ notices, jobs });
}

function summary(notices, pending) {
  if (!notices.length) return pending ? `${count(pending, "job")} waiting` : "Up to date";
  if (!notices[0].kind) return notices[0].title;
  return count(notices.length, notices[0].level === "error" ? "problem" : "warning");
}

const drawBadge = onChange(({ level, text, app }) =>
  redraw(
    document.getElementById("jobs"),
    level
      ? h(`a.badge.${TONES[level]}`, { href: href("overview", { app }) }, text)
      : badge(text, text === "Up to date" ? "good" : "accent"),
  ),
);

const drawTrouble = onChange(({ notices, jobs }) =>
  redraw(
    trouble,
    notices.length > 0 && h("ul.notices", { "aria-label": "Notices" }, notices.map(notice)),
    jobs && jobs.data.length > 0 && failedJobs(jobs),
  ),
);

function notice({ kind, level, title, cause, app, since, at }) {
  const clock = (stamp) => new Date(stamp).toLocaleTimeString([], { timeStyle: "short" });
  const about = [app && `in ${app}`, since && `since ${clock(since)}`, at && `at ${clock(at)}`];
  return h(
    `li.${TONES[level]}`,
    h("p", h("strong", title), " ", h("span.hint", about.filter(Boolean).join(", "))),
    h(
      "p",
      said(cause),
      kind === "provider" && [" ", h("a", { href: href("requests", { app, status: "failed" }) }, "See them")],
    ),
  );
}

export const jobState = ({ status }) => badge(status, status === "failed" ? "bad" : "warn");
export const retryJob = (job) => call("POST", `${item("jobs", job.id)}/retry`);

function failedJobs({ data, has_more: hasMore }) {
  const retrying = (work) => async () => {
    await work().finally(refresh);
    toast("Trying again.");
  };
  const retryAll = async () => {
    for (let page = { has_more: true, data: [] }; page.has_more; ) {
      page = await get("/jobs", { status: "all", after: page.data.at(-1)?.id });
      for (const job of page.data) await retryJob(job);
    }
  };
  const row = (job) => [
    said(job.error),
    WORK[job.kind] ?? job.kind,
    h("a", { href: href("requests", { app: job.app, user: job.user }) }, clip(job.user, 24)),
    jobState(job),
    button("Retry", retrying(() => retryJob(job)), "quiet", { "aria-label": `Retry job ${job.id}` }),
  ];
  return card(
    "Failed jobs",
    table({ Cause: "wide", Work: "tight", User: "tight", Status: "tight", Actions: "actions" }, data.map(row)),
    hasMore && h("span.hint", `The first ${JOBS_LISTED}`),
    button("Retry all", retrying(retryAll), "quiet"),
  );
}
