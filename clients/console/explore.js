// The Explore panel: a vertex's neighbourhood or the whole graph, coloured and sized by results.

import { attempt, cancelAll } from "./activity.js";
import { byId, counted, element, formatCount, reporting, whenChanged } from "./dom.js";
import { inspect } from "./inspector.js";
import { addJob, measure, measureGraph, measureOptions } from "./measures.js";
import "./picture.js";
import { MAX_WHOLE_VERTICES, bestConnected, expanded, induced, whole } from "./queries.js";
import { coloursOf, plainColours, radiiOf } from "./scales.js";
import { Scene } from "./scene.js";

// Communities take a job over the whole graph, so a larger graph waits until they are asked for.
const MAX_EDGES_COLOURED_UNASKED = 2_000_000;
const SUGGESTIONS = 5;

const picture = byId("picture");
const [colourBy, sizeBy, asGroups] = ["colour-by", "size-by", "as-groups"].map(byId);

let graph;
let scene;
let chosen;
let measured = {};
let groupColours = new Map();
let colouredBy;
let colouring;

export const canExplore = (name) => name === graph?.name && !byId("explore-form").hidden;
export const canDrawWhole = (name) => canExplore(name) && !byId("draw-whole").disabled;

function choose(vertex) {
  chosen = vertex;
  const edges = [];
  scene.sources.forEach((from, edge) => {
    if (from === vertex || scene.targets[edge] === vertex) {
      edges.push([from, scene.targets[edge]]);
    }
  });
  picture.mark({ vertex, edges });
  inspect(scene, vertex, measured, { choose, expand, start: (one) => start(scene.ids[one]) });
}

function showCaption() {
  const size = `${counted(scene.ids.length, "vertex", "vertices")} and ${counted(scene.sources.length, "edge")}`;
  byId("picture-caption").textContent = [
    `${size}.`,
    scene.lacksEdges ? "The other edges are too many to draw." : "",
    scene.version === graph.version ? "" : "The graph has changed since this was drawn.",
  ].join(" ");
}

function showLook(colour, size) {
  if (colouredBy !== colourBy.value) {
    colouredBy = colourBy.value;
    groupColours = new Map();
    asGroups.checked = colour?.areLabels;
  }
  asGroups.parentElement.hidden = !colour || colour.areLabels;
  colouring = colour ? coloursOf(colour.values, asGroups.checked, groupColours) : plainColours(scene);
  const titled = (select, result) => result && { [select.selectedOptions[0].text]: result.values };
  measured = { ...titled(colourBy, colour), ...titled(sizeBy, size) };
  picture.show(scene, { ...colouring, radii: radiiOf(scene, size?.values) });
  byId("legend").replaceChildren(...colouring.legend);
  choose(chosen);
}

function restyle() {
  if (scene) {
    const measureBoth = (watch) => Promise.all([colourBy, sizeBy].map(({ value }) => measure(value, scene, watch)));
    attempt("look", measureBoth, (results) => showLook(...results));
  }
}

// The scene shows at once, since its colours may take a long job, or fail. One that
// `continues` the last has that one's vertices first, and they keep their colours meanwhile.
function draw(work, chosenId, continues = false) {
  attempt("scene", work, (made) => {
    scene = made;
    measured = {};
    if (!continues) {
      groupColours = new Map();
      colouring = plainColours(scene, colourBy.value !== "");
      byId("legend").replaceChildren();
    }
    byId("drawing").hidden = false;
    byId("suggestions").hidden = true;
    const colours = scene.ids.map((id, vertex) => colouring.colours[vertex] ?? 0);
    picture.show(scene, { ...colouring, colours, radii: radiiOf(scene, sizeBy.value && scene.degrees) });
    showCaption();
    choose(chosenId === undefined ? undefined : scene.find(chosenId));
    restyle();
  });
}

function start(id) {
  draw((watch) => expanded(graph, new Scene(graph.directed), id, watch), id);
}

function expand(vertex) {
  const id = scene.ids[vertex];
  draw((watch) => expanded(graph, scene, id, watch), id, true);
}

function find(id) {
  const vertex = scene?.isWhole ? scene.find(id) : undefined;
  if (vertex === undefined) {
    start(id);
  } else {
    byId("explore-error").textContent = "";
    choose(vertex);
    picture.centre(vertex);
  }
}

function pick(vertex) {
  choose(vertex);
  if (vertex !== undefined && !scene.isWhole && scene.endsAt(vertex).length < scene.degrees[vertex]) {
    expand(vertex);
  }
}

const reveal = () => byId("explore").scrollIntoView({ block: "start" });

export function exploreWhole(layoutId) {
  draw((watch) => whole(graph, layoutId, watch));
  reveal();
}

export function exploreAmong(vertices) {
  draw((watch) => induced(graph, vertices, watch));
  reveal();
}

function offerMeasures() {
  for (const select of [colourBy, sizeBy]) {
    const kept = select.value;
    select.replaceChildren(...measureOptions(select === colourBy));
    select.value = kept;
    select.selectedIndex = Math.max(select.selectedIndex, 0);
  }
}

// `role` is "colour" or "size". With no picture yet, this draws one.
export function styleBy(role, job) {
  const key = addJob(job);
  offerMeasures();
  (role === "colour" ? colourBy : sizeBy).value = key;
  if (scene) {
    restyle();
  } else if (canDrawWhole(graph.name)) {
    draw((watch) => whole(graph, undefined, watch));
  } else {
    start(String(job.result.ids[0]));
  }
  reveal();
}

function suggest() {
  const { name } = graph;
  reporting("explore-error", async () => {
    const ids = (await bestConnected(graph, SUGGESTIONS)).map(String);
    const chip = (id) => element("button", { className: "chip", onclick: () => start(id) }, id);
    if (name === graph?.name) {
      byId("suggestions").replaceChildren(element("small", {}, "Or start from a hub:"), ...ids.map(chip));
    }
  });
}

function reset() {
  cancelAll();
  scene = colouredBy = undefined;
  byId("drawing").hidden = true;
  byId("suggestions").hidden = false;
  byId("suggestions").replaceChildren();
  byId("explore-error").textContent = "";
  byId("explore-form").reset();
  colourBy.value = graph?.edges <= MAX_EDGES_COLOURED_UNASKED ? "op:leiden" : "";
  sizeBy.value = "degree";
}

function showLimits() {
  const isSquare = graph.rows === graph.cols && !graph.load.bipartite;
  const isLarge = graph.rows > MAX_WHOLE_VERTICES;
  byId("explore-form").hidden = !isSquare || graph.rows === 0;
  byId("draw-whole").disabled = isLarge;
  const tooLarge = `A whole graph is drawn up to ${formatCount(MAX_WHOLE_VERTICES)} vertices.`;
  const notSquare = "A picture needs a graph whose rows and columns are the same vertices.";
  byId("explore-note").textContent = isSquare ? (isLarge ? tooLarge : "") : notSquare;
}

const showVectors = whenChanged(offerMeasures);

// Call it after a graph is loaded, which may have replaced the drawn one.
export function forgetPicture() {
  showExplore(undefined, []);
}

export function showExplore(description, vectorNames) {
  const isAnother = description?.name !== graph?.name;
  graph = description;
  measureGraph(graph, vectorNames);
  showVectors(graph?.name, vectorNames);
  byId("explore").hidden = !graph;
  if (isAnother) {
    reset();
  }
  if (!graph) {
    return;
  }
  showLimits();
  if (scene) {
    showCaption();
  } else if (isAnother && canExplore(graph.name)) {
    suggest();
  }
}

export function setUpExplore() {
  picture.onPick = pick;
  colourBy.onchange = sizeBy.onchange = asGroups.onchange = restyle;
  byId("explore-cancel").onclick = cancelAll;
  byId("draw-whole").onclick = () => exploreWhole();
  byId("explore-form").onsubmit = (event) => {
    event.preventDefault();
    const { value } = byId("find");
    find(graph.id_type === "text" ? value : value.trim());
  };
}
