// Following one job to its result, and the list of recent jobs.

import { download, request } from "./api.js";
import {
  byId,
  definitions,
  element,
  formatBytes,
  formatCount,
  formatTime,
  listItems,
  reporting,
  table,
  whenChanged,
} from "./dom.js";

const NOT_FACTS = ["value", "count", "type", "truncated"];
const FORMATS = ["csv", "tsv", "json", "ndjson", "mtx", "npy", "npz", "parquet", "arrow"];
const MAX_SHOWN_ENTRIES = 1000;

// Headings by member. The contract has those that operations add.
const columns = { ids: "Vertex", rows: "Row", cols: "Column", values: "Value" };

let followedId;
let onChange;

const isLive = (job) => job.state === "queued" || job.state === "running";

function actionButton(className, label, action) {
  return element("button", { className, onclick: () => reporting("job-error", action) }, label);
}

function formatValue(value) {
  if (value?.im !== undefined) {
    const imaginary = formatValue(value.im);
    return `${formatValue(value.re)}${imaginary.startsWith("-") ? "" : "+"}${imaginary}i`;
  }
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  return String(isFraction ? Number(value.toPrecision(7)) : value);
}

function entriesPanel({ id, op, result }) {
  if (!result.values) {
    return [element("p", { className: "total" }, formatValue(result.value))];
  }
  // Records have an array for each field.
  const shown = Object.keys(columns)
    .filter((name) => name in result)
    .flatMap((name) =>
      Array.isArray(result[name]) ? [[columns[name], result[name]]] : Object.entries(result[name]),
    );
  const rows = (result.ids ?? result.rows)
    .slice(0, MAX_SHOWN_ENTRIES)
    .map((_, index) => shown.map(([, values]) => formatValue(values[index] ?? "")));
  const choices = FORMATS.map((name) => element("option", {}, name));
  const format = element("select", { ariaLabel: "Format" }, ...choices);
  const save = () =>
    download(`v1/jobs/${id}/result?format=${format.value}`, `${op}.${format.value}`);
  return [
    element("div", { className: "entries" }, table(shown.map(([heading]) => heading), rows)),
    element(
      "div",
      { className: "heading" },
      element("small", {}, `${formatCount(rows.length)} of ${formatCount(result.count)} entries`),
      element("span", {}, actionButton("link", "Download all as", save), " ", format),
    ),
  ];
}

function statePanel(job) {
  if (isLive(job)) {
    const cancel = () => request("DELETE", `v1/jobs/${job.id}`);
    return [
      element("progress", { value: job.progress, ariaLabel: "Job progress" }),
      actionButton("quiet", "Cancel", cancel),
    ];
  }
  return job.result ? entriesPanel(job) : [element("p", { className: "error" }, job.error.detail)];
}

function place({ backend, devices }) {
  return `${backend.toUpperCase()} ${devices.join(", ")}`.trim();
}

function reportPanel({ id, op, versions, state, placement, timing_ms: timing, result = {}, stored }) {
  const listed = (values, format) =>
    Object.entries(values ?? {})
      .map(([name, value]) => `${name} ${format(value)}`)
      .join(", ");
  const facts = Object.entries(result)
    .filter(([name]) => !NOT_FACTS.includes(name) && !(name in columns))
    .map(([name, value]) => [name, Array.isArray(value) ? value.join(" → ") : formatValue(value)]);
  return definitions({
    Job: `${op} on ${Object.keys(versions).join(", ")}`,
    State: `${state} (${id})`,
    Placement: place(placement),
    Why: placement.reason,
    Kernel: placement.kernel,
    Prefetched: listed(placement.prefetched, formatBytes),
    Timing: listed(timing, formatTime),
    Stored: stored && `${stored.kind} ${stored.name}`,
    ...Object.fromEntries(facts),
  });
}

function showJob(job) {
  const outcome = byId("outcome");
  const progress = outcome.querySelector("progress");
  const report = element("dl", {}, ...reportPanel(job));
  // The Cancel button stays in place while the job runs, so that a click on it is never lost.
  if (isLive(job) && progress && outcome.dataset.job === job.id) {
    progress.value = job.progress;
    outcome.lastChild.replaceWith(report);
  } else {
    outcome.dataset.job = job.id;
    const warnings = element("ul", { className: "warnings" }, ...listItems(job.warnings));
    outcome.replaceChildren(element("div", {}, warnings, ...statePanel(job)), report);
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
    actionButton("link", job.id, open),
    job.op,
    Object.keys(job.versions).join(", "),
    job.state === "running" ? `running, ${Math.round(100 * job.progress)}%` : job.state,
    place(job.placement),
    formatTime(job.timing_ms.total),
  ];
}

export const showJobs = whenChanged((jobs) => {
  const headings = ["Job", "Operation", "Graphs", "State", "Placement", "Time"];
  byId("history").hidden = jobs.length === 0;
  byId("jobs").replaceChildren(table(headings, jobs.map(jobRow)));
});

export function learnColumns(schemas) {
  for (const [name, { "x-heading": heading }] of Object.entries(schemas.Result.properties)) {
    if (heading) {
      columns[name] ??= heading[0].toUpperCase() + heading.slice(1);
    }
  }
}

export function setUpJobs(onJobEnd) {
  onChange = onJobEnd;
}
