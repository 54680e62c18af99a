// The panel for the selected table: its columns and its first rows.

import { pathOf, request } from "./api.js";
import { byId, counted, element, formatBytes, listItems, reporting, table, whenChanged } from "./dom.js";

const FIRST_ROWS = 20;

let shown;

function heading({ name, type, nulls }) {
  const note = nulls > 0 ? `${type}, ${counted(nulls, "null")}` : type;
  return element("span", { className: "column" }, element("strong", {}, name), note);
}

const cell = (value) => (value === null ? element("small", {}, element("i", {}, "null")) : String(value));

export const showTable = whenChanged((description) => {
  shown = description;
  byId("table").hidden = !description;
  if (!description) {
    return;
  }
  const { name, rows, columns, bytes, version, load } = description;
  const size = [counted(rows, "row"), counted(columns.length, "column"), formatBytes(bytes)];
  byId("table-name").textContent = name;
  byId("table-facts").textContent = `${size.join(", ")}; version ${version}`;
  byId("table-warnings").replaceChildren(...listItems(load.warnings));
  byId("table-rows").replaceChildren();
  reporting("table-error", async () => {
    const first = await request("GET", `${pathOf("table", name)}/rows?limit=${FIRST_ROWS}`);
    if (shown === description) {
      const cells = first.rows.map((row) => row.map(cell));
      byId("table-rows").replaceChildren(table(columns.map(heading), cells));
    }
  });
});
