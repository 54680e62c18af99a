// Shows how a file would be read, before anything is stored, and offers its columns to the pickers.

import { request } from "./api.js";
import { byId, element, formatValue, listItems, readingOf, table } from "./dom.js";

// The daemon previews 2 MiB, so most files need not be sent whole.
const START_BYTES = 4 << 20;
const MAX_BYTES_SENT_UNASKED = 64 << 20;
const TEXT_BYTES = 4096;
const TEXT_LINES = 12;

export const PICKERS = ["source", "target", "weight"];

const form = byId("load");
let latest = 0;

function offerColumns(columns, load = {}) {
  for (const name of PICKERS) {
    const select = form.elements[name];
    const kept = select.value;
    const automatic = !kept && load[name] ? `automatic: ${load[name]}` : "automatic";
    const values = [...(name === "weight" ? ["none"] : []), ...columns];
    select.replaceChildren(
      element("option", { value: "" }, automatic),
      ...values.map((value) => element("option", { value }, value)),
    );
    select.value = values.includes(kept) ? kept : "";
    select.disabled = values.length === 0;
  }
}

function showEdges({ directed, type, load, columns, edges }) {
  const { warnings, lines, duplicates, ...reading } = load;
  const headings = ["Source", "Target", "Weight"].slice(0, edges[0]?.length ?? 2);
  const rows = edges.map((edge) => edge.map((value) => formatValue(value)));
  offerColumns(columns, load);
  byId("preview-edges").replaceChildren(table(headings, rows));
  byId("preview-edges").parentElement.hidden = false;
  byId("preview-warnings").replaceChildren(...listItems(warnings));
  byId("preview-reading").replaceChildren(...readingOf({ directed, type, ...reading }));
}

// Leaves the pickers as they are, and drops any reply that is still to come.
export function clearPreview() {
  latest++;
  byId("preview-edges").parentElement.hidden = true;
  byId("preview-whole").hidden = true;
  for (const part of ["edges", "warnings", "reading", "error"]) {
    byId(`preview-${part}`).replaceChildren();
  }
}

// Starts on another file, and shows its first lines if it is plain text.
export async function showStart(file) {
  const text = byId("preview-text");
  offerColumns([]);
  text.parentElement.hidden = true;
  const start = await file.slice(0, TEXT_BYTES).text();
  text.textContent = start.split(/\r\n?|\n/).slice(0, TEXT_LINES).join("\n");
  text.parentElement.hidden = /[\0-\x08]/.test(start);
}

// A file whose ends are in doubt is refused, so its columns are asked for with the ends settled.
async function columnsOf(path, query, body) {
  const settled = new URLSearchParams({ ...Object.fromEntries(query), source: 1, target: 2, weight: "none" });
  const reply = await request("PUT", `${path}?${settled}`, { body }).catch(() => undefined);
  return reply?.columns;
}

export async function preview(file, path, options, body = file.slice(0, START_BYTES)) {
  clearPreview();
  const serial = latest;
  const query = new URLSearchParams({ ...Object.fromEntries(options), preview: true });
  try {
    const reply = await request("PUT", `${path}?${query}`, { body });
    if (serial === latest) {
      showEdges(reply);
    }
  } catch (error) {
    const columns = error.status === 422 ? await columnsOf(path, query, body) : undefined;
    // Parquet, for one, cannot be read from its start alone.
    const mayNeedWhole = error.code === "bad_file" && body.size < file.size;
    const sendWhole = () => preview(file, path, options, file);
    if (serial !== latest) {
      return;
    }
    if (columns) {
      offerColumns(columns);
    }
    if (!mayNeedWhole) {
      byId("preview-error").textContent = error.message;
    } else if (file.size <= MAX_BYTES_SENT_UNASKED) {
      await sendWhole();
    } else {
      Object.assign(byId("preview-whole"), { hidden: false, onclick: sendWhole });
    }
  }
}
