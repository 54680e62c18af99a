// Loading a file, or a sample graph.

import { pathOf, post, request } from "./api.js";
import { byId, reporting } from "./dom.js";
import { PICKERS, clearPreview, preview, showStart } from "./preview.js";

const SAMPLE = { name: "sample", generate: { kind: "kronecker", scale: 14 } };

const form = byId("load");
let chosenFile = null;

const kind = () => form.elements.kind.value;
const targetPath = () => pathOf(kind(), form.elements.name.value.trim());

// The daemon previews only a graph.
function showChoices() {
  const isTable = kind() === "table";
  byId("graph-choices").hidden = isTable;
  byId("load-error").textContent = "";
  form.elements.options.placeholder = isTable ? "types=zip:text date_order=dmy" : "duplicates=sum";
  if (isTable) {
    clearPreview();
  } else {
    preview(chosenFile, targetPath(), loadQuery());
  }
}

function nameFor(file) {
  const stem = file.name.replace(/^out\./, "").split(".")[0];
  return stem.replace(/\W+/g, "_").slice(0, 128) || "graph";
}

function choose(file) {
  chosenFile = file;
  form.reset();
  clearPreview();
  byId("loading").hidden = !file;
  byId("file").value = "";
  if (file) {
    byId("file-name").textContent = file.name;
    form.elements.name.value = nameFor(file);
    showStart(file);
    showChoices();
    form.querySelector("button").focus();
  }
}

// Options are written as in a query, or with spaces between them. A value may hold spaces too.
function loadQuery() {
  const { options, replace } = form.elements;
  const query = new URLSearchParams();
  for (const option of options.value.trim().split(/[\s&]+(?=\w+=)/).filter(Boolean)) {
    const [name, ...value] = option.split("=");
    query.append(name, value.join("="));
  }
  for (const name of kind() === "graph" ? ["directed", ...PICKERS] : []) {
    if (form.elements[name].value) {
      query.set(name, form.elements[name].value);
    }
  }
  if (replace.checked) {
    query.append("replace", "true");
  }
  return query;
}

async function upload() {
  const progress = byId("load-progress");
  const button = form.querySelector("button");
  const path = `${targetPath()}?${loadQuery()}`;
  const onProgress = (fraction) => (progress.value = fraction);
  progress.value = 0;
  progress.hidden = false;
  button.disabled = true;
  try {
    const loaded = await request("PUT", path, { body: chosenFile, onProgress });
    choose(null);
    return loaded;
  } catch (error) {
    // The preview may have said the same.
    byId("preview-error").textContent = "";
    throw error;
  } finally {
    progress.hidden = true;
    button.disabled = false;
  }
}

function acceptDrops() {
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.remove("dragging");
    choose(event.dataTransfer.files[0] ?? chosenFile);
  };
}

export function setUpLoading(onLoaded) {
  const loading = (errorId, action) => reporting(errorId, async () => onLoaded(await action()));
  acceptDrops();
  form.onchange = showChoices;
  byId("file").onchange = (event) => choose(event.target.files[0]);
  byId("load-cancel").onclick = () => choose(null);
  byId("sample").onclick = () => loading("sample-error", () => post("v1/graphs", SAMPLE));
  form.onsubmit = (event) => {
    event.preventDefault();
    loading("load-error", upload);
  };
}
