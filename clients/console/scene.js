// What a picture shows: vertices with their places, and edges. Ids are text, which keeps them exact.

// Forces are computed for every pair of vertices, so a picture that is laid out here is kept small.
export const MAX_ARRANGED_VERTICES = 1000;

export class Scene {
  ids = [];
  positions = new Map();
  x = [];
  y = [];
  // The ends of each edge, as positions in `ids`.
  sources = [];
  targets = [];

  constructor(directed) {
    this.directed = directed;
  }

  // Returns the vertex's position. One that is already there stays in its place.
  add(id, x, y) {
    if (!this.positions.has(String(id))) {
      this.positions.set(String(id), this.ids.length);
      this.ids.push(String(id));
      this.x.push(x);
      this.y.push(y);
    }
    return this.find(id);
  }

  find(id) {
    return this.positions.get(String(id));
  }

  // Leaves out repeats, the mirror image of an undirected edge, and edges whose ends are not drawn.
  connect({ rows, cols }) {
    const seen = new Set();
    rows.forEach((row, entry) => {
      const [from, to] = [this.find(row), this.find(cols[entry])];
      const [major, minor] = this.directed || from < to ? [from, to] : [to, from];
      const key = major * this.ids.length + minor;
      if (from !== undefined && to !== undefined && !seen.has(key)) {
        seen.add(key);
        this.sources.push(from);
        this.targets.push(to);
      }
    });
  }

  withoutEdges() {
    const copy = new Scene(this.directed);
    this.ids.forEach((id, vertex) => copy.add(id, this.x[vertex], this.y[vertex]));
    return copy;
  }

  // The other end of each edge at a vertex. As in a degree, a loop counts twice.
  endsAt(vertex) {
    const ends = [];
    this.sources.forEach((from, edge) => {
      if (from === vertex) {
        ends.push(this.targets[edge]);
      }
      if (this.targets[edge] === vertex) {
        ends.push(from);
      }
    });
    return ends;
  }
}

// The smallest and the largest. Spreading a long array into Math.min would overflow the stack.
export function extent(numbers) {
  return numbers.reduce(
    ([low, high], number) => [Math.min(low, number), Math.max(high, number)],
    [Infinity, -Infinity],
  );
}
