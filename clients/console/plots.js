// The sparsity picture, the degree plot and histograms.

import { formatCount, formatValue } from "./dom.js";

const PLOT = { left: 40, right: 372, top: 8, bottom: 190 };
const MAX_LABELS = 8;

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

// Each bin has a `count`, a `label` for the axis and a `title`. The counts' axis is logarithmic.
function drawBars(svg, bins, labels) {
  const decades = Math.ceil(Math.log10(Math.max(10, ...bins.map((bin) => bin.count))));
  const floor = -0.3; // Below log(1), so that a count of one has a bar.
  const heightOf = (count) =>
    PLOT.bottom - ((Math.log10(count) - floor) / (decades - floor)) * (PLOT.bottom - PLOT.top);
  const width = (PLOT.right - PLOT.left) / Math.max(bins.length, MAX_LABELS);
  const labelStep = Math.ceil(bins.length / labels);

  svg.replaceChildren();
  for (let decade = 0; decade <= decades; decade++) {
    svg.append(...gridLine(10 ** decade, heightOf(10 ** decade)));
  }
  bins.forEach(({ count, label, title }, index) => {
    const [x, y] = [PLOT.left + index * width, heightOf(count)];
    if (count > 0) {
      const box = { x: x + 1, y, width: width - 2, height: PLOT.bottom - y };
      svg.append(shape("rect", box, shape("title", {}, `${title}: ${formatCount(count)}`)));
    }
    if (index % labelStep === 0) {
      svg.append(shape("text", { x: x + width / 2, y: PLOT.bottom + 15, "text-anchor": "middle" }, label));
    }
  });
}

const range = (from, to, format) => (from === to ? format(from) : `${format(from)} to ${format(to)}`);

// Each bin is twice as wide as the last.
export function drawDegrees(svg, bins) {
  const bar = ({ from, to, vertices }) => ({
    count: vertices,
    label: abbreviate(from),
    title: `Degree ${range(from, to, formatCount)}`,
  });
  drawBars(svg, bins.map(bar), MAX_LABELS);
}

function shortNumber(number) {
  const size = Math.abs(number);
  if (size !== 0 && (size < 0.001 || size >= 1e15)) {
    return number.toExponential(1);
  }
  return size >= 10_000 ? abbreviate(number) : formatValue(number, size >= 100 ? 4 : 2);
}

// Each bin has `from`, `to` and `count`.
export function drawHistogram(bins) {
  const svg = shape("svg", { class: "bars", role: "img", "aria-label": "Histogram", viewBox: "0 0 380 210" });
  const bar = ({ from, to, count }) => ({
    count,
    label: shortNumber(from),
    title: range(from, to, (number) => formatValue(number, 3)),
  });
  drawBars(svg, bins.map(bar), 6);
  return svg;
}
