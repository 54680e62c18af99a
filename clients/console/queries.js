// Asks the daemon for the parts of a graph that a picture needs. Nothing is stored, so a read token
// will do, and every reply has a limit, so a hub costs the page no more than any other vertex.

import { pathOf, post, request, runJob } from "./api.js";
import { arrange, spiral } from "./forces.js";
import { MAX_ARRANGED_VERTICES, Scene } from "./scene.js";
import { spread } from "./spread.js";

export const MAX_WHOLE_VERTICES = 100_000;
export const NEIGHBOURS_AT_A_TIME = 50;
const MAX_WHOLE_ENTRIES = 400_000;
const MAX_ARRANGED_ENTRIES = 60_000;

async function ask(graph, fields, watch) {
  return (await runJob({ graph: graph.name, keep: false, ...fields }, watch)).result;
}

export async function bestConnected(graph, top) {
  return (await request("GET", `${pathOf("graph", graph.name)}/vertices?top=${top}`)).ids;
}

// Gives the scene the `degrees` that its vertices have in the whole graph.
async function addDegrees(graph, scene, watch) {
  const fields = { op: "degree", vertices: scene.ids, missing: "skip" };
  const { ids, values } = await ask(graph, fields, watch);
  scene.degrees = scene.ids.map(() => 0);
  ids.forEach((id, entry) => (scene.degrees[scene.find(id)] = values[entry]));
  scene.version = graph.version;
  return scene;
}

// A new scene of the same vertices, with all the edges that the graph has among them.
export async function induced(graph, vertices, watch) {
  const scene = vertices.withoutEdges();
  const fields = { op: "subgraph", members: scene.ids, missing: "skip", limit: MAX_ARRANGED_ENTRIES };
  const entries = await ask(graph, fields, watch);
  scene.connect(entries);
  scene.lacksEdges = entries.truncated;
  return addDegrees(graph, scene, watch);
}

// A new scene, with some more of a vertex's neighbours.
export async function expanded(graph, scene, id, watch) {
  const room = Math.min(NEIGHBOURS_AT_A_TIME, MAX_ARRANGED_VERTICES - scene.ids.length);
  if (room <= 0) {
    throw new Error("The picture is full. Choose a vertex, and start again from there.");
  }
  const vertices = scene.withoutEdges();
  const centre = vertices.add(id, 0, 0);
  const settled = vertices.ids.length;
  // So large a sample has enough new neighbours, even if it has all the drawn ones too.
  const fanout = new Set(scene.endsAt(centre)).size + room;
  const fields = { op: "sample", sources: [id], fanout: [fanout], direction: "both", limit: 2 * fanout };
  const { rows, cols } = await ask(graph, fields, watch);
  const fresh = [...new Set([...cols, ...rows])].filter((end) => vertices.find(end) === undefined);
  fresh
    .slice(0, room)
    .forEach((end, nth) => vertices.add(end, ...spiral(nth, vertices.x[centre], vertices.y[centre])));
  const larger = await induced(graph, vertices, watch);
  await arrange(larger, settled);
  return larger;
}

// All the entries, or where they are too many, a few of each vertex's.
function wholeEntries(graph, scene, watch) {
  if (!scene.lacksEdges) {
    return request("GET", `${pathOf("graph", graph.name)}/entries?limit=${MAX_WHOLE_ENTRIES}`);
  }
  const fanout = [Math.floor(MAX_WHOLE_ENTRIES / scene.ids.length)];
  const fields = { op: "sample", sources: scene.ids, fanout, missing: "skip", limit: MAX_WHOLE_ENTRIES };
  return ask(graph, fields, watch);
}

// The places come from the finished job `layoutId`, or else from a new one.
export async function whole(graph, layoutId, watch) {
  const limit = 2 * MAX_WHOLE_VERTICES;
  const { rows, values } = await (layoutId
    ? post(`v1/jobs/${layoutId}/result`, { limit })
    : ask(graph, { op: "layout", limit }, watch));
  const scene = new Scene(graph.directed);
  for (let entry = 0; entry < rows.length; entry += 2) {
    scene.add(rows[entry], values[entry], values[entry + 1]);
  }
  await spread(scene);
  scene.isWhole = true;
  scene.lacksEdges = graph.entries > MAX_WHOLE_ENTRIES;
  scene.connect(await wholeEntries(graph, scene, watch));
  return addDegrees(graph, scene, watch);
}
