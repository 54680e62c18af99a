// Lays out a small scene in the page, so that the vertices already drawn can stay near their places.

export const EDGE_LENGTH = 60;

const STEPS = 160;
const REPULSION = 260;
const GRAVITY = 0.02;
const DAMPING = 0.6;
const SETTLED_MOBILITY = 0.15;
const SLICE_MS = 12;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

// A starting place for the nth of some vertices around a point. No two are the same.
export function spiral(nth, x = 0, y = 0) {
  const [radius, angle] = [(EDGE_LENGTH / 3) * Math.sqrt(nth + 1), nth * GOLDEN_ANGLE];
  return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
}

function repel({ x, y }, speed, heat) {
  for (let one = 0; one < x.length; one++) {
    for (let other = 0; other < one; other++) {
      const dx = x[one] - x[other];
      const dy = y[one] - y[other];
      const push = (REPULSION * heat) / (dx * dx + dy * dy + 25);
      speed.x[one] += dx * push;
      speed.y[one] += dy * push;
      speed.x[other] -= dx * push;
      speed.y[other] -= dy * push;
    }
  }
}

// An edge pulls each end by less the more edges that end has, so that dense parts stay open.
function attract({ x, y, sources, targets }, degrees, speed, heat) {
  for (let edge = 0; edge < sources.length; edge++) {
    const from = sources[edge];
    const to = targets[edge];
    const dx = x[to] - x[from];
    const dy = y[to] - y[from];
    const length = Math.sqrt(dx * dx + dy * dy) || 1;
    const pull = (0.5 * heat * (length - EDGE_LENGTH)) / length;
    speed.x[from] += (dx * pull) / degrees[from];
    speed.y[from] += (dy * pull) / degrees[from];
    speed.x[to] -= (dx * pull) / degrees[to];
    speed.y[to] -= (dy * pull) / degrees[to];
  }
}

// The first `settled` vertices move little.
export async function arrange(scene, settled = 0) {
  const { x, y } = scene;
  const speed = { x: new Float64Array(x.length), y: new Float64Array(x.length) };
  const degrees = new Uint32Array(x.length);
  [...scene.sources, ...scene.targets].forEach((end) => degrees[end]++);
  let sliceEnd = performance.now() + SLICE_MS;
  for (let step = 0; step < STEPS; step++) {
    const heat = 0.01 ** (step / STEPS);
    repel(scene, speed, heat);
    attract(scene, degrees, speed, heat);
    for (let vertex = 0; vertex < x.length; vertex++) {
      const mobility = vertex < settled ? SETTLED_MOBILITY : 1;
      // A picture is wider than it is tall, so gravity is weaker across it.
      speed.x[vertex] = DAMPING * (speed.x[vertex] - (GRAVITY / 2) * heat * x[vertex]);
      speed.y[vertex] = DAMPING * (speed.y[vertex] - GRAVITY * 2 * heat * y[vertex]);
      x[vertex] += mobility * speed.x[vertex];
      y[vertex] += mobility * speed.y[vertex];
    }
    if (performance.now() > sliceEnd) {
      await new Promise((resolve) => setTimeout(resolve));
      sliceEnd = performance.now() + SLICE_MS;
    }
  }
}
