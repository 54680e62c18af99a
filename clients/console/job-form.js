// The form that makes a job, and shows it as a curl line.

import { token } from "./api.js";
import { byId, element, reporting, whenChanged } from "./dom.js";
import { control, describeField, encode, optionsFor } from "./job-fields.js";

// The fields of `project` that belong to each kind of result, and those that it must have.
const SHAPES = {
  graph: ["source", "target", "weight", "directed", "bipartite"],
  vector: ["id", "value"],
  matrix: ["id", "values"],
};
const NEEDED_BY_SHAPE = ["source", "target", "id", "values"];

// By name, each with the `operand` that takes the selected graph or table, and its other `fields`.
let operations = {};

const form = byId("job-form");
let selected = {};
let names;

const operation = () => (selected.kind === "table" ? "project" : byId("operation").value);

function currentFields() {
  const { fields } = operations[operation()];
  if (selected.kind !== "table") {
    return fields;
  }
  const shaped = Object.values(SHAPES).flat();
  return fields
    .filter(({ name }) => !shaped.includes(name) || SHAPES[byId("shape").value].includes(name))
    .map((field) => ({ ...field, required: NEEDED_BY_SHAPE.includes(field.name) }));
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
    ["store", { ...common.store, "x-kind": "name" }],
  ].map(([name, schema]) => describeField(name, schema, required.includes(name)));
  return [properties.op.enum[0], { operand, fields }];
}

export function offerOperations(schemas) {
  const listed = schemas.JobRequest.oneOf.map(({ $ref }) => schemas[$ref.split("/").pop()]);
  // A program is about no one graph or table, so it has no form.
  const withForms = listed.filter((schema) => schema["x-operand"]);
  operations = Object.fromEntries(withForms.map((schema) => describeOperation(schema, schemas)));
  const group = (label, operands) => {
    const members = Object.keys(operations).filter((op) => operands.includes(operations[op].operand));
    return element("optgroup", { label }, ...members.map((op) => element("option", {}, op)));
  };
  byId("operation").replaceChildren(group("Algorithms", ["graph"]), group("Linear algebra", ["a", "into"]));
}

function jobBody() {
  const encoded = (field) => encode(field, form.elements.namedItem(field.name), names);
  const members = [
    ["op", JSON.stringify(operation())],
    [operations[operation()].operand, JSON.stringify(selected.name)],
    ...currentFields().map((field) => [field.name, encoded(field)]),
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
  const isTable = selected.kind === "table";
  const more = element("input", { name: "more", placeholder: '"order": "asc"' });
  byId("run-title").textContent = isTable ? "Project the table" : "Run a job";
  byId("operation").parentElement.hidden = isTable;
  byId("shape").parentElement.hidden = !isTable;
  byId("job-fields").replaceChildren(
    ...currentFields().map((field) => control(field, names, selected.name)),
    element("label", {}, "more fields, as JSON", more),
  );
  if (isTable && byId("shape").value === "graph") {
    form.elements.namedItem("target").selectedIndex = Math.min(1, names.columns.length - 1);
  }
  showCurl();
}

// `subject` has the selected graph's or table's `name`, `kind` and `columns`.
export const offerOperands = whenChanged((subject, graphs, vectors) => {
  const isAnother = JSON.stringify(subject) !== JSON.stringify(selected);
  const suggestions = (values) => values.map((value) => element("option", { value }));
  selected = subject;
  names = { graphs, vectors, columns: subject.columns ?? [] };
  byId("runner").hidden = !selected.name;
  byId("vector-names").replaceChildren(...suggestions(vectors));
  byId("column-names").replaceChildren(...suggestions(names.columns));
  if (!selected.name) {
    return;
  }
  if (isAnother) {
    showFields();
    return;
  }
  for (const field of currentFields().filter(({ kind }) => kind === "graph")) {
    const select = form.elements.namedItem(field.name);
    const kept = select.value;
    select.replaceChildren(...optionsFor(field, names));
    select.value = kept;
  }
});

// `onSubmit` takes the job's JSON text.
export function setUpJobForm(onSubmit) {
  byId("operation").oninput = showFields;
  byId("shape").oninput = showFields;
  form.oninput = showCurl;
  form.onsubmit = (event) => {
    event.preventDefault();
    reporting("job-error", () => onSubmit(jobBody()));
  };
}
