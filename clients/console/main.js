// Joins the panels, and keeps them in step with the daemon.

import { request, token } from "./api.js";
import { select, setUpCatalog, showCatalog } from "./catalog.js";
import { showDevices } from "./devices.js";
import { byId, whenChanged } from "./dom.js";
import { forgetPicture, setUpExplore, showExplore } from "./explore.js";
import { showGraph } from "./graphs.js";
import { offerOperands, offerOperations, setUpJobForm } from "./job-form.js";
import { clearOutcome, setUpJobs, showJobs, startJob } from "./jobs.js";
import { setUpLoading } from "./load.js";
import { learnColumns } from "./result.js";
import { showTable } from "./tables.js";

const POLL_MS = 2000;
const POLLED = ["v1/graphs", "v1/tables", "v1/vectors", "v1/devices", "v1/jobs?limit=15"];

let latestRefresh = 0;
let hasContract = false;

function showStatus(text, isError, needsToken) {
  byId("status").textContent = text;
  byId("status").classList.toggle("error", isError);
  byId("sign-in").hidden = !needsToken;
  byId("sign-out").hidden = needsToken || !token.get();
}

function summarise(node) {
  const gpus = node.devices.filter((device) => device.backend === "gpu").length;
  return gpus === 0 ? "CPU only" : `${gpus} GPU${gpus === 1 ? "" : "s"}`;
}

// One graph's answer must not stand under another's name.
const noteSelection = whenChanged(clearOutcome);

// The form and the results' columns follow the daemon's contract, which may need the token.
async function readContract() {
  const { schemas } = (await request("GET", "openapi.json")).components;
  if (!hasContract) {
    hasContract = true;
    offerOperations(schemas);
    learnColumns(schemas);
  }
}

function showSelected(selected, graphs, vectors) {
  const namesOf = (items) => items?.map(({ name }) => name);
  const { name, kind, columns } = selected ?? {};
  noteSelection(name);
  showGraph(kind === "graph" ? selected : undefined);
  showExplore(kind === "graph" ? selected : undefined, namesOf(vectors));
  showTable(kind === "table" ? selected : undefined);
  offerOperands({ name, kind, columns: namesOf(columns) }, namesOf(graphs), namesOf(vectors));
}

async function refresh() {
  const serial = ++latestRefresh;
  try {
    if (!hasContract) {
      await readContract();
    }
    const [{ graphs }, { tables }, { vectors }, node, { jobs }] = await Promise.all(
      POLLED.map((path) => request("GET", path)),
    );
    if (serial !== latestRefresh) {
      return;
    }
    showSelected(showCatalog(graphs, tables), graphs, vectors);
    showDevices(node);
    showJobs(jobs);
    showStatus(summarise(node), false, false);
  } catch (error) {
    const needsToken = error.status === 401;
    const advice = token.get() ? "That token was refused." : "This daemon needs a token.";
    showStatus(needsToken ? advice : error.message, true, needsToken);
  }
}

async function poll() {
  if (!document.hidden && byId("sign-in").hidden) {
    await refresh();
  }
  setTimeout(poll, POLL_MS);
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  token.set(event.target.elements.token.value.trim());
  event.target.reset();
  refresh();
};

byId("sign-out").onclick = () => {
  token.forget();
  location.reload();
};

setUpLoading(({ name }) => {
  forgetPicture();
  select(name);
  refresh();
});
setUpCatalog(refresh);
setUpExplore();
setUpJobs(refresh);
setUpJobForm(startJob);
poll();
