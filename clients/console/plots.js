// The sparsity picture and the degree plot.

import { formatCount } from "./dom.js";

const PLOT = { left: 40, right: 372, top: 8, bottom: 190 };
const MAX_DEGREE_LABELS = 8;

const abbreviate = new Intl.NumberFormat("en-US", { notation: "compact" }).format;

// `blocks` holds the entries in each block, by row. Shade is logarithmic, so that a lone entry
// shows beside a hub.
export function drawSparsity(canvas, blocks) {
  canvas.height = blocks.length || 1;
  canvas.width = blocks[0]?.length || 1;
  const context = canvas.getContext("2d");
  const fullest = Math.max(...blocks.map((row) => Math.max(...row)));
  context.fillStyle = getComputedStyle(canvas).color;
  blocks.forEach((row, y) => {
    row.forEach((count, x) => {
      if (count > 0) {
        context.globalAlpha = fullest > 1 ? 0.2 + (0.8 * Math.log(count)) / Math.log(fullest) : 1;
        context.fillRect(x, y, 1, 1);
      }
    });
  });
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

function gridLine(count, y) {
  return [
    shape("line", { x1: PLOT.left, x2: PLOT.right, y1: y, y2: y }),
    shape("text", { x: PLOT.left - 6, y: y + 4, "text-anchor": "end" }, abbreviate(count)),
  ];
}

function bar({ from, to, vertices }, x, y, width) {
  const range = from === to ? from : `${formatCount(from)} to ${formatCount(to)}`;
  const title = shape("title", {}, `Degree ${range}: ${formatCount(vertices)}`);
  return shape("rect", { x: x + 1, y, width: width - 2, height: PLOT.bottom - y }, title);
}

// Each bin is twice as wide as the last, and the counts' axis is logarithmic too.
export function drawDegrees(svg, bins) {
  const decades = Math.ceil(Math.log10(Math.max(10, ...bins.map((bin) => bin.vertices))));
  const floor = -0.3; // Below log(1), so that a single vertex has a bar.
  const heightOf = (count) =>
    PLOT.bottom - ((Math.log10(count) - floor) / (decades - floor)) * (PLOT.bottom - PLOT.top);
  const width = (PLOT.right - PLOT.left) / Math.max(bins.length, MAX_DEGREE_LABELS);
  const labelStep = Math.ceil(bins.length / MAX_DEGREE_LABELS);

  svg.replaceChildren();
  for (let decade = 0; decade <= decades; decade++) {
    svg.append(...gridLine(10 ** decade, heightOf(10 ** decade)));
  }
  bins.forEach((bin, index) => {
    const x = PLOT.left + index * width;
    if (bin.vertices > 0) {
      svg.append(bar(bin, x, heightOf(bin.vertices), width));
    }
    if (index % labelStep === 0) {
      const place = { x: x + width / 2, y: PLOT.bottom + 15, "text-anchor": "middle" };
      svg.append(shape("text", place, abbreviate(bin.from)));
    }
  });
}
