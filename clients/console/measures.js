// The results that can colour or size a graph's vertices: common ones that are computed on demand,
// the jobs that this page has shown, and stored vectors.

import { pathOf, post, runJob } from "./api.js";
import { element } from "./dom.js";

const ON_DEMAND = { community: "leiden", component: "components", PageRank: "pagerank", core: "core" };

let graph;
let vectorNames = [];
// The ids of jobs: those computed on demand by operation, and the shown ones with their operations.
let computed = new Map();
let shownJobs = new Map();

export function measureGraph(description, vectors) {
  if (description?.name !== graph?.name) {
    shownJobs = new Map();
  }
  if (JSON.stringify(description) !== JSON.stringify(graph)) {
    computed = new Map();
  }
  graph = description;
  vectorNames = vectors;
}

// Returns the measure's key.
export function addJob({ id, op }) {
  shownJobs.set(id, op);
  return `job:${id}`;
}

export function measureOptions(withGroups) {
  const option = (value, label) => element("option", { value }, label);
  const group = (label, options) => (options.length ? [element("optgroup", { label }, ...options)] : []);
  const onDemand = Object.entries(ON_DEMAND).slice(withGroups ? 0 : 2);
  return [
    option("", "nothing"),
    option("degree", "degree"),
    ...onDemand.map(([label, op]) => option(`op:${op}`, label)),
    ...group("Jobs", [...shownJobs].map(([id, op]) => option(`job:${id}`, `${op} (${id.slice(0, 6)})`))),
    ...group("Vectors", vectorNames.map((name) => option(`vector:${name}`, name))),
  ];
}

async function onDemand(op, query, watch) {
  const jobs = computed;
  if (jobs.has(op)) {
    try {
      return await post(`v1/jobs/${jobs.get(op)}/result`, query);
    } catch (error) {
      // The daemon forgets results in time.
      if (error.status !== 404) {
        throw error;
      }
    }
  }
  jobs.set(op, (await runJob({ op, graph: graph.name, limit: 0 }, watch)).id);
  return post(`v1/jobs/${jobs.get(op)}/result`, query);
}

// The `values` of a scene's vertices, with gaps where there is none, and whether they `areLabels`.
export async function measure(key, scene, watch) {
  if (key === "" || key === "degree") {
    return key ? { values: scene.degrees, areLabels: false } : undefined;
  }
  const [kind, name] = key.split(":");
  const query = { vertices: scene.ids, missing: "skip" };
  const path = kind === "job" ? `v1/jobs/${name}/result` : pathOf("vector", name);
  const result = await (kind === "op" ? onDemand(name, query, watch) : post(path, query));
  if (!Array.isArray(result.values) || result.type?.startsWith("fc")) {
    throw new Error("Records and complex numbers cannot colour or size a vertex.");
  }
  const values = new Array(scene.ids.length).fill(undefined);
  result.ids.forEach((id, entry) => (values[scene.find(id)] = result.values[entry]));
  return { values, areLabels: !result.type || result.type === "bool" };
}
