// Paints a scene on a canvas. A `view` has the vertices' places `x` and `y` in pixels, their `radii`,
// the canvas's `width`, `height` and pixel `ratio`, and the page's colours as `theme`.

const BATCH = 500;
const MAX_DETAILED_EDGES = 400;
const MAX_OUTLINED_VERTICES = 10_000;
const MAX_LABEL_LENGTH = 24;
const MAX_LABELS_TRIED = 300;
const LABEL_HEIGHT = 14;
const MAX_MARKED_NEIGHBOURS = 2000;

function isOffCanvas({ x, y, width, height }, from, to, margin = 0) {
  return (
    Math.max(x[from], x[to]) < -margin ||
    Math.max(y[from], y[to]) < -margin ||
    Math.min(x[from], x[to]) > width + margin ||
    Math.min(y[from], y[to]) > height + margin
  );
}

function traceEdge(context, { x, y, radii }, from, to, hasArrow) {
  if (from === to) {
    const radius = radii[from];
    context.moveTo(x[from] + radius, y[from] - 1.5 * radius);
    context.arc(x[from], y[from] - 1.5 * radius, radius, 0, 2 * Math.PI);
    return;
  }
  context.moveTo(x[from], y[from]);
  context.lineTo(x[to], y[to]);
  if (hasArrow) {
    const back = Math.atan2(y[from] - y[to], x[from] - x[to]);
    const tipX = x[to] + (radii[to] + 1) * Math.cos(back);
    const tipY = y[to] + (radii[to] + 1) * Math.sin(back);
    context.moveTo(tipX + 8 * Math.cos(back - 0.4), tipY + 8 * Math.sin(back - 0.4));
    context.lineTo(tipX, tipY);
    context.lineTo(tipX + 8 * Math.cos(back + 0.4), tipY + 8 * Math.sin(back + 0.4));
  }
}

// An edge within a group has the group's colour. The more edges there are, the fainter each is.
function* paintEdges(context, { sources, targets, directed }, { palette, colours, tintsEdges }, view) {
  const byColour = palette.map(() => []);
  let count = 0;
  for (let edge = 0; edge < sources.length; edge++) {
    const colour = colours[sources[edge]];
    if (!isOffCanvas(view, sources[edge], targets[edge])) {
      byColour[tintsEdges && colour === colours[targets[edge]] ? colour : 0].push(edge);
      count++;
    }
  }
  const isDetailed = count <= MAX_DETAILED_EDGES;
  context.globalAlpha = Math.min(0.75, Math.max(0.025, 3.5 / count ** 0.33));
  // Lines of one device pixel are many times quicker to draw than wider ones.
  context.lineWidth = isDetailed ? 1.2 : 1 / view.ratio;
  for (const [colour, edges] of byColour.entries()) {
    context.strokeStyle = palette[colour];
    for (let start = 0; start < edges.length; start += BATCH) {
      context.beginPath();
      for (const edge of edges.slice(start, start + BATCH)) {
        traceEdge(context, view, sources[edge], targets[edge], directed && isDetailed);
      }
      context.stroke();
      yield;
    }
  }
  context.globalAlpha = 1;
}

function paintVertex(context, { palette, colours }, { x, y, radii, theme }, vertex, isOutlined) {
  const radius = radii[vertex];
  context.fillStyle = palette[colours[vertex]];
  if (radius < 1.2) {
    context.fillRect(x[vertex] - radius, y[vertex] - radius, 2 * radius, 2 * radius);
    return;
  }
  context.beginPath();
  context.arc(x[vertex], y[vertex], radius, 0, 2 * Math.PI);
  context.fill();
  if (isOutlined) {
    context.strokeStyle = theme.background;
    context.lineWidth = Math.min(1, radius / 5);
    context.stroke();
  }
}

function labelOf(context, scene, { x, y, radii, width }, vertex) {
  const letters = [...scene.ids[vertex]];
  const isLong = letters.length > MAX_LABEL_LENGTH;
  const text = isLong ? `${letters.slice(0, MAX_LABEL_LENGTH - 1).join("")}…` : scene.ids[vertex];
  context.font = "12px system-ui, sans-serif";
  const length = context.measureText(text).width;
  const left = Math.max(2, Math.min(x[vertex] - length / 2, width - length - 2));
  return { text, left, right: left + length, baseline: y[vertex] + radii[vertex] + 12 };
}

function paintLabel(context, { text, left, baseline }, theme) {
  Object.assign(context, { strokeStyle: theme.background, fillStyle: theme.text, lineWidth: 3, lineJoin: "round" });
  context.strokeText(text, left, baseline);
  context.fillText(text, left, baseline);
}

// The largest vertices are labelled first, and a label that would cover another is left out.
function paintLabels(context, scene, view, largestFirst) {
  const most = largestFirst.length > MAX_LABELS_TRIED ? 12 : 80;
  const placed = [];
  for (const vertex of largestFirst.slice(0, MAX_LABELS_TRIED)) {
    const label = labelOf(context, scene, view, vertex);
    const covers = (other) =>
      Math.abs(other.baseline - label.baseline) < LABEL_HEIGHT &&
      label.left < other.right + 4 &&
      other.left < label.right + 4;
    if (placed.length < most && !placed.some(covers)) {
      placed.push(label);
      paintLabel(context, label, view.theme);
    }
  }
}

// Yields often, so that the caller can spread a large scene over many frames.
export function* paintScene(context, scene, look, view) {
  yield* paintEdges(context, scene, look, view);
  const visible = look.smallestFirst.filter((vertex) => !isOffCanvas(view, vertex, vertex, view.radii[vertex]));
  for (const [nth, vertex] of visible.entries()) {
    paintVertex(context, look, view, vertex, visible.length <= MAX_OUTLINED_VERTICES);
    if (nth % BATCH === BATCH - 1) {
      yield;
    }
  }
  paintLabels(context, scene, view, visible.reverse());
}

// Stresses some edges, each a pair of vertices, over a scene that is already painted.
export function paintRoute(context, scene, look, view, edges) {
  const marked = edges.slice(0, MAX_MARKED_NEIGHBOURS);
  const isFew = marked.length <= 20;
  Object.assign(context, { strokeStyle: view.theme.accent, lineWidth: isFew ? 2 : 1 / view.ratio });
  context.globalAlpha = isFew ? 1 : 0.55;
  context.beginPath();
  marked.forEach(([from, to]) => traceEdge(context, view, from, to, scene.directed && isFew));
  context.stroke();
  context.globalAlpha = 1;
  new Set(marked.flat()).forEach((vertex) => paintVertex(context, look, view, vertex, true));
}

export function paintRing(context, scene, look, view, vertex) {
  paintVertex(context, look, view, vertex, true);
  Object.assign(context, { strokeStyle: view.theme.text, lineWidth: 1.5 });
  context.beginPath();
  context.arc(view.x[vertex], view.y[vertex], view.radii[vertex] + 2, 0, 2 * Math.PI);
  context.stroke();
  if (!isOffCanvas(view, vertex, vertex)) {
    paintLabel(context, labelOf(context, scene, view, vertex), view.theme);
  }
}
