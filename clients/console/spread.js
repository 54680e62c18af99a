// Opens up the crowded parts of a whole graph's layout, where a community can be one dot at a
// screen's size. A pass takes time in proportion to the vertices.

const PASSES = 96;
const MAX_GROWTH = 1.25;
// The width of each pass's cells, in spacings. Fine cells are too many for a large graph.
const COARSE_CELLS = [24, 12, 6, 3];
const FINE_CELLS = [8, 4, 2, 1];
const MAX_FINE_VERTICES = 1000;

// The vertices of each cell move away from their centre, if they are closer than a disc would pack them.
function relieve({ x, y }, spacing, width, shiftX, shiftY) {
  const side = Math.ceil(4 / width) + 2;
  const along = (place, shift) => Math.max(0, Math.min(side - 1, Math.floor((place + 2) / width + shift)));
  const cells = new Uint32Array(x.length);
  const [counts, sumX, sumY, squares] = Array.from({ length: 4 }, () => new Float64Array(side * side));
  for (let vertex = 0; vertex < x.length; vertex++) {
    const cell = along(y[vertex], shiftY) * side + along(x[vertex], shiftX);
    cells[vertex] = cell;
    counts[cell]++;
    sumX[cell] += x[vertex];
    sumY[cell] += y[vertex];
    squares[cell] += x[vertex] ** 2 + y[vertex] ** 2;
  }
  for (let vertex = 0; vertex < x.length; vertex++) {
    const cell = cells[vertex];
    const centreX = sumX[cell] / counts[cell];
    const centreY = sumY[cell] / counts[cell];
    const variance = squares[cell] / counts[cell] - centreX ** 2 - centreY ** 2;
    const wanted = ((counts[cell] - 1) * spacing ** 2) / (2 * Math.PI);
    if (counts[cell] > 1 && variance > 0 && variance < wanted) {
      const growth = Math.min(MAX_GROWTH, Math.sqrt(wanted / variance));
      x[vertex] = centreX + growth * (x[vertex] - centreX);
      y[vertex] = centreY + growth * (y[vertex] - centreY);
    }
  }
}

// What the vertices may cover together, of the layout's area of 4. A few are drawn large, with labels.
const areaFor = (count) => Math.min(1.6, Math.max(0.5, 6 / count ** 0.3));

export async function spread(scene) {
  const spacing = Math.sqrt(areaFor(scene.ids.length) / scene.ids.length);
  const widths = scene.ids.length > MAX_FINE_VERTICES ? COARSE_CELLS : FINE_CELLS;
  for (let pass = 0; pass < PASSES; pass++) {
    // Each pass has its grid somewhere else, so that no grid shows in the picture.
    const width = spacing * widths[pass % widths.length];
    relieve(scene, spacing, width, (pass * Math.SQRT2) % 1, (pass * Math.E) % 1);
    if (pass % widths.length === 0) {
      await new Promise((resolve) => setTimeout(resolve));
    }
  }
}
