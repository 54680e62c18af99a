// Loading a file, or a sample graph.

import { pathOf, request } from "./api.js";
import { byId, reporting } from "./dom.js";

const SAMPLE = { name: "sample", generate: { kind: "kronecker", scale: 14 } };

const form = byId("load");
const invitation = byId("file-name").textContent;
let chosenFile = null;

const kind = () => form.elements.kind.value;

function showKind() {
  form.elements.directed.parentElement.hidden = kind() === "table";
}

function nameFor(file) {
  const stem = file.name.replace(/^out\./, "").split(".")[0];
  return stem.replace(/\W+/g, "_").slice(0, 128) || "graph";
}

function choose(file) {
  chosenFile = file;
  form.reset();
  showKind();
  form.hidden = !file;
  byId("file").value = "";
  byId("file-name").textContent = file?.name ?? invitation;
  if (file) {
    form.elements.name.value = nameFor(file);
    form.querySelector("button").focus();
  }
}

// Options are written as in a query, or with spaces between them. A value may hold spaces too.
function loadQuery() {
  const { directed, options, replace } = form.elements;
  const query = new URLSearchParams();
  for (const option of options.value.trim().split(/[\s&]+(?=\w+=)/).filter(Boolean)) {
    const [name, ...value] = option.split("=");
    query.append(name, value.join("="));
  }
  if (directed.value && kind() === "graph") {
    query.append("directed", directed.value);
  }
  if (replace.checked) {
    query.append("replace", "true");
  }
  return query;
}

async function upload() {
  const progress = byId("load-progress");
  const button = form.querySelector("button");
  const path = `${pathOf(kind(), form.elements.name.value.trim())}?${loadQuery()}`;
  const onProgress = (fraction) => (progress.value = fraction);
  progress.value = 0;
  progress.hidden = false;
  button.disabled = true;
  try {
    const graph = await request("PUT", path, { body: chosenFile, onProgress });
    choose(null);
    return graph;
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
  const loading = (action) => reporting("load-error", async () => onLoaded(await action()));
  acceptDrops();
  form.elements.kind.onchange = showKind;
  byId("file").onchange = (event) => choose(event.target.files[0]);
  byId("sample").onclick = () =>
    loading(() => request("POST", "v1/graphs", { body: JSON.stringify(SAMPLE) }));
  form.onsubmit = (event) => {
    event.preventDefault();
    loading(upload);
  };
}
