// Joins the panels, and keeps them in step with the daemon.

import { request, token } from "./api.js";
import { showDevices } from "./devices.js";
import { byId, whenChanged } from "./dom.js";
import { selectGraph, setUpGraphs, showGraphs } from "./graphs.js";
import { offerGraphs, offerOperations, setUpJobForm } from "./job-form.js";
import { clearOutcome, learnColumns, setUpJobs, showJobs, startJob } from "./jobs.js";
import { setUpLoading } from "./load.js";

const POLL_MS = 2000;
const JOBS_PATH = "v1/jobs?limit=15";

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

async function refresh() {
  const serial = ++latestRefresh;
  try {
    if (!hasContract) {
      await readContract();
    }
    const [{ graphs }, node, { jobs }] = await Promise.all(
      ["v1/graphs", "v1/devices", JOBS_PATH].map((path) => request("GET", path)),
    );
    if (serial !== latestRefresh) {
      return;
    }
    const selected = showGraphs(graphs);
    noteSelection(selected);
    offerGraphs(selected, graphs.map((graph) => graph.name));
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

setUpLoading((graph) => {
  selectGraph(graph.name);
  refresh();
});
setUpGraphs(refresh);
setUpJobs(refresh);
setUpJobForm(startJob);
poll();
