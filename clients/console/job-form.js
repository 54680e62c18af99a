// The form that makes a job, and shows it as a curl line.

import { token } from "./api.js";
import { byId, element, reporting, whenChanged } from "./dom.js";

// How a field of each kind is entered. Any other is JSON, or else text.
const CONTROLS = {
  flag: ["flag"],
  number: ["integer", "real", "keep"],
  text: ["vertex", "name", "semiring"],
  list: ["vertices"],
  graph: ["graph", "matrix", "matrix_or_vector", "matrix_mask", "mask"],
};

// By name, each with the `operand` that takes the selected graph, and its other `fields`.
let operations = {};

const form = byId("job-form");
let selectedGraph;
let graphNames = [];

const operation = () => byId("operation").value;
const currentFields = () => operations[operation()].fields;

function describeField(name, schema, required) {
  const control = Object.keys(CONTROLS).find((key) => CONTROLS[key].includes(schema["x-kind"]));
  const others = schema.enum?.filter((value) => value !== schema.default);
  const options = others && (required ? others : ["", ...others]);
  return { name, required, options, schema, kind: options ? "choice" : (control ?? "json") };
}

// Where a field takes a name from a list or an object, the form offers the names.
function resolve(schema, schemas) {
  const whole = { ...schemas[schema.$ref?.split("/").pop()], ...schema };
  const forms = whole.oneOf ?? whole.anyOf;
  return { enum: forms && resolve(forms[0], schemas).enum, ...whole };
}

// A form has an operation's own fields, and of those that every job has, the three most used.
function describeOperation({ properties, required, "x-operand": operand }, schemas) {
  const common = schemas.JobFields.properties;
  const own = Object.entries(properties)
    .filter(([name]) => name !== "op" && name !== operand && !(name in common))
    .map(([name, schema]) => [name, resolve(schema, schemas)]);
  const fields = [
    ...own,
    ["top", { ...common.top, ...properties.top, "x-kind": "integer" }],
    ["device", { ...common.device, ...common.device.oneOf[0] }],
    ["store", common.store],
  ].map(([name, schema]) => describeField(name, schema, required.includes(name)));
  return [properties.op.enum[0], { operand, fields }];
}

export function offerOperations(schemas) {
  const listed = schemas.JobRequest.oneOf.map(({ $ref }) => schemas[$ref.split("/").pop()]);
  // A program is about no one graph, nor is a job on a table, so they have no form.
  const withForms = listed.filter((schema) => (schema["x-operand"] ?? "table") !== "table");
  operations = Object.fromEntries(withForms.map((schema) => describeOperation(schema, schemas)));
  const names = Object.keys(operations);
  byId("operation").replaceChildren(...names.map((name) => element("option", {}, name)));
}

function optionsFor({ kind, options, required, schema }) {
  const values = kind === "graph" ? [...(required ? [] : [""]), ...graphNames] : options;
  return values.map((value) => element("option", { value }, value || (schema.default ?? "none")));
}

function control(field) {
  const { name, kind, required, schema } = field;
  const title = schema.description;
  if (kind === "flag") {
    const box = element("input", { name, type: "checkbox", checked: schema.default });
    return element("label", { className: "flag", title }, box, name);
  }
  if (kind === "choice" || kind === "graph") {
    const select = element("select", { name }, ...optionsFor(field));
    // Of the optional operands, only a product's mask starts as the graph: it can be vast without.
    const takesGraph = kind === "graph" && (required || schema["x-kind"] === "matrix_mask");
    select.value = takesGraph ? selectedGraph : select.options[0]?.value;
    return element("label", { title }, name, select);
  }
  const type = kind === "number" ? { type: "number", step: "any" } : {};
  const [value, placeholder] = [schema.examples?.[0] ?? "", schema.default ?? ""];
  const input = element("input", { name, value, required, placeholder, ...type });
  return element("label", { title }, name, input);
}

// What was typed as JSON is sent as it was typed, so that no long integer is rounded.
function encode({ name, kind, schema }) {
  const { value, checked } = form.elements.namedItem(name);
  if (kind === "flag") {
    return checked === schema.default ? "" : String(checked);
  }
  const isJson = kind === "json" ? /^\s*[-\d[{"]/.test(value) : kind === "list" && value[0] === "[";
  if (value === "" || isJson) {
    return value;
  }
  if (kind === "list") {
    return JSON.stringify(value.split(",").map((item) => item.trim()));
  }
  return JSON.stringify(kind === "number" ? Number(value) : value);
}

function jobBody() {
  const members = [
    ["op", JSON.stringify(operation())],
    [operations[operation()].operand, JSON.stringify(selectedGraph)],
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
    const select = form.elements.namedItem(field.name);
    const kept = select.value;
    select.replaceChildren(...optionsFor(field));
    select.value = kept;
  }
});

// `onSubmit` takes the job's JSON text.
export function setUpJobForm(onSubmit) {
  byId("operation").oninput = showFields;
  form.oninput = showCurl;
  form.onsubmit = (event) => {
    event.preventDefault();
    reporting("job-error", () => onSubmit(jobBody()));
  };
}
