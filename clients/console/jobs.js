// Following one job to its result, and the list of recent jobs.

import { isLive, request } from "./api.js";
import {
  actionButton,
  byId,
  definitions,
  element,
  formatBytes,
  formatTime,
  listItems,
  table,
  whenChanged,
} from "./dom.js";
import { resultParts } from "./result.js";

let followedId;
let onChange;

function partsOf(job) {
  if (isLive(job)) {
    const cancel = () => request("DELETE", `v1/jobs/${job.id}`);
    const progress = element("progress", { value: job.progress, ariaLabel: "Job progress" });
    return [element("div", {}, progress, actionButton("quiet", "Cancel", cancel))];
  }
  return job.result ? resultParts(job) : [element("p", { className: "error" }, job.error.detail)];
}

function place({ backend, devices }) {
  return `${backend.toUpperCase()} ${devices.join(", ")}`.trim();
}

function reportPanel({ id, op, versions, state, placement, timing_ms: timing, stored }) {
  const listed = (values, format) =>
    Object.entries(values ?? {})
      .map(([name, value]) => `${name} ${format(value)}`)
      .join(", ");
  return definitions({
    Job: `${op} on ${Object.keys(versions).join(", ")}`,
    State: `${state} (${id})`,
    Placement: place(placement),
    Why: placement.reason,
    Kernel: placement.kernel,
    Prefetched: listed(placement.prefetched, formatBytes),
    Timing: listed(timing, formatTime),
    Stored: stored && `${stored.kind} ${stored.name}`,
  });
}

function showJob(job) {
  const outcome = byId("outcome");
  const progress = outcome.querySelector("progress");
  const report = element("dl", {}, ...reportPanel(job));
  // The Cancel button stays in place while the job runs, so that a click on it is never lost.
  if (isLive(job) && progress && outcome.dataset.job === job.id) {
    progress.value = job.progress;
    outcome.querySelector("dl").replaceWith(report);
  } else {
    outcome.dataset.job = job.id;
    const warnings = element("ul", { className: "warnings wide" }, ...listItems(job.warnings));
    outcome.replaceChildren(warnings, ...partsOf(job), report);
  }
}

async function follow(first) {
  followedId = first.id;
  let job = first;
  while (followedId === job.id) {
    showJob(job);
    if (!isLive(job)) {
      break;
    }
    job = await request("GET", `v1/jobs/${job.id}?wait=0.25`);
  }
  await onChange();
}

export function clearOutcome() {
  followedId = undefined;
  byId("outcome").replaceChildren();
  byId("job-error").textContent = "";
}

export async function startJob(body) {
  clearOutcome();
  await follow(await request("POST", "v1/jobs?wait=0.25", { body }));
}

function jobRow(job) {
  const open = async () => follow(await request("GET", `v1/jobs/${job.id}?wait=0`));
  return [
    Object.assign(actionButton("link", job.id, open), { id: job.id }),
    job.op,
    Object.keys(job.versions).join(", "),
    job.state === "running" ? `running, ${Math.round(100 * job.progress)}%` : job.state,
    place(job.placement),
    formatTime(job.timing_ms.total),
  ];
}

export const showJobs = whenChanged((jobs) => {
  const headings = ["Job", "Operation", "Operands", "State", "Placement", "Time"];
  byId("history").hidden = jobs.length === 0;
  const focused = byId("jobs").querySelector(":focus")?.id;
  byId("jobs").replaceChildren(table(headings, jobs.map(jobRow)));
  byId(focused)?.focus({ preventScroll: true });
});

export function setUpJobs(onJobEnd) {
  onChange = onJobEnd;
}
