// A finished job's result: the answer first, then its picture, and then its entries.

import { download } from "./api.js";
import { distributionOf, hasLabels, hasSizes, isGrouping } from "./distribution.js";
import { actionButton, counted, element, formatCount, formatValue, table } from "./dom.js";
import { drawingOf, isListOfPaths, spell } from "./drawings.js";
import { canDrawWhole, canExplore, exploreWhole, styleBy } from "./explore.js";

const NOT_ANSWERS = ["count", "type", "truncated", "path"];
// These say how the answer was reached, so they are set small.
const ASIDES = ["iterations", "converged", "residual", "complete", "loops"];
const FORMATS = ["csv", "tsv", "json", "ndjson", "mtx", "npy", "npz", "parquet", "arrow"];
const MAX_SHOWN_ENTRIES = 1000;
// A distribution needs every value in the page.
const MAX_VALUES_UNASKED = 200_000;
const MAX_VALUES = 5_000_000;

// Headings by member. The contract has those that operations add.
const columns = { ids: "Vertex", rows: "Row", cols: "Column", values: "Value" };

export function learnColumns(schemas) {
  for (const [name, { "x-heading": heading }] of Object.entries(schemas.Result.properties)) {
    if (heading) {
      columns[name] ??= heading[0].toUpperCase() + heading.slice(1);
    }
  }
}

function answer({ op, result }) {
  const spelled = (value) => (typeof value === "object" && !("im" in value) ? JSON.stringify(value) : formatValue(value));
  const named = { value: op, paths: op === "cycles" ? "cycles" : "paths" };
  const figure = (name, text) =>
    element("p", {}, element(ASIDES.includes(name) ? "span" : "strong", {}, text), " ", element("small", {}, name));
  const figures = Object.entries(result)
    .filter(([name]) => !NOT_ANSWERS.includes(name) && !(name in columns))
    .map(([name, value]) => figure(named[name] ?? name, value === null ? "none" : spelled(value)));
  if (result.path) {
    figures.unshift(figure("", spell(result.path) || "There is no path"));
  }
  return element("div", { className: "answer wide" }, ...figures);
}

// Stands in for what is still being fetched or laid out.
function awaiting(promise) {
  const placeholder = element("progress", { className: "wide", ariaLabel: "Drawing" });
  promise.then(
    (node) => placeholder.replaceWith(node),
    (error) => placeholder.replaceWith(element("p", { className: "error wide" }, error.message)),
  );
  return placeholder;
}

function isPlainVector({ result }) {
  return result.ids && result.count > 0 && Array.isArray(result.values) && !result.type?.startsWith("fc");
}

function distribution(job) {
  const { count } = job.result;
  if (count <= MAX_VALUES_UNASKED || hasSizes(job)) {
    return awaiting(distributionOf(job));
  }
  if (count > MAX_VALUES) {
    const advice = hasLabels(job) ? "Run the job with sizes to see its groups." : "";
    return element("small", {}, `There are too many values to chart here. ${advice}`);
  }
  const button = element("button", { className: "quiet" }, `Chart all ${counted(count, "value")}`);
  button.onclick = () => button.replaceWith(awaiting(distributionOf(job)));
  return button;
}

function styleButtons(job) {
  if (hasSizes(job) || !Object.keys(job.versions).some(canExplore)) {
    return [];
  }
  const button = (role, label) => actionButton("quiet", label, () => styleBy(role, job));
  return [button("colour", "Colour by this"), ...(hasLabels(job) ? [] : [button("size", "Size by this")])];
}

function headingsOf(job) {
  if (hasSizes(job)) {
    return { ...columns, ids: "Group", values: "Size" };
  }
  return isGrouping(job) ? { ...columns, values: "Group" } : columns;
}

function entriesTable(job) {
  const { result } = job;
  const headings = headingsOf(job);
  // Records have an array for each field.
  const shown = Object.keys(columns)
    .filter((name) => name in result)
    .flatMap((name) =>
      Array.isArray(result[name]) ? [[headings[name], result[name]]] : Object.entries(result[name]),
    );
  const rows = (result.ids ?? result.rows)
    .slice(0, MAX_SHOWN_ENTRIES)
    .map((_, index) => shown.map(([, values]) => formatValue(values[index] ?? "")));
  const properties = { className: "entries", tabIndex: 0, role: "group", ariaLabel: "Entries" };
  return [element("div", properties, table(shown.map(([heading]) => heading), rows)), rows.length];
}

function entries(job) {
  const { id, op, result } = job;
  const [listing, shown] = isListOfPaths(job) ? [""] : entriesTable(job);
  const choices = FORMATS.map((name) => element("option", {}, name));
  const format = element("select", { ariaLabel: "Format" }, ...choices);
  const save = () => download(`v1/jobs/${id}/result?format=${format.value}`, `${op}.${format.value}`);
  const part = listing ? `${formatCount(shown)} of ` : "";
  const footer = element(
    "div",
    { className: "heading" },
    element("small", {}, `${part}${formatCount(result.count)} entries`),
    element("span", {}, actionButton("link", "Download all as", save), " ", format),
  );
  return element("div", {}, listing, footer);
}

// Returns the cells of a grid of two columns.
export function resultParts(job) {
  const drawing = drawingOf(job);
  const parts = [answer(job), ...(drawing ? [awaiting(drawing)] : [])];
  if (isPlainVector(job) && !job.result.path) {
    const buttons = element("div", { className: "row" }, ...styleButtons(job));
    parts.push(element("div", { className: "stack chart" }, distribution(job), buttons));
  }
  if (job.op === "layout" && Object.keys(job.versions).some(canDrawWhole)) {
    parts[0].append(actionButton("quiet", "Draw this layout", () => exploreWhole(job.id)));
  }
  return job.result.values ? [...parts, entries(job)] : parts;
}
