// The form that makes a job, and shows it as a curl line.

import { token } from "./api.js";
import { byId, element, reporting, whenChanged } from "./dom.js";

// A field's kind says how it is entered, and how its text becomes JSON.
const number = (name, hint, value) => ({ name, kind: "number", hint, value });
const text = (name, hint, value) => ({ name, kind: "text", hint, value });
const json = (name, value) => ({ name, kind: "json", value });
const flag = (name) => ({ name, kind: "flag" });
const choice = (name, ...options) => ({ name, kind: "choice", options });
const graph = (name, optional = false) => ({ name, kind: "graph", optional });

const TOP = number("top", "all", 10);
const SOURCE = { ...text("source", "a vertex"), required: true };

// `operand` is the field that takes the selected graph.
const OPERATIONS = {
  pagerank: { fields: [number("damping", "0.85"), flag("weighted"), TOP] },
  triangles: { fields: [flag("per_vertex"), number("top", "all")] },
  clustering: { fields: [flag("directed"), TOP] },
  ktruss: { fields: [number("k", "", 4), TOP] },
  jaccard: { fields: [text("source", "every edge"), TOP] },
  core: { fields: [TOP] },
  bfs: { fields: [SOURCE, number("max_depth", "any"), flag("parents")] },
  sssp: { fields: [SOURCE, text("target", "none"), flag("parents")] },
  components: { fields: [] },
  label_propagation: { fields: [number("iterations", "10")] },
  betweenness: { fields: [number("samples", "exact"), flag("directed"), TOP] },
  mxm: {
    operand: "a",
    fields: [
      graph("b"),
      graph("mask", true),
      text("semiring", "plus_times", "plus_pair"),
      choice("reduce", "", "scalar", "rows"),
      number("keep_per_row", "all"),
      TOP,
    ],
  },
  spmv: { operand: "a", fields: [json("x", "1"), text("semiring", "plus_times"), TOP] },
  ewise: {
    operand: "a",
    fields: [graph("b"), choice("mode", "intersect", "union"), text("operator", "", "plus"), TOP],
  },
  copy: { operand: "a", fields: [graph("mask", true), number("keep_per_row", "all"), TOP] },
};

const COMMON_FIELDS = [choice("device", "", "cpu", "gpu"), text("store", "a name")];

const form = byId("job-form");
let selectedGraph;
let graphNames = [];

const operation = () => byId("operation").value;
const currentFields = () => [...OPERATIONS[operation()].fields, ...COMMON_FIELDS];

function optionsFor({ name, kind, options, optional }) {
  const values = kind === "graph" ? [...(optional ? [""] : []), ...graphNames] : options;
  const blank = name === "device" ? "auto" : "none";
  return values.map((value) => element("option", { value }, value || blank));
}

function control(field) {
  const { name, kind, hint = "", value = "", required = false } = field;
  if (kind === "flag") {
    return element("label", { className: "flag" }, element("input", { name, type: "checkbox" }), name);
  }
  if (kind === "choice" || kind === "graph") {
    const select = element("select", { name }, ...optionsFor(field));
    select.value = kind === "graph" ? selectedGraph : field.options[0];
    return element("label", {}, name, select);
  }
  const type = kind === "number" ? { type: "number", step: "any" } : {};
  const input = element("input", { name, value, required, placeholder: hint, ...type });
  return element("label", {}, name, input);
}

// What was typed as JSON is sent as it was typed, so that no long integer is rounded.
function encode({ name, kind }) {
  const { value, checked } = form.elements[name];
  if (kind === "flag") {
    return checked ? "true" : "";
  }
  if (value === "" || (kind === "json" && /^\s*[-\d[{"]/.test(value))) {
    return value;
  }
  return JSON.stringify(kind === "number" ? Number(value) : value);
}

function jobBody() {
  const members = [
    ["op", JSON.stringify(operation())],
    [OPERATIONS[operation()].operand ?? "graph", JSON.stringify(selectedGraph)],
    ...currentFields().map((field) => [field.name, encode(field)]),
  ];
  const given = members.filter(([, value]) => value).map(([name, value]) => `"${name}":${value}`);
  const more = form.elements.more.value.trim().replace(/^\{(.*)\}$/, "$1");
  return `{${[...given, more].filter(Boolean).join(",")}}`;
}

function showCurl() {
  const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const url = new URL("v1/jobs", location.origin + location.pathname).href;
  const header = token.get() ? ' -H "Authorization: Bearer $SPARSED_TOKEN"' : "";
  byId("curl").textContent = `curl${header} ${quote(url)} -d ${quote(jobBody())}`;
}

function showFields() {
  const more = element("input", { name: "more", placeholder: '"order": "asc"' });
  byId("job-fields").replaceChildren(
    ...currentFields().map(control),
    element("label", {}, "more fields, as JSON", more),
  );
  showCurl();
}

export const offerGraphs = whenChanged((selected, names) => {
  const isAnotherGraph = selected !== selectedGraph;
  selectedGraph = selected;
  graphNames = names;
  byId("runner").hidden = !selected;
  if (isAnotherGraph) {
    showFields();
    return;
  }
  for (const field of currentFields().filter(({ kind }) => kind === "graph")) {
    const select = form.elements[field.name];
    const kept = select.value;
    select.replaceChildren(...optionsFor(field));
    select.value = kept;
  }
});

// `onSubmit` takes the job's JSON text.
export function setUpJobForm(onSubmit) {
  byId("operation").append(...Object.keys(OPERATIONS).map((name) => element("option", {}, name)));
  byId("operation").oninput = showFields;
  form.oninput = showCurl;
  form.onsubmit = (event) => {
    event.preventDefault();
    reporting("job-error", () => onSubmit(jobBody()));
  };
}
