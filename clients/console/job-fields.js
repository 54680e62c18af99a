// A control for each kind of a job's field, and the JSON of what it holds.

import { element } from "./dom.js";

// How a field of each kind is entered. Any other is JSON, or else text.
const CONTROLS = {
  flag: ["flag"],
  number: ["integer", "real", "keep"],
  text: ["vertex", "name", "semiring"],
  formula: ["row_formula"],
  list: ["vertices", "columns"],
  members: ["members"],
  integers: ["integers"],
  pairs: ["vertex_pairs"],
  vector: ["vector", "vector_mask"],
  column: ["column"],
  graph: ["graph", "matrix", "matrix_or_vector", "matrix_mask", "mask", "vertex_source"],
};
const HINTS = {
  list: "a, b, c",
  members: "a, b, c or a vector",
  pairs: "[[1, 2], [1, 3]]",
  formula: "a column or an expression",
};
const SUGGESTIONS = { vector: "vector-names", members: "vector-names", formula: "column-names" };

export function describeField(name, schema, required) {
  const control = Object.keys(CONTROLS).find((key) => CONTROLS[key].includes(schema["x-kind"]));
  const others = schema.enum?.filter((value) => value !== schema.default);
  return { name, required, options: others, schema, kind: others ? "choice" : (control ?? "json") };
}

// `names` has the `graphs`, the `vectors` and the selected table's `columns`.
export function optionsFor({ kind, options, required, schema }, names) {
  const values = { graph: names.graphs, column: names.columns, choice: options }[kind];
  return [...(required ? [] : [""]), ...values].map((value) =>
    element("option", { value }, value || (schema.default ?? (kind === "choice" ? "automatic" : "none"))),
  );
}

export function control(field, names, selectedName) {
  const { name, kind, required, schema } = field;
  const title = schema.description;
  if (kind === "flag") {
    const box = element("input", { name, type: "checkbox", checked: schema.default });
    return element("label", { className: "flag", title }, box, name);
  }
  if (["choice", "graph", "column"].includes(kind)) {
    const select = element("select", { name }, ...optionsFor(field, names));
    // Of the optional operands, only a product's mask starts as the graph: it can be vast without.
    const takesGraph = kind === "graph" && (required || schema["x-kind"] === "matrix_mask");
    select.value = takesGraph ? selectedName : select.options[0]?.value;
    return element("label", { title }, name, select);
  }
  const type = kind === "number" ? { type: "number", step: "any" } : {};
  const [value, placeholder] = [schema.examples?.[0] ?? "", schema.default ?? HINTS[kind] ?? ""];
  const input = element("input", { name, value, required, placeholder, className: kind, ...type });
  if (kind in SUGGESTIONS) {
    input.setAttribute("list", SUGGESTIONS[kind]);
  }
  return element("label", { title }, name, input);
}

// What was typed as JSON is sent as it was typed, so that no long integer is rounded.
export function encode({ kind, schema }, { value, checked }, names) {
  if (kind === "flag") {
    return checked === Boolean(schema.default) ? "" : String(checked);
  }
  if (value === "") {
    return "";
  }
  if (SUGGESTIONS[kind] === "vector-names" && names.vectors.includes(value)) {
    return JSON.stringify(value);
  }
  switch (kind) {
    case "number":
      return /^[1-9]\d*$/.test(value) ? value : JSON.stringify(Number(value));
    case "integers":
      return value[0] === "[" ? value : `[${value}]`;
    case "list":
    case "members":
      return /^[[{]/.test(value) ? value : JSON.stringify(value.split(",").map((id) => id.trim()));
    case "json":
    case "pairs":
    case "vector":
      return /^\s*[-\d[{"]/.test(value) ? value : JSON.stringify(value);
    default:
      return JSON.stringify(value);
  }
}
