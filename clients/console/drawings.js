// Draws a result that is a path, a list of paths or cycles, or a subgraph.

import { pathOf, post, request } from "./api.js";
import { counted, element, formatCount } from "./dom.js";
import { canExplore, exploreAmong } from "./explore.js";
import { EDGE_LENGTH, arrange, spiral } from "./forces.js";
import "./picture.js";
import { plainColours, radiiOf } from "./scales.js";
import { MAX_ARRANGED_VERTICES, Scene } from "./scene.js";

const SUBGRAPH_OPERATIONS = ["subgraph", "sample", "spanning_forest", "ktruss"];
const MAX_ENTRIES = 40_000;
const MAX_PATHS = 20;
const MAX_SPELLED_IDS = 30;

export const isListOfPaths = ({ result }) => "paths" in result;

export function spell(path) {
  const half = MAX_SPELLED_IDS / 2;
  const ids = path.length > MAX_SPELLED_IDS ? [...path.slice(0, half), "…", ...path.slice(-half)] : path;
  return ids.join(" → ");
}

const graphOf = (job) => Object.keys(job.versions)[0];

// The graph may have been deleted since the job ran.
async function emptyScene(job) {
  const graph = await request("GET", pathOf("graph", graphOf(job))).catch(() => ({ directed: true }));
  return new Scene(graph.directed);
}

function figureOf(job, scene, note = "") {
  const picture = element("graph-picture", {});
  picture.show(scene, { ...plainColours(scene), radii: radiiOf(scene) });
  const size = `${counted(scene.ids.length, "vertex", "vertices")} and ${counted(scene.sources.length, "edge")}`;
  const caption = element("figcaption", {}, `${size}. ${note} `);
  if (canExplore(graphOf(job))) {
    const explore = () => canExplore(graphOf(job)) && exploreAmong(scene);
    caption.append(element("button", { className: "link", onclick: explore }, "Explore from here"));
  }
  return { picture, figure: element("figure", { className: "wide" }, picture, caption) };
}

// Paths start laid out from left to right, and cycles as rings, which the forces then keep.
function startingPlace(step, length, nth, isCycle) {
  if (isCycle) {
    const [radius, angle] = [(length * EDGE_LENGTH) / 6 + nth, (2 * Math.PI * step) / length];
    return [radius * Math.cos(angle), radius * Math.sin(angle)];
  }
  return [(step - length / 2) * EDGE_LENGTH, (nth % 2 ? nth : -nth) * 8 + (step % 2)];
}

async function drawPaths(job, paths) {
  const isCycle = job.op === "cycles";
  const scene = await emptyScene(job);
  paths.forEach((path, nth) =>
    path.forEach((id, step) => {
      if (scene.ids.length < MAX_ARRANGED_VERTICES) {
        scene.add(id, ...startingPlace(step, path.length, nth, isCycle));
      }
    }),
  );
  const routes = paths.map((path) => (isCycle ? [...path, path[0]] : path));
  scene.connect({ rows: routes.flatMap((ids) => ids.slice(0, -1)), cols: routes.flatMap((ids) => ids.slice(1)) });
  await arrange(scene);
  const isCut = paths.flat().some((id) => scene.find(id) === undefined);
  const { picture, figure } = figureOf(job, scene, isCut ? "The rest is too much to draw." : "");
  picture.classList.toggle("single-path", paths.length === 1 && !isCycle);
  const stress = (route) => {
    const vertices = route.map((id) => scene.find(id));
    const edges = vertices.slice(1).map((to, step) => [vertices[step], to]);
    picture.mark({ vertex: vertices[0], edges: edges.filter((ends) => !ends.includes(undefined)) });
  };
  stress(routes[0]);
  return { figure, routes, stress };
}

async function listOfPaths(job) {
  const count = Math.min(job.result.paths, MAX_PATHS);
  const query = { vertices: [...Array(count).keys()], limit: MAX_ENTRIES };
  const { rows, values } = await post(`v1/jobs/${job.id}/result`, query);
  const paths = [];
  rows.forEach((row, entry) => (paths[row] ??= []).push(values[entry]));
  const { figure, routes, stress } = await drawPaths(job, paths);
  const item = (route, nth) => {
    const radio = element("input", { type: "radio", name: "route", checked: nth === 0 });
    radio.onchange = () => stress(route);
    return element("label", { className: "flag" }, radio, spell(route));
  };
  const list = element("div", { className: "routes", role: "radiogroup", ariaLabel: "Paths" }, ...routes.map(item));
  if (paths.length < job.result.paths) {
    list.append(element("small", {}, `The first ${paths.length} of ${formatCount(job.result.paths)}`));
  }
  return element("div", { className: "wide beside" }, list, figure);
}

async function subgraph(job) {
  const tooLarge = element("small", { className: "wide" }, "It is too large to draw here. Store it, and explore that graph.");
  if (job.result.count > MAX_ENTRIES) {
    return tooLarge;
  }
  const [entries, scene] = await Promise.all([post(`v1/jobs/${job.id}/result`, {}), emptyScene(job)]);
  scene.directed &&= job.op === "subgraph" || job.op === "sample";
  [...entries.rows, ...entries.cols].forEach((id) => scene.add(id, ...spiral(scene.ids.length)));
  if (scene.ids.length > MAX_ARRANGED_VERTICES) {
    return tooLarge;
  }
  scene.connect(entries);
  await arrange(scene);
  const isolated = (job.result.members ?? 0) - scene.ids.length;
  return figureOf(job, scene, isolated > 0 ? `Not drawn: ${counted(isolated, "member")} with no edge.` : "").figure;
}

// Returns the promise of an element, or nothing if the result is not one to draw.
export function drawingOf(job) {
  const { path, paths, count } = job.result;
  if (path?.length > 0) {
    return drawPaths(job, [path]).then(({ figure }) => figure);
  }
  if (paths > 0) {
    return listOfPaths(job);
  }
  return SUBGRAPH_OPERATIONS.includes(job.op) && count > 0 ? subgraph(job) : undefined;
}
